// slice, frame and pad: views that compute positions and copy nothing.
#pragma once
#include <phasor/expr/index_maps.hpp>
#include <phasor/expr/leaf.hpp>
#include <phasor/expr/let.hpp>

namespace phasor {
namespace detail {

template <class Map>
struct view_op {
  static constexpr op_kind kind = op_kind::index_view;
  static constexpr bool keeps_rows = Map::keeps_rows;
  template <class Value>
  using result = stored_t<Value>;

  Map map;
  double fill = 0;

  template <int Rank>
  auto shape_of(const shape<Rank>& from) const {
    return map.shape_of(from);
  }
  bool operator==(const view_op&) const = default;
};

template <class Map, class E>
auto view_through(const Map& map, const E& e, double fill = 0) {
  return make_node(view_op<Map>{map, fill}, e);
}

// A slice of memory is memory, and can be assigned to. A slice of the rows of a transform moves down to its input, so
// that only those rows are computed and the kernel stays one kernel.
template <int Axis, class E>
auto sliced(const E& e, slice_map<Axis> map) {
  if constexpr (memory_leaf<E>) {
    auto op = e.op;
    op.extents = map.shape_of(op.extents);
    if (op.data && op.extents.size() > 0) op.data += map.start * op.strides[Axis];
    op.strides[Axis] *= map.step;
    return make_node(op);
  } else if constexpr (Axis == -1 || transform_count<E> == 0) {
    return view_through(map, e);
  } else if constexpr (let_node<E> || named_node<E>) {
    return sliced(operand_of(e), map);  // two slices of one named value are no longer one value
  } else if constexpr (E::kind == op_kind::overlap_add) {
    return make_node(e.op, sliced(operand_of(e), slice_map<Axis - 1>{{}, map.start, map.step, map.extent}));
  } else if constexpr (keeps_rows<E>) {
    return rebuild(e, [&]<class Operand>(const Operand& operand) {
      if constexpr (Operand::rank < -Axis) return operand;
      else return sliced(operand, operand.extent(Axis) == e.extent(Axis) ? map : slice_map<Axis>{{}, 0, 0, 1});
    });
  } else {
    return view_through(map, e);
  }
}

template <int Axis, class E>
auto swapped_with_last(const E& e) {
  if constexpr (Axis == -1) {
    return e;
  } else if constexpr (memory_leaf<E>) {
    auto op = e.op;
    op.extents = swap_map<Axis>{}.shape_of(op.extents);
    op.strides = swap_map<Axis>{}.source(op.strides);
    return make_node(op);
  } else {
    return view_through(swap_map<Axis>{}, e);
  }
}

}  // namespace detail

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
  return detail::sliced(detail::as_node(x), detail::slice_map<axis>{{}, first, extent > 1 ? step : 0, extent});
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
  const index_t length = x.extent(axis), extent = checked_size("pad", 1, checked_size("pad", 1, before, after), length);
  if (length == 0 && extent > 0 && mode != pad_mode::constant)
    fail<shape_error>({"pad: the shape ", x.shape(), " has no elements to extend to ", extent});
  return view_through(pad_map<axis>::make(length, before, after, extent, mode), as_node(x), value);
}

}  // namespace phasor
