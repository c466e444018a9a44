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
  return destination<rank, element_t<First>, element_t<Rest>...>{
      extents,
      {{{first.op.data, leading<rank>(first.op.strides)}}, {{rest.op.data, leading<rank>(rest.op.strides)}}...}};
}

// With two axes exchanged.
template <class Swap, int Rank, class... T>
destination<Rank, T...> viewed_destination(const Swap& swap, const destination<Rank, T...>& to) {
  return {swap.source(to.extents), to.arrays.apply([&](const strided<T, Rank>&... array) {
            return pack_of(strided<T, Rank>{array.data, swap.source(array.strides)}...);
          })};
}

// An array of any type and rank. It points into what it was made from.
struct array_ref {
  const void* data;
  std::size_t element_bytes;
  int rank;
  const index_t *extents, *strides;

  // Along an axis that is counted from the end, and that may be broadcast.
  index_t step(int axis) const { return axis < -rank || extents[rank + axis] == 1 ? 0 : strides[rank + axis]; }
};

template <class T, int Rank>
array_ref array_at(const T* data, const coords<Rank>& extents, const coords<Rank>& strides) {
  return {data, sizeof(T), Rank, extents.at, strides.at};
}

// The addresses from an array's lowest byte to just past its highest.
struct byte_span {
  std::uintptr_t begin, end;
};

inline byte_span span_of(const array_ref& array) {
  if (!array.data) return {};  // the destination that `explain` imagines
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  byte_span span{address, address + array.element_bytes};
  for (int axis = 0; axis < array.rank; ++axis) {
    if (array.extents[axis] == 0) return {};
    const index_t reach = (array.extents[axis] - 1) * array.strides[axis];
    (reach < 0 ? span.begin : span.end) += static_cast<std::uintptr_t>(reach) * array.element_bytes;
  }
  return span;
}

// `in_step` says that each element is read only for the position that is being written, as in `a = a * 2`.
[[gnu::noinline]] inline bool disturbs(const array_ref& written, const array_ref& read, bool in_step) {
  const byte_span a = span_of(written), b = span_of(read);
  if (greater(a.begin, b.begin) >= lesser(a.end, b.end)) return false;
  if (!in_step || written.data != read.data || written.element_bytes != read.element_bytes) return true;
  for (int axis = -written.rank; axis < 0; ++axis)
    if (written.step(axis) != read.step(axis)) return true;
  return false;
}

// How many leaves of e overlap this one.
template <memory_leaf Leaf, class E>
index_t count_reads(const Leaf& leaf, const E& e) {
  index_t count = 0;
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (memory_leaf<N>)
      count += disturbs(array_at<element_t<Leaf>, Leaf::rank>(leaf.op.data, leaf.shape(), leaf.op.strides),
                        array_at<element_t<N>, N::rank>(part.op.data, part.shape(), part.op.strides), false);
  });
  return count;
}

template <memory_leaf Leaf, class E>
bool reads_from(const Leaf& leaf, const E& e) {
  return count_reads(leaf, e) > 0;
}

template <memory_leaf Leaf, class E>
bool is_same_array(const Leaf& leaf, const E& e) {
  if constexpr (!memory_leaf<E> || E::rank != Leaf::rank || !std::is_same_v<element_t<E>, element_t<Leaf>>)
    return false;
  else
    return leaf.size() > 0 && leaf.op.data == e.op.data && leaf.shape() == e.shape() && leaf.op.strides == e.op.strides;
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
