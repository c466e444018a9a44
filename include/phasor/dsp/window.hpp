// Windows: samples in double that take the precision of whatever they multiply.
#pragma once
#include <cmath>
#include <phasor/core/host_allocation.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/fft/roots.hpp>
#include <vector>

namespace phasor {

/// Which of the two forms of a window to sample.
enum class symmetry : unsigned char {
  periodic,   ///< a symmetric window of one more sample without its last, for spectral analysis
  symmetric,  ///< with equal ends, for filter design and smoothing
};

/// A rank-1 table of doubles that any executor can read, and that takes the precision of the data it is combined with.
/// Copies share their samples.
class window : public detail::node<detail::table_op<double, true>> {
 public:
  /// From its samples. Throws `shape_error` if there are none, and `argument_error` if one is not finite.
  explicit window(std::vector<double> samples) : node{{detail::table{checked(std::move(samples))}}} {}

  /// Evaluates a real rank-1 expression over host memory, such as `sqrt(hann(n))` or `view(samples)`. Throws
  /// `shape_error` if it is empty, and `argument_error` if a sample is not finite.
  template <expression E>
  window(const E& e) : window{evaluated(e)} {}

  /// Does not compile: call the window function with a length.
  template <class... Parameters>
  window(window (*make)(index_t, Parameters...)) : window{make(1, Parameters{}...)} {
    static_assert(sizeof...(Parameters) == SIZE_MAX, "phasor: a window needs its length, as in hann(512).");
  }

  /// The samples, on the host.
  const std::vector<double>& samples() const { return op.values.values(); }

 private:
  static std::vector<double> checked(std::vector<double> samples) {
    detail::require_at_least(1, static_cast<index_t>(samples.size()), "window", "the length");
    for (std::size_t i = 0; i < samples.size(); ++i)
      if (!std::isfinite(samples[i])) detail::fail<argument_error>({"window: sample ", i, " is not finite"});
    return samples;
  }

  template <class E>
  static std::vector<double> evaluated(const E& e) {
    static_assert(E::rank == 1, "phasor: a window has rank 1.");
    std::vector<double> samples = detail::zeroed_table("window", e.size());
    assign(host_executor{1}, view(samples), e);
    return samples;
  }
};

namespace detail {

// Samples of shape(i, period), which peaks at period / 2. Like NumPy's, a window of one sample is 1.
template <class Shape>
window sampled(const char* name, index_t length, symmetry kind, const Shape& shape) {
  require_at_least(1, length, name, "the length");
  const index_t period = kind == symmetry::periodic ? length : length - 1;
  std::vector<double> samples = zeroed_table(name, length);
  for (index_t i = 0; i < length; ++i)
    samples[i] = length == 1 ? 1 : 2 * i > period ? samples[period - i] : shape(i, period);
  return window{std::move(samples)};
}

inline double ratio(index_t a, index_t b) { return static_cast<double>(a) / static_cast<double>(b); }

// The modified Bessel function I0. Its series has no cancellation.
inline double bessel_i0(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > sum * 1e-17; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

}  // namespace detail

/// The Hann window, 0.5 - 0.5 cos x. Throws `shape_error` for a length below 1.
inline window hann(index_t length, symmetry kind = symmetry::periodic) {
  return detail::sampled("hann", length, kind,
                         [](index_t i, index_t n) { return 0.5 - 0.5 * detail::unit_root(i, n).re; });
}

/// The Hamming window, 0.54 - 0.46 cos x. Throws `shape_error` for a length below 1.
inline window hamming(index_t length, symmetry kind = symmetry::periodic) {
  return detail::sampled("hamming", length, kind,
                         [](index_t i, index_t n) { return 0.54 - 0.46 * detail::unit_root(i, n).re; });
}

/// The Blackman window, 0.42 - 0.5 cos x + 0.08 cos 2x. Throws `shape_error` for a length below 1.
inline window blackman(index_t length, symmetry kind = symmetry::periodic) {
  // 0.42 - 0.5 cos x + 0.08 cos 2x, factored so that the ends are exactly zero.
  return detail::sampled("blackman", length, kind, [](index_t i, index_t n) {
    const double cos = detail::unit_root(i, n).re;
    return (1 - cos) * (0.34 - 0.16 * cos);
  });
}

/// The Bartlett window, a triangle that starts at 0. Throws `shape_error` for a length below 1.
inline window bartlett(index_t length, symmetry kind = symmetry::periodic) {
  return detail::sampled("bartlett", length, kind, [](index_t i, index_t n) { return detail::ratio(2 * i, n); });
}

/// The Kaiser window, in which a larger `beta` lowers the sidelobes and widens the main lobe. Throws `shape_error` for
/// a length below 1, and `argument_error` unless |beta| is at most 700.
inline window kaiser(index_t length, double beta, symmetry kind = symmetry::periodic) {
  if (!(std::abs(beta) <= 700)) throw argument_error{"kaiser: beta must be a number of size at most 700"};
  return detail::sampled("kaiser", length, kind, [beta, peak = detail::bessel_i0(beta)](index_t i, index_t n) {
    const double rise = detail::ratio(2 * i, n);
    return detail::bessel_i0(beta * std::sqrt(rise * (2 - rise))) / peak;
  });
}

/// Kaldi's default window: a symmetric Hann window to the power 0.85. Throws `shape_error` for a length below 1.
inline window povey(index_t length) {
  return detail::sampled("povey", length, symmetry::symmetric,
                         [](index_t i, index_t n) { return std::pow(0.5 - 0.5 * detail::unit_root(i, n).re, 0.85); });
}

/// The Vorbis window, whose squares sum to 1 at a hop of half its length. It is sampled at half-integers, so it has
/// only one form. Throws `shape_error` for a length below 1.
inline window vorbis(index_t length) {
  detail::require_at_least(1, length, "vorbis", "the length");
  return detail::sampled("vorbis", length, symmetry::symmetric, [length](index_t i, index_t /*period*/) {
    const double sin = detail::unit_root(2 * i + 1, 4 * length).im;
    return std::sin(1.57079632679489661923 * sin * sin);
  });
}

/// A window of ones. Throws `shape_error` for a length below 1.
inline window rectangular(index_t length) {
  return detail::sampled("rectangular", length, symmetry::periodic, [](index_t, index_t) { return 1.0; });
}

}  // namespace phasor
