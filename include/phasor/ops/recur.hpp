// recur: a recurrence along one axis, with a state for each position along the others.
#pragma once
#include <phasor/core/integers.hpp>
#include <phasor/expr/gradient_rule.hpp>
#include <phasor/expr/weak.hpp>
#include <phasor/kernels/frame_loops.hpp>
#include <phasor/kernels/recurrence.hpp>

namespace phasor {

/// The two lazy results of `recur`.
template <class Values, class State>
struct recurrence {
  Values values;  ///< what each step returned
  State state;    ///< after the last step; its extent along the axis is 1
};

namespace detail {

// Within a frame, a thread walks each line.
template <int Axis, int FrameRank, bool GivesState, class V, class Step, class Initial, class Inputs>
struct frame_recurrence {
  using value_type = V;
  using state_type = stored_t<typename Initial::value_type>;
  using functor_arguments = typename step_arguments<state_type, typename Inputs::value_type>::type;
  static constexpr bool fills_frame = true;
  static constexpr const char* step_name = "recurrence";
  Step functor;
  coords<FrameRank> lines, strides;  // of the result
  index_t length;
  pack<Initial, Inputs> operands;

  template <class Row>
  PHASOR_DETAIL_DEVICE void fill(const Row& row, V* frame) const {
    row.group.sync();
    PHASOR_DETAIL_ROLLED
    for (int line = row.group.thread; line < frame_size(lines); line += row.group.threads) {
      auto position = at_element(frame_start<FrameRank>(row), line, lines);
      V* const result = frame + dot(position, strides);
      state_type state = item<0>(operands).at(position);
      PHASOR_DETAIL_ROLLED
      for (; position[Axis] < length; ++position[Axis])
        item<1>(operands).at(position).apply([&](const auto&... input) {
          using Value = typename viewed_as<
              std::remove_cvref_t<std::invoke_result_t<const Step&, state_type&, decltype(input)...>>>::type;
          [[maybe_unused]] const Value value = call<Value>(functor, state, input...);
          if constexpr (!GivesState) result[position[Axis] * strides[Axis]] = value;
        });
      if constexpr (GivesState) *result = state;
    }
  }
};

template <class Step>
no_gradient missing_gradient_of_recur() {
  static_assert(has_gradient<Step>,
                "phasor: recur has no gradient, so use iir_filter, or make it a constant with stop_gradient().");
  return {};
}

// Its operands are the initial state and the inputs.
template <int Axis, class Step, bool GivesState>
struct recur_op {
  static constexpr const char* name = "recur";
  static constexpr footprint needs{.axes = -Axis,
                                   .operands = reads::elsewhere,
                                   .result = gives::whole_result,
                                   .one_per_row = GivesState && Axis == -1,
                                   .walks = Axis,
                                   .carries = true,
                                   .gives_state = GivesState};
  static constexpr bool fixes_precision = true;
  template <class State, class... Inputs>
  using step_result = stored_t<
      typename viewed_as<std::remove_cvref_t<std::invoke_result_t<const Step&, State&, const Inputs&...>>>::type>;
  template <class... Values>
  struct results;
  template <class State, class... Inputs>
  struct results<State, Inputs...> : std::conditional<GivesState, stored_t<State>, step_result<State, Inputs...>> {};
  template <class... Values>
  using result = typename results<Values...>::type;

  setting<Step> step;

  template <int StateRank, int... Ranks>
  auto shape_of(const shape<StateRank>& initial, const shape<Ranks>&... each) const {
    const auto inputs = broadcast(name, each...);
    if (StateRank >= -Axis && initial[Axis] != 1)
      fail<shape_error>({"recur: an initial state of shape ", initial, " does not have extent 1 along axis ", Axis,
                         " of the inputs' shape ", inputs});
    const auto values = broadcast(name, initial, inputs);
    return GivesState ? with_extent(values, Axis, 1) : values;
  }
  bool operator==(const recur_op&) const = default;

  template <class Design, int FrameRank, class E, class Initial, class... Inputs>
  auto in_group(const E& e, const Initial& initial, const Inputs&... inputs) const {
    const auto extents = trailing<FrameRank>(extents_of(e.shape()), 1);
    return frame_recurrence<Axis, FrameRank, GivesState, typename E::value_type, Step, Initial,
                            decltype(bundled(inputs...))>{step.value,
                                                          collapsed(extents, axis_bit(Axis)),
                                                          packed_strides(extents),
                                                          length_of(e),
                                                          {{initial}, {bundled(inputs...)}}};
  }

  // Its arrays are for the stage to fill in.
  template <int Rank, class E, class Initial, class... Inputs>
  auto over_time(const E& e, const Initial& initial, const Inputs&... inputs) const {
    coords<Rank> extents = trailing<Rank>(extents_of(e.shape()), 1);
    extents[Axis] = length_of(e);
    return recurrence_over<Axis>(extents, extents[Axis], step.value, initial, bundled(inputs...),
                                 strided<std::conditional_t<GivesState, no_value, typename E::value_type>, Rank>{},
                                 strided<stored_t<typename Initial::value_type>, Rank>{});
  }

  // It comes free with the values, and is kept in case it is wanted too.
  template <class E>
  auto last_state(const E& e) const {
    return e.operands.apply([&](const auto&... from) { return make_node(recur_op<Axis, Step, true>{step}, from...); });
  }

  template <class Run, class E, int Rank, class V, class... Operands>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operands&... operands) const {
    auto stage = over_time<Rank>(e, operands...);
    stage.walks = collapsed(to.extents, axis_bit(Axis));
    if constexpr (GivesState) {
      stage.states = item<0>(to.arrays);
    } else {
      const auto state = run.also(last_state(e));
      stage.values = item<0>(to.arrays);
      stage.states = {state.data, trailing<Rank>(state.strides)};
    }
    run.recur(stage);
  }

