// roll: a rotation along an axis, without a copy.
#pragma once
#include <phasor/expr/view.hpp>

namespace phasor {
namespace detail {

// A roll along the row. Every row has the seam in it, so a run wraps its offsets rather than give up there.
template <class Map, class Operand>
struct rolled_evaluator : view_evaluator<Map, Operand> {
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t /*count*/) const {
    return this->map.step == 1 && this->map.extent <= INT32_MAX / 2 &&
           item<0>(this->operands).is_run(along_row(position, -position[-1]), this->map.extent);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [from = item<0>(this->operands).run(along_row(position, -position[-1])),
            first = static_cast<int>(this->map.source(position)[-1]),
            extent = static_cast<int>(this->map.extent)](place offset) {
      const int index = first + offset.base + offset.offset;
      return stored_t<typename Operand::value_type>{from(place{index < extent ? index : index - extent, 0})};
    };
  }
};

// The result starts with the operand's element `start`, and wraps around.
template <int Axis>
struct roll_map : plain_map<roll_map<Axis>> {
  static constexpr const char* name = "roll";
  static constexpr bool is_affine = false;
  static constexpr int axis = Axis, axes = -Axis;
  index_t start, step, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    position[Axis] = start + step * position[Axis];
    if (position[Axis] >= extent) position[Axis] -= extent;
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1;
  }
  template <int By>
  roll_map<Axis + By> moved() const {
    return {{}, start, step, extent};
  }
  template <class Operand>
  static auto evaluator(const view_evaluator<roll_map, Operand>& view) {
    if constexpr (Axis == -1) return rolled_evaluator<roll_map, Operand>{view};
    else return view;
  }
  static roll_map of_one() { return {{}, 0, 0, 1}; }
  bool operator==(const roll_map&) const = default;
};

template <int Axis, class G, int Rank>
auto adjoint(const roll_map<Axis>& map, const G& g, const shape<Rank>& /*from*/) {
  return viewed(roll_map<Axis>{{}, map.start == 0 ? 0 : map.extent - map.start, map.step, map.extent}, g);
}

}  // namespace detail

/// NumPy's `roll` along an axis, with the shape of `x`: element i moves to i + `shift`, and those that pass one end
/// come round to the other. `shift` may be negative, or longer than the axis.
template <int Axis = -1, expression X>
auto roll(const X& x, index_t shift) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t extent = x.extent(axis), start = extent > 1 ? (extent - shift % extent) % extent : 0;
  return detail::viewed(detail::roll_map<axis>{{}, start, extent > 1 ? 1 : 0, extent}, detail::as_node(x));
}

}  // namespace phasor
