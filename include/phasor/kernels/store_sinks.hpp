// The sinks that store each row where it belongs. row_kernel.hpp says what a sink is.
#pragma once
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/turn.hpp>

namespace phasor::detail {

// Stores a row that is in registers.
template <class Destination>
struct store_sink {
  static constexpr const char* name = "store";
  static constexpr int shared_bytes = 0;
  Destination to;

  index_t halo() const { return 0; }
  template <class Root>
  sink_layout memory_layout() const {
    return {densest_axes(to), layout_of<Root>::size * index_t{sizeof(typename Root::value_type)}};
  }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& root, std::byte* /*state*/,
                                       const run_step& step) const {
    const layout_of<E> layout{row.group.thread};
    const auto part = fetch(root, row, layout);
    if constexpr (turning<Row>) {
      const auto finish = [&](const auto& position, const auto& value) { to.store(position, value); };
      if (row.turns.stores)
        return store_turned(row, row.start, step.is_owned() ? layout.size : 0, layout, part, finish);
    }
    if (step.is_owned()) to.store(row.start, layout, part);
  }
};

// Stores a frame of any shape, an element at a time. A frame far larger than the transform is cut into pieces, for each
// of which the blocks repeat the program.
template <class Destination, int FrameRank>
struct frame_sink {
  static constexpr const char* name = "store";
  static constexpr int shared_bytes = 0, piece = 1 << 15;
  Destination to;
  coords<FrameRank> extents = trailing<FrameRank>(to.extents);
  index_t pieces = ceil_div<index_t>(frame_size(extents), piece);
  int last_piece = static_cast<int>(frame_size(extents) - (pieces - 1) * piece);

  index_t halo() const { return 0; }
  template <class Root>
  sink_layout memory_layout() const {
    return {FrameRank == 1 ? densest_axes(to) : 0, frame_size(extents) * index_t{sizeof(typename Root::value_type)}};
  }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& root, std::byte* /*state*/,
                                       const run_step& step) const {
    if constexpr (turning<Row> && FrameRank == 1) {
      using V = typename E::value_type;
      const auto stage = [&](V* elements) {
        for_each_in_frame(root, row, extents, 0, last_piece, [&](int i, const V& value) { elements[i] = value; });
      };
      const auto finish = [&](const auto& position, const V& value) { to.store(position, value); };
      if (row.turns.stores)
        return store_turned<V, 1>(row, row.start, step.is_owned() ? last_piece : 0, last_piece, stage, finish);
    }
    if (!step.is_owned()) return;
    const index_t number = pieces == 1 ? 0 : row.group.block.index() % pieces, first = number * piece;
    const Destination frame = to.counted_from(frame_start<FrameRank>(row));
    for_each_in_frame(root, row, extents, first, number == pieces - 1 ? last_piece : piece,
                      [&](int i, const auto& value) {
                        frame.store(at_element(coords<Destination::rank>{}, first + i, extents), value);
                      });
  }
};

}  // namespace phasor::detail
