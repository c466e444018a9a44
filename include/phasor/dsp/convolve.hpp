// convolve and correlate: SciPy's linear convolution, through the FFT.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/expr/choice.hpp>
#include <phasor/ops/axes.hpp>
#include <phasor/ops/slice.hpp>
#include <phasor/ops/transform_nd.hpp>

namespace phasor {
namespace detail {

template <class X, class Kernel>
concept both_real = !nonreal<value_of<X>> && !nonreal<value_of<Kernel>>;

template <class X, class Kernel, class Length>
auto convolved_in_blocks(const X& x, const Kernel& kernel, index_t taps, Length n, stretch part) {
  constexpr bool real = both_real<X, Kernel>;
  return filtered_in_blocks<real>(x, block_response<real>(kernel, n), taps, n, part);
}

// Along the last axis, in blocks of a given length.
template <class X, class Kernel, transform_length Length>
auto convolved_rows(const char* operation, const X& x, const Kernel& kernel, convolve_mode mode, Length n) {
  const stretch part = kept_part(operation, mode, x.extent(-1), kernel.extent(-1));
  require_at_least(kernel.extent(-1), n, operation, "the transform length");
  return convolved_in_blocks(x, kernel, kernel.extent(-1), n, part);
}

template <class X, class Kernel>
auto convolved_rows(const char* operation, const X& x, const Kernel& kernel, convolve_mode mode) {
  const index_t taps = kernel.extent(-1);
  const stretch part = kept_part(operation, mode, x.extent(-1), taps);
  // A power of two, so that a few plans serve every size.
  const index_t n = ceil_pow2(lesser(part.length + taps - 1, greater(8 * taps, fused_block)));
  const auto general = convolved_in_blocks(x, kernel, taps, n, part);
  if constexpr (sizeof(typename decltype(general)::value_type) > 8) {
    return general;  // a block of complex doubles outgrows most GPUs' shared memory
  } else {
    const bool suits = taps <= fused_block / 2 && part.length >= fused_block / 4;
    return either(suits, convolved_in_blocks(x, kernel, suits ? taps : 1, fixed<fused_block>, part), general);
  }
}

template <class E>
E cropped(const E& e, const stretch* /*parts*/, axis_list<> /*axes*/) {
  return e;
}
template <class E, int Axis, int... Rest>
auto cropped(const E& e, const stretch* parts, axis_list<Axis, Rest...> /*axes*/) {
  return cropped(slice<Axis>(e, parts->start, parts->start + parts->length), parts + 1, axis_list<Rest...>{});
}

// Over several axes, in one piece.
template <class X, class Kernel, int... Axes, class Sizes>
auto convolved_whole(const char* operation, const X& x, const Kernel& kernel, convolve_mode mode,
                     axis_list<Axes...> axes, const Sizes& sizes) {
  const stretch parts[] = {kept_part(operation, mode, x.extent(Axes), kernel.extent(Axes))...};
  const auto short_side = [](index_t a, index_t b) { return 1 < a && a < b; };
  if (mode == convolve_mode::valid && (short_side(x.extent(Axes), kernel.extent(Axes)) || ...) &&
      (short_side(kernel.extent(Axes), x.extent(Axes)) || ...))
    fail<shape_error>({operation, ": neither of the shapes ", x.shape(), " and ", kernel.shape(),
                       " fits within the other, so no part is valid"});

  const shape<sizeof...(Axes)> full{x.extent(Axes) + kernel.extent(Axes) - 1 ...}, given = sizes;
  for (int i = 0; i < full.rank; ++i)
    if (given[i] < full[i])
      fail<shape_error>({operation, ": transforms of sizes ", given, " are too small for a full result of ", full});
  if constexpr (both_real<X, Kernel>)
    return cropped(irfftn<Axes...>(rfftn<Axes...>(x, sizes) * rfftn<Axes...>(kernel, sizes), sizes), parts, axes);
  else return cropped(ifftn<Axes...>(fftn<Axes...>(x, sizes) * fftn<Axes...>(kernel, sizes), sizes), parts, axes);
}

template <class X, class Kernel, int... Axes>
auto convolved_whole(const char* operation, const X& x, const Kernel& kernel, convolve_mode mode,
                     axis_list<Axes...> axes) {
  return convolved_whole(operation, x, kernel, mode, axes,
                         shape{next_fast_len(x.extent(Axes) + kernel.extent(Axes) - 1)...});
}

template <class X, class Kernel, int First, int... Rest, class... Sizes>
auto convolved(const char* operation, const X& x, const Kernel& kernel, convolve_mode mode,
               axis_list<First, Rest...> axes, const Sizes&... sizes) {
  constexpr axis_set along = (axis_bit(First) | ... | axis_bit(Rest));
  broadcast(operation, shape<X::rank>{collapsed(extents_of(x.shape()), along)},
            shape<Kernel::rank>{collapsed(extents_of(kernel.shape()), along)});
  if constexpr (sizeof...(Rest) > 0) return convolved_whole(operation, x, kernel, mode, axes, sizes...);
  else
    return swapaxes<First, -1>(
        convolved_rows(operation, swapaxes<First, -1>(x), swapaxes<First, -1>(kernel), mode, length_at<0>(sizes)...));
}

// Axes that are not negative count from the start of the operand of higher rank.
template <class X, class Kernel, int... Axes>
constexpr auto convolved_axes() {
  [[maybe_unused]] constexpr int low = lesser(X::rank, Kernel::rank), high = greater(X::rank, Kernel::rank);
  return axes_or_last<low, sizeof...(Axes) == 0 ? low : static_cast<int>(sizeof...(Axes)),
                      axis_from_end<Axes, high>()...>();
}

template <class E>
E flipped(const E& e, axis_list<> /*axes*/) {
  return e;
}
template <class E, int Axis, int... Rest>
auto flipped(const E& e, axis_list<Axis, Rest...> /*axes*/) {
  return flipped(flip<Axis>(e), axis_list<Rest...>{});
}

}  // namespace detail

/// SciPy's `fftconvolve` over `Axes`, or by default over all the last axes that both operands have. Other axes
/// broadcast, and `mode` gives the result's extents. `sizes` optionally sets the transform lengths: the overlap-save
/// block along one axis, or at least the full result's extents along several.
///
/// Throws `shape_error` for an empty operand, axes that do not broadcast, sizes that are too small, or a `valid` mode
/// in which neither operand fits within the other.
template <int... Axes, expression X, expression Kernel, detail::transform_sizes... Sizes>
  requires(sizeof...(Sizes) <= 1)
auto convolve(const X& x, const Kernel& kernel, convolve_mode mode = convolve_mode::full, const Sizes&... sizes) {
  return detail::convolved("convolve", x, kernel, mode, detail::convolved_axes<X, Kernel, Axes...>(), sizes...);
}

/// SciPy's `correlate`, through the FFT: the convolution of `x` with the reversed, conjugated kernel. The arguments,
/// shapes and errors are those of `convolve`.
template <int... Axes, expression X, expression Kernel, detail::transform_sizes... Sizes>
  requires(sizeof...(Sizes) <= 1)
auto correlate(const X& x, const Kernel& kernel, convolve_mode mode = convolve_mode::full, const Sizes&... sizes) {
  constexpr auto axes = detail::convolved_axes<X, Kernel, Axes...>();
  const auto reversed = detail::flipped(detail::as_node(kernel), axes);
  if constexpr (detail::nonreal<detail::value_of<Kernel>>)
    return detail::convolved("correlate", x, conj(reversed), mode, axes, sizes...);
  else return detail::convolved("correlate", x, reversed, mode, axes, sizes...);
}

}  // namespace phasor
