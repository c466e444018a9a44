// Chooses, from the strides of an assignment's arrays, whether a row kernel's block turns: see kernels/turn.hpp.
#pragma once
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/row_kernel.hpp>

namespace phasor::detail {

// A larger tile would cost more in occupancy than it gains.
inline constexpr int most_turn_tile_bytes = 48 << 10;

struct dense_axes {
  axis_set loads;
  sink_layout sink;

  bool cross_rows() const { return ((loads | sink.densest) & (frame_axis | channel_axis)) != 0; }
};

// The rows of a kernel's operands have lengths of their own.
template <int Rank>
probe<Rank, Rank> probe_at_row_start(coords<Rank> extents) {
  extents[-1] = 2;
  return probe_within(extents);
}

template <class Kernel>
dense_axes dense_axes_of(const Kernel& kernel) {
  const auto at = probe_at_row_start(kernel.extents);
  axis_set loads = 0;
  kernel.program.for_each_fused([&](const auto& e) { loads |= densest_axes(&e, at); });
  return {loads, kernel.sink.template memory_layout<typename decltype(kernel.program)::root_type>()};
}

// Sets the order of the deal, the turn_plan and the block's shared memory. Returns false if the kernel stays as it is.
template <class Design, int Rank, class Program, class Sink>
bool plan_turns(row_kernel<Design, Rank, Program, Sink>& kernel, const dense_axes& dense, int most_shared_bytes) {
  constexpr int groups = Design::groups_per_block;
  const index_t frames = kernel.extents[-2], signals = kernel.deal.rows / frames;
  if (kernel.per_block.groups < groups || kernel.spilled || kernel.pieces() > 1 || signals > INT32_MAX / groups)
    return false;

  turn_plan<Rank> turns{.probed_row = probe_at_row_start(kernel.extents).origin};
  const axis_set wanted = dense.loads | dense.sink.densest;
  turns.frames_abreast =
      (wanted & frame_axis) != 0 && frames >= groups && dense.sink.takes_frames_abreast && kernel.deal.halo <= groups;
  if (!turns.frames_abreast && (wanted & channel_axis) == 0) return false;
  turns.loads = (dense.loads & (frame_axis | channel_axis)) != 0;
  turns.stores =
      (dense.sink.densest & (frame_axis | channel_axis)) != 0 && dense.sink.row_bytes <= most_turn_tile_bytes / groups;
  turns.overlapping = turns.frames_abreast ? kernel.deal.halo : 0;

  // The exchange buffers are the last of the block's memory so far.
  const int end = kernel.per_block.shared_bytes;
  const int row_bytes = greater(turns.loads ? most_turned_load_bytes<Design> : 0,
                                turns.stores ? static_cast<int>(dense.sink.row_bytes) : 0);
  const auto aligned = [](int bytes) { return ceil_div(bytes, 16) * 16; };
  turns.tile = aligned(end - (Program::frees_exchange ? groups * block_of_groups<Design>::exchange_bytes : 0));
  turns.labels = greater(aligned(end), turns.tile + turn_tile_bytes(groups, row_bytes));
  turns.state_pitch = kernel.own_bytes();
  const int shared_bytes = turns.labels + Rank * groups * static_cast<int>(sizeof(index_t));
  if (shared_bytes > most_shared_bytes) return false;

  kernel.turns = turns;
  kernel.per_block.shared_bytes = shared_bytes;
  row_deal& deal = kernel.deal;
  deal.frames = frames;
  if (turns.frames_abreast) {
    deal.order = abreast::frames;
    deal.width = deal.stride = groups;
    deal.halo = ceil_div(deal.halo, groups);
  } else if constexpr (Rank > 2) {
    deal.order = abreast::channels;
    deal.width = kernel.extents[-3];
  }
  return true;
}

}  // namespace phasor::detail
