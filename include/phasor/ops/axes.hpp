// unsqueeze, squeeze, swapaxes, permute and broadcast_to: the same elements under other axes, without a copy.
#pragma once
#include <phasor/expr/view.hpp>
#include <phasor/ops/iota.hpp>
#include <phasor/ops/map.hpp>

namespace phasor {
namespace detail {

// Puts the result's last axis in place by one exchange, and then the others in turn. `Order` counts from the end.
template <int Axis, int... Order, class E>
auto permuted(const E& e) {
  if constexpr (Axis < -E::rank) {
    return e;
  } else {
    constexpr int from = static_cast<int>(coords<E::rank>{{Order...}}[Axis]);
    return permuted<Axis - 1, (Order == from ? Axis : Order == Axis ? from : Order)...>(swapped<from, Axis>(e));
  }
}

struct first_operand : builtin_functor {
  static constexpr const char* name = "broadcast_to";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const T& value, index_t /*blank*/) const {
    return value;
  }
  template <int Nth, class G, class... Unused>
  G gradient(const G& g, const Unused&... /*unused*/) const {
    return g;
  }
};

}  // namespace detail

/// `x` with a new axis of extent 1, which is the result's `Axis`. Over a tensor or view it is the same memory.
template <int Axis, expression X>
auto unsqueeze(const X& x) {
  return detail::viewed(detail::insert_map<detail::axis_from_end<Axis, X::rank + 1>()>{}, detail::as_node(x));
}

/// `x` without an axis. Throws `shape_error` unless that axis has extent 1.
template <int Axis, expression X>
auto squeeze(const X& x) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  if (x.extent(axis) != 1)
    detail::fail<shape_error>({"squeeze: axis ", Axis, " of the shape ", x.shape(), " does not have extent 1"});
  return detail::viewed(detail::remove_map<axis>{}, detail::as_node(x));
}

/// `x` with axes `A` and `B` exchanged. Over a tensor or view it is the same memory.
template <int A, int B, expression X>
auto swapaxes(const X& x) {
  return detail::swapped<detail::axis_from_end<A, X::rank>(), detail::axis_from_end<B, X::rank>()>(detail::as_node(x));
}

/// `x` with its axes reordered: axis i of the result is axis `Order[i]` of `x`. `Order` must name each axis once.
template <int... Order, expression X>
auto permute(const X& x) {
  constexpr bool complete = sizeof...(Order) == X::rank;
  static_assert(complete && detail::axes_of<X::rank, Order...>() == detail::axes_of<X::rank>(),
                "phasor: permute must name each axis once.");
  if constexpr (complete) return detail::permuted<-1, detail::axis_from_end<Order, X::rank>()...>(detail::as_node(x));
}

/// `x`, which may be a scalar, repeated to fill a shape. Throws `shape_error` if it does not broadcast to that.
template <detail::operand X, int Rank>
auto broadcast_to(const X& x, const shape<Rank>& extents) {
  using namespace detail;
  static_assert(node_of<X>::rank <= Rank, "phasor: broadcast_to cannot lower the rank.");
  const auto result = map_settled(first_operand{}, as_node(x), make_node(index_op<Rank>{extents, {}}));
  if (result.shape() != extents)
    fail<shape_error>({"broadcast_to: the shape ", as_node(x).shape(), " does not fit the shape ", extents});
  return result;
}
/// `x`, which may be a scalar, repeated to fill the extents in braces. Throws `shape_error` if it does not broadcast to
/// those.
template <detail::operand X, int Rank>
auto broadcast_to(const X& x, const detail::any_integer (&extents)[Rank]) {
  return broadcast_to(x, shape<Rank>{detail::coords_of(extents)});
}

}  // namespace phasor
