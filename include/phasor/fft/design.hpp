// Which lengths have a fused FFT, and how each is spread over threads.
#pragma once
#include <phasor/fft/roots.hpp>

namespace phasor::detail {

inline constexpr int warp_size = 32;

constexpr bool is_smooth(index_t n) {
  for (int prime = 2; prime <= 7; ++prime)
    while (n > 1 && n % prime == 0) n /= prime;
  return n == 1;
}

constexpr bool is_fixed_length(index_t n) { return n == 8192 || (n >= 2 && n <= 4096 && n % 2 == 0 && is_smooth(n)); }

// `threads` threads share one complex transform, in one Stockham pass per radix. Unused radices are 0.
struct factorisation {
  int threads;
  int radices[6];

  constexpr int passes() const {
    int count = 0;
    while (count < 6 && radices[count] != 0) ++count;
    return count;
  }

  // The length of the transforms that are complete before this pass.
  constexpr int span(int pass) const { return pass == 0 ? 1 : span(pass - 1) * radices[pass - 1]; }
  constexpr int points() const { return span(passes()); }

  // A different number for each sequence of radices.
  constexpr std::uint64_t radix_digits() const {
    std::uint64_t digits = 0;
    for (const int radix : radices) digits = digits << 8 | static_cast<std::uint64_t>(radix);
    return digits;
  }

  constexpr int most_points_per_thread() const {
    int most = ceil_div(points(), threads);
    for (int pass = 0; pass < passes(); ++pass)
      most = greater(most, ceil_div(points() / radices[pass], threads) * radices[pass]);
    return most;
  }
};

// The warp design: part of a warp, two passes, one exchange. The comments give the length of the real transform.
inline constexpr factorisation warp_designs[] = {
    {2, {4, 2}},     // 16
    {4, {4, 4}},     // 32
    {4, {8, 4}},     // 64
    {8, {8, 8}},     // 128
    {8, {16, 8}},    // 256
    {16, {10, 16}},  // 320
    {8, {24, 8}},    // 384
    {10, {20, 10}},  // 400
    {16, {15, 16}},  // 480
    {16, {16, 16}},  // 512
    {16, {20, 16}},  // 640
    {16, {24, 16}},  // 768
    {16, {25, 16}},  // 800
    {16, {30, 16}},  // 960
    {16, {32, 16}},  // 1024
    {30, {20, 30}},  // 1200
    {32, {25, 32}},  // 1600
    {32, {30, 32}},  // 1920
    {32, {32, 32}},  // 2048
};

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

template <class Real>
constexpr factorisation choose_design(int points, int axis) {
  constexpr int budget = 64 / sizeof(Real);  // 32 registers
  // An image has few rows, so their latency counts, and more threads with fewer points each are faster.
  if (axis != 0) return block_design(points, axis == -1 ? 8 : budget);
  for (const factorisation& design : warp_designs)
    if (design.points() == points && design.most_points_per_thread() <= 2 * budget) return design;
  return block_design(points, budget);
}

// How many adjacent columns a block takes: a 32-byte sector's worth or more, as far as threads and shared memory allow.
constexpr int columns_per_block(int threads, int bytes) {
  int columns = greater(4, 128 / static_cast<int>(ceil_pow2(threads)));
  while (columns > 1 && (columns * threads > 512 || columns * bytes > 64 << 10)) columns /= 2;
  return columns;
}

// Everything about a group's complex FFT that is known at compile time. `Axis` is 0 for plain rows, -1 for the rows of
// a transform over several axes, and otherwise the axis of the array that the transform runs along.
template <class Real, int Points, int Axis = 0>
struct fft_design {
  using real = Real;
  static constexpr factorisation choice = choose_design<Real>(Points, Axis);

  static constexpr int points = Points, threads = choice.threads, passes = choice.passes();
  static constexpr int points_per_thread = ceil_div(points, threads);
  template <int Pass>
  static constexpr int radix = choice.radices[Pass];
  template <int Pass>
  static constexpr int span = choice.span(Pass);

  // A pass whose butterflies divide evenly among the threads can start or end in their registers.
  static constexpr bool starts_in_registers = passes > 0 && points / choice.radices[0] % threads == 0;
  static constexpr bool ends_in_registers = passes > 0 && choice.span(greater(passes - 1, 0)) % threads == 0;

  // A block interleaves the threads of several columns, so that adjacent threads read adjacent memory.
  static constexpr int axis = Axis;
  static constexpr bool takes_columns = Axis < -1;
  static constexpr int columns = takes_columns ? columns_per_block(threads, points * 2 * sizeof(Real)) : 1;

  static constexpr bool within_warp = !takes_columns && threads <= warp_size;
  static constexpr bool mirrors_by_shuffle =
      within_warp && starts_in_registers && ends_in_registers && points_per_thread % 2 == 0;

  // Between passes, a gap follows every `gap_period` points, which makes the first pass's stride odd: no bank
  // conflicts.
  static constexpr int gap_period = passes > 0 && choice.radices[0] % 2 == 0 ? choice.radices[0] : points;
  static constexpr int gapped_points = points + points / gap_period, points_across_banks = 64 / sizeof(Real);
  // Each column's buffer starts in other banks.
  static constexpr int exchange_size =
      columns == 1
          ? gapped_points
          : ceil_div(gapped_points, points_across_banks) * points_across_banks + ceil_div(points_across_banks, columns);

  static constexpr int groups_per_warp = within_warp ? warp_size / threads : 0;
  static constexpr int block_threads = within_warp ? 128 : threads * columns;
  static constexpr int groups_per_block = within_warp ? block_threads / warp_size * groups_per_warp : columns;

  // Spills cost more than occupancy gains: 128 registers a thread for 32 of data, else as many as there are.
  static constexpr int data_registers = choice.most_points_per_thread() * static_cast<int>(sizeof(Real)) / 2;
  static constexpr int blocks_per_sm = greater(1, (data_registers <= 32 ? 512 : 256) / block_threads);

  static constexpr int twiddle_count = points + points / 2 + 1;

  static constexpr std::uint64_t twiddle_layout = choice.radix_digits();

  // The passes' factors, then from index `points` the real transform's.
  static void write_twiddles(complex<Real>* table) {
    table[points - 1] = {};
    for (int pass = 0; pass < passes; ++pass) write_pass_twiddles(table, choice.span(pass), choice.radices[pass]);
    write_real_twiddles(table + points, points);
  }
};

}  // namespace phasor::detail
