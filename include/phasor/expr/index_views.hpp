// slice, flip, roll, frame and pad: views that compute positions and copy nothing.
#pragma once
#include <phasor/expr/viewing.hpp>

namespace phasor {

/// As a bound of `slice`, the far end in the direction of the step: `slice(x, 1, ph::end)`.
inline constexpr index_t end = INT64_MAX;

/// Python's `x[start:stop:step]` along an axis: negative bounds count from the end, and bounds are clamped.
template <int Axis = -1, expression X>
auto slice(const X& x, index_t start, index_t stop, index_t step = 1) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  if (step == 0) throw argument_error{"slice: the step must not be 0"};
  step = detail::clamped(step, -detail::max_elements, detail::max_elements);
  const index_t length = x.extent(axis), direction = step > 0 ? 1 : -1, lowest = step > 0 ? 0 : -1;
  const auto resolve = [&](index_t bound) {
    return detail::clamped(bound < 0 ? bound + length : bound, lowest, lowest + length);
  };
  const index_t first = resolve(start), limit = stop == end && step < 0 ? -1 : resolve(stop);
  const index_t extent = detail::ceil_div(detail::greater<index_t>((limit - first) * direction, 0), step * direction);
  return detail::viewed(detail::slice_map<axis>{{}, first, extent > 1 ? step : 0, extent}, detail::as_node(x));
}

/// x in reverse order along an axis.
template <int Axis = -1, expression X>
auto flip(const X& x) {
  return slice<Axis>(x, -1, end, -1);
}

/// Element i moves to i + shift, and those that pass the end come round to the start.
template <int Axis = -1, expression X>
auto roll(const X& x, index_t shift) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t extent = x.extent(axis), start = extent > 1 ? (extent - shift % extent) % extent : 0;
  return detail::viewed(detail::roll_map<axis>{{}, start, extent > 1 ? 1 : 0, extent}, detail::as_node(x));
}

/// [..., samples] as [..., frames, length], a frame every `hop` samples. Samples after the last whole frame are
/// dropped.
template <expression X>
auto frame(const X& x, index_t length, index_t hop) {
  detail::require_at_least(1, length, "frame", "the frame length");
  detail::require_at_least(1, hop, "frame", "the hop");
  const index_t samples = x.extent(detail::axis_from_end<-1, X::rank>());
  const index_t frames = samples < length ? 0 : 1 + (samples - length) / hop;
  return detail::view_through(detail::frame_map{{}, frames > 1 ? hop : 0, length > 1 ? 1 : 0, frames, length},
                              detail::as_node(x));
}

/// NumPy's `pad` along one axis. The padding may be longer than x. `value` is used by `pad_mode::constant`.
template <int Axis = -1, expression X>
auto pad(const X& x, index_t before, index_t after, pad_mode mode = pad_mode::constant, double value = 0) {
  using namespace detail;
  constexpr int axis = axis_from_end<Axis, X::rank>();
  require_at_least(0, lesser(before, after), "pad", "the padding");
  using V = value_of<X>;
  if constexpr (std::is_integral_v<V> && !std::is_same_v<V, bool>)
    require_within(static_cast<double>(least_of<V>), static_cast<double>(greatest_of<V>), value, "pad", "the value");
  const index_t length = x.extent(axis), extent = checked_size("pad", 1, checked_size("pad", 1, before, after), length);
  if (length == 0 && extent > 0 && mode != pad_mode::constant)
    fail<shape_error>({"pad: the shape ", x.shape(), " has no elements to extend to ", extent});
  return view_through(pad_map<axis>::make(length, before, after, extent, mode), as_node(x), value);
}

}  // namespace phasor
