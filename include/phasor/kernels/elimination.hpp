// The arithmetic of Gaussian elimination. Nothing is squared before it is scaled, so the size of a matrix's elements
// does not matter.
#pragma once
#include <cmath>
#include <cstring>
#include <limits>
#include <phasor/core/complex.hpp>
#include <phasor/core/host_math.hpp>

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

// What should cancel in a singular matrix seldom leaves exactly 0. So each candidate for the pivot is compared with the
// products that were subtracted from it, which no scaling of a row or a column can upset.
template <class V, class Real = precision_t<V>>
struct pivot_rule {
  bool is_regular;  // the matrix is known not to be singular, so a pivot that cancels is raised, and not made 0
  Real tolerance = std::numeric_limits<Real>::epsilon() * (is_regular ? Real{0.125} : 4);

  // What rounding may have left of factor * above.
  PHASOR_DETAIL_INLINE Real rounding_in(V factor, V above) const {
    return rounded_product(tolerance * pivot_size(factor), pivot_size(above));
  }
  // The first step's `above` is exact, and so may its product be.
  PHASOR_DETAIL_INLINE Real rounding_in_first(V factor, V above) const {
    return chosen<Real>(!is_regular & is_power_of_two(factor), 0, rounding_in(factor, above));
  }

  PHASOR_DETAIL_INLINE V settled(V candidate, Real rounding) const {
    const bool cancels = pivot_size(candidate) < rounding;
    const Real left = chosen<Real>(is_regular, rounding, 0);
    if constexpr (nonreal<V>) return {chosen(cancels, left, candidate.re), chosen<Real>(cancels, 0, candidate.im)};
    else return chosen(cancels, left, candidate);
  }

 private:
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;

  PHASOR_DETAIL_INLINE static bool is_power_of_two(Real x) {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    Bits bits;
    memcpy(&bits, &x, sizeof bits);
    return (bits & ((Bits{1} << fraction_bits) - 1)) == 0;
  }
  PHASOR_DETAIL_INLINE static bool is_power_of_two(complex<Real> z) { return is_power_of_two(z.re) & (z.im == 0); }
};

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
