// The maths functions on dual numbers, by each name that a functor may use for them.
//
// A qualified call such as `std::exp(x)` sees only what namespace std has declared before it, so the overloads are
// declared there too. They take nothing but dual numbers, and so change the meaning of no other call.
#pragma once
#include <phasor/ops/functions.hpp>
#include <phasor/ops/special_functions.hpp>

namespace phasor {

// ---- The functions that expressions lack.

PHASOR_DETAIL_FORMULA(rsqrt, (auto a), 1 / std::sqrt(a))
PHASOR_DETAIL_SLOPE(rsqrt, 0, g * y * y * y / -2)
PHASOR_DETAIL_FORMULA(cbrt, (auto a), std::cbrt(a))
PHASOR_DETAIL_SLOPE(cbrt, 0, g / (3 * y * y))
PHASOR_DETAIL_FORMULA(exp10, (auto a), std::pow(decltype(a){10}, a))
PHASOR_DETAIL_SLOPE(exp10, 0, g * y * Real(log_of_ten))
PHASOR_DETAIL_FORMULA(asinh, (auto a), std::asinh(a))
PHASOR_DETAIL_SLOPE(asinh, 0, g / sqrt(a * a + 1))
PHASOR_DETAIL_FORMULA(acosh, (auto a), std::acosh(a))
PHASOR_DETAIL_SLOPE(acosh, 0, g / sqrt((a - 1) * (a + 1)))
PHASOR_DETAIL_FORMULA(atanh, (auto a), std::atanh(a))
PHASOR_DETAIL_SLOPE(atanh, 0, g / ((1 - a) * (1 + a)))
PHASOR_DETAIL_FORMULA(erf, (auto a), std::erf(a))
PHASOR_DETAIL_SLOPE(erf, 0, g * exp(-a * a) * Real(1.1283791670955126))  // 2 / sqrt(pi)
PHASOR_DETAIL_FORMULA(erfc, (auto a), std::erfc(a))
PHASOR_DETAIL_SLOPE(erfc, 0, g * exp(-a * a) * Real(-1.1283791670955126))

namespace detail::duals {

// ---- The chain rule.

// The gradient of Formula, whose result is y, at its Nth argument.
template <class Formula, int Nth, class Y, class A, class B = absent>
PHASOR_DETAIL_INLINE auto gradient_at(Y y, A a, B b = {}) {
  return formulas::slope<Formula, Nth>::apply(Y{1}, y, a, b);
}

template <class Formula, class Real, int N>
PHASOR_DETAIL_INLINE dual<Real, N> through(dual<Real, N> a) {
  const Real y = Formula::apply(a.value);
  return {y, a.slope * gradient_at<Formula, 0>(y, a.value)};
}

template <class Formula, class Real, int N>
PHASOR_DETAIL_INLINE dual<Real, N> through(dual<Real, N> a, dual<Real, N> b) {
  const Real y = Formula::apply(a.value, b.value);
  return {y, a.slope * gradient_at<Formula, 0>(y, a.value, b.value) +
                 b.slope * gradient_at<Formula, 1>(y, a.value, b.value)};
}

// A complex result is a holomorphic function's.
template <class Formula, class D>
PHASOR_DETAIL_INLINE auto through(complex<D> z) {
  const auto y = Formula::apply(plain(z));
  const auto gradient = gradient_at<Formula, 0>(y, plain(z));
  if constexpr (nonreal<std::remove_const_t<decltype(y)>>) return chained(y, conj(gradient), z);
  else return D{y, z.re.slope * gradient.re + z.im.slope * gradient.im};
}

// The one of a and b that a comparison chose, or at a tie half of each, as PyTorch has it.
template <class Real, int N>
PHASOR_DETAIL_INLINE dual<Real, N> one_of(bool takes_a, dual<Real, N> a, dual<Real, N> b) {
  const auto along = [&](int i) {
    const Real of_a = a.slope.along[i], of_b = b.slope.along[i];
    return chosen(a == b, (of_a + of_b) / 2, chosen(takes_a, of_a, of_b));
  };
  return {chosen(takes_a, a.value, b.value), slopes<Real, N>::from(along)};
}

// ---- Real functions.

// A function of the real arguments a and b, of which at least one is dual.
#define PHASOR_DETAIL_OF_ONE(name, ...)              \
  template <class Real, int N>                       \
  PHASOR_DETAIL_INLINE auto(name)(dual<Real, N> a) { \
    return __VA_ARGS__;                              \
  }
#define PHASOR_DETAIL_OF_TWO(name, ...)                \
  template <class A, class B>                          \
    requires some_dual<A, B>                           \
  PHASOR_DETAIL_INLINE auto(name)(A first, B second) { \
    const dual_or_t<void, A, B> a = first, b = second; \
    return __VA_ARGS__;                                \
  }

// With C's spelling for float as well.
#define PHASOR_DETAIL_C_ONE(name, ...) \
  PHASOR_DETAIL_OF_ONE(name, __VA_ARGS__) PHASOR_DETAIL_OF_ONE(name##f, __VA_ARGS__)
#define PHASOR_DETAIL_C_TWO(name, ...) \
  PHASOR_DETAIL_OF_TWO(name, __VA_ARGS__) PHASOR_DETAIL_OF_TWO(name##f, __VA_ARGS__)

#define PHASOR_DETAIL_SMOOTH(name) PHASOR_DETAIL_C_ONE(name, through<formulas::name##_formula>(a))
#define PHASOR_DETAIL_STEPS(name) PHASOR_DETAIL_C_ONE(name, dual<Real, N>{std::name(a.value)})

PHASOR_DETAIL_SMOOTH(sqrt)
PHASOR_DETAIL_SMOOTH(rsqrt)
PHASOR_DETAIL_SMOOTH(cbrt)
PHASOR_DETAIL_SMOOTH(exp)
PHASOR_DETAIL_SMOOTH(exp2)
PHASOR_DETAIL_SMOOTH(exp10)
PHASOR_DETAIL_SMOOTH(expm1)
PHASOR_DETAIL_SMOOTH(log)
PHASOR_DETAIL_SMOOTH(log2)
PHASOR_DETAIL_SMOOTH(log10)
PHASOR_DETAIL_SMOOTH(log1p)
PHASOR_DETAIL_SMOOTH(sin)
PHASOR_DETAIL_SMOOTH(cos)
PHASOR_DETAIL_SMOOTH(tan)
PHASOR_DETAIL_SMOOTH(asin)
PHASOR_DETAIL_SMOOTH(acos)
PHASOR_DETAIL_SMOOTH(atan)
PHASOR_DETAIL_SMOOTH(sinh)
PHASOR_DETAIL_SMOOTH(cosh)
PHASOR_DETAIL_SMOOTH(tanh)
PHASOR_DETAIL_SMOOTH(asinh)
PHASOR_DETAIL_SMOOTH(acosh)
PHASOR_DETAIL_SMOOTH(atanh)
PHASOR_DETAIL_SMOOTH(erf)
PHASOR_DETAIL_SMOOTH(erfc)

PHASOR_DETAIL_STEPS(floor)
PHASOR_DETAIL_STEPS(ceil)
PHASOR_DETAIL_STEPS(trunc)
PHASOR_DETAIL_STEPS(round)
PHASOR_DETAIL_STEPS(rint)
PHASOR_DETAIL_STEPS(nearbyint)

PHASOR_DETAIL_OF_ONE(isnan, std::isnan(a.value))
PHASOR_DETAIL_OF_ONE(isinf, std::isinf(a.value))
PHASOR_DETAIL_OF_ONE(isfinite, std::isfinite(a.value))
PHASOR_DETAIL_OF_ONE(signbit, std::signbit(a.value))

PHASOR_DETAIL_OF_ONE(abs, through<formulas::abs_formula>(a))
PHASOR_DETAIL_OF_ONE(i0, through<formulas::i0_formula>(a))
PHASOR_DETAIL_OF_ONE(i1, through<formulas::i1_formula>(a))
PHASOR_DETAIL_OF_ONE(i0e, through<formulas::i0e_formula>(a))
PHASOR_DETAIL_OF_ONE(i1e, through<formulas::i1e_formula>(a))
PHASOR_DETAIL_OF_ONE(exp1, through<formulas::exp1_formula>(a))
PHASOR_DETAIL_OF_ONE(exp1e, through<formulas::exp1e_formula>(a))
PHASOR_DETAIL_OF_ONE(expi, through<formulas::expi_formula>(a))
PHASOR_DETAIL_C_ONE(fabs, abs(a))

PHASOR_DETAIL_C_TWO(pow, through<formulas::pow_formula>(a, b))
PHASOR_DETAIL_C_TWO(hypot, through<formulas::hypot_formula>(a, b))
PHASOR_DETAIL_C_TWO(atan2, through<formulas::atan2_formula>(a, b))
PHASOR_DETAIL_C_TWO(fmod, through<formulas::fmod_formula>(a, b))
PHASOR_DETAIL_C_TWO(fmin, one_of(a < b || isnan(b), a, b))
PHASOR_DETAIL_C_TWO(fmax, one_of(a > b || isnan(b), a, b))
PHASOR_DETAIL_C_TWO(fdim, a <= b ? 0 : a - b)
PHASOR_DETAIL_C_TWO(copysign, signbit(b) ? -abs(a) : abs(a))

// CUDA's. The standard's own templates take two dual numbers, but not one beside a plain number.
PHASOR_DETAIL_OF_TWO(min, fmin(a, b))
PHASOR_DETAIL_OF_TWO(max, fmax(a, b))

#undef PHASOR_DETAIL_OF_ONE
#undef PHASOR_DETAIL_OF_TWO
#undef PHASOR_DETAIL_C_ONE
#undef PHASOR_DETAIL_C_TWO
#undef PHASOR_DETAIL_SMOOTH
#undef PHASOR_DETAIL_STEPS

template <class Real, int N>
PHASOR_DETAIL_INLINE dual<Real, N> ldexp(dual<Real, N> a, int exponent) {
  return {std::ldexp(a.value, exponent), a.slope * std::ldexp(Real{1}, exponent)};
}
template <class A, class B, class C>
  requires some_dual<A, B, C>
PHASOR_DETAIL_INLINE auto fma(A a, B b, C c) {
  auto sum = a * b + c;
  using Real = decltype(sum.value);
  sum.value = std::fma(static_cast<Real>(plain(a)), static_cast<Real>(plain(b)), static_cast<Real>(plain(c)));
  return sum;
}
template <class A, class B, class C>
  requires some_dual<A, B, C>
PHASOR_DETAIL_INLINE auto fmaf(A a, B b, C c) {
  return fma(a, b, c);
}
template <class A, class B, class T>
  requires some_dual<A, B, T>
PHASOR_DETAIL_INLINE auto lerp(A a, B b, T t) {
  return a + t * (b - a);
}
template <class X, class Low, class High>
  requires some_dual<X, Low, High>
PHASOR_DETAIL_INLINE dual_or_t<dual_or_t<void, Low, High>, X> clamp(X x, Low low, High high) {
  if (x < low) return low;
  if (x > high) return high;
  return x;
}

// ---- Complex functions. Those that are only arithmetic need nothing here.

template <class Real, int N>
PHASOR_DETAIL_INLINE auto abs(complex<dual<Real, N>> z) {
  return through<formulas::abs_formula>(z);
}
template <class Real, int N>
PHASOR_DETAIL_INLINE auto angle(complex<dual<Real, N>> z) {
  return through<formulas::angle_formula>(z);
}
template <class Real, int N>
PHASOR_DETAIL_INLINE auto sqrt(complex<dual<Real, N>> z) {
  return through<formulas::sqrt_formula>(z);
}
template <class Real, int N>
PHASOR_DETAIL_INLINE auto exp(complex<dual<Real, N>> z) {
  return through<formulas::exp_formula>(z);
}
template <class Real, int N>
PHASOR_DETAIL_INLINE auto log(complex<dual<Real, N>> z) {
  return through<formulas::log_formula>(z);
}

template <class Real, int N>
PHASOR_DETAIL_INLINE complex<dual<Real, N>> exp(imaginary<dual<Real, N>> z) {
  const complex<Real> unit = unit_phasor(z.im.value);
  return {{unit.re, z.im.slope * -unit.im}, {unit.im, z.im.slope * unit.re}};
}

template <class Magnitude, class Phase>
  requires some_dual<Magnitude, Phase>
PHASOR_DETAIL_INLINE auto polar(Magnitude magnitude, Phase phase) {
  return exp(imaginary<dual_or_t<void, Magnitude, Phase>>{phase}) * magnitude;
}

template <class T, number Exponent>
  requires is_dual<dual_or_t<void, T, Exponent>>
PHASOR_DETAIL_INLINE auto pow(complex<T> base, Exponent exponent) {
  using D = dual_or_t<void, T, Exponent>;
  const complex<D> a{base}, b{in_precision<D>(exponent)};
  const auto y = phasor::pow(plain(a), plain(b));
  return chained(y, conj(gradient_at<formulas::pow_formula, 0>(y, plain(a), plain(b))), a) +
         chained({}, conj(gradient_at<formulas::pow_formula, 1>(y, plain(a), plain(b))), b);
}

}  // namespace detail::duals

using detail::duals::abs, detail::duals::angle, detail::duals::polar, detail::duals::sqrt, detail::duals::pow,
    detail::duals::exp, detail::duals::log, detail::duals::i0, detail::duals::i1, detail::duals::i0e,
    detail::duals::i1e, detail::duals::exp1, detail::duals::exp1e, detail::duals::expi;

}  // namespace phasor

// NOLINTBEGIN(bugprone-std-namespace-modification, cert-dcl58-cpp, misc-unused-using-decls)
namespace std {
using phasor::detail::duals::abs, phasor::detail::duals::fabs, phasor::detail::duals::sqrt, phasor::detail::duals::cbrt,
    phasor::detail::duals::pow, phasor::detail::duals::hypot, phasor::detail::duals::exp, phasor::detail::duals::exp2,
    phasor::detail::duals::expm1, phasor::detail::duals::log, phasor::detail::duals::log2, phasor::detail::duals::log10,
    phasor::detail::duals::log1p, phasor::detail::duals::sin, phasor::detail::duals::cos, phasor::detail::duals::tan,
    phasor::detail::duals::asin, phasor::detail::duals::acos, phasor::detail::duals::atan, phasor::detail::duals::atan2,
    phasor::detail::duals::sinh, phasor::detail::duals::cosh, phasor::detail::duals::tanh, phasor::detail::duals::asinh,
    phasor::detail::duals::acosh, phasor::detail::duals::atanh, phasor::detail::duals::erf, phasor::detail::duals::erfc,
    phasor::detail::duals::fmod, phasor::detail::duals::floor, phasor::detail::duals::ceil,
    phasor::detail::duals::trunc, phasor::detail::duals::round, phasor::detail::duals::rint,
    phasor::detail::duals::nearbyint, phasor::detail::duals::isnan, phasor::detail::duals::isinf,
    phasor::detail::duals::isfinite, phasor::detail::duals::signbit, phasor::detail::duals::fmin,
    phasor::detail::duals::fmax, phasor::detail::duals::fdim, phasor::detail::duals::fma, phasor::detail::duals::ldexp,
    phasor::detail::duals::copysign, phasor::detail::duals::lerp, phasor::detail::duals::min,
    phasor::detail::duals::max, phasor::detail::duals::clamp;
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification, cert-dcl58-cpp, misc-unused-using-decls)
