// How many rows each group of a fused kernel takes, and how many chunks each thread of a pointwise one.
#pragma once
#include <phasor/fft/tuning.hpp>
#include <phasor/kernels/row_kernel.hpp>

namespace phasor::detail {

// Columns go singly, so that neighbouring groups take neighbours.
template <class Design, int Rank, class Program, class Sink>
int longest_run(const row_kernel<Design, Rank, Program, Sink>& kernel) {
  if (kernel.deal.halo > 0) return greater(overlapped_run, run_per_repeated_row * kernel.deal.halo);
  return Design::takes_columns ? 1 : fused<typename Program::root_type> ? stored_run : feature_run;
}

// `resident` groups fit on the GPU at once. The runs have a length that fills the last wave of groups as well as the
// first.
constexpr int choose_run(index_t rows, int longest, index_t resident) {
  constexpr index_t most_groups = INT32_MAX;
  const index_t waves = ceil_div(rows, resident * longest);
  return static_cast<int>(greater(ceil_div(rows, resident * waves), ceil_div(rows, most_groups)));
}

// The same for a deal whose runs end with their signals. Those cannot fill just any number of waves, so a few are
// tried.
inline void cut_into_parts(row_deal& deal, int longest, index_t resident) {
  const index_t steps = ceil_div<index_t>(deal.frames, deal.stride), lanes = deal.rows / deal.frames * deal.stride;
  const index_t fewest_waves = ceil_div(lanes * steps, resident * longest);
  index_t least_time = INT64_MAX;
  for (index_t waves = fewest_waves; waves < fewest_waves + (deal.halo == 0 ? 1 : 4); ++waves) {
    const auto most_parts = clamped<index_t>(resident * waves / lanes, 1, greater<index_t>(INT32_MAX / lanes, 1));
    const index_t run = ceil_div(steps, most_parts), parts = ceil_div(steps, run);
    const index_t time = ceil_div(lanes * parts, resident) * (run + deal.halo);
    if (time >= least_time) continue;
    least_time = time;
    deal.run = static_cast<int>(run);
    deal.parts = parts;
  }
}

// Each group has slots of its own in global memory, so longer runs keep their total within bounds.
constexpr int run_within_spill_budget(int run, index_t rows, index_t slot_bytes) {
  constexpr index_t budget = index_t{64} << 20;
  return static_cast<int>(clamped<index_t>(ceil_div(rows, greater<index_t>(budget / slot_bytes, 1)), run, INT32_MAX));
}

// Setting a thread up costs as much as a chunk of a copy, so it takes a few, if that leaves many waves of blocks.
inline constexpr int blocks_per_sm_and_round = 32, most_rounds = 4;

constexpr int choose_rounds(index_t blocks, int multiprocessors) {
  return static_cast<int>(clamped<index_t>(blocks / blocks_per_sm_and_round / multiprocessors, 1, most_rounds));
}

}  // namespace phasor::detail
