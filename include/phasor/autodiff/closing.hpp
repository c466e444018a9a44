// Makes an ordinary expression of a gradient, which refers to the tape. A value that it uses twice gets a let, any
// other is written out, and the inputs take their places.
#pragma once
#include <phasor/autodiff/tape.hpp>
#include <phasor/expr/view.hpp>

namespace phasor::detail {

template <class E>
inline constexpr bool refers_to_tape = false;
template <class Op, class... Operands>
inline constexpr bool refers_to_tape<node<Op, Operands...>> =
    (is_on_tape<node<Op, Operands...>> || ... || refers_to_tape<Operands>);

// A view computes nothing, so a name would only make a copy of it.
template <class E>
concept nameable = is_on_tape<E> && !is_a<view_op, typename operand_type<E>::op_type>;

// ---- Which values get a name.

template <class T, class List>
inline constexpr bool is_listed = false;
template <class T, class... Listed>
inline constexpr bool is_listed<T, type_list<Listed...>> = (std::is_same_v<T, Listed> || ...);

// `Seen` has each reference after those that its value uses.
template <class Seen = type_list<>, class Named = type_list<>>
struct census {
  using seen = Seen;
  using named = Named;
};

template <class Census, class... Es>
struct counted : std::type_identity<Census> {};

template <class Census, class Op, class... Operands>
auto count_uses(type_list<node<Op, Operands...>> /*node*/) {
  using E = node<Op, Operands...>;
  if constexpr (!refers_to_tape<E> || is_listed<E, typename Census::named>) {
    return Census{};
  } else if constexpr (is_listed<E, typename Census::seen>) {
    return census<typename Census::seen, typename appended<typename Census::named, E>::type>{};
  } else {
    using Within = typename counted<Census, Operands...>::type;
    if constexpr (!nameable<E>) return Within{};
    else
      return census<typename appended<typename Within::seen, E>::type,
                    std::conditional_t<stored_reference<E>, typename appended<typename Within::named, E>::type,
                                       typename Within::named>>{};
  }
}

template <class Census, class First, class... Rest>
struct counted<Census, First, Rest...> : counted<decltype(count_uses<Census>(type_list<First>{})), Rest...> {};

// ---- Writing it out.

template <class Formula, class Gradient, class Inputs, class Census = typename counted<census<>, Gradient>::type,
          class Seen = typename Census::seen>
class closer;

template <class Formula, class Gradient, class... Inputs, class Census, class... Seen>
class closer<Formula, Gradient, type_list<Inputs...>, Census, type_list<Seen...>> {
 public:
  closer(const tape_values& values, const pack<Inputs...>& inputs) : values_{values}, inputs_{inputs} {}

  auto operator()(const Gradient& gradient) const { return with_lets(gradient, type_list<Seen...>{}); }

 private:
  template <class Reference>
  static constexpr int level_of = highest_level<Gradient> + int{sizeof...(Seen)} - position_of<Reference, Seen...>;

  auto with_lets(const Gradient& gradient, type_list<> /*references*/) const { return written(gradient); }

  template <class Reference, class... Later>
  auto with_lets(const Gradient& gradient, type_list<Reference, Later...> /*references*/) const {
    if constexpr (!is_listed<Reference, typename Census::named>) return with_lets(gradient, type_list<Later...>{});
    else
      return make_node(let_op<level_of<Reference>, stored_reference<Reference>>{},
                       written(operand_of(*values_.find<Reference>())), with_lets(gradient, type_list<Later...>{}));
  }

  template <class E>
  auto written(const E& e) const {
    if constexpr (is_listed<E, typename Census::named>)
      return name_for<level_of<E>, decltype(this->written(operand_of(e))), stored_reference<E>>{{e.shape()}};
    else if constexpr (!refers_to_tape<E> && !has_input<Formula, E>) return e;
    else if constexpr (E::arity == 0) return item<E::op_type::nth_input>(inputs_);
    else return rebuild(e, [this](const auto& operand) { return this->written(operand); });
  }

  const tape_values& values_;
  const pack<Inputs...>& inputs_;
};

}  // namespace phasor::detail
