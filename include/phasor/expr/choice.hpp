// either: a value with two formulas: one that always holds, and a faster one that holds only for some sizes.
#pragma once
#include <optional>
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

// The same, where the fast formula cannot even be built unless it holds. The one operand is the general formula, which
// reads the same arrays.
template <class Fast>
struct guess_op {
  static constexpr footprint needs{};
  using guess_type = Fast;
  template <class General>
  using result = General;

  std::optional<Fast> fast;
  bool fast_holds = fast.has_value();

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& general) const {
    return general;
  }
  bool operator==(const guess_op& /*other*/) const { return true; }

  template <class F>
  auto rebuilt(const F& f) const {
    using Rebuilt = guess_op<std::remove_cvref_t<decltype(f(*fast))>>;
    return fast ? Rebuilt{f(*fast)} : Rebuilt{};
  }
};

template <class E>
concept choice_node = requires(const E& e) { e.op.fast_holds; };

template <bool Fast, choice_node E>
const auto& formula_of(const E& e) {
  if constexpr (!Fast) return item<E::arity - 1>(e.operands);
  else if constexpr (E::arity == 2) return item<0>(e.operands);
  else return *e.op.fast;  // NOLINT(bugprone-unchecked-optional-access): it holds
}

template <class E>
inline constexpr bool has_choice = false;
template <class Op, class... Operands>
inline constexpr bool has_choice<node<Op, Operands...>> =
    (choice_node<node<Op, Operands...>> || ... || has_choice<Operands>);

template <class E>
bool all_fast_formulas_hold(const E& e) {
  bool all = true;
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (choice_node<N>) all = all && part.op.fast_holds;
  });
  return all;
}

}  // namespace detail

/// One value with two formulas of the same rank and element type, of which `fast` is valid only if `holds`. Both are
/// compiled. An assignment uses its fast formulas only if every `either` in it holds. Throws `shape_error` if it holds
/// and the shapes differ.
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
