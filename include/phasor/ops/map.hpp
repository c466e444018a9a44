// Elementwise application of a functor, with broadcasting.
#pragma once
#include <phasor/expr/weak.hpp>
#include <phasor/ops/dual_gradient.hpp>

namespace phasor {
namespace detail {

// The base of phasor's own functors. They have a `name` for error messages, and either a `gradient` rule or
// `takes_duals`, with which they are differentiated as a user's functor is.
struct builtin_functor {};

template <class F>
struct map_op {
  static constexpr const char* name = name_or<F>("map");
  static constexpr footprint needs{};
  static constexpr bool fixes_precision = !std::is_base_of_v<builtin_functor, F>;
  static constexpr bool never_broadcasts = requires { requires F::never_broadcasts; };
  template <class... Values>
  using result = typename viewed_as<std::remove_cvref_t<std::invoke_result_t<const F&, const Values&...>>>::type;

  F functor;

  template <int... Ranks>
  auto shape_of(const shape<Ranks>&... shapes) const {
    if constexpr (fixes_precision) return broadcast("map", shapes...);
    else return broadcast(F::name, shapes...);
  }

  bool operator==(const map_op& other) const { return same_bytes(functor, other.functor); }

  template <class Tables, class E, class... Operands>
  auto lower(Tables& /*tables*/, const E& /*e*/, const Operands&... operands) const {
    const map_evaluator<typename E::value_type, F, Operands...> evaluator{functor, {{operands}...}};
    if constexpr (std::is_base_of_v<builtin_functor, F> && requires { F::evaluator(evaluator); })
      return F::evaluator(evaluator);
    else return evaluator;
  }

  template <int Nth, class... Arguments>
  auto gradient(const Arguments&... arguments) const {
    if constexpr (has_rule<F, Nth, Arguments...>) return functor.template gradient<Nth>(arguments...);
    else if constexpr (fixes_precision || requires { F::takes_duals; })
      return gradient_by_duals<Nth>(functor, arguments...);
    else return missing_gradient<F>();
  }
};

template <class F>
concept takes_only_reals = std::is_base_of_v<builtin_functor, F> && F::only_reals;

template <class F, class... Nodes>
auto map_settled(const F& functor, const Nodes&... operands) {
  constexpr bool defined = !(takes_only_reals<F> && (nonreal<typename Nodes::value_type> || ...));
  static_assert(defined, "phasor: this operation is not defined for complex values, so take abs() or real() first.");
  if constexpr (!defined) {
    return refused<F>::see_the_error_above;
  } else {
    constexpr bool callable = std::is_invocable_v<const F&, const typename Nodes::value_type&...>;
    static_assert(callable,
                  "phasor: this function cannot be called, as a const object, with the operands' element types.");
    if constexpr (callable) return make_node(map_op<F>{functor}, operands...);
    else return refused<F>::see_the_error_above;
  }
}

template <class F, class... Operands>
auto map_operands(const F& functor, const Operands&... operands) {
  return map_settled(functor, settle_among<node_of<Operands>...>(as_node(operands))...);
}

// Numbers alone are not an expression.
template <class... T>
concept operands_of_expression = (operand<T> && ...) && (expression<T> || ...);

}  // namespace detail

/// `functor(a[i], b[i], ...)` at each position i. The operands are expressions or numbers, and broadcast as in NumPy;
/// if they cannot, this throws a `shape_error`. Each is evaluated once, however often the functor uses it.
///
/// The functor must be trivially copyable, with a `const` call operator marked `PHASOR_HOST_DEVICE`. If that operator
/// is a template, `vjp` and `grad` can differentiate it.
template <class F, class... Operands>
  requires detail::operands_of_expression<Operands...>
auto map(const F& functor, const Operands&... operands) {
  static_assert(std::is_class_v<F>, "phasor: map takes a function object, since a GPU cannot call a host pointer.");
  return detail::map_operands(functor, operands...);
}

}  // namespace phasor
