// let: names a value, so that its uses are small and are known to be one value.
//
// While the formula runs, its argument is a reference to the value. The finished let owns the value, and its body holds
// only names. Before an assignment is planned, the names become references again.
#pragma once
#include <phasor/expr/frames.hpp>
#include <phasor/expr/weak.hpp>

namespace phasor {
namespace detail {

// `Unique` says that all references of this type in the assignment are to one value. `Stored` says that they are in
// several kernels, so that the value goes to memory.
template <class Tag, bool Unique, bool Stored>
struct reference_op {
  static constexpr const char* name = "let";
  static constexpr footprint needs{.axes = Stored ? every_axis : 0};
  static constexpr bool borrows = true, is_unique = Unique, is_stored = Stored;
  using tag = Tag;
  template <class Value>
  using result = Value;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const reference_op&) const = default;

  template <class Tables, class E, class Value>
  Value lower(Tables& /*tables*/, const E& /*e*/, const Value& value) const {
    return value;
  }
};

template <class E>
concept reference_node = borrows_operand<typename E::op_type>;
template <class E>
concept stored_reference = E::op_type::is_stored;

// `Frames` are those of the value, unless it is stored.
template <int Level, class V, int Rank, class Frames>
struct name_op {
  static constexpr footprint needs{};
  static constexpr int level = Level;
  template <class...>
  using result = V;

  shape<Rank> extents;

  shape<Rank> shape_of() const { return extents; }
  bool operator==(const name_op&) const = default;
};

template <int Level, class Value, bool Stored>
using name_for =
    node<name_op<Level, typename Value::value_type, Value::rank, std::conditional_t<Stored, void, frames_of<Value>>>>;

// Its operands are the value and the body. Its level is above that of every let in its body.
template <int Level, bool Stored>
struct let_op {
  static constexpr footprint needs{};
  static constexpr int level = Level;
  static constexpr bool stores = Stored;
  template <class Value, class Body>
  using result = Body;

