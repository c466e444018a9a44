// Transforms over several axes, as one transform along each; and the shifts that centre their zero frequency.
#pragma once
#include <phasor/ops/roll.hpp>
#include <phasor/ops/transform.hpp>

namespace phasor {
namespace detail {

template <int... Axes>
using axis_list = std::integer_sequence<int, Axes...>;

// The named axes, counted from the end; if none is named, the last `Count`.
template <int Rank, int Count, int... Axes>
constexpr auto axes_or_last() {
  static_assert(Count >= 1 && (sizeof...(Axes) == 0 || sizeof...(Axes) == Count),
                "phasor: give one size for each axis.");
  if constexpr (sizeof...(Axes) > 0) {
    static_assert(axes_of<Rank, Axes...>() != 0);
    return axis_list<axis_from_end<Axes, Rank>()...>{};
  } else {
    return []<int... Is>(axis_list<Is...>) {
      return axis_list<axis_from_end<Is - Count, Rank>()...>{};
    }(std::make_integer_sequence<int, Count>{});
  }
}

template <class X, int... Axes>
inline constexpr int axis_count = sizeof...(Axes) > 0 ? static_cast<int>(sizeof...(Axes)) : X::rank;

// The forward transforms end on the first axis and the inverse ones start there, so that what lies between them fuses.
// Only the last axis has the real transform.
template <fft_kind Kind, int Nth, class X, class Sizes, int Axis, int... Rest>
auto transform_from(const X& x, const Sizes& sizes, fft_norm norm, axis_list<Axis, Rest...> /*axes*/) {
  constexpr bool of_several = size_count<Sizes> > 1;
  constexpr axis_list<Rest...> rest;
  const auto n = length_at<Nth>(sizes);
  if constexpr (sizeof...(Rest) == 0) return transform<Kind, Axis, of_several>(x, n, norm);
  else if constexpr (sign_of(Kind) == forward)
    return transform<fft_kind::fft, Axis, true>(transform_from<Kind, Nth + 1>(x, sizes, norm, rest), n, norm);
  else return transform_from<Kind, Nth + 1>(transform<fft_kind::ifft, Axis, true>(x, n, norm), sizes, norm, rest);
}

template <fft_kind Kind, int... Axes, class X, class Sizes>
auto transform_nd(const X& x, const Sizes& sizes, fft_norm norm) {
  return transform_from<Kind, 0>(x, sizes, norm, axes_or_last<X::rank, size_count<Sizes>, Axes...>());
}

template <class X, int... Axes>
shape<sizeof...(Axes)> extents_along(const X& x, axis_list<Axes...> /*axes*/) {
  return {x.extent(Axes)...};
}

template <fft_kind Kind, int... Axes, class X>
auto transform_nd(const X& x, fft_norm norm) {
  auto sizes = extents_of(extents_along(x, axes_or_last<X::rank, axis_count<X, Axes...>, Axes...>()));
  if (Kind == fft_kind::irfft) sizes[-1] = 2 * greater<index_t>(sizes[-1] - 1, 0);
  return transform_nd<Kind, Axes...>(x, shape<axis_count<X, Axes...>>{sizes}, norm);
}

template <int Direction, class X>
auto shifted(const X& x, axis_list<> /*axes*/) {
  return as_node(x);
}
template <int Direction, class X, int Axis, int... Rest>
auto shifted(const X& x, axis_list<Axis, Rest...> /*axes*/) {
  return shifted<Direction>(roll<Axis>(x, Direction * (x.extent(Axis) / 2)), axis_list<Rest...>{});
}

}  // namespace detail

// Defines `name`2 and `name`n. Sizes are `fixed<N...>`, a shape or a braced list; without them, the extents at run
// time.
#define PHASOR_DETAIL_TRANSFORM_ND(name)                                                                   \
  template <int... Axes, expression X, detail::transform_sizes Sizes>                                      \
  auto name##n(const X& x, const Sizes& sizes, fft_norm norm = fft_norm::backward) {                       \
    return detail::transform_nd<detail::fft_kind::name, Axes...>(x, sizes, norm);                          \
  }                                                                                                        \
  template <int... Axes, expression X, int Count>                                                          \
  auto name##n(const X& x, const detail::any_integer(&sizes)[Count], fft_norm norm = fft_norm::backward) { \
    return name##n<Axes...>(x, shape<Count>{detail::coords_of(sizes)}, norm);                              \
  }                                                                                                        \
  template <int... Axes, expression X>                                                                     \
  auto name##n(const X& x, fft_norm norm = fft_norm::backward) {                                           \
    return detail::transform_nd<detail::fft_kind::name, Axes...>(x, norm);                                 \
  }                                                                                                        \
  template <int First = -2, int Second = -1, expression X, detail::transform_sizes Sizes = shape<2>>       \
  auto name##2(const X& x, const Sizes& sizes, fft_norm norm = fft_norm::backward) {                       \
    return name##n<First, Second>(x, sizes, norm);                                                         \
  }                                                                                                        \
  template <int First = -2, int Second = -1, expression X>                                                 \
  auto name##2(const X& x, fft_norm norm = fft_norm::backward) {                                           \
    return name##n<First, Second>(x, norm);                                                                \
  }

/// `fft2` and `fftn`: NumPy's DFT over several axes. `sizes` is `fixed<N...>`, a shape or a braced list.
PHASOR_DETAIL_TRANSFORM_ND(fft)
/// `ifft2` and `ifftn`: NumPy's inverse DFT over several axes. `sizes` is `fixed<N...>`, a shape or a braced list.
PHASOR_DETAIL_TRANSFORM_ND(ifft)
/// `rfft2` and `rfftn`: NumPy's DFT of real `x` over several axes, of which the last keeps n / 2 + 1 bins.
PHASOR_DETAIL_TRANSFORM_ND(rfft)
/// `irfft2` and `irfftn`: the inverses of `rfft2` and `rfftn`. `sizes` are the extents of the real result.
PHASOR_DETAIL_TRANSFORM_ND(irfft)
#undef PHASOR_DETAIL_TRANSFORM_ND

/// NumPy's `fftshift`: `x` rolled so that element 0 lies in the middle of each of `Axes`, by default all.
template <int... Axes, expression X>
auto fftshift(const X& x) {
  return detail::shifted<1>(x, detail::axes_or_last<X::rank, detail::axis_count<X, Axes...>, Axes...>());
}

/// NumPy's `ifftshift`, which undoes `fftshift` over the same `Axes`. The two differ only for odd extents.
template <int... Axes, expression X>
auto ifftshift(const X& x) {
  return detail::shifted<-1>(x, detail::axes_or_last<X::rank, detail::axis_count<X, Axes...>, Axes...>());
}

}  // namespace phasor
