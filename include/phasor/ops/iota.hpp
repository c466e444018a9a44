// iota, the leaf that counts: its element is the offset that a position would have under its strides.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor {
namespace detail {

template <int Rank>
struct index_evaluator {
  using value_type = index_t;
  coords<Rank> strides;

  template <int R>
  PHASOR_DETAIL_INLINE index_t at(const coords<R>& position) const {
    return dot(position, strides);
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return true;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    index_t step = 0;
    if constexpr (Rank > 0) step = strides[-1];
    return [first = at(position), step](place offset) { return first + step * offset; };
  }
};

template <int Rank>
struct index_op {
  static constexpr footprint needs{};
  template <class...>
  using result = index_t;

  shape<Rank> extents;
  coords<Rank> strides;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const index_op&) const = default;

  template <class Tables, class E>
  index_evaluator<Rank> lower(Tables& /*tables*/, const E& /*e*/) const {
    return {broadcast_strides<Rank>(strides, extents)};
  }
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

}  // namespace detail

/// An array of this shape that counts 0, 1, 2, ... in row-major order, as `index_t`. It takes no memory.
template <int Rank>
auto iota(const shape<Rank>& extents) {
  return detail::counting(extents);
}
/// 0, 1, ..., count - 1, as `index_t`. Throws `shape_error` for a negative count.
inline auto iota(index_t count) { return iota(shape{count}); }

}  // namespace phasor
