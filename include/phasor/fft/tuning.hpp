// Every choice about the fused kernel that affects only its speed. They are for sm_90, and serve all architectures.
#pragma once

#include <phasor/fft/factorisation.hpp>

namespace phasor::detail {

struct tuning : factorisation {
  int registers;         // the most for a thread. Spills cost more than occupancy gains.
  bool prefetches;       // the next row into L2, which pays where few warps fit on a multiprocessor
  bool shares_twiddles;  // from shared memory and not through L1, which pays where a block has several groups
  int gap = 1;           // points of padding in the exchange buffer, against bank conflicts
};

// The warp design: part of a warp, two passes, one exchange. The comments give the length of the real transform.
// With 32 points in each thread, 168 registers allow three blocks. At 128 a round trip spills, and shared memory would
// not hold a fourth.
inline constexpr tuning warp_designs[] = {
    {{2, {4, 2}}, 128, false, true},         // 16
    {{4, {4, 4}}, 128, false, true},         // 32
    {{4, {8, 4}}, 128, false, true},         // 64
    {{8, {8, 8}}, 128, false, true},         // 128
    {{8, {16, 8}}, 128, false, true},        // 256
    {{16, {10, 16}}, 128, false, true},      // 320
    {{8, {24, 8}}, 255, false, true},        // 384
    {{10, {20, 10}}, 255, false, true, 13},  // 400
    {{16, {15, 16}}, 128, false, true},      // 480
    {{16, {16, 16}}, 128, false, true},      // 512
    {{16, {20, 16}}, 255, false, true},      // 640
    {{16, {24, 16}}, 255, false, true},      // 768
    {{16, {25, 16}}, 255, false, true},      // 800
    {{16, {30, 16}}, 168, true, true},       // 960
    {{16, {32, 16}}, 168, true, true},       // 1024
    {{30, {20, 30}}, 255, false, true},      // 1200
    {{32, {25, 32}}, 255, false, true},      // 1600
    {{32, {30, 32}}, 168, true, true},       // 1920
    {{32, {32, 32}}, 168, true, true},       // 2048
};

// Long transforms that do better than block_design's rule: three passes, of which the last keeps the bins.
inline constexpr tuning block_designs[] = {
    {{192, {16, 24, 8}}, 168, false, false},   // 6144
    {{128, {30, 8, 16}}, 168, false, false},   // 7680
    {{256, {32, 16, 16}}, 255, false, false},  // 16384
};

// Bins are dealt out afresh, through shared memory, if the last pass leaves them in fewer of a group's threads.
inline constexpr int least_busy_percent = 75;

// Rows that carry no state go in short runs, which balance best. An overlap-add repeats a few rows before each run, so
// its runs are long. Features are little to store, so their kernels are bound by instructions, and a thread's set-up
// counts.
inline constexpr int stored_run = 2, feature_run = 4, overlapped_run = 64, run_per_repeated_row = 16;

// A kernel may fill this much of a multiprocessor's shared memory with more blocks than its register bound promises.
// The rest stays L1 cache, which holds windows and overlapping samples.
inline constexpr int spare_shared_percent = 70;

// The block design, for any other length: as many threads and passes as keep about `budget` points in each thread.
constexpr factorisation block_design(int points, int budget) {
  const int wanted = ceil_div(points, budget);
  factorisation design{
      wanted <= warp_size ? static_cast<int>(ceil_pow2(wanted)) : lesser(ceil_div(wanted, warp_size) * warp_size, 512),
      {}};
  for (int pass = 0; points > 1; ++pass) {
    int radix = budget;
    while (points % radix != 0) --radix;
    design.radices[pass] = radix;
    points /= radix;
  }
  return design;
}

// It has no threads if none is listed.
constexpr tuning listed_design(int points) {
  for (const tuning& listed : warp_designs)
    if (listed.points() == points) return listed;
  for (const tuning& listed : block_designs)
    if (listed.points() == points) return listed;
  return {};
}

template <class Real>
constexpr tuning choose_design(int points, int axis) {
  constexpr int budget = 64 / sizeof(Real);  // 32 registers
  const auto registers_for = [](const factorisation& split) {
    return split.most_points_per_thread() <= budget ? 128 : 255;
  };
  if (tuning listed = listed_design(points);
      axis == 0 && listed.threads > 0 && listed.most_points_per_thread() <= 2 * budget) {
    if (sizeof(Real) > sizeof(float)) listed.registers = registers_for(listed);
    return listed;
  }
  // An image has few rows, so their latency counts, and more threads with fewer points each are faster.
  const factorisation split = block_design(points, axis == -1 ? 8 : budget);
  return {split, registers_for(split), false, axis >= -1 && split.threads <= warp_size};
}

// How many adjacent columns a block takes: a 32-byte sector's worth or more, as far as threads and shared memory allow.
constexpr int columns_per_block(int threads, int bytes) {
  int columns = greater(4, 128 / static_cast<int>(ceil_pow2(threads)));
  while (columns > 1 && (columns * threads > 512 || columns * bytes > 64 << 10)) columns /= 2;
  return columns;
}

}  // namespace phasor::detail
