// The maths functions on expressions, with NumPy's meanings, and their gradients, with PyTorch's at corners and ties.
#pragma once
#include <phasor/ops/operators.hpp>

namespace phasor {
namespace detail {

template <class T>
PHASOR_DETAIL_INLINE auto as_complex(T x) {
  return complex<precision_t<T>>{x};
}

template <class T>
PHASOR_DETAIL_INLINE auto magnitude(T x) {
  if constexpr (nonreal<T>) return phasor::abs(full(x));
  else if constexpr (floating<T>) return std::abs(x);
  else if constexpr (std::is_unsigned_v<T>) return x;
  else return x < 0 ? wrapping_negate(x) : x;
}

template <class T>
PHASOR_DETAIL_INLINE auto squared_magnitude(T x) {
  if constexpr (nonreal<T>) return phasor::abs2(full(x));
  else if constexpr (floating<T> || sizeof(T) != sizeof(int)) return wrapping_multiply(x, x);
  else return x * std::conditional_t<std::is_signed_v<T>, index_t, std::uint64_t>{x};
}

template <class T>
PHASOR_DETAIL_INLINE auto conjugate(T x) {
  if constexpr (nonreal<T>) return phasor::conj(full(x));
  else return x;
}

template <class A, class B>
PHASOR_DETAIL_INLINE auto power(A base, B exponent) {
  if constexpr (nonreal<A> || nonreal<B>) return phasor::pow(as_complex(base), exponent);
  else return std::pow(base, exponent);
}

// The exponential never overflows, which -ffast-math would turn into NaN.
template <class Real>
PHASOR_DETAIL_INLINE Real logistic(Real x) {
  const Real decay = std::exp(-std::abs(x));
  return (x < 0 ? decay : 1) / (1 + decay);
}

template <class T>
PHASOR_DETAIL_INLINE bool is_nan(T x) {
  if constexpr (nonreal<T>) return std::isnan(full(x).re) || std::isnan(full(x).im);
  else if constexpr (floating<T>) return std::isnan(x);
  else return false;
}

// x / |x|, and 0 at 0. A real NaN gives 0.
template <class T, class Real>
PHASOR_DETAIL_INLINE T unit_along(T x, [[maybe_unused]] Real size) {
  if constexpr (nonreal<T>) return x / chosen<Real>(size == 0, 1, size);
  else return static_cast<T>(sign_of_number(x));
}

// g / |z|^2 for the gradient of an angle, and 0 at the origin.
template <class Real>
PHASOR_DETAIL_INLINE Real per_power(Real g, Real power) {
  return zero_where(power == 0, g / power);
}

// Each of two equal candidates for a minimum or a maximum gets half of the gradient.
template <class Real>
PHASOR_DETAIL_INLINE Real share_of_extreme(Real g, bool loses, bool ties) {
  return zero_where(loses, chosen(ties, g / 2, g));
}

inline constexpr double log_of_two = 0.6931471805599453, log_of_ten = 2.302585092994046;

}  // namespace detail

/// The real part of each element, which for a real one is itself. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(real, real, floating, as_complex(a).re)
PHASOR_DETAIL_GRADIENT(real, 0, g)

/// The imaginary part of each element, which for a real one is 0. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(imag, imag, floating, as_complex(a).im)
PHASOR_DETAIL_GRADIENT(imag, 0, g * j)

/// The complex conjugate of each element, which for a real one is itself.
PHASOR_DETAIL_UNARY(conj, conj, any, conjugate(a))
PHASOR_DETAIL_GRADIENT(conj, 0, conjugated(g))

/// The magnitude of each real or complex element. Its gradient at 0 is 0.
PHASOR_DETAIL_UNARY(abs, abs, any, magnitude(a))
PHASOR_DETAIL_SLOPE(abs, 0, g * unit_along(a, y))

/// The squared magnitude of each real or complex element, which needs no square root.
PHASOR_DETAIL_UNARY(abs2, abs2, any, squared_magnitude(a))
PHASOR_DETAIL_GRADIENT(abs2, 0, 2 * g * a)

/// The phase of each real or complex element, in [-pi, pi]. Its gradient at 0 is 0.
PHASOR_DETAIL_UNARY(angle, angle, floating, phasor::angle(as_complex(a)))
PHASOR_DETAIL_SLOPE(angle, 0, j * a * per_power(g, squared_magnitude(a)))

/// The complex number with the real magnitude `a` and the real phase `b`. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(polar, polar, floating_real, phasor::polar(a, b))
PHASOR_DETAIL_SLOPE(polar, 0, (g * polar(Real{1}, -b)).re)
PHASOR_DETAIL_SLOPE(polar, 1, g.im * y.re - g.re * y.im)

/// `polar` for a phase that is a formula of an index. Such a phase is too large to round, so it is the unit phasor that
/// takes the magnitude's precision.
template <class A, class B>
  requires detail::operands_of_expression<A, B> && detail::is_strong<detail::node_of<A>> &&
           detail::is_weak<detail::node_of<B>> && detail::follows_index<detail::node_of<B>>
auto polar(const A& a, const B& b) {
  static_assert(!detail::nonreal<detail::value_of<A>>, "phasor: polar takes a real magnitude, so take abs() first.");
  return a * polar(1.0F, b);
}

/// The square root of each real or complex element. That of a negative real is NaN. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(sqrt, sqrt, floating, sqrt(full(a)))
PHASOR_DETAIL_SLOPE(sqrt, 0, g / (2 * conjugate(y)))

/// `a` to the power `b`, each real or complex. Two integers give a `double`. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(pow, pow, floating, power(a, b))
PHASOR_DETAIL_SLOPE(pow, 0, zero_where(b == 0, g * conjugate(b * pow(G{a}, b - 1))))
PHASOR_DETAIL_SLOPE(pow, 1, zero_where(a == 0 && b == abs(b), g * conjugate(y * log(G{a}))))

/// sqrt(a^2 + b^2) of real elements, without overflow. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(hypot, hypot, floating_real, std::hypot(a, b))
PHASOR_DETAIL_SLOPE(hypot, 0, g * (a / y))
PHASOR_DETAIL_SLOPE(hypot, 1, g * (b / y))

/// e to the power of each real or complex element. `exp(j * x)` costs one sine and cosine. Integers are taken as
/// `double`.
PHASOR_DETAIL_UNARY(exp, exp, floating, exp(a))
PHASOR_DETAIL_SLOPE(exp, 0, g * conjugate(y))

/// 2 to the power of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(exp2, exp2, floating_real, std::exp2(a))
PHASOR_DETAIL_SLOPE(exp2, 0, g * y * Real(log_of_two))

/// exp(a) - 1 of each real element, accurate near 0. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(expm1, expm1, floating_real, std::expm1(a))
PHASOR_DETAIL_SLOPE(expm1, 0, g * (y + 1))

/// The natural logarithm of each real or complex element. That of a negative real is NaN. Integers are taken as
/// `double`.
PHASOR_DETAIL_UNARY(log, log, floating, log(full(a)))
PHASOR_DETAIL_SLOPE(log, 0, g / conjugate(a))

/// The base-2 logarithm of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(log2, log2, floating_real, std::log2(a))
PHASOR_DETAIL_SLOPE(log2, 0, g / (a * Real(log_of_two)))

/// The base-10 logarithm of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(log10, log10, floating_real, common_log(a))
PHASOR_DETAIL_SLOPE(log10, 0, g / (a * Real(log_of_ten)))

/// log(1 + a) of each real element, accurate near 0. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(log1p, log1p, floating_real, std::log1p(a))
PHASOR_DETAIL_SLOPE(log1p, 0, g / (1 + a))

/// 1 / (1 + exp(-a)) of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(sigmoid, sigmoid, floating_real, logistic(a))
PHASOR_DETAIL_SLOPE(sigmoid, 0, g * y * (1 - y))

/// The sine of each real element, in radians. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(sin, sin, floating_real, std::sin(a))
PHASOR_DETAIL_SLOPE(sin, 0, g * cos(a))

/// The cosine of each real element, in radians. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(cos, cos, floating_real, std::cos(a))
PHASOR_DETAIL_SLOPE(cos, 0, -g * sin(a))

/// The tangent of each real element, in radians. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(tan, tan, floating_real, std::tan(a))
PHASOR_DETAIL_SLOPE(tan, 0, g * (1 + y * y))

/// The inverse sine of each real element, which is NaN outside [-1, 1]. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(asin, asin, floating_real, std::asin(a))
PHASOR_DETAIL_SLOPE(asin, 0, g / sqrt((1 - a) * (1 + a)))

/// The inverse cosine of each real element, which is NaN outside [-1, 1]. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(acos, acos, floating_real, std::acos(a))
PHASOR_DETAIL_SLOPE(acos, 0, -g / sqrt((1 - a) * (1 + a)))

/// The inverse tangent of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(atan, atan, floating_real, std::atan(a))
PHASOR_DETAIL_SLOPE(atan, 0, g / (1 + a * a))

/// The angle of the point x = `b`, y = `a`, in [-pi, pi], for real elements. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(atan2, atan2, floating_real, std::atan2(a, b))
PHASOR_DETAIL_SLOPE(atan2, 0, b * per_power(g, a * a + b * b))
PHASOR_DETAIL_SLOPE(atan2, 1, -a * per_power(g, a * a + b * b))

/// The hyperbolic sine of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(sinh, sinh, floating_real, std::sinh(a))
PHASOR_DETAIL_SLOPE(sinh, 0, g * cosh(a))

/// The hyperbolic cosine of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(cosh, cosh, floating_real, std::cosh(a))
PHASOR_DETAIL_SLOPE(cosh, 0, g * sinh(a))

/// The hyperbolic tangent of each real element. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(tanh, tanh, floating_real, std::tanh(a))
PHASOR_DETAIL_SLOPE(tanh, 0, g * (1 - y * y))

/// Each real element rounded down. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(floor, floor, floating_real, std::floor(a))
PHASOR_DETAIL_GRADIENT(floor, 0, no_gradient{})

/// Each real element rounded up. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(ceil, ceil, floating_real, std::ceil(a))
PHASOR_DETAIL_GRADIENT(ceil, 0, no_gradient{})

/// Each real element rounded to the nearest whole number, and a half to the even one. Integers are taken as `double`.
PHASOR_DETAIL_UNARY(round, round, floating_real, std::rint(a))
PHASOR_DETAIL_GRADIENT(round, 0, no_gradient{})

/// C's remainder of real elements, which has the sign of `a`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(fmod, fmod, floating_real, std::fmod(a, b))
PHASOR_DETAIL_SLOPE(fmod, 0, g)
PHASOR_DETAIL_SLOPE(fmod, 1, -g * trunc(a / b))

/// -1, 0 or 1 for each real element, or NaN for NaN.
PHASOR_DETAIL_UNARY(sign, sign, real, is_nan(a) ? a : static_cast<decltype(a)>(sign_of_number(a)))
PHASOR_DETAIL_GRADIENT(sign, 0, no_gradient{})

/// Whether each real or complex element has a part that is NaN, as `bool`.
PHASOR_DETAIL_UNARY(isnan, isnan, any, is_nan(a))

/// Whether each real or complex element has no infinite or NaN part, as `bool`.
PHASOR_DETAIL_UNARY(isfinite, isfinite, floating, std::isfinite(as_complex(a).re) && std::isfinite(as_complex(a).im))

/// The lesser of two real elements, or NaN if either is. At a tie each gets half of the gradient. The operands
/// broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(minimum, minimum, real, a < b || is_nan(a) ? a : b)
PHASOR_DETAIL_SLOPE(minimum, 0, share_of_extreme(g, a > b, a == b))
PHASOR_DETAIL_SLOPE(minimum, 1, share_of_extreme(g, b > a, a == b))

/// The greater of two real elements, or NaN if either is. At a tie each gets half of the gradient. The operands
/// broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(maximum, maximum, real, a > b || is_nan(a) ? a : b)
PHASOR_DETAIL_SLOPE(maximum, 0, share_of_extreme(g, a < b, a == b))
PHASOR_DETAIL_SLOPE(maximum, 1, share_of_extreme(g, b < a, a == b))

namespace detail {
namespace formulas {

// A minimum or a maximum with a bound that is a number, which leaves no gradient at a tie.
struct at_most_formula : minimum_formula {};
struct at_least_formula : maximum_formula {};

}  // namespace formulas

template <class WithArray, class WithNumber, class X, class Bound>
auto bounded(const X& x, const Bound& bound) {
  return binary<domain::real, std::conditional_t<expression<Bound>, WithArray, WithNumber>>(x, bound);
}

}  // namespace detail

PHASOR_DETAIL_SLOPE(at_most, 0, chosen<Real>(a < b, g, 0))
PHASOR_DETAIL_SLOPE(at_least, 0, chosen<Real>(a > b, g, 0))

/// Each real element of `x`, raised to `low` and then lowered to `high`. A NaN comes through. The bounds are numbers or
/// expressions that broadcast with `x`; otherwise this throws a `shape_error`. As in `torch.clamp`, an element that
/// equals a bound has no gradient if that bound is a number, and shares it equally with one that is an expression.
template <expression X, detail::operand Low, detail::operand High>
auto clip(const X& x, const Low& low, const High& high) {
  using namespace detail;
  using namespace detail::formulas;
  // As in NumPy, a lower bound need not fit an unsigned array.
  if constexpr (std::is_integral_v<Low> && loses_sign<value_of<X>, Low>)
    return bounded<minimum_formula, at_most_formula>(maximum(x, detail::greater<Low>(low, 0)), high);
  else return bounded<minimum_formula, at_most_formula>(bounded<maximum_formula, at_least_formula>(x, low), high);
}

}  // namespace phasor
