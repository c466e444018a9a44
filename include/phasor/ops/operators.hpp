// Arithmetic, comparisons and logic on expressions.
#pragma once
#include <phasor/ops/slope.hpp>

namespace phasor {
namespace detail {

// NumPy's a % b, which has the sign of b. An integer divisor of 0 gives 0.
template <class T>
PHASOR_DETAIL_INLINE auto floored_remainder(T a, T b) {
  if constexpr (floating<T>) {
    const T rest = std::fmod(a, b);
    return rest == 0 ? std::copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  } else if constexpr (std::is_unsigned_v<T>) {
    return b == 0 ? 0 : a % b;
  } else {
    const auto rest = b == 0 || b == -1 ? 0 : a % b;  // the least integer % -1 would trap
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
}

}  // namespace detail

/// The negative of each real or complex element. Integers wrap.
PHASOR_DETAIL_UNARY(operator-, negative, any, wrapping_negate(a))
PHASOR_DETAIL_GRADIENT(negative, 0, -g)

/// The sum of real or complex elements. Integers wrap. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator+, add, modular, wrapping_add(a, b))
PHASOR_DETAIL_GRADIENT(add, 0, g)
PHASOR_DETAIL_GRADIENT(add, 1, g)

/// The difference of real or complex elements. Integers wrap. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator-, subtract, modular, wrapping_subtract(a, b))
PHASOR_DETAIL_GRADIENT(subtract, 0, g)
PHASOR_DETAIL_GRADIENT(subtract, 1, -g)

/// The elementwise product of real or complex elements. Integers wrap. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(operator*, multiply, any, wrapping_multiply(a, b))
PHASOR_DETAIL_GRADIENT(multiply, 0, g * conjugated(b))
PHASOR_DETAIL_GRADIENT(multiply, 1, g * conjugated(a))

/// The quotient of real or complex elements. That of two integers is a `double`. The operands broadcast, or this throws
/// a `shape_error`.
PHASOR_DETAIL_BINARY(operator/, divide, floating, a / b)
PHASOR_DETAIL_GRADIENT(divide, 0, g / conjugated(b))
PHASOR_DETAIL_GRADIENT(divide, 1, -g * conjugated(y / b))

/// NumPy's remainder of real elements, which has the sign of `b`. It is 0 for an integer `b` of 0. The operands
/// broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator%, remainder, real, floored_remainder(a, b))
PHASOR_DETAIL_GRADIENT(remainder, 0, g)
PHASOR_DETAIL_SLOPE(remainder, 1, g * rint((y - a) / b))

/// Whether real or complex elements are equal, as `bool`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator==, equal, any, full(a) == full(b))

/// Whether real or complex elements differ, as `bool`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator!=, not_equal, any, full(a) != full(b))

/// Whether each real element of `a` is less than that of `b`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator<, less, real, a < b)

/// Whether each real element of `a` is at most that of `b`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator<=, less_equal, real, a <= b)

/// Whether each real element of `a` is greater than that of `b`. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(operator>, greater, real, a > b)

/// Whether each real element of `a` is at least that of `b`. The operands broadcast, or this throws a `shape_error`.
PHASOR_DETAIL_BINARY(operator>=, greater_equal, real, a >= b)

/// Whether each real element is 0, as `bool`.
PHASOR_DETAIL_UNARY(operator!, logical_not, real, a == 0)

/// Whether both real elements are nonzero. Both sides are computed. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(operator&&, logical_and, real, a != 0 && b != 0)

/// Whether either real element is nonzero. Both sides are computed. The operands broadcast, or this throws a
/// `shape_error`.
PHASOR_DETAIL_BINARY(operator||, logical_or, real, a != 0 || b != 0)

namespace detail {

template <>
inline constexpr error_growth growth_in_formula<formulas::negative_formula> = error_growth::kept;
template <>
inline constexpr error_growth growth_in_formula<formulas::multiply_formula> = error_growth::kept;
template <>
inline constexpr error_growth growth_in_formula<formulas::divide_formula> = error_growth::kept;

struct select : builtin_functor {
  static constexpr const char* name = "where";
  static constexpr error_growth errors = error_growth::kept;

  template <class Condition, class A, class B>
  PHASOR_DETAIL_INLINE auto operator()(Condition condition, A a, B b) const {
    static_assert(std::is_same_v<Condition, bool>, "phasor: where() takes a bool condition, such as a comparison.");
    const auto x = promoted<domain::any, A, B>(a);
    const auto y = promoted<domain::any, A, B>(b);
    using result = std::remove_const_t<std::conditional_t<nonreal<B>, decltype(full(y)), decltype(full(x))>>;
    return condition ? result{x} : result{y};
  }
  template <int Nth, class G, class Y, class Condition, class... Unused>
  auto gradient(const G& g, const Y& /*y*/, const Condition& condition, const Unused&... /*unused*/) const {
    if constexpr (Nth == 1) return map_operands(*this, condition, g, 0);
    else return map_operands(*this, condition, 0, g);
  }
};

}  // namespace detail

/// `a` where the `bool` condition holds and `b` elsewhere, real or complex. Both are computed, but a NaN in the other
/// does not spread. The three operands broadcast, or this throws a `shape_error`.
template <class Condition, class A, class B>
  requires detail::operands_of_expression<Condition, A, B>
auto where(const Condition& condition, const A& a, const B& b) {
  return detail::map_operands(detail::select{}, condition, detail::signed_like<B>("where", a),
                              detail::signed_like<A>("where", b));
}

}  // namespace phasor
