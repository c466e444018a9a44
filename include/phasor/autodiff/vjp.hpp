// vjp and grad: the gradient of a formula, in reverse mode, as another lazy expression.
#pragma once
#include <phasor/autodiff/backward.hpp>
#include <phasor/autodiff/closing.hpp>
#include <tuple>

// What the operations' rules call.
#include <phasor/ops/channel_pair_adjoints.hpp>
#include <phasor/ops/dual_filter.hpp>
#include <phasor/ops/dual_functions.hpp>
#include <phasor/ops/edge_gain.hpp>
#include <phasor/ops/matmul.hpp>
#include <phasor/ops/mean.hpp>
#include <phasor/ops/pad_adjoint.hpp>
#include <phasor/ops/selection_adjoints.hpp>
#include <phasor/ops/slice.hpp>
#include <phasor/ops/transform.hpp>

namespace phasor {
namespace detail {

// The gradient at one input. With `Guesses` it fuses best, but a wrong guess is a shape_error.
template <class Formula, int Input, bool Guesses, class Pack, class Result, class G, class... Inputs>
auto gradient_expression(type_list<Inputs...> /*types*/, const Pack& inputs, const Result& result, const G& g) {
  tape_values values;
  const auto tape = recorder<Formula, Result, Guesses>{values}.template record<place_in<void, 0>>(result);
  const auto open = backward_pass<Input, Guesses>{values}(tape, g);
  if (values.are_ambiguous()) throw shape_error{"vjp: two transforms of one type, or their gradients, differ"};
  using Open = std::remove_const_t<decltype(open)>;
  if constexpr (std::is_same_v<Open, no_gradient>)
    return broadcast_to(cast<stored_t<value_of<nth_type<Input, Inputs...>>>>(0), item<Input>(inputs).shape());
  else return closer<Formula, Open, type_list<Inputs...>>{values, inputs}(open);
}

template <class Formula, int Input, class... Arguments>
auto gradient_by(const Arguments&... arguments) {
  auto general = gradient_expression<Formula, Input, false>(arguments...);
  using Fast = decltype(gradient_expression<Formula, Input, true>(arguments...));
  if constexpr (std::is_same_v<Fast, decltype(general)>) {
    return general;
  } else {
    try {
      return make_node(guess_op<Fast>{gradient_expression<Formula, Input, true>(arguments...)}, general);
    } catch (const shape_error&) {
      return make_node(guess_op<Fast>{}, general);
    }
  }
}

// A number or a window keeps its own precision, as an array does.
template <class X>
auto as_input(const X& x) {
  return settle<precision_t<value_of<X>>>(as_node(x));
}

// seed(result) is the gradient at the formula's result.
template <class Formula, class Seed, int... Is, class... Inputs>
auto gradients(const Formula& formula, const Seed& seed, std::integer_sequence<int, Is...>, const Inputs&... inputs) {
  constexpr bool are_floating = (floating<value_of<Inputs>> && ...);
  static_assert(are_floating, "phasor: only real and complex inputs have a gradient, so capture the others.");
  static_assert(sizeof...(Inputs) <= 64, "phasor: a formula is differentiated by at most 64 inputs.");
  if constexpr (!are_floating) {
    return refused<Formula>::see_the_error_above;
  } else {
    const auto returned = formula(placeholder_for<Formula, Is>(inputs)...);
    constexpr bool is_array = requires { requires expression<std::remove_const_t<decltype(returned)>>; };
    static_assert(is_array, "phasor: a formula that is differentiated must return one expression.");
    if constexpr (!is_array) {
      return refused<Formula>::see_the_error_above;
    } else {
      const auto& result = as_node(returned);
      const auto g = seed(result);
      const auto all = pack_of(inputs...);
      return std::make_tuple(gradient_by<Formula, Is>(type_list<Inputs...>{}, all, result, g)...);
    }
  }
}

template <class Result, class G>
auto seed_for(const Result& result, const G& g) {
  using V = typename Result::value_type;
  static_assert(G::rank <= Result::rank, "phasor: vjp's gradient has a higher rank than the formula's result.");
  static_assert(nonreal<V> || !nonreal<value_of<G>>, "phasor: vjp takes a real gradient for a real result.");
  const auto typed = cast<std::conditional_t<floating<V>, stored_t<V>, double>>(g);
  if constexpr (G::rank < Result::rank) {
    return broadcast_to(typed, result.shape());
  } else {
    if (g.shape() != result.shape())
      fail<shape_error>({"vjp: a gradient of shape ", g.shape(), " does not fit a result of shape ", result.shape()});
    return typed;
  }
}

}  // namespace detail

/// The vector-Jacobian product: given the gradient of a loss at `formula(inputs...)`, a `std::tuple` of the gradients
/// at the inputs. Each is a lazy expression with its input's shape and element type. The gradient at a complex value is
/// d/dRe + j d/dIm, as in PyTorch.
///
/// `formula` takes its arguments as `const auto&` and returns one expression; arrays that it captures are constants.
/// `gradient` has the result's shape, or a lower rank that broadcasts to it; otherwise this throws a `shape_error`.
template <class Formula, detail::operand G, detail::operand... Inputs>
auto vjp(const Formula& formula, const G& gradient, const Inputs&... inputs) {
  using namespace detail;
  const auto seed = [&](const auto& result) { return seed_for(result, as_node(gradient)); };
  return gradients(formula, seed, std::make_integer_sequence<int, sizeof...(Inputs)>{}, as_input(inputs)...);
}

/// The gradients of a loss at its inputs: `vjp` with a gradient of 1, for a formula whose result is one real number.
/// Throws a `shape_error` if the result has another number of elements.
template <class Formula, detail::operand... Inputs>
auto grad(const Formula& formula, const Inputs&... inputs) {
  using namespace detail;
  const auto seed = []<class Result>(const Result& result) {
    static_assert(!nonreal<typename Result::value_type>, "phasor: grad takes a real loss, so take abs() or real().");
    if (result.size() != 1)
      fail<shape_error>({"grad: a result of shape ", result.shape(), " is not one number, so sum it or call vjp"});
    return seed_for(result, make_node(scalar_op<real_t<Result>, false>{1}));
  };
  return gradients(formula, seed, std::make_integer_sequence<int, sizeof...(Inputs)>{}, as_input(inputs)...);
}

}  // namespace phasor
