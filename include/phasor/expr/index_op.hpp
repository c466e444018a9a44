// The leaf that counts: its element is the offset that a position would have under its strides.
#pragma once
#include <phasor/expr/node.hpp>

namespace phasor::detail {

template <int Rank>
struct index_op {
  static constexpr op_kind kind = op_kind::leaf;
  template <class...>
  using result = index_t;

  shape<Rank> extents;
  coords<Rank> strides;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const index_op&) const = default;
};

// 0, 1, 2, ... in C order.
template <int Rank>
node<index_op<Rank>> counting(const shape<Rank>& extents) {
  return make_node(index_op<Rank>{extents, packed_strides<Rank>(extents)});
}

// 0, 1, 2, ... along one axis, and broadcast along the others.
template <int Axis>
auto counting_along(index_t extent) {
  coords<-Axis> extents = filled<-Axis>(1);
  extents[Axis] = extent;
  return counting(shape<-Axis>{extents});
}

}  // namespace phasor::detail
