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

template <class F, class X>
struct let_tag {};

}  // namespace detail

/// formula(x), with the transforms in x run once however often the formula uses its argument.
template <expression X, class F>
auto let(const X& x, const F& formula) {
  using tag = detail::let_tag<F, X>;
  const auto body = formula(detail::make_node(detail::name_op<tag>{}, detail::as_node(x)));
  static_assert(expression<std::remove_const_t<decltype(body)>>, "phasor: let's formula must return an expression.");
  return detail::make_node(detail::let_op<tag>{}, detail::as_node(body));
}

}  // namespace phasor
