// tie: several results, or several destinations, of one assignment.
#pragma once
#include <phasor/expr/map.hpp>

namespace phasor {
namespace detail {

template <class... Nodes>
struct tied {
  pack<Nodes...> parts;
};

// Results of one shape are computed as a single expression, whose elements are packs.
struct bundle : builtin_functor {
  static constexpr const char* name = "tie";

  template <class... T>
  PHASOR_DETAIL_INLINE pack<T...> operator()(const T&... values) const {
    return {{values}...};
  }
};

struct tie_function {
  template <operand First, operand... Rest>
  tied<node_of<First>, node_of<Rest>...> operator()(const First& first, const Rest&... rest) const {
    return {{{as_node(first)}, {as_node(rest)}...}};
  }
  // These give advice, and do not compile.
  void operator()(non_array, any_argument = {}, any_argument = {}) const;
  void operator()(other_argument, non_array, any_argument = {}) const;
};

template <class... Nodes>
const tied<Nodes...>& as_tied(const tied<Nodes...>& parts) {
  return parts;
}
template <operand X>
tied<node_of<X>> as_tied(const X& x) {
  return tie_function{}(x);
}

}  // namespace detail

/// `assign(ex, tie(a, b), tie(f, g))`. An object, since a function would lose to `std::tie` by argument-dependent
/// lookup.
inline constexpr detail::tie_function tie{};

}  // namespace phasor
