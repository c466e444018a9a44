// A kernel ends in one sink. Where an expression joins several, as a sum of overlap-adds does, one side of the join is
// computed first and waits in memory. That can be the destination itself, which the other side's kernel then updates.
#pragma once
#include <phasor/expr/let.hpp>

namespace phasor::detail {

// How many sinks E reaches elementwise, but for those that a let shares.
template <class E, bool Fuses>
inline constexpr int sink_count = int{std::is_same_v<E, sink_of<E, Fuses>>};
template <class Op, class... Operands, bool Fuses>
  requires(elementwise<node<Op, Operands...>> && !borrows_operand<Op>)
inline constexpr int sink_count<node<Op, Operands...>, Fuses> = (0 + ... + sink_count<Operands, Fuses>);

template <class E, bool Fuses>
inline constexpr bool joins_sinks = sink_count<E, Fuses> > 1 && !has_frames<E, Fuses>;

// The first of the operands with the most sinks.
template <bool Fuses, class Op, class... Operands>
consteval int fullest_operand(std::type_identity<node<Op, Operands...>> /*node*/) {
  int fullest = 0, most = 0, index = 0;
  const auto compare = [&](int count) {
    if (count > most) fullest = index, most = count;
    ++index;
  };
  return (compare(sink_count<Operands, Fuses>), ..., fullest);
}

// The term that waits is that operand of the outermost join, so that its own terms can wait in the same place.
template <bool Fuses, class E, int Nth = fullest_operand<Fuses>(std::type_identity<E>{})>
const auto& waiting_term(const E& e) {
  const auto& operand = item<Nth>(e.operands);
  if constexpr (sink_count<std::remove_cvref_t<decltype(operand)>, Fuses> < sink_count<E, Fuses>) return operand;
  else return waiting_term<Fuses>(operand);
}

template <bool Second, class A, class B>
const auto& one_of(const A& first, const B& second) {
  if constexpr (Second) return second;
  else return first;
}

template <int Nth, class E, class Operand, int... Is>
auto with_operand(const E& e, const Operand& operand, std::integer_sequence<int, Is...>) {
  return make_node(e.op, one_of < Is == Nth > (item<Is>(e.operands), operand)...);
}

// e with `place` for that term.
template <bool Fuses, class E, class Leaf, int Nth = fullest_operand<Fuses>(std::type_identity<E>{})>
auto with_term_in(const Leaf& place, const E& e) {
  const auto& operand = item<Nth>(e.operands);
  constexpr std::make_integer_sequence<int, E::arity> all{};
  if constexpr (sink_count<std::remove_cvref_t<decltype(operand)>, Fuses> < sink_count<E, Fuses>)
    return with_operand<Nth>(e, place, all);
  else return with_operand<Nth>(e, with_term_in<Fuses>(place, operand), all);
}

// ---- A sink of the term may be wanted outside it too, and is then better shared than computed twice.

template <class Part, class Rest, bool Fuses>
inline constexpr bool may_share_sink = false;
template <class Op, class... Operands, class Rest, bool Fuses>
inline constexpr bool may_share_sink<node<Op, Operands...>, Rest, Fuses> =
    elementwise<node<Op, Operands...>>
        ? (may_share_sink<Operands, Rest, Fuses> || ...)
        : sink_count<node<Op, Operands...>, Fuses> > 0 && contains<node<Op, Operands...>, Rest>;

template <bool Fuses, class Part, class Rest>
bool shares_sink(const Part& part, const Rest& rest) {
  bool shares = false;
  if constexpr (may_share_sink<Part, Rest, Fuses> && elementwise<Part>)
    shares = part.operands.apply([&](const auto&... from) { return (shares_sink<Fuses>(from, rest) || ...); });
  else if constexpr (may_share_sink<Part, Rest, Fuses>)
    for_each_node(rest, [&]<class N>(const N& other) {
      if constexpr (std::is_same_v<N, Part>) shares = shares || same_values(part, other);
    });
  return shares;
}

}  // namespace phasor::detail
