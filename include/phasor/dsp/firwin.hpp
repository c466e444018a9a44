// FIR filters designed by the window method.
#pragma once
#include <phasor/dsp/band_options.hpp>
#include <phasor/dsp/window.hpp>

namespace phasor {

/// SciPy's `firwin`: the `taps` central samples of the ideal filter for `band`, times `taper`, which should be
/// symmetric. The gain is 1 at zero if that passes, or else at half the rate if that does, or else in mid-band.
/// Throws `argument_error` for a bad band, or for an even number of taps that must pass half the rate, and
/// `shape_error` unless `taper` has `taps` samples.
inline window firwin(index_t taps, const band_options& band, const window& taper) {
  const detail::band_edges edges = detail::checked_edges("firwin", band);
  if (taper.size() != taps)
    detail::fail<shape_error>({"firwin: ", taps, " taps need a window of that length, not ", taper.size()});
  if (taps % 2 == 0 && edges.passes_half_the_rate())
    detail::fail<argument_error>(
        {"firwin: a filter that passes half the sample rate needs an odd number of taps, not ", taps});

  const double unit_gain_at = edges.passes_zero() ? 0 : edges.passes_half_the_rate() ? 1 : (edges.low + edges.high) / 2;
  std::vector<double> samples = detail::copied_table("firwin", taper.samples());
  double gain = 0;
  for (index_t i = 0; i < taps; ++i) {
    const double angle = detail::half_turn * detail::ratio(2 * i + 1 - taps, 2);
    const auto low_pass = [angle](double cutoff) { return angle == 0 ? cutoff : std::sin(cutoff * angle) / angle; };
    const double band_pass = low_pass(edges.high) - low_pass(edges.low);
    samples[i] *= edges.stop ? low_pass(1) - band_pass : band_pass;
    gain += samples[i] * std::cos(unit_gain_at * angle);
  }
  if (gain == 0) throw argument_error{"firwin: the window leaves no gain in the band that passes"};
  for (double& sample : samples) sample /= gain;
  return window{std::move(samples)};
}

/// SciPy's `firwin`: a linear-phase FIR filter of `taps` taps for `band`, with a symmetric Hamming window. Throws
/// `shape_error` for no taps, and `argument_error` for a bad band, or for an even number of taps that must pass half
/// the rate.
inline window firwin(index_t taps, const band_options& band) {
  detail::require_at_least(1, taps, "firwin", "the number of taps");
  return firwin(taps, band, hamming(detail::table_size("firwin", taps), symmetry::symmetric));
}

}  // namespace phasor
