// What a formula is called with in place of its inputs, and what an expression's type says of its dependence on them.
#pragma once
#include <phasor/expr/let.hpp>
#include <phasor/expr/misuse.hpp>

namespace phasor::detail {

// Bit n stands for the nth input.
using input_set = std::uint64_t;

// It has no memory, so a view of it stays in the expression, where the backward pass finds it.
template <class Formula, int Nth, class V, int Rank, int Level>
struct input_op {
  static constexpr footprint needs{};
  static constexpr int nth_input = Nth;
  template <class...>
  using result = V;

  shape<Rank> extents;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const input_op&) const = default;

  template <class Tables, class E>
  auto lower(Tables& /*tables*/, const E& /*e*/) const {
    static_assert(Nth < 0, "phasor: a formula cannot evaluate the inputs that it is differentiated by, so stay lazy.");
    return refused<E>::see_the_error_above;
  }
};

template <class Formula, class E>
inline constexpr bool has_input = false;
template <class Formula, class Op, class... Operands>
inline constexpr bool has_input<Formula, node<Op, Operands...>> = (has_input<Formula, Operands> || ...);
template <class Formula, int Nth, class V, int Rank, int Level>
inline constexpr bool has_input<Formula, node<input_op<Formula, Nth, V, Rank, Level>>> = true;

// The input will take its place, and so the formula's lets must be above the input's own.
template <class Formula, int Nth, class V, int Rank, int Level>
inline constexpr int highest_level<node<input_op<Formula, Nth, V, Rank, Level>>> = Level;

template <class Formula, int Nth, class Input>
auto placeholder_for(const Input& input) {
  return make_node(input_op<Formula, Nth, value_of<Input>, Input::rank, highest_level<Input>>{input.shape()});
}

template <class E>
concept name_node = E::arity == 0 && requires { E::op_type::level; };

template <class E>
inline constexpr int highest_name = 0;
template <class Op, class... Operands>
inline constexpr int highest_name<node<Op, Operands...>> = [] {
  int level = 0;
  if constexpr (name_node<node<Op, Operands...>>) level = Op::level;
  return ((level = greater(level, highest_name<Operands>)), ..., level);
}();

// Whether E uses the name of a let around it.
template <class E>
inline constexpr bool has_outer_name = highest_name<E> > highest_level<E>;

}  // namespace phasor::detail
