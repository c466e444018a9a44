// Ramps, computed from the position. The floating-point ones take the precision of the data they meet.
#pragma once
#include <phasor/expr/index_op.hpp>
#include <phasor/expr/operators.hpp>

namespace phasor {
namespace detail {

inline double bin_width(const char* operation, index_t n, double spacing) {
  require_at_least(1, n, operation, "the transform length");
  if (spacing == 0 || !std::isfinite(spacing))
    fail<argument_error>({operation, ": the sample spacing must be finite and not 0"});
  return 1 / (static_cast<double>(n) * spacing);
}

// `paired` for a bin below Nyquist, which stands for its negative frequency too, 1 for DC and Nyquist, and 0 above.
template <int Axis>
auto one_sided_weights(index_t bins, index_t n, double paired) {
  const auto k = counting_along<Axis>(bins);
  return where(k == 0 || 2 * k == n, 1.0, where(2 * k < n, paired, 0.0));
}

}  // namespace detail

/// 0, 1, 2, ... in C order, as `index_t`.
template <int Rank>
auto iota(const shape<Rank>& extents) {
  return detail::counting(extents);
}
inline auto iota(index_t count) { return iota(shape{count}); }

/// `count` evenly spaced values from `start`. The last is `stop`, or without `endpoint` one step short of it.
template <std::integral Count>
auto linspace(double start, double stop, Count count, bool endpoint = true) {
  const auto i = iota(shape{count});
  const auto steps = detail::greater<index_t>(i.size() - (endpoint ? 1 : 0), 1);
  return where(i == steps, stop, i * ((stop - start) / static_cast<double>(steps)) + start);
}

/// The frequency of each bin of `fft`, for samples `spacing` apart.
template <std::convertible_to<index_t> Length>
auto fftfreq(Length n, double spacing = 1) {
  const double width = detail::bin_width("fftfreq", n, spacing);
  const auto k = iota(n);
  return where(2 * k < k.size(), k, k - k.size()) * width;
}

/// The frequency of each bin of `rfft`.
template <std::convertible_to<index_t> Length>
auto rfftfreq(Length n, double spacing = 1) {
  const double width = detail::bin_width("rfftfreq", n, spacing);
  return iota(n / 2 + 1) * width;
}

}  // namespace phasor
