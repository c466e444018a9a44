// How many consecutive rows each group of a fused kernel takes.
#pragma once
#include <phasor/fft/tuning.hpp>

namespace phasor::detail {

// `resident` groups fit on the GPU at once. Columns go singly, so that neighbouring groups take neighbours. Each run
// repeats `halo` rows, and has a length that fills the last wave of groups as well as the first.
constexpr int choose_run(index_t rows, int halo, index_t resident, bool columns = false) {
  constexpr index_t most_groups = INT32_MAX;
  const index_t longest = halo == 0 ? (columns ? 1 : stored_run) : greater(overlapped_run, run_per_repeated_row * halo);
  const index_t waves = ceil_div(rows, resident * longest);
  return static_cast<int>(greater(ceil_div(rows, resident * waves), ceil_div(rows, most_groups)));
}

}  // namespace phasor::detail
