// Weak typing: a part of an expression whose only floating-point leaves are literals and windows is computed in the
// precision of the data it meets, so `x * sqrt(hann(n)) * 0.5` does no double arithmetic when x is float.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor::detail {

// Elementwise operations with a user's functor set this, as their result does not follow their operands' precision.
template <class Op>
concept fixes_precision = Op::fixes_precision;

template <class E>
inline constexpr bool is_weak = false;
template <class E>
inline constexpr bool is_strong = floating<typename E::value_type> && !is_weak<E>;

template <class T>
inline constexpr bool is_weak<node<scalar_op<T, true>>> = true;
template <class Real>
inline constexpr bool is_weak<node<table_op<Real, true>>> = true;
template <class Op, class First, class... Rest>
inline constexpr bool is_weak<node<Op, First, Rest...>> =
    floating<typename node<Op, First, Rest...>::value_type> && !fixes_precision<Op> &&
    (is_weak<First> || ... || is_weak<Rest>) && !(is_strong<First> || ... || is_strong<Rest>);

// The precision of the strong operands; void if there are none.
template <class... Es>
using strong_precision_t = widest_t<std::conditional_t<is_strong<Es>, precision_t<typename Es::value_type>, void>...>;

template <class P, class T>
auto settled(const scalar_op<T, true>& op) {
  return scalar_op<decltype(in_precision<P>(op.value)), false>{in_precision<P>(op.value)};
}
template <class P, class Real>
auto settled(const table_op<Real, true>& op) {
  return table_op<P, false>{op.values};
}

// e in precision P if it is weak.
template <class P, class E>
auto settle(const E& e) {
  if constexpr (std::is_void_v<P> || !is_weak<E>) return e;
  else if constexpr (E::kind == op_kind::leaf) return make_node(settled<P>(e.op));
  else return rebuild(e, [](const auto& operand) { return settle<P>(operand); });
}

}  // namespace phasor::detail
