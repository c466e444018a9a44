// The tape: a formula as the backward pass walks it. It holds no data. Each step has an operation, the steps of its
// operands, and a reference to its value, which the gradient can use as often as it likes.
//
// A step that the formula uses several times is shared, so that the gradients at its uses are added before they pass
// through it. A let says so. A transform that occurs twice in the type may be one value or two: a tape that `Guesses`
// takes it for one, and notes if it is not.
#pragma once
#include <phasor/autodiff/inputs.hpp>
#include <phasor/expr/choice.hpp>
#include <phasor/expr/view.hpp>
#include <phasor/ops/stop_gradient.hpp>
#include <phasor/plan/sharing.hpp>

namespace phasor::detail {

// ---- References, of which each type stands for one value.

template <class Place>
struct on_tape {};

template <class E>
inline constexpr bool is_on_tape = false;
template <class Place, bool Stored, class Value>
inline constexpr bool is_on_tape<node<reference_op<on_tape<Place>, false, Stored>, Value>> = true;

// Owns the values, and so must outlast the references.
class tape_values {
 public:
  template <class Place, bool Stored = false, class Value>
  auto reference_to(const Value& value) {
    using Reference = node<reference_op<on_tape<Place>, false, Stored>, Value>;
    if (const auto* const known = find<Reference>()) {
      if (same_values(operand_of(*known), value)) return *known;
      are_ambiguous_ = true;
    }
    const Value& kept = keep(value);
    return values_.add(shared_values::everywhere, kept, Reference{{}, kept});
  }

  template <class Reference>
  const Reference* find() const {
    const Reference* found = nullptr;
    values_.for_each<Reference>(shared_values::everywhere, [&](const Reference& known) { found = &known; });
    return found;
  }

  template <class T>
  const T& keep(const T& object) {
    return values_.storage().keep(object);
  }

  // Whether one type has been asked to stand for two values.
  bool are_ambiguous() const { return are_ambiguous_; }

 private:
  shared_values values_;
  bool are_ambiguous_ = false;
};

// ---- Steps. A step is higher than all that it is computed from.

template <class Value, input_set Inputs = 0>
struct leaf_step {
  static constexpr input_set inputs = Inputs;
  static constexpr int height = 0;
  Value value;
};

template <class Op, class Value, class... Operands>
struct operation_step {
  static constexpr bool is_constant =
      std::is_integral_v<typename Value::value_type> || std::is_same_v<Op, map_op<constant_for_gradients>>;
  static constexpr input_set inputs = is_constant ? 0 : (Operands::inputs | ...);
  static constexpr int height = [] {
    int highest = 0;
    return ((highest = greater(highest, Operands::height)), ..., highest) + 1;
  }();
  Op op;
  Value value;
  pack<Operands...> operands;
};

template <class Step>
struct shared_step {
  static constexpr input_set inputs = Step::inputs;
  static constexpr int height = Step::height + 1;
  const Step* step;
  decltype(Step::value) value;
};

// ---- Where a node is.

template <class E>
inline constexpr int node_count = 1;
template <class Op, class... Operands>
inline constexpr int node_count<node<Op, Operands...>> = (1 + ... + node_count<Operands>);

template <class Part, class E>
inline constexpr int count_of = 0;
template <class Part, class Op, class... Operands>
  requires contains<Part, node<Op, Operands...>>
inline constexpr int count_of<Part, node<Op, Operands...>> =
    (int{std::is_same_v<Part, node<Op, Operands...>>} + ... + count_of<Part, Operands>);

// The `Nth` node of `Part` in preorder. `Stage` is the place of the outermost node around it that lies in frames.
template <class Part, int Nth, class Stage = void>
struct place_in {
  using stage = Stage;
  template <int Further, class Within>
  using further = place_in<Part, Nth + Further, Within>;
};

template <int Nth, class E>
inline constexpr int nodes_before = 0;
template <int Nth, class Op, class... Operands>
inline constexpr int nodes_before<Nth, node<Op, Operands...>> = [] {
  int count = 1, index = 0;
  return ((count += index++ < Nth ? node_count<Operands> : 0), ..., count);
}();

template <class Place, class E, int Nth>
using operand_place = typename Place::template further<
    nodes_before<Nth, E>, first_type_t<typename Place::stage, std::conditional_t<has_frames<E>, Place, void>>>;

// The one place of all the occurrences of E. Run-time lengths have one type whatever they are, as in a loss at several
// resolutions, so they are taken for equal only within a stage.
template <class Place, class E>
using common_place = place_in<type_list<E, std::conditional_t<is_tiled<frames_of<E>>, typename Place::stage, void>>, 0>;

// ---- Recording.

template <class E>
inline constexpr bool is_choice_of_views = false;
template <class Fast, class General, class Operand>
inline constexpr bool
    is_choice_of_views<node<choice_op, node<view_op<Fast>, Operand>, node<view_op<General>, Operand>>> = true;

template <int Level, class Step>
struct named_step : shared_step<Step> {
  static constexpr int level = Level;
};

template <int Level, int Own, class Step, class... Outer>
auto step_named(const named_step<Own, Step>& innermost, const Outer&... outer) {
  if constexpr (Own == Level) return shared_step<Step>{innermost};
  else return step_named<Level>(outer...);
}

// `Names` are the named steps of the lets around a node, innermost first.
template <class Formula, class Root, bool Guesses>
class recorder {
 public:
  explicit recorder(tape_values& values) : values_{values} {}

