// Weak typing: a part of an expression whose only floating-point leaves are literals and windows is computed in the
// precision of the data it meets, so `x * sqrt(hann(n)) * 0.5` does no double arithmetic when x is float.
//
// Formulas of an index are the exception. In `sin(0.1 * iota(n))` the product's rounding error grows with the index and
// the sine does not, so such a formula stays in double, and its result is rounded.
#pragma once
#include <phasor/expr/frames.hpp>

namespace phasor::detail {

template <class F>
struct map_op;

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

// ---- Formulas of an index.

// What an operation does with the relative errors of its operands. A functor says so in a member `errors`.
enum class error_growth : unsigned char {
  copied,     // it copies its floating-point operands, and any integers only say which
  kept,       // as in a product
  magnified,  // as in a difference or a sine
};

template <class Op>
inline constexpr error_growth growth_in = error_growth::kept;
template <class F>
inline constexpr error_growth growth_in<map_op<F>> = [] {
  if constexpr (requires { F::errors; }) return F::errors;
  else return error_growth::copied;
}();

// An array of integers that are too long for a float to hold.
template <class E, class V = typename E::value_type>
inline constexpr bool is_index =
    std::is_integral_v<V> && sizeof(V) >= sizeof(float) && !std::is_same_v<E, node<scalar_op<V, false>>>;

// Whether E is an index, or a weak value that is computed from one.
template <class E>
inline constexpr bool follows_index = false;
template <class Op, class... Operands>
inline constexpr bool follows_index<node<Op, Operands...>> =
    is_weak<node<Op, Operands...>>
        ? ((follows_index<Operands> && (is_weak<Operands> || growth_in<Op> != error_growth::copied)) || ...)
        : is_index<node<Op, Operands...>>;

template <class E>
inline constexpr bool magnifies_index = false;
template <class Op, class... Operands>
inline constexpr bool magnifies_index<node<Op, Operands...>> =
    is_weak<node<Op, Operands...>> && follows_index<node<Op, Operands...>> &&
    ((growth_in<Op> == error_growth::magnified) || ... || magnifies_index<Operands>);

// A transform is never held in double, though its input may be.
template <class E>
concept stays_double =
    std::is_same_v<precision_t<typename E::value_type>, double> && magnifies_index<E> && !has_transform<E>;

template <class P>
struct round_to {
  template <class T>
  PHASOR_DETAIL_INLINE auto operator()(T x) const {
    return in_precision<P>(x);
  }
};

// ---- Giving a weak value its precision.

template <class P, bool Weak, class T>
auto settled(const scalar_op<T, true>& op) {
  return scalar_op<decltype(in_precision<P>(op.value)), Weak>{in_precision<P>(op.value)};
}
template <class P, bool Weak, class Real>
auto settled(const table_op<Real, true>& op) {
  return table_op<P, Weak>{op.values};
}

// e in precision P if it is weak. It is then strong, unless `Weak`.
template <class P, bool Weak = false, class E>
auto settle(const E& e) {
  if constexpr (std::is_void_v<P> || !is_weak<E>) return e;
  else if constexpr (E::arity == 0) return make_node(settled<P, Weak>(e.op));
  else if constexpr (std::is_same_v<P, float> && stays_double<E>)
    return make_node(map_op<round_to<P>>{}, settle<double>(e));
  else return rebuild(e, [](const auto& operand) { return settle<P, Weak>(operand); });
}

// e as it meets the operands All. Weak ones alone meet in their widest precision, so `j * iota(n) * 0.1` is all double.
template <class... All, class E>
auto settle_among(const E& e) {
  using Strong = strong_precision_t<All...>;
  using Widest = widest_t<precision_t<typename All::value_type>...>;
  if constexpr (!std::is_void_v<Strong>) return settle<Strong>(e);
  else if constexpr (std::is_same_v<precision_t<typename E::value_type>, Widest>) return e;
  else return settle<Widest, true>(e);
}

}  // namespace phasor::detail
