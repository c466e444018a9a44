// fft, ifft, rfft and irfft along one axis, with NumPy's `n` and `norm`.
#pragma once
#include <cmath>
#include <phasor/expr/index_views.hpp>
#include <phasor/expr/length.hpp>
#include <phasor/expr/misuse.hpp>
#include <phasor/fft/kind.hpp>

namespace phasor {

/// Which direction is divided by n; `ortho` divides both by its square root.
enum class fft_norm : unsigned char { backward, ortho, forward };

namespace detail {

template <class Value>
using transform_precision_t = first_type_t<precision_t<Value>, double>;

// `Axis` is fft_design's.
template <fft_kind Kind, index_t FixedLength, int Axis>
struct transform_op {
  static constexpr op_kind kind = op_kind::transform;
  static constexpr fft_kind which = Kind;
  static constexpr index_t fixed_n = FixedLength;
  static constexpr int design_axis = Axis;
  template <class Value>
  using result = fft_output_t<Kind, transform_precision_t<Value>>;

  index_t n;
  double scale;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, output_extent(Kind, n));
  }
  bool operator==(const transform_op&) const = default;
};

inline double scale_of(fft_kind kind, index_t n, fft_norm norm) {
  if (norm == fft_norm::ortho) return 1 / std::sqrt(static_cast<double>(n));
  return (norm == fft_norm::forward) == (sign_of(kind) == forward) ? 1 / static_cast<double>(n) : 1;
}

template <fft_kind Kind, int Axis, bool OfSeveral = false, class X, class Length>
auto transform(const X& x, Length length, fft_norm norm) {
  static_assert(number<value_of<X>>, "phasor: an FFT takes real or complex elements.");
  static_assert(Kind != fft_kind::rfft || !nonreal<value_of<X>>, "phasor: rfft takes real values, so use fft here.");
  constexpr int axis = axis_from_end<Axis, X::rank>();
  const auto n = static_cast<index_t>(length);
  require_at_least(1, n, name_of(Kind), "the transform length");
  constexpr bool plain = fixed_value<Length> == runtime_length || (axis == -1 && !OfSeveral);
  const transform_op<Kind, fixed_value<Length>, plain ? 0 : axis> op{n, scale_of(Kind, n, norm)};
  if constexpr (Kind == fft_kind::rfft && nonreal<value_of<X>>) return refused<X>::see_the_error_above;
  else return swapped<axis, -1>(make_node(op, swapped<axis, -1>(as_node(x))));
}

}  // namespace detail

/// The DFT of x cut or padded with zeros to n points. n is an integer or `fixed<N>`.
template <int Axis = -1, expression X, detail::transform_length Length>
auto fft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::fft, Axis>(x, n, norm);
}

template <int Axis = -1, expression X, detail::transform_length Length>
auto ifft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::ifft, Axis>(x, n, norm);
}

/// The first n / 2 + 1 bins of the DFT of real x.
template <int Axis = -1, expression X, detail::transform_length Length>
auto rfft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::rfft, Axis>(x, n, norm);
}

/// n real samples from n / 2 + 1 bins. The imaginary parts of the DC and Nyquist bins are ignored.
template <int Axis = -1, expression X, detail::transform_length Length>
auto irfft(const X& x, Length n, fft_norm norm = fft_norm::backward) {
  return detail::transform<detail::fft_kind::irfft, Axis>(x, n, norm);
}

/// Without n, the length is the extent of the axis, as a run-time length; for irfft, 2 * (extent - 1).
template <int Axis = -1, expression X>
auto fft(const X& x, fft_norm norm = fft_norm::backward) {
  return fft<Axis>(x, x.extent(Axis), norm);
}

template <int Axis = -1, expression X>
auto ifft(const X& x, fft_norm norm = fft_norm::backward) {
  return ifft<Axis>(x, x.extent(Axis), norm);
}

template <int Axis = -1, expression X>
auto rfft(const X& x, fft_norm norm = fft_norm::backward) {
  return rfft<Axis>(x, x.extent(Axis), norm);
}

template <int Axis = -1, expression X>
auto irfft(const X& x, fft_norm norm = fft_norm::backward) {
  return irfft<Axis>(x, 2 * (x.extent(Axis) - 1), norm);
}

}  // namespace phasor
