// The fused kernel: each group takes a run of consecutive rows, runs a row_program on each and hands it to a sink.
//
// A sink has
//   shared_bytes                            what each group needs to carry state between rows
//   halo()                                  how many rows before a run must be evaluated again to rebuild that state
//   operator()(row, root, state, step)      evaluates the row and writes it
#pragma once
#include <phasor/kernels/block_of_groups.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/index_maps.hpp>
#include <phasor/kernels/prefetch.hpp>

namespace phasor::detail {

// Stores a row that is in registers.
template <class Destination>
struct store_sink {
  static constexpr const char* name = "store";
  static constexpr int shared_bytes = 0;
  Destination to;

  index_t halo() const { return 0; }

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& root, std::byte* /*state*/,
                                       const run_step& step) const {
    const layout_of<E> layout{row.group.thread};
    const auto part = fetch(root, row, layout);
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

  template <class Row, class E>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const E& root, std::byte* /*state*/,
                                       const run_step& step) const {
    if (!step.is_owned()) return;
    const index_t number = pieces == 1 ? 0 : row.group.block.index() % pieces, first = number * piece;
    const auto start = frame_start<FrameRank>(row);
    for_each_in_frame(root, row, extents, first, number == pieces - 1 ? last_piece : piece,
                      [&](int i, const auto& value) { to.store(at_element(start, first + i, extents), value); });
  }
};

template <class Design, int Rank, class Program, class Sink>
struct row_kernel {
  using design = Design;
  using layout = block_of_groups<Design>;
  using point = complex<typename Design::real>;
  static constexpr int block_threads = Design::block_threads, blocks_per_sm = Design::blocks_per_sm;
  static constexpr bool may_spill = Program::may_spill;

  // Each group's own shared memory is its sink's state and then its slots.
  static constexpr int state_bytes =
      Program::has_slots ? ceil_div(Sink::shared_bytes, 16) * 16 : Design::staggered(Sink::shared_bytes);

  static constexpr block_shape shape_with(int groups, int slot_bytes = 0) {
    return layout::shape_with(groups, state_bytes + slot_bytes);
  }

  // Where shared memory is short, a block of separate warps has fewer of them.
  static constexpr block_shape shape_within(int shared_bytes, int slot_bytes = 0) {
    int groups = Design::groups_per_block;
    while (Design::within_warp && groups > Design::groups_per_warp &&
           shape_with(groups, slot_bytes).shared_bytes > shared_bytes)
      groups /= 2;
    return shape_with(groups, slot_bytes);
  }

  Program program;
  Sink sink;
  coords<Rank> extents;
  index_t slot_bytes;  // for each group
  index_t rows = row_count(extents);
  int halo = static_cast<int>(sink.halo());
  int run = 1;  // rows per group
  const point* twiddles = nullptr;
  block_shape per_block{};
  std::byte* spilled = nullptr;  // where the slots are, if not in shared memory

  index_t pieces() const {
    if constexpr (cuts_frames) return sink.pieces;
    else return 1;
  }
  index_t blocks() const { return ceil_div<index_t>(ceil_div<index_t>(rows, run), per_block.groups) * pieces(); }
  std::size_t spilled_bytes() const {
    return static_cast<std::size_t>(checked_size("scratch", blocks() * per_block.groups, slot_bytes));
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int groups = Design::within_warp ? per_block.groups : Design::groups_per_block;
    const bool is_spilled = may_spill && spilled;
    const int own_bytes = state_bytes + (Program::has_slots && !is_spilled ? static_cast<int>(slot_bytes) : 0);
    std::byte* const states = block.shared() + layout::twiddle_bytes;
    group<Design, Block> g{block, block.thread(), reinterpret_cast<point*>(states + groups * own_bytes), twiddles};
    const int in_block = layout::join(g, per_block.threads);
    if (in_block < 0) return;
    std::byte* const state = states + in_block * own_bytes;
    std::byte* const slots =
        is_spilled ? spilled + (block.index() * groups + in_block) * slot_bytes : state + state_bytes;
    index_t index = block.index();
    if constexpr (cuts_frames)
      if (sink.pieces > 1) index /= sink.pieces;
    walk(g, state, slots, (index * groups + in_block) * run);
  }

 private:
  static constexpr bool cuts_frames = requires { Sink::piece; };

  // Columns are taken in the order in which they lie in memory, unless the sink needs them in their own.
  static constexpr bool reorders = Design::axis < -2 && Design::axis >= -Rank && Sink::shared_bytes == 0;

  // Only a sink with state has runs that are long enough.
  static constexpr bool prefetches = Design::prefetches && Sink::shared_bytes > 0;

  PHASOR_DETAIL_DEVICE coords<Rank> locate(index_t row) const {
    if constexpr (reorders) {
      const swap_map<Design::axis, -2> order{};
      return order.source(row_start(row, order.source(extents)));
    } else {
      return row_start(row, extents);
    }
  }

  // Every group makes the same number of steps, to keep a warp together. Steps before the first row or after the last
  // repeat that row and write nothing.
  template <class Group>
  PHASOR_DETAIL_DEVICE void walk(const Group& g, std::byte* state, std::byte* slots, index_t begin) const {
    const int first_step = -static_cast<int>(lesser<index_t>(halo, begin));
    const int last_step = opaque(static_cast<int>(clamped<index_t>(rows - 1 - begin, -halo - 1, run)));
    coords<Rank> start = locate(lesser(begin + first_step, rows - 1));
    const row_context<Group, Rank> row{g, start, slots};
    PHASOR_DETAIL_ROLLED
    for (int step = -halo; step < run; ++step) {
      const bool moves_on = step >= first_step && step < last_step;
      if constexpr (prefetches) {
        coords<Rank> next = start;
        next_row(next, extents);
        if (moves_on) prefetch(program, g, next);
      }
      program.run(row, sink, state, run_step{step, first_step, last_step});
      if (!moves_on) continue;
      if constexpr (reorders) start = locate(begin + step + 1);
      else next_row(start, extents);
    }
  }
};

}  // namespace phasor::detail
