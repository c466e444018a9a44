// What an assignment must satisfy, checked before anything is written.
#pragma once
#include <phasor/expr/tie.hpp>
#include <phasor/plan/aliasing.hpp>

namespace phasor::detail {

// Each static_assert is followed by a guard, so that its sentence is the only error.
template <class To, class E>
consteval bool types_fit() {
  static_assert(memory_leaf<To>, "phasor: a destination is a tensor, a view, or a slice of one.");
  if constexpr (memory_leaf<To>) {
    constexpr bool writable = To::op_type::writable, rank_fits = E::rank <= To::rank;
    constexpr bool storable = storable_as<typename E::value_type, typename To::value_type>;
    static_assert(writable, "phasor: the destination is a view of const elements.");
    static_assert(rank_fits, "phasor: the expression has a higher rank than its destination.");
    static_assert(storable, "phasor: the destination's element type would drop an imaginary or fractional part.");
    return writable && rank_fits && storable;
  } else {
    return false;
  }
}

template <class To, class From>
struct assignment;

template <class... Leaves, class... Es>
struct assignment<tied<Leaves...>, tied<Es...>> {
  static consteval bool compiles() {
    static_assert(sizeof...(Leaves) == sizeof...(Es), "phasor: tie() must name as many destinations as results.");
    if constexpr (sizeof...(Leaves) == sizeof...(Es)) return (types_fit<Leaves, Es>() && ...);
    else return false;
  }

  static void check(const tied<Leaves...>& to, const tied<Es...>& from) {
    to.parts.apply([&](const Leaves&... leaves) {
      from.parts.apply([&](const Es&... es) { (check_shapes(leaves, es), ...); });
      const auto starts_at = [&](const void* data) {
        return (0 + ... + (leaves.size() > 0 && leaves.op.data == data));
      };
      if (((leaves.op.data && starts_at(leaves.op.data) > 1) || ...))
        throw argument_error{"assign: tie() names the same destination twice"};
    });
  }

 private:
  template <class To, class E>
  static void check_shapes(const To& to, const E& e) {
    for (int axis = -E::rank; axis < 0; ++axis)
      if (e.extent(axis) != 1 && e.extent(axis) != to.extent(axis))
        fail<shape_error>(
            {"assign: an expression of shape ", e.shape(), " does not fit a destination of shape ", to.shape()});
    if (overlaps_itself(to))
      fail<argument_error>({"assign: the destination of shape ",
                            to.shape(),
                            " and strides ",
                            {to.op.strides.at, To::rank},
                            " overlaps itself"});
  }
};

// ---- Memory spaces: at compile time for views, at run time for tensors.

template <known_space Space, class E>
inline constexpr bool has_view_in = false;
template <known_space Space, class Op, class... Operands>
inline constexpr bool has_view_in<Space, node<Op, Operands...>> =
    (requires { requires Op::known == Space; } || ... || has_view_in<Space, Operands>);
template <known_space Space, class... Es>
inline constexpr bool has_view_in<Space, tied<Es...>> = (has_view_in<Space, Es> || ...);

template <memory_space Space, class E>
consteval bool views_are_in() {
  constexpr bool stray_host = Space == memory_space::device && has_view_in<known_space::host, E>;
  constexpr bool stray_device = Space == memory_space::host && has_view_in<known_space::device, E>;
  static_assert(!stray_host,
                "phasor: a GPU executor cannot reach this host view, so copy it with evaluate() or to_vector().");
  static_assert(!stray_device, "phasor: the host executor cannot reach a device view.");
  return !stray_host && !stray_device;
}

template <class... Es>
void require_tensors_in(memory_space space, const tied<Es...>& all) {
  const auto check = [&]<class N>(const N& leaf) {
    if constexpr (memory_leaf<N>)
      if (leaf.op.space != space && leaf.size() > 0)
        fail<argument_error>({"assign: a tensor of shape ", leaf.shape(),
                              space == memory_space::host ? " is in device memory, but the executor is the host's"
                                                          : " is in host memory, but the executor is a GPU's"});
  };
  all.parts.apply([&](const Es&... es) { (for_each_node(es, check), ...); });
}

}  // namespace phasor::detail
