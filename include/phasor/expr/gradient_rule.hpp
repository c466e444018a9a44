// How an operation takes part in `vjp`. It has a member
//
//   template <int Nth> auto gradient(g, y, x...) const
//
// that gives an expression for the gradient at its Nth operand, from the gradient g at its result y, and its operands
// x. Those of them that the expression leaves out are never computed. As in PyTorch, the gradient at a complex value is
// d/dRe + j d/dIm.
//
// g has the shape and the element type of y, except that an elementwise operation may get one that is still to be
// summed over a broadcast. The rule's result may be broadcast too, be complex for a real operand, or have another
// precision: the caller fits it to the operand. It may be an `either`, whose fast formula is for the usual sizes.
//
// A rule may call any operation by an unqualified name without including it, since autodiff/vjp.hpp includes them all.
#pragma once
#include <phasor/expr/misuse.hpp>

namespace phasor::detail {

// A rule's result where the derivative is zero.
struct no_gradient {};

// A concept, since nvcc finds the same requires-expression false when it is written in place.
template <class Operation, auto Which, class... Arguments>
concept has_rule = requires(const Operation& op, const Arguments&... all) { op.template gradient<Which>(all...); };

template <class Operation>
inline constexpr bool has_gradient = false;

// It has a type, so that the rules that call it give no errors of their own.
template <class Operation>
no_gradient missing_gradient() {
  static_assert(
      has_gradient<Operation>,
      "phasor: the operation that the compiler names here has no gradient, so put stop_gradient() around it.");
  return {};
}

}  // namespace phasor::detail
