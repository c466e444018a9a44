// either: a value with two formulas: one that always holds, and a faster one that holds only for some sizes.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor {
namespace detail {

// Its operands are the fast formula and the general one. Before planning, one of them takes its place.
struct choice_op {
  static constexpr footprint needs{};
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
inline constexpr bool has_choice = false;
template <class Op, class... Operands>
inline constexpr bool has_choice<node<Op, Operands...>> =
    (std::is_same_v<Op, choice_op> || ... || has_choice<Operands>);

template <class E>
bool all_fast_formulas_hold(const E& e) {
  bool all = true;
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (std::is_same_v<typename N::op_type, choice_op>) all = all && part.op.fast_holds;
  });
  return all;
}

}  // namespace detail

/// One value by two formulas: `fast` if it `holds`, and `general` otherwise. Both are compiled. An assignment takes its
/// fast formulas only if all of them hold.
template <expression Fast, expression General>
auto either(bool holds, const Fast& fast, const General& general) {
  using namespace detail;
  static_assert(Fast::rank == General::rank && std::is_same_v<value_of<Fast>, value_of<General>>,
                "phasor: either takes two formulas of one rank and one element type.");
  if (holds && fast.shape() != general.shape())
    fail<shape_error>({"either: the shapes ", fast.shape(), " and ", general.shape(), " are not equal"});
  return make_node(choice_op{holds}, as_node(fast), as_node(general));
}

}  // namespace phasor
