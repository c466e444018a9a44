// The one class of lazy expression: an operation and its operands, immutable and safe to copy and keep.
//
// An operation has
//   kind                     how the planner treats it
//   result<Values...>        the value type, from the operands'
//   shape_of(shapes...)      the shape, from the operands'; throws if they do not fit
//   operator==               whether two of them compute the same thing
#pragma once
#include <phasor/core/element.hpp>
#include <phasor/core/pack.hpp>
#include <phasor/core/shape.hpp>

namespace phasor::detail {

enum class op_kind : unsigned char {
  leaf,         // has no operands
  elementwise,  // reads its operands at its own position
  index_view,   // reads its operand at another position
  transform,    // an FFT along the last axis
  overlap_add,
  reduce,  // combines whole axes
  mix,     // combines the rows of several channels
  cumsum,
  recur,
  choice,  // stands for one of its operands
  filter,  // reads the neighbours along one axis
  kept,    // is stored once for all its uses
};

template <class Op, class... Operands>
using shape_of_t = decltype(std::declval<const Op&>().shape_of(std::declval<const Operands&>().shape()...));

template <class Op, class... Operands>
struct node : shaped<shape_of_t<Op, Operands...>::rank> {
  using op_type = Op;
  using value_type = typename Op::template result<typename Operands::value_type...>;
  static constexpr op_kind kind = Op::kind;

  // Not inlined, since the planner copies whole trees in many places.
  [[gnu::noinline]] node(const node&) = default;
  [[gnu::noinline]] node& operator=(const node&) = default;
  [[gnu::noinline]] ~node() = default;
  [[gnu::noinline]] explicit node(const Op& operation, const Operands&... from)
      : shaped<node::rank>{operation.shape_of(from.shape()...)}, op{operation}, operands{{from}...} {}

  Op op;
  pack<Operands...> operands;
};

template <class Op, class... Operands>
node<Op, Operands...> make_node(const Op& op, const Operands&... operands) {
  return node<Op, Operands...>{op, operands...};
}

template <class Op, class Operand>
const Operand& operand_of(const node<Op, Operand>& e) {
  return item<0>(e.operands);
}

template <class E>
using operand_type = std::remove_cvref_t<decltype(operand_of(std::declval<const E&>()))>;

// The same operation over f(operand), for each operand from left to right.
template <class Op, class... Operands, class F>
auto rebuild(const node<Op, Operands...>& e, const F& f) {
  return e.operands.apply([&](const Operands&... from) { return node{e.op, f(from)...}; });
}

// Calls f(n) for each node n of the tree, operands first.
template <class Op, class... Operands, class F>
void for_each_node(const node<Op, Operands...>& e, const F& f) {
  e.operands.apply([&](const Operands&... from) { (for_each_node(from, f), ...); });
  f(e);
}

template <class Op, class... Operands>
bool same_values(const node<Op, Operands...>& a, const node<Op, Operands...>& b) {
  return a.op == b.op && a.operands.apply([&](const Operands&... x) {
    return b.operands.apply([&](const Operands&... y) { return (same_values(x, y) && ...); });
  });
}

template <class E>
inline constexpr int transform_count = 0;
template <class Op, class... Operands>
inline constexpr int transform_count<node<Op, Operands...>> =
    ((Op::kind == op_kind::transform) + ... + transform_count<Operands>);

template <op_kind Kind, class E>
inline constexpr bool has_kind = false;
template <op_kind Kind, class Op, class... Operands>
inline constexpr bool has_kind<Kind, node<Op, Operands...>> = ((Op::kind == Kind) || ... || has_kind<Kind, Operands>);

// How often the node type Part occurs in E. What lies under a mix belongs to other rows, and does not count here or in
// the functions below.
template <class Part, class E>
inline constexpr int occurrences = 0;
template <class Part, class Op, class... Operands>
inline constexpr int occurrences<Part, node<Op, Operands...>> =
    (std::is_same_v<Part, node<Op, Operands...>> + ... + (Op::kind == op_kind::mix ? 0 : occurrences<Part, Operands>));

// Calls f(part) for each occurrence of Part.
template <class Part, class E, class F>
void for_each_occurrence(const E& e, const F& f) {
  if constexpr (std::is_same_v<Part, E>) f(e);
  else if constexpr (occurrences<Part, E> > 0)
    e.operands.apply([&](const auto&... from) { (for_each_occurrence<Part>(from, f), ...); });
}

// The first of them, or null.
template <class Part, class E>
const Part* find_first(const E& e) {
  const Part* found = nullptr;
  for_each_occurrence<Part>(e, [&](const Part& part) { found = found ? found : &part; });
  return found;
}

// e with f(part) in place of each occurrence of Part.
template <class Part, class E, class F>
auto replace_all(const E& e, const F& f) {
  if constexpr (std::is_same_v<Part, E>) return f(e);
  else if constexpr (occurrences<Part, E> == 0) return e;
  else return rebuild(e, [&](const auto& operand) { return replace_all<Part>(operand, f); });
}

// Whether each row of the result depends only on the same row of each operand.
template <class E>
inline constexpr bool keeps_rows =
    E::kind == op_kind::elementwise || E::kind == op_kind::transform || requires { requires E::op_type::keeps_rows; };

}  // namespace phasor::detail
