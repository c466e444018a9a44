// Roots of unity, to within a rounding of double and exact on the axes, at compile time or run time.
#pragma once
#include <phasor/core/complex.hpp>

namespace phasor::detail {

// exp(2 pi j k / n), for n > 0.
constexpr complex<double> unit_root(index_t k, index_t n) {
  // Integer arithmetic finds the nearest quarter turn; a short series covers the rest.
  k = (k % n + n) % n;
  const index_t quarters = (8 * k + n) / (2 * n);
  const double x = 1.57079632679489661923 * (static_cast<double>(4 * k - quarters * n) / static_cast<double>(n));
  double cos = 1, sinc = 1;
  for (int term = 20; term > 0; term -= 2) {
    cos = 1 - cos * x * x / (term * (term - 1));
    sinc = 1 - sinc * x * x / (term * (term + 1));
  }
  const double sin = x * sinc;
  switch (quarters % 4) {
    case 0: return {cos, sin};
    case 1: return {-sin, cos};
    case 2: return {-cos, -sin};
    default: return {sin, -cos};
  }
}

template <int K, int N>
inline constexpr double root_cos = unit_root(K, N).re;
template <int K, int N>
inline constexpr double root_sin = unit_root(K, N).im;

// Tables hold the forward transform's factors; the inverse conjugates them.
inline constexpr int forward = -1, inverse = 1;

// A Stockham pass combines `radix` transforms of length `span`. Input r of butterfly b is multiplied by
// table[twiddle_index(span, r, b % span)]; the passes of an n-point transform fill n - 1 entries between them.
template <class Index>
PHASOR_DETAIL_INLINE constexpr Index twiddle_index(Index span, int r, Index k) {
  return r * span + k - 1;
}

template <class Real>
void write_pass_twiddles(complex<Real>* table, index_t span, int radix) {
  for (int r = 1; r < radix; ++r)
    for (index_t k = 0; k < span; ++k)
      table[twiddle_index(span, r, k)] = complex<Real>{unit_root(-r * k, span * radix)};
}

// The points / 2 + 1 factors that turn a complex transform of `points` into a real one of twice that.
template <class Real>
void write_real_twiddles(complex<Real>* table, index_t points) {
  for (index_t k = 0; k <= points / 2; ++k) table[k] = complex<Real>{unit_root(-k, 2 * points)};
}

}  // namespace phasor::detail
