// The derivative of a built-in function, stated once for one element. It is the function's gradient rule, as a single
// map, and ops/dual_functions.hpp extends the function to dual numbers with it.
#pragma once
#include <phasor/ops/functors.hpp>

namespace phasor::detail {

// Whether a formula's text has this one-letter name in it.
constexpr bool mentions(const char* text, char name) {
  const auto is_in_name = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  for (char before = ' '; *text != '\0'; before = *text++)
    if (*text == name && !is_in_name(before) && !is_in_name(text[1])) return true;
  return false;
}

// Not a product, which would let an infinite or NaN value through.
template <class T>
PHASOR_DETAIL_INLINE T zero_where(bool condition, T value) {
  return chosen<T>(condition, 0, value);
}

namespace formulas {

// Specialisations have the formula's `text`, and `apply(g, y, a, b)`.
template <class Formula, int Nth>
struct slope;

// Slopes call these unqualified, so that dual numbers can find their derivatives in turn.
using std::cos, std::cosh, std::rint, std::sin, std::sinh, std::trunc;

}  // namespace formulas

// Whether a slope mentions the first, second, third or fourth of its arguments.
template <class Formula, int Nth, int Argument>
inline constexpr bool slope_needs = mentions(formulas::slope<Formula, Nth>::text, "gyab"[Argument]);

// A slope as a function of the arguments that it needs.
template <class Formula, int Nth>
struct slope_functor : builtin_functor {
  static constexpr const char* name = Formula::name;
  static constexpr bool takes_duals = true;

  template <class... T>
  PHASOR_DETAIL_INLINE auto operator()(T... needed) const {
    using Widest = widest_t<precision_t<T>...>;
    using Real = dual_or_t<Widest, nth_type<0, T...>>;
    return with_gaps_filled<0>(full(in_precision<Real>(needed))...);
  }

  // Each argument in turn goes from the front to the back.
  // NOLINTBEGIN(readability-suspicious-call-argument)
  template <int Argument, class First, class... Rest>
  PHASOR_DETAIL_INLINE static auto with_gaps_filled(First first, Rest... rest) {
    if constexpr (Argument == 4) return formulas::slope<Formula, Nth>::apply(first, rest...);
    else if constexpr (slope_needs<Formula, Nth, Argument>) return with_gaps_filled<Argument + 1>(rest..., first);
    else return with_gaps_filled<Argument + 1>(first, rest..., absent{});
  }
  // NOLINTEND(readability-suspicious-call-argument)
};

// The slope over those of the expressions g, y, a and b that it needs, so that the others are never computed.
template <class Formula, int Nth, int Argument = 0, class First, class... Rest>
auto map_slope(const First& first, const Rest&... rest) {
  if constexpr (Argument == 4) return map_operands(slope_functor<Formula, Nth>{}, first, rest...);
  else if constexpr (slope_needs<Formula, Nth, Argument>) return map_slope<Formula, Nth, Argument + 1>(rest..., first);
  else return map_slope<Formula, Nth, Argument + 1>(rest...);
}

}  // namespace phasor::detail

// The gradient at the nth operand, as a formula in single elements: the gradient g at the result y, and the operands a
// and b. They all have parts of type `Real`.
#define PHASOR_DETAIL_SLOPE(id, nth, ...)                                                         \
  namespace detail::formulas {                                                                    \
  template <>                                                                                     \
  struct slope<id##_formula, nth> {                                                               \
    static constexpr const char* text = #__VA_ARGS__;                                             \
    template <class G, class Real = precision_t<G>>                                               \
    PHASOR_DETAIL_INLINE static auto apply(G g, [[maybe_unused]] auto y, [[maybe_unused]] auto a, \
                                           [[maybe_unused]] auto b) {                             \
      return __VA_ARGS__;                                                                         \
    }                                                                                             \
  };                                                                                              \
  }                                                                                               \
  PHASOR_DETAIL_GRADIENT(id, nth, map_slope<id##_formula, nth>(g, y, a, b))
