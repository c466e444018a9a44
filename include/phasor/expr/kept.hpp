// A value that is read whole before any of it is used, such as one that is held against its own peak.
#pragma once

#include <phasor/expr/node.hpp>

namespace phasor::detail {

// If its operand takes a stage, the planner stores that once for all uses: in the destination, where that has its shape
// and type, so that the rest of the assignment works in place.
struct kept_op {
  static constexpr op_kind kind = op_kind::kept;
  template <class Value>
  using result = Value;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const kept_op&) const = default;
};

// The first of them that the root reaches elementwise; void if there is none.
template <class E>
struct first_kept : first_type<> {};
template <class Op, class... Operands>
  requires(Op::kind == op_kind::elementwise)
struct first_kept<node<Op, Operands...>> : first_type<typename first_kept<Operands>::type...> {};
template <class Operand>
struct first_kept<node<kept_op, Operand>> : first_type<node<kept_op, Operand>> {};

}  // namespace phasor::detail
