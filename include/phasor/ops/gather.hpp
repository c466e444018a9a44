// take, take_along_axis and interpolate: the elements at places that are themselves an array.
#pragma once
#include <phasor/kernels/gathering.hpp>
#include <phasor/ops/axes.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/roll.hpp>
#include <phasor/ops/scatter.hpp>
#include <phasor/ops/slice.hpp>

namespace phasor {
namespace detail {

// The element at the foot or the top of the slope that goes on from a place. Beyond the ends, they are the same.
template <bool Top>
struct end_of_slope {
  index_t last;

  template <class Real>
  PHASOR_DETAIL_INLINE index_t operator()(real_place<Real> place) const {
    const bracket<Real> between = located(place, last);
    return Top && place.value >= 0 ? between.high : between.low;
  }
};

// Its operands are the elements and the places, which broadcast along every other axis.
template <int Axis>
struct gather_op {
  static constexpr const char* name = "take";
  static constexpr footprint needs{.axes = -Axis, .operands = reads::elsewhere};
  template <class Value, class Place>
  using result = stored_t<Value>;

  template <int Rank, int PlaceRank>
  auto shape_of(const shape<Rank>& from, const shape<PlaceRank>& places) const {
    return broadcast(name, with_extent(from, Axis, 1), places);
  }
  bool operator==(const gather_op&) const = default;

  template <class Tables, class X, class P, class Operand, class Places>
  auto lower(Tables& /*tables*/, const node<gather_op, X, P>& e, const Operand& operand, const Places& places) const {
    constexpr bool by_rows = Axis != -1 && (P::rank == 0 || has_one_per_row<P>);
    return gather_evaluator<Axis, by_rows, Operand, Places>{item<0>(e.operands).extent(Axis) - 1,
                                                            {{operand}, {places}}};
  }

