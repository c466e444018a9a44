// unsqueeze, squeeze, permute, reshape and broadcast_to: the same elements under other axes, without a copy.
#pragma once
#include <phasor/expr/index_op.hpp>
#include <phasor/expr/map.hpp>
#include <phasor/expr/viewing.hpp>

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

// `wanted`, with the extent that -1 stands for.
template <int FromRank, int Rank>
shape<Rank> completed(const shape<FromRank>& from, const coords<Rank>& wanted) {
  coords<Rank> extents = wanted;
  int open = 0;
  while (open < Rank && extents[open] != -1) ++open;
  if (open < Rank) {
    extents[open] = 1;
    const index_t known = shape<Rank>{extents}.size();
    if (known == 0) fail<shape_error>({"reshape: any extent would do for the -1 in ", {wanted.at, Rank}});
    extents[open] = from.size() / known;
  }
  if (shape<Rank>{extents}.size() != from.size())
    fail<shape_error>({"reshape: the shape ", from, " does not have the size of ", {wanted.at, Rank}});
  return shape<Rank>{extents};
}

template <class X, int Rank>
auto reshaped(const X& x, const shape<Rank>& extents) {
  return view_through(reshape_map<X::rank, Rank>{{}, x.shape(), extents}, as_node(x));
}

template <class T, int FromRank, int Rank>
auto reshaped(const tensor<T, FromRank>& x, const shape<Rank>& extents) {
  const auto from = as_node(x).op;
  return make_node(memory_op<T, Rank>{from.data, extents, packed_strides<Rank>(extents), from.space, from.owner});
}

struct first_operand : builtin_functor {
  static constexpr const char* name = "broadcast_to";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const T& value, index_t /*blank*/) const {
    return value;
  }
};

}  // namespace detail

/// x with a new axis of extent 1, which is the result's `Axis`.
template <int Axis, expression X>
auto unsqueeze(const X& x) {
  return detail::viewed(detail::insert_map<detail::axis_from_end<Axis, X::rank + 1>()>{}, detail::as_node(x));
}

/// x without an axis of extent 1.
template <int Axis, expression X>
auto squeeze(const X& x) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  if (x.extent(axis) != 1)
    detail::fail<shape_error>({"squeeze: axis ", Axis, " of the shape ", x.shape(), " does not have extent 1"});
  return detail::viewed(detail::remove_map<axis>{}, detail::as_node(x));
}

/// Axis i of the result is axis `Order[i]` of x.
template <int... Order, expression X>
auto permute(const X& x) {
  constexpr bool complete = sizeof...(Order) == X::rank;
  static_assert(complete && detail::axes_of<X::rank, Order...>() == detail::axes_of<X::rank>(),
                "phasor: permute must name each axis once.");
  if constexpr (complete) return detail::permuted<-1, detail::axis_from_end<Order, X::rank>()...>(detail::as_node(x));
}

/// The elements of x in C order, under another shape of the same size. In a list, one extent may be -1.
template <expression X, int Rank>
auto reshape(const X& x, const shape<Rank>& extents) {
  return detail::reshaped(x, detail::completed<X::rank, Rank>(x.shape(), extents));
}
template <expression X, int Rank>
auto reshape(const X& x, const detail::any_integer (&extents)[Rank]) {
  return detail::reshaped(x, detail::completed(x.shape(), detail::coords_of(extents)));
}

/// x, which may be a number, repeated to fill a shape.
template <detail::operand X, int Rank>
auto broadcast_to(const X& x, const shape<Rank>& extents) {
  using namespace detail;
  static_assert(node_of<X>::rank <= Rank, "phasor: broadcast_to cannot lower the rank.");
  const auto result = map_settled(first_operand{}, as_node(x), make_node(index_op<Rank>{extents, {}}));
  if (result.shape() != extents)
    fail<shape_error>({"broadcast_to: the shape ", as_node(x).shape(), " does not fit the shape ", extents});
  return result;
}
template <detail::operand X, int Rank>
auto broadcast_to(const X& x, const detail::any_integer (&extents)[Rank]) {
  return broadcast_to(x, shape<Rank>{detail::coords_of(extents)});
}

}  // namespace phasor
