// tie: several results, or several destinations, of one assignment.
#pragma once
#include <phasor/expr/misuse.hpp>

namespace phasor {
namespace detail {

template <class... Nodes>
struct tied {
  pack<Nodes...> parts;
};

// Results of one shape are computed as a single expression, whose elements are packs.
struct bundle_op {
  static constexpr const char* name = "tie";
  static constexpr footprint needs{};
  template <class... Values>
  using result = pack<Values...>;

  template <int... Ranks>
  auto shape_of(const shape<Ranks>&... shapes) const {
    return broadcast(name, shapes...);
  }
  bool operator==(const bundle_op&) const = default;

  template <class Tables, class E, class... Parts>
  auto lower(Tables& /*tables*/, const E& /*e*/, const Parts&... parts) const {
    return bundled(parts...);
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

/// Groups destinations or results, as in `assign(ex, tie(a, b), tie(f, g))`. Results of one shape share their work, and
/// all inputs are read before any is overwritten. It is an object, since a function would lose to `std::tie` by
/// argument-dependent lookup.
inline constexpr detail::tie_function tie{};

}  // namespace phasor