  // The gradient at a real_place is the gradient at its value.
  template <int Nth, class G, class Y, class X, class Places>
  auto gradient(const G& g, const Y& /*y*/, const X& x, const Places& places) const {
    if constexpr (Nth == 0) {
      return scattered<Axis>(g, x, places);
    } else {
      const index_t last = x.extent(Axis) - 1;
      const auto slope = make_node(*this, x, map_settled(end_of_slope<true>{last}, places)) -
                         make_node(*this, x, map_settled(end_of_slope<false>{last}, places));
      return real(g * conjugated(slope));
    }
  }
};

template <int Axis>
inline constexpr error_growth growth_in<gather_op<Axis>> = error_growth::copied;

struct as_place {
  template <class T>
  PHASOR_DETAIL_INLINE auto operator()(T position) const {
    using Real = first_type_t<precision_t<T>, double>;
    return real_place<Real>{static_cast<Real>(position)};
  }
  template <int Nth, class G, class... Unused>
  G gradient(const G& g, const Unused&... /*unused*/) const {
    return g;
  }
};

template <class Indices>
consteval bool are_indices() {
  constexpr bool whole = std::is_integral_v<value_of<Indices>> && !std::is_same_v<value_of<Indices>, bool>;
  static_assert(whole, "phasor: indices are integers, so cast<index_t>() them, or interpolate() between the elements.");
  return whole;
}

// Checks places that broadcast against x.
template <int Axis, int Rank, int PlaceRank>
void check_places(const char* operation, const shape<Rank>& from, const shape<PlaceRank>& places) {
  for (int axis = -lesser(Rank, PlaceRank); axis < 0; ++axis)
    if (axis != Axis && from[axis] != places[axis] && from[axis] != 1 && places[axis] != 1)
      fail<shape_error>(
          {operation, ": the shapes ", from, " and ", places, " do not broadcast together apart from axis ", Axis});
  if (from[Axis] == 0 && gather_op<Axis>{}.shape_of(from, places).size() > 0)
    fail<shape_error>({operation, ": the shape ", from, " has no elements along axis ", Axis});
}

// A list of frames or channels moves down to the transform's input, as a roll does, so that only those are computed.
template <int Axis, class X, class List>
auto listed(const X& x, const List& list) {
  if constexpr (X::rank < -Axis) return x;
  else if constexpr (needs_stages<List> || !moves_into<roll_map<Axis>, X>())
    return make_node(gather_op<Axis>{}, x, with_trailing_axes<-1 - Axis>(list));
  else if constexpr (let_node<X>) return listed<Axis>(substituted(x), list);
  else return rebuild(x, [&](const auto& operand) { return listed<Axis + X::needs.added_axes>(operand, list); });
}

// Places of rank 1 lie along the axis.
template <int Axis, class X, class Places>
auto gathered(const char* operation, const X& x, const Places& places) {
  if constexpr (Places::rank != 1) {
    check_places<Axis>(operation, x.shape(), places.shape());
    return make_node(gather_op<Axis>{}, x, places);
  } else {
    check_places<Axis>(operation, x.shape(), with_trailing_axes<-1 - Axis>(places).shape());
    if constexpr (std::is_integral_v<typename Places::value_type>) return listed<Axis>(x, places);
    else return make_node(gather_op<Axis>{}, x, with_trailing_axes<-1 - Axis>(places));
  }
}

// Each axis of the indices but the first meets a new axis of x, just after Axis.
template <int Axis, int NewAxes, class X, class Indices>
auto taken(const X& x, const Indices& indices) {
  if constexpr (NewAxes > 0) return taken<Axis - 1, NewAxes - 1>(unsqueeze<Axis>(x), indices);
  else return gathered<Axis>("take", x, with_trailing_axes<-Axis - Indices::rank>(indices));
}

}  // namespace detail

/// NumPy's `take`: the elements of x at these integer indices along an axis, which the indices' own axes replace. A
/// plain integer drops the axis, and gives a view of a tensor or view. A negative index counts from the end, and one
/// that is still outside the axis gives the element at the nearer end. An empty axis is a `shape_error`, unless the
/// result is empty.
template <int Axis = -1, expression X, detail::operand Indices>
auto take(const X& x, const Indices& indices) {
  using namespace detail;
  constexpr int axis = axis_from_end<Axis, X::rank>(), rank = node_of<Indices>::rank;
  if constexpr (!are_indices<Indices>()) {
    return refused<X>::see_the_error_above;
  } else if constexpr (!expression<Indices>) {
    check_places<axis>("take", x.shape(), shape<0>{});
    const index_t index = located(indices, greater<index_t>(x.extent(axis) - 1, 0));
    return squeeze<axis>(viewed(slice_map<axis>{{}, index, 0, 1}, as_node(x)));
  } else if constexpr (X::rank == 1 && requires { requires frames_of<node_of<Indices>>::rank == 0; }) {
    // One index for each frame stays in its kernel as a row of one.
    return squeeze<-1>(gathered<-1>("take", as_node(x), unsqueeze<-1>(indices)));
  } else if constexpr (rank == 0) {
    return squeeze<axis>(gathered<axis>("take", as_node(x), as_node(indices)));
  } else if constexpr (rank == 1 || X::rank == 1) {
    return gathered<axis>("take", as_node(x), as_node(indices));
  } else {
    if (x.extent(axis) == 0 && indices.size() > 0) check_places<axis>("take", x.shape(), shape<0>{});
    return taken<axis, rank - 1>(as_node(x), as_node(indices));
  }
}

/// NumPy's `take_along_axis`: each line of x along an axis, at the indices in the same line of `indices`. The other
/// axes broadcast, and indices of rank 1 lie along the axis. Indices and errors are as for `take`.
template <int Axis = -1, expression X, expression Indices>
auto take_along_axis(const X& x, const Indices& indices) {
  using namespace detail;
  if constexpr (!are_indices<Indices>()) return refused<X>::see_the_error_above;
  else return gathered<axis_from_end<Axis, X::rank>()>("take_along_axis", as_node(x), as_node(indices));
}

/// NumPy's `interp` on the grid 0, 1, 2, ... of an axis: linear between the elements, and constant beyond the ends. A
/// whole position gives exactly its element, and a NaN gives NaN. The positions broadcast as in `take_along_axis`, and
/// are computed in their own precision, while the result has that of x. An empty axis is a `shape_error`, unless the
/// result is empty.
template <int Axis = -1, expression X, detail::operand Positions>
auto interpolate(const X& x, const Positions& positions) {
  using namespace detail;
  constexpr bool fits = number<value_of<X>> && std::is_arithmetic_v<value_of<Positions>>;
  static_assert(fits, "phasor: interpolate takes real or complex elements, and real positions.");
  if constexpr (!fits) return refused<X>::see_the_error_above;
  else if constexpr (!floating<value_of<X>>) return interpolate<Axis>(x * 1.0, positions);
  else
    return gathered<axis_from_end<Axis, X::rank>()>("interpolate", as_node(x),
                                                    map_settled(as_place{}, as_node(positions)));
}

}  // namespace phasor
