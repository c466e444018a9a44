// How a group goes through a frame that is not in registers.
#pragma once
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

template <int FrameRank>
PHASOR_DETAIL_INLINE index_t frame_size(const coords<FrameRank>& extents) {
  index_t size = 1;
  PHASOR_DETAIL_UNROLL
  for (int axis = 0; axis < FrameRank; ++axis) size *= extents[axis];
  return size;
}

template <int FrameRank, class Row>
PHASOR_DETAIL_DEVICE coords<Row::rank - 1 + FrameRank> frame_start(const Row& row) {
  return leading<Row::rank - 1 + FrameRank>(row.start);
}

// `start`, moved to element `index` in C order of a block with these extents.
template <int Rank, int FrameRank>
PHASOR_DETAIL_DEVICE coords<Rank> at_element(coords<Rank> start, index_t index, const coords<FrameRank>& extents) {
  if constexpr (FrameRank > 0) {
    const coords<FrameRank> within = position_of_element(index, extents);
    PHASOR_DETAIL_UNROLL
    for (int axis = -FrameRank; axis < 0; ++axis) start[axis] += within[axis];
  }
  return start;
}

// The threads take turns at `count` elements of the row's frame, from `first` on. Calls f(i, value) for element
// first + i.
template <class E, class Row, int FrameRank, class F>
PHASOR_DETAIL_DEVICE void for_each_in_frame(const E& e, const Row& row, const coords<FrameRank>& extents, index_t first,
                                            int count, const F& f) {
  const auto start = frame_start<FrameRank>(row);
  if constexpr (FrameRank == 1) {
    if (count > 0 && e.is_run(along_row(start, first), count)) {
      const auto element = e.run(along_row(start, first));
      PHASOR_DETAIL_ROLLED
      for (int i = row.group.thread; i < count; i += row.group.threads) f(i, element(place{i, 0}));
      return;
    }
  }
  PHASOR_DETAIL_ROLLED
  for (int i = row.group.thread; i < count; i += row.group.threads) f(i, e.at(at_element(start, first + i, extents)));
}

// Writes the row's whole frame of e to memory, in C order. The caller must sync before anything reads it.
template <class E, class Row, int FrameRank, class V>
PHASOR_DETAIL_DEVICE void publish(const E& e, const Row& row, const coords<FrameRank>& extents, V* frame) {
  if constexpr (fused<E>) {
    row.group.write_row(frame, converted<V, layout_of<E>>(fetch(e, row, layout_of<E>{row.group.thread})));
  } else {
    row.group.sync();
    for_each_in_frame(e, row, extents, 0, static_cast<int>(frame_size(extents)),
                      [&](int i, const auto& value) { frame[i] = convert<V>(value); });
  }
}

}  // namespace phasor::detail
