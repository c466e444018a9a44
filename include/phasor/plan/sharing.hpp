// Rewrites a fused region so that a value used twice is computed once: `bind` computes it and `recall` stands for it.
#pragma once
#include <phasor/plan/regions.hpp>

namespace phasor::detail {

// Its operands are the value and the body.
template <class Tag>
struct bind_op {
  static constexpr op_kind kind = op_kind::elementwise;
  template <class Value, class Body>
  using result = Body;

  template <int ValueRank, int Rank>
  shape<Rank> shape_of(const shape<ValueRank>& /*value*/, const shape<Rank>& body) const {
    return body;
  }
  bool operator==(const bind_op&) const = default;
};

template <class Tag, class V, int Rank, class Layout>
struct recall_op {
  static constexpr op_kind kind = op_kind::leaf;
  template <class...>
  using result = V;

  shape<Rank> extents;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const recall_op&) const = default;
};

template <class Tag, class Value, class Body, bool ThroughViews>
struct layout_trait<node<bind_op<Tag>, Value, Body>, ThroughViews> : layout_trait<Body, ThroughViews> {};
template <class Tag, class V, int Rank, class Layout, bool ThroughViews>
struct layout_trait<node<recall_op<Tag, V, Rank, Layout>>, ThroughViews> : first_type<Layout> {};

template <class Tag, class V, int Rank, class Layout, bool Fuses>
struct region_trait<node<recall_op<Tag, V, Rank, Layout>>, Fuses> : first_type<typename Layout::design> {};

// Computes `value` once, for every Use in the body. A Use's own type serves as the tag.
template <class Use, class Value, class Body>
auto bind(const Value& value, const Body& body) {
  using op = recall_op<Use, typename Value::value_type, Value::rank, layout_of<Value>>;
  return make_node(bind_op<Use>{}, value,
                   replace_all<Use>(body, [](const Use& use) { return make_node(op{use.shape()}); }));
}

// ---- Sharing that the user asked for.

template <class Tag, class E>
struct use_of : first_type<> {};
template <class Tag, class Op, class... Operands>
  requires(Op::kind != op_kind::mix)
struct use_of<Tag, node<Op, Operands...>>
    : std::conditional_t<std::is_same_v<Op, name_op<Tag>>, first_type<node<Op, Operands...>>,
                         first_type<typename use_of<Tag, Operands>::type...>> {};

// A shared value is held in its own layout, and must fit the exchange buffer in case a use wants another.
template <class Use, class Design>
concept bindable = !std::is_void_v<Use> && publishable<Use, Design>;

template <class E>
inline constexpr bool has_marks = false;
template <class Op, class... Operands>
inline constexpr bool has_marks<node<Op, Operands...>> =
    ((let_node<node<Op, Operands...>> || named_node<node<Op, Operands...>>) || ... || has_marks<Operands>);

template <class Design, class E>
auto resolve_lets(const E& e) {
  const auto resolve = [](const auto& operand) { return resolve_lets<Design>(operand); };
  if constexpr (!has_marks<E>) {
    return e;
  } else if constexpr (let_node<E>) {
    using Use = typename use_of<typename E::op_type::tag, E>::type;
    if constexpr (bindable<Use, Design>) return resolve(bind<Use>(operand_of(*find_first<Use>(e)), operand_of(e)));
    else return resolve(operand_of(e));
  } else if constexpr (named_node<E>) {
    return resolve(operand_of(e));
  } else {
    return rebuild(e, resolve);
  }
}

// ---- Sharing that the planner finds: transforms of one type, which it then compares by value.

// Whether E recalls nothing but Bound and what it binds itself, so that it can move to the top of its region.
template <class E, class... Bound>
inline constexpr bool is_closed = false;
template <class Op, class... Operands, class... Bound>
inline constexpr bool is_closed<node<Op, Operands...>, Bound...> = (is_closed<Operands, Bound...> && ...);
template <class Tag, class Value, class Body, class... Bound>
inline constexpr bool is_closed<node<bind_op<Tag>, Value, Body>, Bound...> =
    is_closed<Value, Bound...> && is_closed<Body, Tag, Bound...>;
template <class Tag, class V, int Rank, class Layout, class... Bound>
inline constexpr bool is_closed<node<recall_op<Tag, V, Rank, Layout>>, Bound...> = (std::is_same_v<Tag, Bound> || ...);

template <class... T>
struct largest : first_type<> {};
template <class T, class... Rest>
struct largest<T, Rest...> : std::conditional<(transform_count<T> > transform_count<typename largest<Rest...>::type>),
                                              T, typename largest<Rest...>::type> {};

// The repeated transform with the most transforms in it. Binding that first leaves its parts free to be bound outside.
template <class Root, class E = Root>
struct repeated_in : first_type<> {};
template <class Root, class Op, class... Operands>
  requires(Op::kind != op_kind::mix)
struct repeated_in<Root, node<Op, Operands...>>
    : std::conditional_t<(Op::kind == op_kind::transform && occurrences<node<Op, Operands...>, Root> > 1 &&
                          is_closed<node<Op, Operands...>>),
                         first_type<node<Op, Operands...>>, largest<typename repeated_in<Root, Operands>::type...>> {};

template <class E>
inline constexpr bool has_repeats = !std::is_void_v<typename repeated_in<E>::type>;

template <class Part, class E>
bool all_equal(const E& e) {
  const Part& first = *find_first<Part>(e);
  bool equal = true;
  for_each_occurrence<Part>(e, [&](const Part& part) { equal = equal && same_values(part, first); });
  return equal;
}

template <class E>
auto bind_repeats(const E& e, bool& valid) {
  if constexpr (has_repeats<E>) {
    using Repeat = typename repeated_in<E>::type;
    valid = valid && all_equal<Repeat>(e);
    return bind_repeats(bind<Repeat>(*find_first<Repeat>(e), e), valid);
  } else {
    return e;
  }
}

template <class E>
auto share_repeats(const E& e, bool& valid);

template <class E>
auto share_within_mixes(const E& e, bool& valid) {
  if constexpr (!has_kind<op_kind::mix, E>) return e;
  else if constexpr (E::kind == op_kind::mix) return make_node(e.op, share_repeats(operand_of(e), valid));
  else return rebuild(e, [&](const auto& operand) { return share_within_mixes(operand, valid); });
}

// Binds every repeated transform. The result means the same as e only if `valid` is left true.
template <class E>
auto share_repeats(const E& e, bool& valid) {
  return bind_repeats(share_within_mixes(e, valid), valid);
}

}  // namespace phasor::detail
