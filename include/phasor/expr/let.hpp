// let: names a value, so that its uses are known to be one value.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor {
namespace detail {

// Both marks leave their operand as it is. plan/sharing.hpp reads them, and anything else may drop them.
template <class Tag, bool Scope>
struct mark_op {
  static constexpr op_kind kind = op_kind::elementwise;
  static constexpr bool is_scope = Scope;
  using tag = Tag;
  template <class Value>
  using result = Value;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const mark_op&) const = default;
};

template <class Tag>
using let_op = mark_op<Tag, true>;
template <class Tag>
using name_op = mark_op<Tag, false>;

template <class E>
concept let_node = E::op_type::is_scope;
template <class E>
concept named_node = !E::op_type::is_scope;

// A finished let is tagged with a number above all those inside it.
template <class E>
inline constexpr int let_height = 0;
template <class Op, class... Operands>
inline constexpr int let_height<node<Op, Operands...>> = [] {
  int height = 0;
  if constexpr (requires { Op::tag::value; }) height = Op::tag::value;
  return ((height = greater(height, let_height<Operands>)), ..., height);
}();

// Tags a let whose formula is still running.
template <class F>
struct open_let {};

}  // namespace detail

/// formula(x), with the transforms in x run once however often the formula uses its argument.
template <expression X, class F>
auto let(const X& x, const F& formula) {
  using namespace detail;
  using Use = node<name_op<open_let<F>>, node_of<X>>;
  const auto body = formula(Use{{}, as_node(x)});
  static_assert(expression<std::remove_const_t<decltype(body)>>, "phasor: let's formula must return an expression.");

  // A lambda's type spells out its surroundings. Left in the tree, nested ones would take nvcc minutes.
  using tag = constant<let_height<node_of<decltype(body)>> + 1>;
  return make_node(let_op<tag>{}, replace_all<Use>(as_node(body), [](const Use& use) {
                     return make_node(name_op<tag>{}, operand_of(use));
                   }));
}

}  // namespace phasor
