// The arithmetic of Gaussian elimination. Nothing is squared before it is scaled, so the size of a matrix's elements
// does not matter; and a row that repeats the pivot's cancels exactly, so that a singular matrix is seen to be one.
#pragma once
#include <cmath>
#include <phasor/core/complex.hpp>

namespace phasor::detail {

// One that is rounded before it is added to anything. The host's loops form no fused multiply-adds either.
template <class Real>
PHASOR_DETAIL_INLINE Real rounded_product(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return __fmul_rn(a, b);
  else return __dmul_rn(a, b);
#else
  return a * b;
#endif
}
template <class Real>
PHASOR_DETAIL_INLINE complex<Real> rounded_product(complex<Real> a, complex<Real> b) {
  return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
          rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
}

// What the pivot has most of.
template <class V>
PHASOR_DETAIL_INLINE precision_t<V> pivot_size(V x) {
  if constexpr (nonreal<V>) return greater(std::abs(x.re), std::abs(x.im));
  else return std::abs(x);
}

// NaN if the pivot is 0, and from there the NaN reaches every unknown.
template <class V, class Real = precision_t<V>>
PHASOR_DETAIL_INLINE V over_pivot(V x, V pivot) {
  if constexpr (nonreal<V>) {
    const Real size = pivot_size(pivot);
    const V unit = pivot / size, mirrored{unit.re, -unit.im};
    return rounded_product(x / size, mirrored) / rounded_product(unit, mirrored).re;
  } else {
    return x / (pivot == 0 ? Real{NAN} : pivot);
  }
}

}  // namespace phasor::detail
