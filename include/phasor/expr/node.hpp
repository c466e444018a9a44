// The one class of lazy expression: an operation and its operands, immutable and safe to copy and keep.
//
// An operation has
//   name                          what `explain` calls it
//   needs                         its footprint
//   result<Values...>             the value type, from the operands'
//   shape_of(shapes...)           the shape, from the operands'; throws if they do not fit
//   operator==                    whether two of them compute the same thing
//   lower(tables, e, operands...) the evaluator of its node e, from those of the operands
// One that gives a whole result has two functions in place of `lower`:
//   in_group<Design, FrameRank>(e, operands...)   a step of the row kernel: see kernels/row_program.hpp
//   in_passes(run, e, to, operands...)            kernels of its own: see kernels/passes.hpp
// One that gives costly elements may have `in_passes` too, which runs if it `prefers_passes()` at these sizes.
// expr/gradient_rule.hpp says how one gives its gradient.
#pragma once
#include <cstring>
#include <phasor/core/element.hpp>
#include <phasor/core/pack.hpp>
#include <phasor/core/shape.hpp>
#include <phasor/expr/footprint.hpp>

namespace phasor::detail {

// Unlike ==, this takes a NaN for itself and tells 0 from -0. A false "no", from padding, only costs some sharing.
template <class T>
bool same_bytes(const T& a, const T& b) {
  const void *const first = &a, *const second = &b;
  if constexpr (requires { requires std::is_empty_v<typename T::wrapped_type> && sizeof(T) == 1; }) return true;
  else return std::is_empty_v<T> || std::memcmp(first, second, sizeof(T)) == 0;
}

// A member of an operation that is compared by its bits: a functor, or a number that may be NaN.
template <class T>
struct setting {
  T value;

  bool operator==(const setting& other) const { return same_bytes(value, other.value); }
};

// In place of a pack, for an operation whose one operand lives elsewhere.
template <class T>
struct borrowed_operand {
  struct pointer {
    pointer(const T& to) : address{&to} {}
    const T* address;
  } only;

  template <class F>
  decltype(auto) apply(const F& f) const {
    return f(*only.address);
  }
};

template <int Nth, class T>
const T& item(const borrowed_operand<T>& from) {
  return *from.only.address;
}

template <class Op>
concept borrows_operand = Op::borrows;

template <class Op, class... Operands>
struct operands_of : std::type_identity<pack<Operands...>> {};
template <borrows_operand Op, class Operand>
struct operands_of<Op, Operand> : std::type_identity<borrowed_operand<Operand>> {};

template <class Op, class... Operands>
using shape_of_t = decltype(std::declval<const Op&>().shape_of(std::declval<const Operands&>().shape()...));

template <class Op, class... Operands>
struct node : shaped<shape_of_t<Op, Operands...>::rank> {
  using op_type = Op;
  using value_type = typename Op::template result<typename Operands::value_type...>;
  static constexpr footprint needs = Op::needs;
  static constexpr int arity = sizeof...(Operands);

  // Not inlined, since each level of an expression copies all that is below it.
  [[gnu::noinline]] node(const node&) = default;
  [[gnu::noinline]] node& operator=(const node&) = default;
  [[gnu::noinline]] ~node() = default;
  [[gnu::noinline]] explicit node(const Op& operation, const Operands&... from)
      : shaped<node::rank>{operation.shape_of(from.shape()...)}, op{operation}, operands{{from}...} {}

  Op op;
  typename operands_of<Op, Operands...>::type operands;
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

// The same operation over f(operand), for each operand from left to right. Nothing would own a new borrowed operand,
// so that takes the node's place.
template <class Op, class... Operands, class F>
auto rebuild(const node<Op, Operands...>& e, const F& f) {
  if constexpr (borrows_operand<Op>) return f(operand_of(e));
  else if constexpr (requires { typename Op::guess_type; }) return node{e.op.rebuilt(f), f(operand_of(e))};
  else return e.operands.apply([&](const Operands&... from) { return node{e.op, f(from)...}; });
}

// Calls f(n) for each node n of the tree, operands first.
template <class Op, class... Operands, class F>
void for_each_node(const node<Op, Operands...>& e, const F& f) {
  if constexpr (sizeof...(Operands) > 0)
    [&]<int... Is>(std::integer_sequence<int, Is...>) {
      (for_each_node(item<Is>(e.operands), f), ...);
    }(std::make_integer_sequence<int, sizeof...(Operands)>{});
  f(e);
}

template <class E>
bool same_values(const E& a, const E& b);

template <class E, int... Is>
bool same_operands(const E& a, const E& b, std::integer_sequence<int, Is...>) {
  return (same_values(item<Is>(a.operands), item<Is>(b.operands)) && ...);
}

template <class E>
bool same_values(const E& a, const E& b) {
  return &a == &b || (a.op == b.op && same_operands(a, b, std::make_integer_sequence<int, E::arity>{}));
}

// Whether the node type Part occurs in E.
template <class Part, class E>
inline constexpr bool contains = false;
template <class Part, class Op, class... Operands>
inline constexpr bool contains<Part, node<Op, Operands...>> =
    (std::is_same_v<Part, node<Op, Operands...>> || ... || contains<Part, Operands>);

// e with f(part) in place of each occurrence of Part.
template <class Part, class E, class F>
auto replace_all(const E& e, const F& f) {
  if constexpr (std::is_same_v<Part, E>) return f(e);
  else if constexpr (!contains<Part, E>) return e;
  else return rebuild(e, [&](const auto& operand) { return replace_all<Part>(operand, f); });
}

template <class E>
inline constexpr bool elementwise = E::needs.operands == reads::in_place && E::needs.axes == 0;
template <class E>
inline constexpr bool is_whole = E::needs.result == gives::whole_result;
template <class E>
inline constexpr bool is_costly = E::needs.result == gives::costly_elements;
template <class E>
inline constexpr bool is_cheap = E::needs.result == gives::cheap_elements;

// Calls f(part) for each occurrence of Part that e reaches elementwise.
template <class Part, class E, class F>
void for_each_in_place(const E& e, const F& f) {
  if constexpr (std::is_same_v<Part, E>) f(e);
  else if constexpr (elementwise<E> && contains<Part, E>)
    e.operands.apply([&](const auto&... from) { (for_each_in_place<Part>(from, f), ...); });
}

template <class Part, class E>
const Part& first_in_place(const E& e) {
  const Part* found = nullptr;
  for_each_in_place<Part>(e, [&](const Part& part) { found = found ? found : &part; });
  return *found;
}

// F::name, if it has one.
template <class F>
constexpr const char* name_or(const char* otherwise) {
  if constexpr (requires { static_cast<const char*>(F::name); }) return F::name;
  else return otherwise;
}

}  // namespace phasor::detail
