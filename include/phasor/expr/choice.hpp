// A value with two formulas: one that always holds, and a faster one that holds only for some sizes.
#pragma once
#include <phasor/expr/node.hpp>

namespace phasor::detail {

// Its operands are the fast formula and the general one. The planner puts one in its place, which then fuses as usual.
struct choice_op {
  static constexpr op_kind kind = op_kind::choice;
  static constexpr bool keeps_rows = true;
  template <class Fast, class General>
  using result = General;

  bool fast_holds;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& /*fast*/, const shape<Rank>& general) const {
    return general;
  }
  bool operator==(const choice_op&) const = default;
};

template <class E>
bool all_fast_formulas_hold(const E& e) {
  bool all = true;
  if constexpr (has_kind<op_kind::choice, E>)
    for_each_node(e, [&]<class N>(const N& part) {
      if constexpr (N::kind == op_kind::choice) all = all && part.op.fast_holds;
    });
  return all;
}

template <bool Fast, class E>
auto chosen(const E& e) {
  if constexpr (!has_kind<op_kind::choice, E>) return e;
  else if constexpr (E::kind == op_kind::choice) return chosen<Fast>(item<Fast ? 0 : 1>(e.operands));
  else return rebuild(e, [](const auto& operand) { return chosen<Fast>(operand); });
}

}  // namespace phasor::detail
