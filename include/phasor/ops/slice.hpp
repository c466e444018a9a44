// slice and flip: evenly spaced elements along an axis, without a copy.
#pragma once
#include <phasor/expr/view.hpp>

namespace phasor {
namespace detail {

template <int Axis>
struct slice_map : plain_map<slice_map<Axis>> {
  static constexpr const char* name = "slice";
  static constexpr bool is_affine = true;
  static constexpr int axis = Axis, axes = -Axis;
  index_t start, step, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, extent);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    position[Axis] = start + step * position[Axis];
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1 || step == 1;
  }
  template <int By>
  slice_map<Axis + By> moved() const {
    return {{}, start, step, extent};
  }
  time_reach reach() const { return step == 1 || extent == 1 ? time_reach{start, start} : time_reach::everywhere(); }
  static slice_map of_one() { return {{}, 0, 0, 1}; }
  bool operator==(const slice_map&) const = default;
};

// Puts the `count` elements of a slice back in their places, with the fill value around and between them.
template <int Axis>
struct unslice_map : plain_map<unslice_map<Axis>> {
  static constexpr const char* name = "the gradient of slice";
  static constexpr int axes = -Axis;
  index_t start, step, count, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, extent);
  }
  // Where no element lies, one that is outside the slice.
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    const index_t distance = (extent == 1 ? 0 : position[Axis]) - start;
    if (step == 1 || step == -1) position[Axis] = step * distance;
    else position[Axis] = distance % step == 0 ? distance / step : -1;
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& position) const {
    const index_t own = source(position)[Axis];
    return 0 <= own && own < count;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& position, index_t length) const {
    if constexpr (Axis != -1) return covers(position);
    else return step == 1 && extent > 1 && start <= position[-1] && position[-1] + length <= start + count;
  }
  time_reach reach() const { return step == 1 && count > 0 ? time_reach{-start, -start} : time_reach::everywhere(); }
  bool operator==(const unslice_map&) const = default;
};

template <int Axis, class G, int Rank>
auto adjoint(const slice_map<Axis>& map, const G& g, const shape<Rank>& from) {
  return view_through(unslice_map<Axis>{{}, map.start, map.extent > 1 ? map.step : 1, map.extent, from[Axis]}, g);
}

}  // namespace detail

/// As a bound of `slice`, the far end in the direction of the step: `slice(x, 1, ph::end)`.
inline constexpr index_t end = INT64_MAX;

/// Python's `x[start:stop:step]` along an axis: negative bounds count from the end, and bounds are clamped. A slice of
/// a tensor or view is the same memory. Throws `argument_error` for a `step` of 0.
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

/// `x` in reverse order along an axis. Over a tensor or view it is the same memory.
template <int Axis = -1, expression X>
auto flip(const X& x) {
  return slice<Axis>(x, -1, end, -1);
}

}  // namespace phasor