  template <class Place, class E, class... Names>
  auto record(const E& e, const Names&... names) {
    using Op = typename E::op_type;
    if constexpr (name_node<E>) {
      return step_named<Op::level>(names...);
    } else if constexpr (E::arity == 0) {
      if constexpr (has_input<Formula, E>) return leaf_step<E, input_set{1} << Op::nth_input>{e};
      else return leaf_step<E>{e};
    } else if constexpr (!has_input<Formula, E> && !has_outer_name<E>) {
      const auto value = values_.reference_to<Place>(e);
      return leaf_step<std::remove_const_t<decltype(value)>>{value};
    } else if constexpr (choice_node<E>) {
      // A fast formula may have no gradient, unless it is a view: a reshape that keeps frames in their kernel.
      constexpr bool takes_fast = Guesses && is_choice_of_views<E>;
      if (takes_fast && !e.op.fast_holds) throw shape_error{"vjp: the sizes are not the usual ones"};
      return record_operand<Place, (takes_fast ? 0 : E::arity - 1)>(e, names...);
    } else if constexpr (let_node<E>) {
      const auto& step = values_.keep(record_operand<Place, 0>(e, names...));
      using Name = named_step<Op::level, std::remove_cvref_t<decltype(step)>>;
      return record_operand<Place, 1>(e, Name{{&step, step.value}}, names...);
    } else if constexpr (Guesses && is_repeated<E>()) {
      const auto& step = values_.keep(operation<common_place<Place, E>>(e, indices<E>{}, names...));
      return shared_step<std::remove_cvref_t<decltype(step)>>{&step, step.value};
    } else {
      return operation<Place>(e, indices<E>{}, names...);
    }
  }

 private:
  template <class E>
  using indices = std::make_integer_sequence<int, E::arity>;

  // Anything else is cheap enough to pass through once for each use.
  template <class E>
  static constexpr bool is_repeated() {
    if constexpr (starts_frames<typename E::op_type> || E::needs.ends_kernel) return count_of<E, Root> > 1;
    else return false;
  }

  template <class Place, int Nth, class E, class... Names>
  auto record_operand(const E& e, const Names&... names) {
    return record<operand_place<Place, E, Nth>>(item<Nth>(e.operands), names...);
  }

  template <class Place, class Op, class... Operands, int... Is, class... Names>
  auto operation(const node<Op, Operands...>& e, std::integer_sequence<int, Is...>, const Names&... names) {
    using E = node<Op, Operands...>;
    const auto operands = pack_of(record_operand<Place, Is>(e, names...)...);
    const auto value = [&] {
      // What another kernel computes stays as the formula has it, so that a loss and its gradient share their sums.
      if constexpr (!has_frames<E> && (has_frames<Operands> || ...)) return with_references(e, names...);
      else return make_node(e.op, item<Is>(operands).value...);
    }();
    // Without the guess each use has a kernel of its own, which would otherwise hold every transform again.
    const auto reference = values_.reference_to < Place, starts_frames<Op> && is_repeated<E>() && !Guesses > (value);
    return operation_step<Op, std::remove_const_t<decltype(reference)>,
                          std::remove_cvref_t<decltype(item<Is>(operands))>...>{e.op, reference, operands};
  }

  template <int Own = -1, class E, class... Names>
  static auto with_references(const E& e, const Names&... names) {
    constexpr int own = Own < 0 ? highest_level<E> : Own;
    if constexpr (highest_name<E> <= own) return e;
    else if constexpr (name_node<E>) return step_named<E::op_type::level>(names...).value;
    else return rebuild(e, [&](const auto& operand) { return with_references<own>(operand, names...); });
  }

  tape_values& values_;
};

}  // namespace phasor::detail
