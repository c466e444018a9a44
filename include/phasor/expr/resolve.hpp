// An expression as the planner sees it: each choice made, and each name a reference to its value.
#pragma once
#include <phasor/core/arena.hpp>
#include <phasor/expr/choice.hpp>
#include <phasor/expr/let.hpp>

namespace phasor::detail {

// How many lets of E have this level and this type of value, and so the same type of reference.
template <int Level, class Value, class E>
inline constexpr int lets_like = 0;
template <int Level, class Value, class Op, class... Operands>
inline constexpr int lets_like<Level, Value, node<Op, Operands...>> = (lets_like<Level, Value, Operands> + ... + 0);
template <int Level, class Value, class Fast, class General>
inline constexpr int lets_like<Level, Value, node<choice_op, Fast, General>> =
    greater(lets_like<Level, Value, Fast>, lets_like<Level, Value, General>);
template <int Level, class Value, class Fast, class General>
inline constexpr int lets_like<Level, Value, node<guess_op<Fast>, General>> =
    lets_like<Level, Value, node<choice_op, Fast, General>>;
template <int Level, class Value, bool Stored, class Body>
inline constexpr int lets_like<Level, Value, node<let_op<Level, Stored>, Value, Body>> = 1;

template <class E>
inline constexpr bool is_resolved = true;
template <class Op, class... Operands>
inline constexpr bool is_resolved<node<Op, Operands...>> =
    !choice_node<node<Op, Operands...>> && !requires { Op::level; } && (is_resolved<Operands> && ...);

template <int Level, class First, class... Rest>
const auto& reference_at(const First& first, const Rest&... rest) {
  if constexpr (First::op_type::tag::value == Level) return first;
  else return reference_at<Level>(rest...);
}

// The tag of a let inside another of the same type of value. Nobody names one value twice, so the two are taken to
// differ.
template <int Level>
struct second_name : constant<Level> {};

// Whether E, inside any lets, reaches Part elementwise.
template <class Part, class E>
inline constexpr bool reads_in_place = false;
template <class Part, class Op, class... Operands>
inline constexpr bool reads_in_place<Part, node<Op, Operands...>> =
    std::is_same_v<Part, node<Op, Operands...>> ||
    (elementwise<node<Op, Operands...>> && (reads_in_place<Part, Operands> || ...));
template <class Part, int Level, bool Stored, class Value, class Body>
inline constexpr bool reads_in_place<Part, node<let_op<Level, Stored>, Value, Body>> = reads_in_place<Part, Body>;

// The let, if any, whose value can wait in the destination for a statistic of it, which saves transforming again.
template <class Root, class E = Root>
struct let_in_destination : first_type<> {};
template <class Root, class Op, class... Operands>
  requires(!is_resolved<node<Op, Operands...>> && !requires { Op::level; } &&
           (elementwise<node<Op, Operands...>> || requires(const Op& op) { op.map.inverse(); }))
struct let_in_destination<Root, node<Op, Operands...>>
    : first_type<
          typename let_in_destination<std::conditional_t<Op::needs.axes == 0, Root, Operands>, Operands>::type...> {};
template <class Root, int Level, class Value, class Body>
  requires(has_frames<Value> && Value::rank == Root::rank &&
           std::is_same_v<typename Value::value_type, typename Root::value_type> &&
           reads_in_place<name_for<Level, Value, false>, Body> &&
           !in_one_kernel<name_for<Level, Value, false>, Body, true>)
struct let_in_destination<Root, node<let_op<Level, false>, Value, Body>>
    : first_type<node<let_op<Level, false>, Value, Body>> {};

// e is part of Root, inside the lets that gave these references. The values go to `storage`.
template <bool Fast, class Root, class E, class... References>
auto resolved_part(const E& e, arena& storage, const References&... references) {
  using Op = typename E::op_type;
  if constexpr (is_resolved<E>) {
    return e;
  } else if constexpr (choice_node<E>) {
    return resolved_part<Fast, Root>(formula_of<Fast>(e), storage, references...);
  } else if constexpr (let_node<E>) {
    const auto& original = item<0>(e.operands);
    const auto& value = storage.keep(resolved_part<Fast, Root>(original, storage, references...));
    using Original = std::remove_cvref_t<decltype(original)>;
    constexpr bool unique = lets_like<Op::level, Original, Root> == 1 && !has_choice<Original>;
    constexpr bool stores = Op::stores || std::is_same_v<E, typename let_in_destination<Root>::type>;
    constexpr bool is_second = (std::is_same_v<decltype(value), const operand_type<References>&> || ...);
    using Tag = std::conditional_t<is_second, second_name<Op::level>, constant<Op::level>>;
    const auto reference = make_node(reference_op<Tag, unique, stores>{}, value);
    return resolved_part<Fast, Root>(item<1>(e.operands), storage, reference, references...);
  } else if constexpr (E::arity == 0) {
    return reference_at<Op::level>(references...);
  } else {
    return rebuild(e, [&](const auto& operand) { return resolved_part<Fast, Root>(operand, storage, references...); });
  }
}

// It lasts as long as both e and `storage`.
template <bool Fast, class E>
const auto& resolved(const E& e, arena& storage) {
  if constexpr (is_resolved<E>) return e;
  else return storage.keep(resolved_part<Fast, E>(e, storage));
}

}  // namespace phasor::detail
