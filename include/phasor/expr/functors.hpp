// How the built-in functors bring their arguments to one type, and the macro that defines one.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/expr/map.hpp>

namespace phasor::detail {

// What a function accepts, and what it makes of integers.
enum class domain : unsigned char {
  any,            // integers stay integers
  real,           // the same, without complex numbers
  floating,       // integers become double unless another argument is floating-point
  floating_real,  // the same, without complex numbers
};

template <domain Domain, class... All, class T>
PHASOR_DETAIL_INLINE auto promoted(T x) {
  using P = widest_t<precision_t<All>...>;
  if constexpr (!std::is_void_v<P>) return in_precision<P>(x);
  else if constexpr (Domain == domain::floating || Domain == domain::floating_real) return static_cast<double>(x);
  else return static_cast<std::common_type_t<All...>>(x);
}

// For the functions that have no use for a real part that is known to be zero.
template <class T>
PHASOR_DETAIL_INLINE stored_t<T> full(T x) {
  return x;
}

template <class Formula>
inline constexpr error_growth growth_in_formula = error_growth::magnified;

// Formula::apply over arguments of one precision.
template <domain Domain, class Formula>
struct builtin : builtin_functor {
  static constexpr const char* name = Formula::name;
  static constexpr error_growth errors = growth_in_formula<Formula>;

  template <class... T>
  PHASOR_DETAIL_INLINE auto operator()(T... x) const {
    static_assert((number<T> && ...), "phasor: arithmetic and maths functions take real or complex elements.");
    static_assert(Domain == domain::any || Domain == domain::floating || !(nonreal<T> || ...),
                  "phasor: this operation is not defined for complex values, so take abs() or real() first.");
    return Formula::apply(promoted<Domain, T...>(x)...);
  }
};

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
  template <expression A>                                                                                       \
  auto function(const A& a) {                                                                                   \
    return detail::map_operands(detail::builtin<detail::domain::accepts, detail::formulas::id##_formula>{}, a); \
  }

#define PHASOR_DETAIL_BINARY(function, id, accepts, ...)                                                           \
  PHASOR_DETAIL_FORMULA(id, (auto a, auto b), __VA_ARGS__)                                                         \
  template <class A, class B>                                                                                      \
    requires detail::operands_of_expression<A, B>                                                                  \
  auto function(const A& a, const B& b) {                                                                          \
    return detail::map_operands(detail::builtin<detail::domain::accepts, detail::formulas::id##_formula>{}, a, b); \
  }
