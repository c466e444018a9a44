// Which lengths have a fused FFT, and how each is spread over threads.
#pragma once
#include <phasor/fft/roots.hpp>
#include <phasor/fft/tuning.hpp>

namespace phasor::detail {

constexpr bool is_smooth(index_t n) {
  for (int prime = 2; prime <= 7; ++prime)
    while (n > 1 && n % prime == 0) n /= prime;
  return n == 1;
}

constexpr bool is_fixed_length(index_t n) {
  if (n > 4096) return n == 6144 || n == 7680 || n == 8192 || n == 16384;
  return n >= 2 && n % 2 == 0 && is_smooth(n);
}

// Everything about a group's complex FFT that is known at compile time. `Axis` is 0 for plain rows, -1 for the rows of
// a transform over several axes, and otherwise the axis of the array that the transform runs along.
template <class Real, int Points, int Axis = 0>
struct fft_design {
  using real = Real;
  static constexpr tuning choice = choose_design<Real>(Points, Axis);
  static constexpr bool prefetches = choice.prefetches, shares_twiddles = choice.shares_twiddles;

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

  // A real transform mixes each point with its mirror image. A thread with an even number of butterflies in the last
  // pass takes them in mirrored pairs, and so has both, unless that would cost bank conflicts. Otherwise they meet by a
  // shuffle, or in the exchange buffer.
  static constexpr even_share last_pass = choice.share_of_last_pass();
  static constexpr bool can_keep_bins = 100 * last_pass.threads >= least_busy_percent * threads;
  static constexpr bool straddles_half_warps = within_warp && threads < 16 && 16 % threads != 0;
  static constexpr bool mirrors_in_thread = can_keep_bins && last_pass.rounds % 2 == 0 && !straddles_half_warps;
  static constexpr bool mirrors_by_shuffle =
      can_keep_bins && !mirrors_in_thread && within_warp && choice.radices[greater(passes - 1, 0)] % 2 == 0;
  static constexpr bool keeps_bins = mirrors_in_thread || mirrors_by_shuffle;
  static constexpr int bin_threads = keeps_bins ? last_pass.threads : threads;

  // After a pass that writes runs too short to fill the banks, a gap follows every `gap_period` points, which makes the
  // first pass's stride odd. Groups that straddle half-warps need it to be 1 modulo 16, and so a wider gap.
  static constexpr int gap = choice.gap;
  static constexpr int gap_period = passes > 0 && choice.radices[0] % 2 == 0 ? choice.radices[0] : points;
  static constexpr int gapped_points = points + points / gap_period * gap, points_across_banks = 64 / sizeof(Real);
  template <int Pass>
  static constexpr int gap_after = Pass >= 0 && Pass < passes - 1 && choice.span(greater(Pass, 0)) < 16 ? gap : 0;
  // Each column's buffer starts in other banks.
  static constexpr int exchange_size =
      columns == 1
          ? gapped_points
          : ceil_div(gapped_points, points_across_banks) * points_across_banks + ceil_div(points_across_banks, columns);

  // What each group takes for `bytes` of points or pairs of samples, so that those of a half-warp use different banks.
  static constexpr int staggered(int bytes) {
    constexpr int width = ceil_div<int>(threads * sizeof(complex<Real>), 16) * 16, all_banks = 128;
    if (bytes == 0 || !within_warp || width >= all_banks) return ceil_div(bytes, 16) * 16;
    return (bytes - width + all_banks - 1) / all_banks * all_banks + width;
  }

  static constexpr int groups_per_warp = within_warp ? warp_size / threads : 0;
  static constexpr int block_threads = within_warp ? 128 : threads * columns;
  static constexpr int groups_per_block = within_warp ? block_threads / warp_size * groups_per_warp : columns;

  static constexpr int blocks_per_sm = greater(1, 65536 / (ceil_div(choice.registers, 8) * 8 * block_threads));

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
