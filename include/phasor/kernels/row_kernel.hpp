// The fused kernel: each group takes a run of rows (row_deal.hpp), runs a row_program on each and hands it to a sink.
//
// A sink has
//   shared_bytes                            what each group needs to carry state between rows
//   halo()                                  how many rows before a run must be evaluated again to rebuild that state
//   memory_layout<Root>()                   how it writes, for the host to choose whether the block turns
//   operator()(row, root, state, step)      evaluates the row and writes it
#pragma once
#include <phasor/kernels/index_maps.hpp>
#include <phasor/kernels/prefetch.hpp>
#include <phasor/kernels/row_deal.hpp>
#include <phasor/kernels/turn.hpp>

namespace phasor::detail {

template <class Design, int Rank, class Program, class Sink>
struct row_kernel {
  using design = Design;
  using layout = block_of_groups<Design>;
  using point = complex<typename Design::real>;
  static constexpr int block_threads = Design::block_threads, blocks_per_sm = Design::blocks_per_sm;
  static constexpr bool may_spill = Program::may_spill, may_turn = Design::within_warp && Rank > 1;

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
  row_deal deal{row_count(extents), static_cast<int>(sink.halo())};
  turn_plan<Rank> turns{};
  const point* twiddles = nullptr;
  block_shape per_block{};
  std::byte* spilled = nullptr;  // where the slots are, if not in shared memory

  index_t pieces() const {
    if constexpr (cuts_frames) return sink.pieces;
    else return 1;
  }
  index_t blocks() const { return ceil_div<index_t>(deal.groups(), per_block.groups) * pieces(); }
  std::size_t spilled_bytes() const {
    return static_cast<std::size_t>(checked_size("scratch", blocks() * per_block.groups, slot_bytes));
  }

  PHASOR_DETAIL_INLINE int own_bytes() const {
    return state_bytes + (Program::has_slots && !(may_spill && spilled) ? static_cast<int>(slot_bytes) : 0);
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int groups = Design::within_warp ? per_block.groups : Design::groups_per_block;
    const bool is_spilled = may_spill && spilled;
    std::byte* const states = block.shared() + layout::twiddle_bytes;
    group<Design, Block> g{block, block.thread(), reinterpret_cast<point*>(states + groups * own_bytes()), twiddles};
    const int in_block = layout::join(g, per_block.threads);
    if (in_block < 0) return;
    // Opaque, or it is worked out from the thread's number again for each row.
    std::byte* const state = block.shared() + opaque(layout::twiddle_bytes + in_block * own_bytes());
    std::byte* const slots =
        is_spilled ? spilled + (block.index() * groups + in_block) * slot_bytes : state + state_bytes;
    index_t index = block.index();
    if constexpr (cuts_frames)
      if (sink.pieces > 1) index /= sink.pieces;
    walk(g, state, slots, index * groups + in_block);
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
  PHASOR_DETAIL_DEVICE void walk(const Group& g, std::byte* state, std::byte* slots, index_t number) const {
    const row_run own = deal.run_of<may_turn>(number);
    const int last_step = opaque(own.last), stride = may_turn ? deal.stride : 1;
    coords<Rank> start = locate(own.first_row);
    const auto row = context_of(g, start, slots);
    PHASOR_DETAIL_ROLLED
    for (int step = -deal.halo; step < deal.run; ++step) {
      const bool moves_on = step >= own.first && step < last_step;
      if constexpr (prefetches) {
        coords<Rank> next = start;
        next_row(next, extents, stride);
        if (moves_on) prefetch(program, g, next);
      }
      program.run(row, sink, state, run_step{step, own.first, last_step});
      if (!moves_on) continue;
      if constexpr (reorders) start = locate(number * deal.run + step + 1);
      else next_row(start, extents, stride);
    }
  }

  template <class Group>
  PHASOR_DETAIL_DEVICE auto context_of(const Group& g, const coords<Rank>& start, std::byte* slots) const {
    if constexpr (may_turn) return turning_row<Group, Rank>{{g, start, slots}, turns};
    else return row_context<Group, Rank>{g, start, slots};
  }
};

}  // namespace phasor::detail
