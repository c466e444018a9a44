// Bessel functions and exponential integrals of each element of a real expression, with scipy.special's meanings.
// core/special_math.hpp defines each for one number.
#pragma once
#include <phasor/core/special_math.hpp>
#include <phasor/ops/slope.hpp>

namespace phasor {
namespace detail {

// i1(x) / x or i1e(x) / x, whose limit at 0 is a half.
template <class Real>
PHASOR_DETAIL_INLINE Real bessel_ratio(Real value, Real x) {
  return chosen<Real>(x > -1e-20F && x < 1e-20F, 0.5F, value / x);
}

}  // namespace detail

/// The modified Bessel function of the first kind and order 0, of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(i0, i0, floating_real, phasor::i0(a))
PHASOR_DETAIL_SLOPE(i0, 0, g * i1(a))

/// The modified Bessel function of the first kind and order 1, of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(i1, i1, floating_real, phasor::i1(a))
PHASOR_DETAIL_SLOPE(i1, 0, g * (i0(a) - bessel_ratio(y, a)))

/// exp(-|a|) i0(a) of each real element, which never overflows. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(i0e, i0e, floating_real, phasor::i0e(a))
PHASOR_DETAIL_SLOPE(i0e, 0, g * (i1e(a) - y * Real(sign_of_number(a))))

/// exp(-|a|) i1(a) of each real element, which never overflows. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(i1e, i1e, floating_real, phasor::i1e(a))
PHASOR_DETAIL_SLOPE(i1e, 0, g * (i0e(a) - y * Real(sign_of_number(a)) - bessel_ratio(y, a)))

/// The exponential integral E1 of each real element: infinite at 0, and NaN below. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(exp1, exp1, floating_real, phasor::exp1(a))
PHASOR_DETAIL_SLOPE(exp1, 0, -g * exp(-a) / a)

/// exp(a) exp1(a) of each real element, which falls only as 1 / a. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(exp1e, exp1e, floating_real, phasor::exp1e(a))
PHASOR_DETAIL_SLOPE(exp1e, 0, g * (y - 1 / a))

/// The exponential integral Ei of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(expi, expi, floating_real, phasor::expi(a))
PHASOR_DETAIL_SLOPE(expi, 0, g * exp(a) / a)

}  // namespace phasor
