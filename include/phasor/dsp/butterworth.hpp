// Butterworth filters, whose gain is as flat as it can be in the band that passes.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/dsp/band_options.hpp>
#include <phasor/dsp/iir.hpp>
#include <phasor/fft/roots.hpp>

namespace phasor {

/// SciPy's `butter` with `output="sos"`. The gain at a cutoff is sqrt(1/2), and two cutoffs double the order. Throws
/// `argument_error` for a bad band, or an order outside 1 to 128. It is a template so that only a program that calls
/// it compiles it.
template <std::same_as<double> Real = double>
iir_filter butterworth(index_t order, const band_options& band) {
  using namespace detail;
  using Z = complex<Real>;
  require_within(1, 128, static_cast<double>(order), "butterworth", "the order");
  const band_edges edges = checked_edges("butterworth", band);

  // The bilinear transform, and the analogue frequencies that it takes to the cutoffs.
  const auto digital = [](Z s) { return (1 + s) / (1 - s); };
  const Real low = std::tan(half_turn / 2 * edges.low), high = std::tan(half_turn / 2 * edges.high);
  const Z centre = digital({0, std::sqrt(low * high)});
  factored<Real> zeros, poles;
  const auto add_pole = [&](Z s) { poles.add(digital(s).re, digital(s).im); };
  for (index_t k = order - 1; k >= 0; k -= 2) {
    // A pole of the analogue low-pass at 1. A high-pass has the reciprocals, which are the same poles.
    const Z pole = -Z{unit_root(k, 4 * order)};
    if (edges.low == 0 || edges.high == 1) {
      add_pole(pole * (edges.low == 0 ? high : low));
    } else {
      const Z middle = pole * ((high - low) / 2), spread = sqrt(middle * middle - low * high);
      add_pole(middle + spread);
      if (k > 0 || spread.im == 0) add_pole(middle - spread);
    }
  }
  for (index_t k = 0; k < order; ++k) {
    if (!edges.passes_zero()) zeros.add(1);
    if (!edges.passes_half_the_rate()) zeros.add(-1);
    if (edges.passes_zero() && edges.passes_half_the_rate()) zeros.add(centre.re, centre.im);
  }

  const Z unit_gain_at = edges.passes_zero() ? Z{1} : edges.passes_half_the_rate() ? Z{-1} : centre;
  const auto size_there = [&](const factored<Real>& polynomial) {
    Real size = 1;
    for (const auto& one : polynomial.factors) {
      const Z root{one.root.re, one.root.im};
      size *= abs(unit_gain_at - root) * (root.im == 0 ? 1 : abs(unit_gain_at - conj(root)));
    }
    return size;
  };
  zeros.gain = size_there(poles) / size_there(zeros);
  if (!std::isnormal(zeros.gain))
    fail<argument_error>({"butterworth: the order ", order, " is too high for this band, since the gain underflows"});
  return iir_filter{paired_sections(zeros, poles, true)};
}

}  // namespace phasor