  // Only a linear step of phasor's own has a rule.
  template <int Nth, class... Arguments>
  auto gradient(const Arguments&... arguments) const {
    if constexpr (requires { requires Step::has_adjoint; })
      return step.value.template adjoint<Nth, Axis, GivesState>(arguments...);
    else return missing_gradient_of_recur<Step>();
  }

  template <class E>
  static index_t length_of(const E& e) {
    return e.operands.apply([](const auto&... from) { return broadcast(name, from.shape()...)[Axis]; });
  }
};

template <class Step, class State, class... Inputs>
using if_steps = std::conditional_t<std::is_invocable_v<const Step&, State&, const value_of<Inputs>&...>, State, void>;

// A bare number becomes whatever the step takes as its state; if it takes anything, a real of the inputs' precision.
template <class Step, class... Inputs, class Initial>
auto state_node(const Initial& initial) {
  using P = strong_precision_t<node_of<Inputs>...>;
  if constexpr (std::is_arithmetic_v<Initial> && !std::is_same_v<Initial, bool>) {
    constexpr bool meets_signed = (loses_sign<Initial, value_of<Inputs>> || ...) && std::is_unsigned_v<Initial>;
    using Real = first_type_t<P, std::conditional_t<meets_signed, index_t, Initial>>;
    using Z = complex<first_type_t<P, double>>;
    const auto as = [&]<class State>(std::type_identity<State>) {
      return make_node(scalar_op<State, false>{convert<State>(initial)});
    };
    if constexpr (!std::is_void_v<if_steps<Step, Real, Inputs...>>) return as(std::type_identity<Real>{});
    else
      return as(first_type<if_steps<Step, double, Inputs...>, if_steps<Step, float, Inputs...>,
                           if_steps<Step, Z, Inputs...>, Initial>{});
  } else if constexpr (operand<Initial>) {
    return settle<P>(as_node(initial));
  } else {
    return make_node(scalar_op<Initial, false>{initial});
  }
}

// The initial state and the inputs as the step meets them.
template <class Step, class Initial, class... Inputs>
struct step_call {
  using start = decltype(state_node<Step, Inputs...>(std::declval<const Initial&>()));
  using state = typename start::value_type;
  using precision = first_type_t<strong_precision_t<node_of<Inputs>...>, strong_precision_t<start>>;
  template <class Input>
  using input = typename decltype(settle<precision>(std::declval<node_of<Input>>()))::value_type;
};

// Whether the step would take a const state, and so cannot be changing it. Nothing is deduced from braces, so a generic
// step that takes a reference is ruled out before its body is compiled.
template <class Step, class State, class... Inputs>
concept copies_state =
    !std::is_empty_v<State> &&
    (requires(const Step& step, const State& state, const Inputs&... inputs) { step({state}, inputs...); } ||
     requires(const Step& step, const State& state, const Inputs&... inputs) {
       step.template operator()<State>({state}, inputs...);
     });

template <class Step, class Call, class... Inputs>
concept keeps_no_state = copies_state<Step, typename Call::state, typename Call::template input<Inputs>...>;

template <int Axis, class Step, class Initial, class... Inputs>
auto recurrence_of(const Step& step, const Initial& initial, const Inputs&... inputs) {
  using Call = step_call<Step, Initial, Inputs...>;
  constexpr bool callable =
      std::is_class_v<Step> &&
      std::is_invocable_v<const Step&, typename Call::state&, const typename Call::template input<Inputs>&...>;
  static_assert(callable,
                "phasor: this step cannot be called, as a const object, with the state and the inputs' element types.");
  if constexpr (!callable) {
    return refused<Step>::see_the_error_above;
  } else {
    const auto start = state_node<Step, Inputs...>(initial);
    constexpr int axis = axis_from_end<Axis, decltype(broadcast("recur", as_node(inputs).shape()...))::rank>();
    const auto values =
        make_node(recur_op<axis, Step, false>{{step}}, start, settle<typename Call::precision>(as_node(inputs))...);
    const auto state = values.op.last_state(values);
    return recurrence<std::remove_const_t<decltype(values)>, std::remove_const_t<decltype(state)>>{values, state};
  }
}

}  // namespace detail

/// Calls step(state, inputs[t]...) for t = 0, 1, ... along an axis, by default the frames. The step changes `state`
/// through a reference and returns the value at t. `initial` is a number, a struct, or an expression with extent 1
/// along the axis, such as an earlier recurrence's state. Throws `shape_error` unless it and the inputs broadcast
/// together. It has no gradient.
template <int Axis = -2, class Step, class Initial, detail::operand... Inputs>
  requires(!detail::keeps_no_state<Step, detail::step_call<Step, Initial, Inputs...>, Inputs...>)
auto recur(const Step& step, const Initial& initial, const Inputs&... inputs) {
  return detail::recurrence_of<Axis>(step, initial, inputs...);
}

// An overload, so that the warning falls on the caller's line. One in a system header would not be shown.
/// `recur` with a step that takes its state by value or as const, which is a mistake.
template <int Axis = -2, class Step, class Initial, detail::operand... Inputs>
  requires detail::keeps_no_state<Step, detail::step_call<Step, Initial, Inputs...>, Inputs...>
[[deprecated("phasor: this step cannot change its state, so take the state by a reference that is not const.")]]
auto recur(const Step& step, const Initial& initial, const Inputs&... inputs) {
  return detail::recurrence_of<Axis>(step, initial, inputs...);
}

}  // namespace phasor
