// The new operation of docs/contributing.md, as a file of its own.
#pragma once
#include <phasor/expr/leaf.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor {
namespace detail {

template <class Operand>
struct rank_evaluator : no_runs<rank_evaluator<Operand>> {
  using value_type = int;
  index_t length;
  pack<Operand> operands;

  template <int Rank>
  PHASOR_DETAIL_INLINE int at(coords<Rank> position) const {
    const auto& row = item<0>(operands);
    const auto own = row.at(position);
    int smaller = 0;
    for (position[-1] = 0; position[-1] < length; ++position[-1]) smaller += row.at(position) < own;
    return smaller;
  }
};

struct rank_op {
  static constexpr const char* name = "rank_in_row";
  static constexpr footprint needs{.axes = 1, .operands = reads::repeatedly, .result = gives::costly_elements};
  template <class Value>
  using result = int;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& operand) const {
    return operand;
  }
  bool operator==(const rank_op&) const = default;

  template <class Tables, class E, class Operand>
  rank_evaluator<Operand> lower(Tables& /*tables*/, const E& e, const Operand& operand) const {
    return {{}, e.extent(-1), {{operand}}};
  }
};

}  // namespace detail

/// How many elements of its row are smaller than each element.
template <expression X>
auto rank_in_row(const X& x) {
  return detail::make_node(detail::rank_op{}, detail::as_node(x));
}

}  // namespace phasor
