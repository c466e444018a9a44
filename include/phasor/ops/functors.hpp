// How the built-in functors bring their arguments to one type, and the macro that defines one.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/core/integers.hpp>
#include <phasor/ops/map.hpp>

namespace phasor::detail {

// What a function accepts, and what it makes of integers.
enum class domain : unsigned char {
  any,            // integers stay integers
  modular,        // the same, and a negative number may meet an unsigned array
  real,           // the same, without complex numbers
  floating,       // integers become double unless another argument is floating-point
  floating_real,  // the same, without complex numbers
};

PHASOR_DETAIL_INLINE constexpr bool is_floating(domain accepts) {
  return accepts == domain::floating || accepts == domain::floating_real;
}

template <domain Domain, class... All, class T>
PHASOR_DETAIL_INLINE auto promoted(T x) {
  using P = widest_t<precision_t<All>...>;
  if constexpr (!std::is_void_v<P>) return in_precision<P>(x);
  else if constexpr (is_floating(Domain)) return static_cast<double>(x);
  else return static_cast<common_integer_t<All...>>(x);
}

// For the functions that have no use for a real part that is known to be zero.
template <class T>
PHASOR_DETAIL_INLINE stored_t<T> full(T x) {
  return x;
}

// Comparisons and logic are exact for integers of any two types.
template <class Formula>
concept compares = std::is_same_v<decltype(Formula::apply(0.0, 0.0)), bool>;

template <class Formula>
inline constexpr error_growth growth_in_formula = error_growth::magnified;

template <class Formula, int Nth, class... Arguments>
concept has_formula_rule = requires(const Arguments&... all) { gradient_of(Formula{}, constant<Nth>{}, all...); };

// Formula::apply over arguments of one precision.
template <domain Domain, class Formula>
struct builtin : builtin_functor {
  static constexpr const char* name = Formula::name;
  static constexpr bool only_reals = Domain == domain::real || Domain == domain::floating_real;
  static constexpr error_growth errors = growth_in_formula<Formula>;

  template <class... T>
  PHASOR_DETAIL_INLINE auto operator()(T... x) const {
    static_assert((number<T> && ...), "phasor: arithmetic and maths functions take real or complex elements.");
    if constexpr (loses_sign<T...> && compares<Formula>)
      return ((sign_of_number(x) < 0) || ...) ? Formula::apply(sign_of_number(x)...)
                                              : Formula::apply(static_cast<std::common_type_t<T...>>(x)...);
    else return Formula::apply(promoted<Domain, T...>(x)...);
  }

  template <int Nth, class... Arguments>
  auto gradient(const Arguments&... arguments) const {
    if constexpr (has_formula_rule<Formula, Nth, Arguments...>)
      return gradient_of(Formula{}, constant<Nth>{}, arguments...);
    else return missing_gradient<Formula>();
  }
};

// An integer number takes the signedness of the integer array that it meets, and must be able to.
template <class Other, class T>
decltype(auto) signed_like(const char* operation, const T& x, bool may_wrap = false) {
  using Array = value_of<Other>;
  if constexpr (std::is_integral_v<T> && std::is_integral_v<Array> && expression<Other>) {
    using Like = std::conditional_t<std::is_signed_v<decltype(+Array{})>, common_integer_t<int, Array, T>,
                                    std::common_type_t<Array, T>>;
    if constexpr (std::is_signed_v<Like> == std::is_signed_v<decltype(+x)>) {
      return x;
    } else {
      if (!may_wrap && !std::in_range<Like>(+x))
        fail<argument_error>({operation, ": the number ", std::to_string(x), " does not fit the array's ",
                              std::is_signed_v<Like> ? "signed" : "unsigned", " integers, so cast the array first"});
      return static_cast<Like>(x);
    }
  } else {
    return x;
  }
}

template <domain Domain, class Formula, class A, class B>
auto binary(const A& a, const B& b) {
  constexpr builtin<Domain, Formula> functor{};
  constexpr bool may_wrap = Domain == domain::modular;
  if constexpr (floating<value_of<A>> || floating<value_of<B>> || is_floating(Domain))
    return map_operands(functor, a, b);
  else if constexpr (compares<Formula>) return map_operands(functor, a, b);
  else
    return map_operands(functor, signed_like<B>(Formula::name, a, may_wrap),
                        signed_like<A>(Formula::name, b, may_wrap));
}

// The conjugate, which is no node for a real expression.
template <class X>
auto conjugated(const X& x) {
  if constexpr (nonreal<value_of<X>>) return conj(x);
  else return x;
}

// Formulas call these unqualified, and find the complex overloads by argument-dependent lookup.
namespace formulas {
using std::abs, std::exp, std::log, std::pow, std::sqrt;
}  // namespace formulas

}  // namespace phasor::detail

// Define `function(a)` and `function(a, b)` on expressions, from a formula in the elements a and b.
#define PHASOR_DETAIL_FORMULA(id, parameters, ...)                            \
  namespace detail::formulas {                                                \
  struct id##_formula {                                                       \
    static constexpr const char* name = #id;                                  \
    PHASOR_DETAIL_INLINE static auto apply parameters { return __VA_ARGS__; } \
  };                                                                          \
  }

#define PHASOR_DETAIL_UNARY(function, id, accepts, ...)                                                         \
  PHASOR_DETAIL_FORMULA(id, (auto a), __VA_ARGS__)                                                              \
  PHASOR_DETAIL_LAST_RESORT(function, detail::non_array)                                                        \
  template <expression A>                                                                                       \
  auto function(const A& a) {                                                                                   \
    return detail::map_operands(detail::builtin<detail::domain::accepts, detail::formulas::id##_formula>{}, a); \
  }

#define PHASOR_DETAIL_BINARY(function, id, accepts, ...)                                  \
  PHASOR_DETAIL_FORMULA(id, (auto a, auto b), __VA_ARGS__)                                \
  PHASOR_DETAIL_LAST_RESORT(function, detail::non_array, detail::any_argument)            \
  PHASOR_DETAIL_LAST_RESORT(function, detail::other_argument, detail::non_array)          \
  template <class A, class B>                                                             \
    requires detail::operands_of_expression<A, B>                                         \
  auto function(const A& a, const B& b) {                                                 \
    return detail::binary<detail::domain::accepts, detail::formulas::id##_formula>(a, b); \
  }

// The gradient at the nth operand, as an expression in the gradient g at the result y, and the operands a and b.
#define PHASOR_DETAIL_GRADIENT(id, nth, ...)                                                              \
  namespace detail::formulas {                                                                            \
  template <class G, class Y, class A, class B = no_gradient>                                             \
  auto gradient_of(id##_formula, constant<nth>, [[maybe_unused]] const G& g, [[maybe_unused]] const Y& y, \
                   [[maybe_unused]] const A& a, [[maybe_unused]] const B& b = {}) {                       \
    return __VA_ARGS__;                                                                                   \
  }                                                                                                       \
  }
