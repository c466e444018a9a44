// DFTs of a few points in registers, with every factor folded at compile time.
// A Point is a complex number or, on the host, one from each of several rows: see lanes.hpp.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/core/pack.hpp>
#include <phasor/fft/roots.hpp>

// A host compiler too keeps the points in registers only if it unrolls every loop. nvcc passes GCC's pragma on, but
// warns that it does not know it.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__)
#define PHASOR_DETAIL_UNROLL_POINTS PHASOR_DETAIL_UNROLL
#elif defined(__NVCC__)
#define PHASOR_DETAIL_UNROLL_POINTS \
  _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 16") _Pragma("nv_diag_default 1675")
#else
#define PHASOR_DETAIL_UNROLL_POINTS _Pragma("GCC unroll 16")
#endif

namespace phasor::detail {

// z * Sign * j
template <int Sign, class Point>
PHASOR_DETAIL_INLINE Point quarter_turn(Point z) {
  return Sign > 0 ? Point{-z.im, z.re} : Point{z.im, -z.re};
}

// z times a tabulated factor, or its conjugate for the inverse transform.
template <int Sign, class Point, class Real>
PHASOR_DETAIL_INLINE Point twiddled(Point z, complex<Real> factor) {
  const Real im = Sign == forward ? factor.im : -factor.im;
  return {z.re * factor.re - z.im * im, z.re * im + z.im * factor.re};
}

// z * exp(Sign * 2 pi j K / N). The larger of cosine and sine is applied last, where it fuses with the next addition.
template <int Sign, int K, int N, class Point, class Real = typename Point::value_type>
PHASOR_DETAIL_INLINE Point rotated(Point z) {
  constexpr double cos = root_cos<K, N>, sin = root_sin<K, N>;
  if constexpr (sin == 0) return cos > 0 ? z : Point{-z.re, -z.im};
  else if constexpr (cos == 0) return quarter_turn<(sin > 0 ? Sign : -Sign)>(z);
  else if constexpr (cos * cos >= sin * sin) return (z + quarter_turn<Sign>(z) * Real(sin / cos)) * Real(cos);
  else return (z * Real(cos / sin) + quarter_turn<Sign>(z)) * Real(sin);
}

// Points k and N - k share their cosines and, but for the sign, their sines.
template <int Sign, int N, class Point, class Real = typename Point::value_type>
PHASOR_DETAIL_INLINE void odd_prime_dft(Point (&z)[N]) {
  constexpr int pairs = N / 2;
  const Point first = z[0];
  Point sum[pairs], difference[pairs];
  PHASOR_DETAIL_UNROLL_POINTS
  for (int i = 0; i < pairs; ++i) {
    sum[i] = z[i + 1] + z[N - 1 - i];
    difference[i] = z[i + 1] - z[N - 1 - i];
    z[0] = z[0] + sum[i];
  }
  unrolled<pairs>([&](auto pair) {
    constexpr int k = decltype(pair)::value + 1;
    Point even = first + sum[0] * Real(root_cos<k, N>), odd = difference[0] * Real(root_sin<k, N>);
    unrolled<pairs - 1>([&](auto other) {
      constexpr int i = decltype(other)::value + 1;
      even = even + sum[i] * Real(root_cos<k*(i + 1), N>);
      odd = odd + difference[i] * Real(root_sin<k*(i + 1), N>);
    });
    z[k] = even + quarter_turn<Sign>(odd);
    z[N - k] = even - quarter_turn<Sign>(odd);
  });
}

constexpr int leading_factor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

template <int N>
inline constexpr int leading_factor_of = leading_factor(N);

// In place and in natural order, without scaling.
template <int Sign, int N, class Point>
PHASOR_DETAIL_INLINE void dft(Point (&z)[N]) {
  constexpr int rows = leading_factor_of<N>, columns = N / rows;
  if constexpr (N == 2) {
    const Point first = z[0];
    z[0] = first + z[1];
    z[1] = first - z[1];
  } else if constexpr (columns == 1) {
    odd_prime_dft<Sign>(z);
  } else {  // Cooley-Tukey: down the columns, rotate, along the rows
    // Factors with no common divisor need no rotation, if the points are taken in Good and Thomas's order.
    constexpr bool coprime = columns % leading_factor_of<rows> != 0;
    constexpr int step = coprime ? rows : 1;
    Point by_column[columns][rows];
    PHASOR_DETAIL_UNROLL_POINTS
    for (int column = 0; column < columns; ++column) {
      PHASOR_DETAIL_UNROLL_POINTS
      for (int row = 0; row < rows; ++row) by_column[column][row] = z[(row * columns + column * step) % N];
      dft<Sign>(by_column[column]);
    }
    Point by_row[rows][columns];
    unrolled<N>([&](auto point) {
      constexpr int row = decltype(point)::value / columns, column = decltype(point)::value % columns;
      by_row[row][column] = rotated<Sign, (coprime ? 0 : row * column), N>(by_column[column][row]);
    });
    PHASOR_DETAIL_UNROLL_POINTS
    for (int row = 0; row < rows; ++row) dft<Sign>(by_row[row]);
    PHASOR_DETAIL_UNROLL_POINTS
    for (int k = 0; k < N; ++k) z[k] = by_row[k % rows][coprime ? k % columns : k / rows];
  }
}

template <class Real, class Point = complex<Real>>
struct mirrored_pair {
  Point low, high;
};

// A real transform of 2 M samples is a complex one of M points, in which elements k and M - k are then mixed.
// Forward, this takes points to bins and wants half the scale; inverse, it takes bins to points.
// Signs change before the differences and not after, so the imaginary parts of DC and Nyquist are +0 and never -0.
template <int Sign, class Point, class Real>
PHASOR_DETAIL_INLINE mirrored_pair<Real, Point> untangled_pair(Point low, Point high, complex<Real> factor,
                                                               Real scale) {
  const Point even = low + conj(high);
  const Point odd = twiddled<Sign>(quarter_turn<Sign>(low) - quarter_turn<Sign>(conj(high)), factor * scale);
  return {even * scale + odd, conj(even * scale) - conj(odd)};
}

}  // namespace phasor::detail
