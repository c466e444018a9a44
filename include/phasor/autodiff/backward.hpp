// The backward pass: from the gradient at a tape's root to an expression for the gradient at one input.
#pragma once
#include <phasor/autodiff/broadcasts.hpp>
#include <phasor/ops/sum_to_shape.hpp>

namespace phasor::detail {

// ---- Gradients that wait at shared steps. The highest is first, and no more can arrive for it.

struct nothing_waits {
  static constexpr int height = -1;
  using step_type = void;
};

template <class Step, class Gradient, class Lower>
struct waiting {
  static constexpr int height = Step::height;
  using step_type = Step;
  const Step* step;
  Gradient gradient;
  Lower lower;
};

template <class Step, class Gradient, class Lower>
waiting<Step, Gradient, Lower> waits_at(const Step& step, const Gradient& gradient, const Lower& lower) {
  return {&step, gradient, lower};
}

template <class Queue, class Step, class G>
auto with_arrival(const Queue& queue, const Step& step, const G& g) {
  if constexpr (Queue::height < Step::height) return waits_at(step, g, queue);
  else if constexpr (std::is_same_v<typename Queue::step_type, Step>)
    return waits_at(step, queue.gradient + g, queue.lower);
  else return waits_at(*queue.step, queue.gradient, with_arrival(queue.lower, step, g));
}

// ---- Fitting a rule's result to its operand.

// What a reduction passes to its last map is no number, and their two rules agree on its gradient.
template <class V, class G>
auto as_gradient_of(const G& g) {
  if constexpr (!number<V>) return g;
  else if constexpr (!nonreal<V> && nonreal<value_of<G>>) return cast<V>(real(g));
  else return cast<stored_t<V>>(g);
}

template <class Operand, class Result, class G>
auto summed_for(const G& g) {
  constexpr axis_set leading = last_axes(G::rank) & ~last_axes(Operand::rank);
  constexpr axis_set axes = leading | (last_axes(G::rank) & unit_axes<Operand> & ~unit_axes<Result> & ~unit_axes<G>);
  return with_dims<leading>(reduced<axes>(add_up{}, g), drop_dims{});
}

template <class Value>
struct gradient_at {};

// If it `Guesses`, it takes it that no broadcast is hidden and that sizes are the usual ones, and throws a shape_error
// if they are not.
template <int Input, bool Guesses>
class backward_pass {
 public:
  explicit backward_pass(tape_values& values) : values_{values} {}

  template <class Step, class G>
  auto operator()(const Step& root, const G& g) {
    return drained(arrived<0>(root, g, nothing_waits{}));
  }

 private:
  template <class Step>
  static constexpr bool leads_to_input = (Step::inputs >> Input & 1) != 0;

  template <class Queue>
  auto drained(const Queue& queue) {
    if constexpr (Queue::height < 0) return no_gradient{};
    else if constexpr (Queue::height == 0) return queue.gradient;
    else return drained(arrived<0>(*queue.step, queue.gradient, queue.lower));
  }

  // g may still be broadcast along the `Hidden` axes. It passes through elementwise steps like that, to be summed once.
  template <axis_set Hidden, class Step, class G, class Queue>
  auto arrived(const Step& step, const G& g, const Queue& queue) {
    if constexpr (!leads_to_input<Step>) return queue;
    else if constexpr (Step::height == 0) return with_arrival(queue, step, exact<Hidden>(g, step.value));
    else if constexpr (is_a<shared_step, Step>) return with_arrival(queue, *step.step, exact<Hidden>(g, step.value));
    else if constexpr (!elementwise<decltype(step.op)>) return passed<0>(step, exact<Hidden>(g, step.value), queue);
    else return passed<Hidden>(step, g, queue);
  }

  template <axis_set Hidden, class G, class Value>
  static auto exact(const G& g, const Value& value) {
    if constexpr (!Guesses && (Hidden & last_axes(Value::rank)) != 0) {
      return sum_to_shape(g, value.shape());
    } else {
      if (g.shape() != value.shape())
        fail<shape_error>({"vjp: frames of shape ", value.shape(), " are broadcast to the shape ", g.shape(),
                           ", so give them a length of more than 1"});
      return g;
    }
  }

  template <axis_set Hidden, class Op, class Value, class... Operands, class G, class Queue>
  auto passed(const operation_step<Op, Value, Operands...>& step, const G& g, const Queue& queue) {
    if constexpr ((leads_to_input<Operands> + ...) == 1 || G::arity == 0) return to_operands<Hidden, 0>(step, g, queue);
    else return to_operands<Hidden, 0>(step, values_.reference_to<gradient_at<Value>>(g), queue);
  }

  template <axis_set Hidden, int Nth, class Op, class Value, class... Operands, class G, class Queue>
  auto to_operands(const operation_step<Op, Value, Operands...>& step, const G& g, const Queue& queue) {
    if constexpr (Nth == sizeof...(Operands)) {
      return queue;
    } else if constexpr (!leads_to_input<nth_type<Nth, Operands...>>) {
      return to_operands<Hidden, Nth + 1>(step, g, queue);
    } else {
      const auto by_rule = step.operands.apply(
          [&](const Operands&... operands) { return rule<Nth>(step.op, g, step.value, operands.value...); });
      if constexpr (std::is_same_v<decltype(by_rule), const no_gradient>) {
        return to_operands<Hidden, Nth + 1>(step, g, queue);
      } else {
        using Operand = decltype(nth_type<Nth, Operands...>::value);
        constexpr axis_set hidden = Hidden | hidden_broadcasts<Nth, Op, decltype(Operands::value)...>();
        const auto own = as_gradient_of<typename Operand::value_type>(chosen(by_rule));
        if constexpr (sizeof...(Operands) == 1) return arrived<hidden>(item<Nth>(step.operands), own, queue);
        else
          return to_operands<Hidden, Nth + 1>(
              step, g, arrived<hidden>(item<Nth>(step.operands), summed_for<Operand, Value>(own), queue));
      }
    }
  }

  template <int Nth, class Op, class... Arguments>
  static auto rule(const Op& op, const Arguments&... arguments) {
    if constexpr (has_rule<Op, Nth, Arguments...>) return op.template gradient<Nth>(arguments...);
    else return missing_gradient<Op>();
  }

  template <class E>
  static const auto& chosen(const E& e) {
    if constexpr (choice_node<E>) {
      if (Guesses && !e.op.fast_holds) throw shape_error{"vjp: the sizes are not the usual ones"};
      return formula_of<Guesses>(e);
    } else {
      return e;
    }
  }

  tape_values& values_;
};

}  // namespace phasor::detail