  template <int ValueRank, int Rank>
  shape<Rank> shape_of(const shape<ValueRank>& /*value*/, const shape<Rank>& body) const {
    return body;
  }
  bool operator==(const let_op&) const = default;
};

template <class E>
concept let_node = requires { E::op_type::stores; };

template <int Level, class V, int Rank, class Frames, bool Fuses>
struct frames_trait<node<name_op<Level, V, Rank, Frames>>, Fuses> : first_type<Frames> {};
template <int Level, bool Stored, class Value, class Body, bool Fuses>
struct frames_trait<node<let_op<Level, Stored>, Value, Body>, Fuses> : frames_trait<Body, Fuses> {};
template <int Level, bool Stored, class Value, class Body>
inline constexpr bool is_weak<node<let_op<Level, Stored>, Value, Body>> = is_weak<Body>;

template <class E>
inline constexpr int highest_level = 0;
template <class Op, class... Operands>
inline constexpr int highest_level<node<Op, Operands...>> = [] {
  int level = 0;
  if constexpr (let_node<node<Op, Operands...>>) level = Op::level;
  if constexpr (requires { typename Op::guess_type; }) level = highest_level<typename Op::guess_type>;
  return ((level = greater(level, highest_level<Operands>)), ..., level);
}();

// ---- Whether one kernel holds all the uses of a value.

template <class E, class Operand>
inline constexpr bool shares_kernel =
    has_frames<Operand> ? starts_frames<typename E::op_type>
                              ? std::is_same_v<frames_of<E>, frames_of<Operand>>
                              : E::needs.loops_over == 0 && has_frames<E> &&
                                    std::is_same_v<frames_of<E>, typename frames_through<E, frames_of<Operand>>::type>
                        : elementwise<E>;

// A statistic over time is a stage of its own. Unless it `Counts`, its uses are left out, and it transforms again.
template <class Use, class E, bool Counts>
inline constexpr bool uses = Counts && contains<Use, E>;
template <class Use, class Op, class... Operands>
  requires contains<Use, node<Op, Operands...>>
inline constexpr bool uses<Use, node<Op, Operands...>, false> =
    std::is_same_v<Use, node<Op, Operands...>> ||
    (!sums_up_time<node<Op, Operands...>> && (uses<Use, Operands, false> || ...));

// Whether E's kernel reaches every Use in it.
template <class Use, class E, bool Counts>
inline constexpr bool reaches_every = true;
template <class Use, class Op, class... Operands, bool Counts>
  requires(uses<Use, Operands, Counts> || ...)
inline constexpr bool reaches_every<Use, node<Op, Operands...>, Counts> =
    ((!uses<Use, Operands, Counts> ||
      (shares_kernel<node<Op, Operands...>, Operands> && reaches_every<Use, Operands, Counts>)) &&
     ...);
template <class Use, int Level, bool Stored, class Value, class Body, bool Counts>
  requires(uses<Use, Value, Counts> || uses<Use, Body, Counts>)
inline constexpr bool reaches_every<Use, node<let_op<Level, Stored>, Value, Body>, Counts> =
    reaches_every<Use, Body, Counts> &&
    (!uses<Use, Value, Counts> ||
     (!Stored && reaches_every<Use, Value, Counts> && reaches_every<name_for<Level, Value, Stored>, Body, Counts>));

// The kernel that counts is that of the smallest part that has all the uses.
template <class Use, class E, bool Counts>
inline constexpr bool in_one_kernel = true;
template <class Use, class Op, class... Operands, bool Counts>
  requires(uses<Use, node<Op, Operands...>, Counts> && sizeof...(Operands) > 0)
inline constexpr bool in_one_kernel<Use, node<Op, Operands...>, Counts> =
    (uses<Use, Operands, Counts> + ...) == 1 ? (in_one_kernel<Use, Operands, Counts> && ...)
                                             : reaches_every<Use, node<Op, Operands...>, Counts>;

// ---- Making a let, and undoing one.

// Tags the references of a let whose formula is still running.
template <class F>
struct open_let {};

template <class Use, class Value, class Body>
auto closed_let(const Value& value, const Body& body) {
  constexpr int level = highest_level<Body> + 1;
  constexpr bool stored = (has_frames<Value> || !std::is_void_v<sink_of<Value>>) && !in_one_kernel<Use, Body, false>;
  const name_for<level, Value, stored> name{{value.shape()}};
  return make_node(let_op<level, stored>{}, value, replace_all<Use>(body, [&](const Use& /*use*/) { return name; }));
}

// The type of E's names of this level; or void. It has the frames that the value had when the let was made, and a
// gradient's input may have brought others since.
template <int Level, class E>
struct name_in;
template <int Level, class Op, class... Operands>
struct name_in<Level, node<Op, Operands...>> : first_type<typename name_in<Level, Operands>::type...> {};
template <int Level, class V, int Rank, class Frames>
struct name_in<Level, node<name_op<Level, V, Rank, Frames>>> : first_type<node<name_op<Level, V, Rank, Frames>>> {};

// The body, with a copy of the value for each name.
template <int Level, bool Stored, class Value, class Body>
auto substituted(const node<let_op<Level, Stored>, Value, Body>& e) {
  using Name = typename name_in<Level, Body>::type;
  return replace_all<Name>(item<1>(e.operands), [&](const Name& /*name*/) { return item<0>(e.operands); });
}

}  // namespace detail

/// Returns `formula(x)`, with `x` computed once however often the formula uses its argument. `formula` is a generic
/// lambda that returns an expression, and it must not keep its argument.
///
/// If one kernel cannot hold all the uses of a transform, the transform is stored in scratch, except that a reduction
/// over its frames recomputes it.
template <expression X, class F>
auto let(const X& x, const F& formula) {
  using namespace detail;
  using Value = node_of<X>;
  // A leaf is as small as a name, and a value without data has yet to take the precision of what it meets.
  constexpr bool is_named = Value::arity > 0 && !is_weak<Value> && !follows_index<Value>;
  using Use = std::conditional_t<is_named, node<reference_op<open_let<F>, false, false>, Value>, Value>;
  const Value& value = as_node(x);
  const auto body = [&] {
    if constexpr (is_named) return formula(Use{{}, value});
    else return formula(value);
  }();
  static_assert(expression<std::remove_const_t<decltype(body)>>, "phasor: let's formula must return an expression.");
  if constexpr (is_named && contains<Use, node_of<decltype(body)>>) return closed_let<Use>(value, as_node(body));
  else return as_node(body);
}

}  // namespace phasor
