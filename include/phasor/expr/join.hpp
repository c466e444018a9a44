// concat and stack: each operand is padded to the whole extent, and the position picks one.
#pragma once
#include <phasor/expr/axes.hpp>
#include <phasor/expr/operators.hpp>

namespace phasor {
namespace detail {

// A `where` whose condition changes at most once along a row, so that its evaluator need read only one operand.
struct join : builtin_functor {
  static constexpr const char* name = "concat";
  static constexpr error_growth errors = select::errors;

  template <class A, class B>
  PHASOR_DETAIL_INLINE auto operator()(bool first, const A& a, const B& b) const {
    if constexpr (std::is_same_v<A, B>) return first ? a : b;
    else return select{}(first, a, b);
  }
};

template <int Axis, class A>
A joined(const A& only) {
  return only;
}

template <int Axis, class A, class B, class... Rest>
auto joined(const A& a, const B& b, const Rest&... rest) {
  if (with_extent(a.shape(), Axis, 1) != with_extent(b.shape(), Axis, 1))
    fail<shape_error>({"concat: the shapes ", a.shape(), " and ", b.shape(), " differ in more than axis ", Axis});
  const index_t split = a.extent(Axis), total = split + b.extent(Axis);
  const auto placed = [&](const auto& part, index_t start) {
    return view_through(pad_map<Axis>::make(part.extent(Axis), start, 0, total, pad_mode::constant), part);
  };
  const auto both = map_operands(join{}, counting_along<Axis>(total) < split, placed(a, 0), placed(b, split));
  return joined<Axis>(both, rest...);
}

}  // namespace detail

/// The operands end to end along an axis. Their other extents must be equal.
template <int Axis, expression First, expression... Rest>
auto concat(const First& first, const Rest&... rest) {
  constexpr bool alike = ((Rest::rank == First::rank) && ...);
  static_assert(alike, "phasor: concat takes operands of one rank.");
  if constexpr (!alike) return detail::refused<First>::see_the_error_above;
  else
    return detail::joined<detail::axis_from_end<Axis, First::rank>()>(detail::as_node(first), detail::as_node(rest)...);
}

/// Operands of one shape along a new axis, which is the result's `Axis`.
template <int Axis, expression First, expression... Rest>
auto stack(const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "phasor: stack takes operands of one rank.");
  for (const auto& other : {first.shape(), rest.shape()...})
    if (other != first.shape())
      detail::fail<shape_error>({"stack: the shapes ", first.shape(), " and ", other, " are not equal"});
  return concat<Axis>(unsqueeze<Axis>(first), unsqueeze<Axis>(rest)...);
}

}  // namespace phasor
