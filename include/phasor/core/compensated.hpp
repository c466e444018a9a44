// A sum that carries its own rounding error, and so does not drift however many terms it has.
#pragma once
#include <cmath>
#include <phasor/core/complex.hpp>
#include <phasor/core/integers.hpp>

namespace phasor::detail {

// x as it was rounded. A compiler that may reassociate would otherwise simplify the error of a sum to 0.
template <class Real>
PHASOR_DETAIL_INLINE Real as_rounded(Real x) {
#if (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)) && !defined(__CUDA_ARCH__)
  const volatile Real stored = x;
  return stored;
#else
  return x;
#endif
}

template <class V>
struct compensated {
  V sum, error;

  // Knuth's two-sum, which needs no order of size between the two.
  PHASOR_DETAIL_INLINE void add(V term) {
    const V total = as_rounded(sum + term), taken = as_rounded(total - sum);
    error += as_rounded(sum - as_rounded(total - taken)) + as_rounded(term - taken);
    sum = total;
  }
  PHASOR_DETAIL_INLINE void add(const compensated& other) {
    add(other.sum);
    error += other.error;
  }

  // The error of an infinite sum is NaN.
  PHASOR_DETAIL_INLINE operator V() const { return std::isfinite(error) ? sum + error : sum; }
};

template <class Real>
struct compensated<complex<Real>> {
  compensated<Real> re, im;

  PHASOR_DETAIL_INLINE void add(complex<Real> term) { re.add(term.re), im.add(term.im); }
  PHASOR_DETAIL_INLINE void add(const compensated& other) { re.add(other.re), im.add(other.im); }
  PHASOR_DETAIL_INLINE operator complex<Real>() const { return {re, im}; }
};

template <std::integral V>
struct compensated<V> {
  V sum;

  PHASOR_DETAIL_INLINE void add(V term) { sum = wrapping_add(sum, term); }
  PHASOR_DETAIL_INLINE operator V() const { return sum; }
};

// The sum of terms V, which may themselves be such sums.
template <class V>
using compensated_t = std::conditional_t<number<V>, compensated<V>, V>;

}  // namespace phasor::detail
