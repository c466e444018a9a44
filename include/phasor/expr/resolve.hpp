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
template <int Level, class Value, bool Stored, class Body>
inline constexpr int lets_like<Level, Value, node<let_op<Level, Stored>, Value, Body>> = 1;

template <class E>
inline constexpr bool is_resolved = true;
template <class Op, class... Operands>
inline constexpr bool is_resolved<node<Op, Operands...>> =
    !std::is_same_v<Op, choice_op> && !requires { Op::level; } && (is_resolved<Operands> && ...);

template <int Level, class First, class... Rest>
const auto& reference_at(const First& first, const Rest&... rest) {
  if constexpr (First::op_type::tag::value == Level) return first;
  else return reference_at<Level>(rest...);
}

// e is part of Root, inside the lets that gave these references. The values go to `storage`.
template <bool Fast, class Root, class E, class... References>
auto resolved_part(const E& e, arena& storage, const References&... references) {
  using Op = typename E::op_type;
  if constexpr (is_resolved<E>) {
    return e;
  } else if constexpr (std::is_same_v<Op, choice_op>) {
    return resolved_part<Fast, Root>(item<Fast ? 0 : 1>(e.operands), storage, references...);
  } else if constexpr (let_node<E>) {
    const auto& original = item<0>(e.operands);
    const auto& value = storage.keep(resolved_part<Fast, Root>(original, storage, references...));
    using Original = std::remove_cvref_t<decltype(original)>;
    constexpr bool unique = lets_like<Op::level, Original, Root> == 1 && !has_choice<Original>;
    const auto reference = make_node(reference_op<constant<Op::level>, unique, Op::stores>{}, value);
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
