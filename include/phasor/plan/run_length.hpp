// How many consecutive rows each group of a fused kernel takes.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

// `resident` groups fit on the GPU at once. Rows that carry no state go in twos, which balances best, and columns
// singly, so that neighbouring groups take neighbours. Otherwise each run repeats `halo` rows, so runs are long, and of
// a length that fills the last wave of groups as well as the first.
constexpr int choose_run(index_t rows, int halo, index_t resident, bool columns = false) {
  constexpr index_t most_groups = INT32_MAX;
  const index_t longest = halo == 0 ? (columns ? 1 : 2) : greater(64, 16 * halo);
  const index_t waves = ceil_div(rows, resident * longest);
  return static_cast<int>(greater(ceil_div(rows, resident * waves), ceil_div(rows, most_groups)));
}

}  // namespace phasor::detail
