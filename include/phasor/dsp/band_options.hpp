// The band of frequencies that a designed filter passes or stops.
#pragma once
#include <optional>
#include <phasor/core/error.hpp>

namespace phasor {

/// The band for `butterworth` and `firwin`. `high` alone makes a low-pass, `low` alone a high-pass, and both a
/// band-pass. A cutoff lies strictly between 0 and half the sample rate. Fields are only ever appended.
struct band_options {
  double low = 0;                ///< where the band starts, in the units of `sample_rate`
  std::optional<double> high{};  ///< where it ends; by default at half the sample rate
  double sample_rate = 2;        ///< by default, as in SciPy, cutoffs are fractions of half the rate
  bool stop = false;             ///< makes it the stopband, so that everything else passes
};

namespace detail {

inline constexpr double half_turn = 3.14159265358979323846;

// In fractions of half the sample rate, so that an edge at 0 or 1 is no cutoff.
struct band_edges {
  double low, high;
  bool stop;

  bool passes_zero() const { return (low == 0) != stop; }
  bool passes_half_the_rate() const { return (high == 1) != stop; }
};

[[gnu::cold]] inline band_edges checked_edges(const char* operation, const band_options& band) {
  const double half_rate = band.sample_rate / 2;
  if (const bool valid = half_rate > 0 && half_rate < 1e300; !valid)
    fail<argument_error>({operation, ": the sample rate must be a positive number, not ", printed(band.sample_rate)});
  if (band.low == 0 && !band.high) fail<argument_error>({operation, ": the band needs a cutoff: low, high or both"});
  const auto fraction = [&](const char* name, double cutoff) {
    if (const bool valid = cutoff / half_rate > 0 && cutoff < half_rate; !valid)
      fail<argument_error>({operation, ": the cutoff ", name, " = ", printed(cutoff),
                            " must be above 0 and below half the sample rate, ", printed(half_rate)});
    return cutoff / half_rate;
  };
  const band_edges edges{band.low == 0 ? 0 : fraction("low", band.low), band.high ? fraction("high", *band.high) : 1,
                         band.stop};
  if (edges.low >= edges.high)
    fail<argument_error>({operation, ": the cutoff low = ", printed(band.low),
                          " must be below high = ", printed(edges.high * half_rate)});
  return edges;
}

}  // namespace detail
}  // namespace phasor
