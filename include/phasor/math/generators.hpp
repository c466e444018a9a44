// Ramps, computed from the position. The floating-point ones take the precision of the data they meet.
#pragma once
#include <phasor/ops/iota.hpp>
#include <phasor/ops/operators.hpp>

namespace phasor {
namespace detail {

inline double bin_width(const char* operation, index_t n, double spacing) {
  require_at_least(1, n, operation, "the transform length");
  if (spacing == 0 || !std::isfinite(spacing))
    fail<argument_error>({operation, ": the sample spacing must be finite and not 0"});
  return 1 / (static_cast<double>(n) * spacing);
}

// One step, so that on its own it counts as a scaled index, and is computed in the precision of the data it meets.
struct evenly_spaced : builtin_functor {
  static constexpr const char* name = "linspace";
  static constexpr error_growth errors = error_growth::kept;
  index_t last;

  template <class Real>
  PHASOR_DETAIL_INLINE Real operator()(index_t i, Real start, Real step, Real stop) const {
    return i == last ? stop : static_cast<Real>(i) * step + start;
  }
};

// `paired` for a bin below Nyquist, which stands for its negative frequency too, 1 for DC and Nyquist, and 0 above.
template <int Axis>
auto one_sided_weights(index_t bins, index_t n, double paired) {
  const auto k = counting_along<Axis>(bins);
  return where(k == 0 || 2 * k == n, 1.0, where(2 * k < n, paired, 0.0));
}

}  // namespace detail

/// NumPy's `linspace`: [count] evenly spaced values from `start`. The last is `stop`, or without `endpoint` one step
/// short of it. It takes the precision of the data it is combined with. Throws `shape_error` for a negative count.
template <std::integral Count>
auto linspace(double start, double stop, Count count, bool endpoint = true) {
  const auto i = iota(shape{count});
  const auto steps = detail::greater<index_t>(i.size() - (endpoint ? 1 : 0), 1);
  return map(detail::evenly_spaced{{}, steps}, i, start, (stop - start) / static_cast<double>(steps), stop);
}

/// The frequencies [n] of the bins of `fft`, for samples `spacing` apart, in NumPy's order. Throws `shape_error` for an
/// `n` below 1, and `argument_error` for a spacing that is 0 or not finite.
template <std::convertible_to<index_t> Length>
auto fftfreq(Length n, double spacing = 1) {
  const double width = detail::bin_width("fftfreq", n, spacing);
  const auto k = iota(n);
  return where(2 * k < k.size(), k, k - k.size()) * width;
}

/// The frequencies [n / 2 + 1] of the bins of `rfft`, for samples `spacing` apart. Throws `shape_error` for an `n`
/// below 1, and `argument_error` for a spacing that is 0 or not finite.
template <std::convertible_to<index_t> Length>
auto rfftfreq(Length n, double spacing = 1) {
  const double width = detail::bin_width("rfftfreq", n, spacing);
  return iota(n / 2 + 1) * width;
}

}  // namespace phasor
