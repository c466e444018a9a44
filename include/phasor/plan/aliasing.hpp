// Destinations: making them from leaves, and finding out whether writing one would disturb what is still to be read.
#pragma once
#include <cstdint>
#include <phasor/expr/leaf.hpp>
#include <phasor/kernels/destination.hpp>

namespace phasor::detail {

// A destination has at least one axis, for kernels to run along.
template <memory_leaf First, memory_leaf... Rest>
auto destination_of(const First& first, const Rest&... rest) {
  constexpr int rank = greater(First::rank, 1);
  coords<rank> extents{{1}};
  if constexpr (First::rank > 0) extents = first.shape();
  const auto array = [&]<class Leaf>(const Leaf& leaf) {
    return strided<element_t<Leaf>, rank>{leaf.op.data, leading<rank>(leaf.op.strides)};
  };
  return destination<rank, element_t<First>, element_t<Rest>...>{extents, {{array(first)}, {array(rest)}...}};
}

template <memory_leaf Leaf>
auto array_of(const Leaf& leaf) {
  const auto to = destination_of(leaf);
  return item<0>(to.arrays);
}

// With two axes exchanged.
template <class Swap, int Rank, class... T>
destination<Rank, T...> viewed_destination(const Swap& swap, const destination<Rank, T...>& to) {
  return {swap.source(to.extents), to.arrays.apply([&](const strided<T, Rank>&... array) {
            return pack_of(strided<T, Rank>{array.data, swap.source(array.strides)}...);
          })};
}

// The addresses from an array's lowest byte to just past its highest.
struct byte_span {
  std::uintptr_t begin, end;

  bool intersects(const byte_span& other) const { return greater(begin, other.begin) < lesser(end, other.end); }
};

template <class T, int Rank>
byte_span span_of(const T* data, const coords<Rank>& extents, const coords<Rank>& strides) {
  if (!data) return {};  // the destination that `explain` imagines
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  byte_span span{address, address + sizeof(T)};
  for (int axis = 0; axis < Rank; ++axis) {
    if (extents[axis] == 0) return {};
    const index_t reach = (extents[axis] - 1) * strides[axis];
    (reach < 0 ? span.begin : span.end) += static_cast<std::uintptr_t>(reach) * sizeof(T);
  }
  return span;
}

// Whether the element that `leaf` gives at each position is the one that is written there.
template <class Leaf, class T, int Rank>
bool coincides(const Leaf& leaf, const strided<T, Rank>& to, const coords<Rank>& extents) {
  if (static_cast<const void*>(leaf.op.data) != to.data || sizeof(*leaf.op.data) != sizeof(T)) return false;
  const auto read = broadcast_strides<Leaf::rank>(leaf.op.strides, leaf.shape());
  for (int axis = -Rank; axis < 0; ++axis)
    if (extents[axis] != 1 && to.strides[axis] != (axis >= -Leaf::rank ? read[axis] : 0)) return false;
  return true;
}

// `in_step` says that e is read only at the position being written, as in `a = a * 2`.
template <class Destination, class E>
bool disturbs(const Destination& to, const E& e, bool in_step = true) {
  if constexpr (memory_leaf<E>) {
    const byte_span read = span_of<element_t<E>, E::rank>(e.op.data, e.shape(), e.op.strides);
    return to.arrays.apply([&](const auto&... array) {
      return ((read.intersects(span_of(array.data, to.extents, array.strides)) &&
               !(in_step && coincides(e, array, to.extents))) ||
              ...);
    });
  } else {
    return e.operands.apply(
        [&](const auto&... from) { return (disturbs(to, from, in_step && E::kind == op_kind::elementwise) || ...); });
  }
}

// Each axis must step past everything that the axes with smaller strides reach.
template <memory_leaf Leaf>
bool overlaps_itself(const Leaf& leaf) {
  const auto step = [&](int axis) { return greater(leaf.op.strides[axis], -leaf.op.strides[axis]); };
  for (int axis = 0; axis < Leaf::rank && leaf.size() > 0; ++axis) {
    index_t reach = 0;
    for (int other = 0; other < Leaf::rank; ++other)
      if (other != axis && step(other) <= step(axis)) reach += step(other) * (leaf.extent(other) - 1);
    if (leaf.extent(axis) > 1 && step(axis) <= reach) return true;
  }
  return false;
}

}  // namespace phasor::detail
