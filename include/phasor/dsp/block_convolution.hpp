// Linear convolution along the last axis, a block at a time.
#pragma once
#include <phasor/ops/cast.hpp>
#include <phasor/ops/frame.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/overlap_add.hpp>
#include <phasor/ops/pad.hpp>
#include <phasor/ops/transform.hpp>

namespace phasor {

/// Which part of a convolution of L samples with K taps is kept, as in SciPy.
enum class convolve_mode : unsigned char {
  full,   ///< all L + K - 1
  same,   ///< the middle L
  valid,  ///< those where the shorter lies wholly within the longer
};

namespace detail {

struct stretch {
  index_t start, length;
};

inline stretch kept_part(const char* operation, convolve_mode mode, index_t samples, index_t taps) {
  if (samples == 0 || taps == 0)
    fail<shape_error>({operation, ": there is nothing to convolve in extents of ", samples, " and ", taps});
  if (mode == convolve_mode::full) return {0, samples + taps - 1};
  if (mode == convolve_mode::same) return {(taps - 1) / 2, samples};
  return {lesser(samples, taps) - 1, greater(samples, taps) - lesser(samples, taps) + 1};
}

// Blocks of this length fuse, and waste at most half their work on filters of up to half of it.
inline constexpr index_t fused_block = 4096;

// The taps' spectrum for `filtered_in_blocks`, [..., 1, bins]. It is that of a correlation with the reversed taps,
// which leaves each block's good samples at its start, where they need not move between threads.
template <bool Real, class Taps, class Length>
auto block_response(const Taps& taps, Length n) {
  if constexpr (Real) return conj(rfft(unsqueeze<-2>(flip(taps)), n));
  else return ifft(unsqueeze<-2>(flip(taps)), n, fft_norm::forward);
}

// Part of the full convolution of x with so many taps, of which there are at most n.
template <bool Real, class X, class Response, class Length>
auto filtered_in_blocks(const X& x, const Response& response, index_t taps, Length n, stretch part) {
  const index_t good = n - taps + 1, hop = good < 256 ? good : good / 32 * 32;  // which keeps the stores aligned
  const index_t extent = spanned_length(ceil_div(part.length, hop), n, hop);
  const auto blocks = frame(pad_to(x, extent, {.before = taps - 1 - part.start}), n, hop);
  if constexpr (Real) return overlap_save(irfft(rfft(blocks, n) * response, n), hop, part.length);
  else return overlap_save(ifft(fft(blocks, n) * response, n), hop, part.length);
}

// The type that a kept kernel is computed in. Windows and integers, which have no precision of their own, take float.
template <class Kernel, class Real = first_type_t<strong_precision_t<node_of<Kernel>>, float>>
using kept_as = std::conditional_t<nonreal<value_of<Kernel>>, complex<Real>, Real>;

// x in the precision of a kept kernel, so that the two share one fused kernel.
template <class T, class X, class Real = precision_t<T>>
auto matched_to(const X& x) {
  static_assert(!std::is_same_v<strong_precision_t<node_of<X>>, double> || std::is_same_v<Real, double>,
                "phasor: this kernel is kept in float, so cast the input to float or the kernel to double.");
  return cast<std::conditional_t<nonreal<value_of<X>>, complex<Real>, Real>>(x);
}

// A real linear operation on real or complex x.
template <class X, class F>
auto on_parts(const X& x, const F& operation) {
  if constexpr (nonreal<value_of<X>>) return operation(real(x)) + j * operation(imag(x));
  else return operation(as_node(x));
}

}  // namespace detail
}  // namespace phasor
