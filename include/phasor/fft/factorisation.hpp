// How a complex transform is split into passes and spread over threads.
#pragma once

#include <phasor/core/config.hpp>

namespace phasor::detail {

inline constexpr int warp_size = 32;

// How many banks apart the groups of a warp start their rows of real values.
PHASOR_DETAIL_INLINE constexpr int banks_between_rows(int threads) {
  return ceil_div(warp_size, greater(warp_size / threads, 1));
}

// So many threads each take `rounds` of a pass's butterflies.
struct even_share {
  int threads, rounds;
};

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

  // In the fewest rounds. It has no threads if the butterflies do not divide evenly into those.
  constexpr even_share share_of_last_pass() const {
    if (passes() == 0) return {};
    const int butterflies = span(passes() - 1), rounds = ceil_div(butterflies, threads);
    return {butterflies % rounds == 0 ? butterflies / rounds : 0, rounds};
  }

  constexpr int most_points_per_thread() const {
    int most = ceil_div(points(), threads);
    for (int pass = 0; pass < passes(); ++pass)
      most = greater(most, ceil_div(points() / radices[pass], threads) * radices[pass]);
    return most;
  }
};

}  // namespace phasor::detail
