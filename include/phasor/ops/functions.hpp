// The maths functions on expressions, with NumPy's meanings.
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

}  // namespace detail

PHASOR_DETAIL_UNARY(real, real, floating, as_complex(a).re)
PHASOR_DETAIL_UNARY(imag, imag, floating, as_complex(a).im)
PHASOR_DETAIL_UNARY(conj, conj, any, conjugate(a))
PHASOR_DETAIL_UNARY(abs, abs, any, magnitude(a))
PHASOR_DETAIL_UNARY(abs2, abs2, any, squared_magnitude(a))
PHASOR_DETAIL_UNARY(angle, angle, floating, phasor::angle(as_complex(a)))
PHASOR_DETAIL_BINARY(polar, polar, floating_real, phasor::polar(a, b))

PHASOR_DETAIL_GRADIENT(real, 0, g)
PHASOR_DETAIL_GRADIENT(imag, 0, g* j)
PHASOR_DETAIL_GRADIENT(conj, 0, conjugated(g))
PHASOR_DETAIL_GRADIENT(abs2, 0, 2 * g * a)

// A phase that is a multiple of an index is too large to round, so it is the unit phasor that meets the magnitude.
template <class A, class B>
  requires detail::operands_of_expression<A, B> && detail::is_strong<detail::node_of<A>> &&
           detail::is_weak<detail::node_of<B>> && detail::follows_index<detail::node_of<B>>
auto polar(const A& a, const B& b) {
  static_assert(!detail::nonreal<detail::value_of<A>>, "phasor: polar takes a real magnitude, so take abs() first.");
  return a * polar(1.0F, b);
}

PHASOR_DETAIL_UNARY(sqrt, sqrt, floating, sqrt(full(a)))
PHASOR_DETAIL_BINARY(pow, pow, floating, power(a, b))
PHASOR_DETAIL_BINARY(hypot, hypot, floating_real, std::hypot(a, b))
PHASOR_DETAIL_UNARY(exp, exp, floating, exp(a))
PHASOR_DETAIL_UNARY(exp2, exp2, floating_real, std::exp2(a))
PHASOR_DETAIL_UNARY(expm1, expm1, floating_real, std::expm1(a))
PHASOR_DETAIL_UNARY(log, log, floating, log(full(a)))
PHASOR_DETAIL_UNARY(log2, log2, floating_real, std::log2(a))
PHASOR_DETAIL_UNARY(log10, log10, floating_real, common_log(a))
PHASOR_DETAIL_UNARY(log1p, log1p, floating_real, std::log1p(a))
PHASOR_DETAIL_UNARY(sigmoid, sigmoid, floating_real, logistic(a))

PHASOR_DETAIL_GRADIENT(log, 0, g / conjugated(a))

PHASOR_DETAIL_UNARY(sin, sin, floating_real, std::sin(a))
PHASOR_DETAIL_UNARY(cos, cos, floating_real, std::cos(a))
PHASOR_DETAIL_UNARY(tan, tan, floating_real, std::tan(a))
PHASOR_DETAIL_UNARY(asin, asin, floating_real, std::asin(a))
PHASOR_DETAIL_UNARY(acos, acos, floating_real, std::acos(a))
PHASOR_DETAIL_UNARY(atan, atan, floating_real, std::atan(a))
PHASOR_DETAIL_BINARY(atan2, atan2, floating_real, std::atan2(a, b))
PHASOR_DETAIL_UNARY(sinh, sinh, floating_real, std::sinh(a))
PHASOR_DETAIL_UNARY(cosh, cosh, floating_real, std::cosh(a))
PHASOR_DETAIL_UNARY(tanh, tanh, floating_real, std::tanh(a))

PHASOR_DETAIL_UNARY(floor, floor, floating_real, std::floor(a))
PHASOR_DETAIL_UNARY(ceil, ceil, floating_real, std::ceil(a))
PHASOR_DETAIL_UNARY(round, round, floating_real, std::rint(a))  // halves go to the even neighbour
PHASOR_DETAIL_BINARY(fmod, fmod, floating_real, std::fmod(a, b))
PHASOR_DETAIL_UNARY(sign, sign, real, is_nan(a) ? a : static_cast<decltype(a)>(sign_of_number(a)))
PHASOR_DETAIL_UNARY(isnan, isnan, any, is_nan(a))
PHASOR_DETAIL_UNARY(isfinite, isfinite, floating, std::isfinite(as_complex(a).re) && std::isfinite(as_complex(a).im))

// A NaN in either operand comes through.
PHASOR_DETAIL_BINARY(minimum, minimum, real, a < b || is_nan(a) ? a : b)
PHASOR_DETAIL_BINARY(maximum, maximum, real, a > b || is_nan(a) ? a : b)

template <expression X, detail::operand Low, detail::operand High>
auto clip(const X& x, const Low& low, const High& high) {
  // As in NumPy, a lower bound need not fit an unsigned array.
  if constexpr (std::is_integral_v<Low> && detail::loses_sign<detail::value_of<X>, Low>)
    return minimum(maximum(x, detail::greater<Low>(low, 0)), high);
  else return minimum(maximum(x, low), high);
}

}  // namespace phasor
