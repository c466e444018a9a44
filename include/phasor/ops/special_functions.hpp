// Bessel functions and exponential integrals of each element of a real expression, with scipy.special's meanings.
// core/special_math.hpp defines each for one number.
#pragma once
#include <phasor/core/special_math.hpp>
#include <phasor/ops/functors.hpp>

namespace phasor {

PHASOR_DETAIL_UNARY(i0, i0, floating_real, phasor::i0(a))
PHASOR_DETAIL_UNARY(i1, i1, floating_real, phasor::i1(a))
PHASOR_DETAIL_UNARY(i0e, i0e, floating_real, phasor::i0e(a))
PHASOR_DETAIL_UNARY(i1e, i1e, floating_real, phasor::i1e(a))
PHASOR_DETAIL_UNARY(exp1, exp1, floating_real, phasor::exp1(a))
PHASOR_DETAIL_UNARY(exp1e, exp1e, floating_real, phasor::exp1e(a))
PHASOR_DETAIL_UNARY(expi, expi, floating_real, phasor::expi(a))

}  // namespace phasor
