// The adjoint of a gather along an axis. kernels/scattering.hpp says how it is summed.
//
// A line of places has all those that can read the same elements. So it lies along the axis, and also along any other
// on which the gather's operand is broadcast, which keeps the work in proportion to the arrays.
#pragma once
#include <phasor/expr/choice.hpp>
#include <phasor/kernels/scattering.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

// Its operand is the places, whose lines have the extents `along`.
template <int Axis, int Span>
struct routes_op {
  static constexpr const char* name = "the order of a gather's indices";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::in_full, .result = gives::whole_result};
  template <class Place>
  using result = int;

  coords<Span> along;
  index_t elements;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& places) const {
    if (greater(elements, line_length()) > longest_sorted_line)
      fail<shape_error>({"vjp: a gather must have at most ", longest_sorted_line,
                         " elements along its axis, and as many indices into them"});
    return with_extent(shape<Rank>{lines_of(places)}, Axis, elements + 1 + line_length());
  }
  bool operator==(const routes_op&) const = default;

  template <class Run, class E, int Rank, class Places>
  void in_passes(Run& run, const E& e, const destination<Rank, int>& to, const Places& places) const {
    const auto sorted = sort_lines(run, lines_of(operand_of(e).shape()), trailing<Rank>(along, 1),
                                   route_of_place{greater<index_t>(elements - 1, 0)}, places);
    run.pointwise(to, routes_evaluator<Axis, Rank>{{}, sorted, elements, line_length()});
  }

 private:
  index_t line_length() const { return shape<Span>{along}.size(); }

  template <int Rank>
  coords<Rank> lines_of(const shape<Rank>& places) const {
    coords<Rank> lines = extents_of(places);
    for (int axis = -Span; axis < 0; ++axis) lines[axis] = along[axis] == 1 ? lines[axis] : 1;
    return lines;
  }
};

// Its operands are the gradient, the routes and any real places. Lines lie within their last `Span` axes, which become
// `extents`. `InParts` adds a first axis, which has the parts of each sum and stands for all that the result lacks.
template <int Axis, int Span, int Rank, bool InParts>
struct scatter_op {
  static constexpr const char* name = "the gradient of a gather";
  static constexpr footprint needs{
      .axes = InParts ? every_axis : Span, .operands = reads::elsewhere, .result = gives::costly_elements};
  template <class Value, class... Unused>
  using result = stored_t<Value>;

  coords<Span> along;
  coords<Rank> extents;

  template <int GradientRank, class... Unused>
  auto shape_of(const shape<GradientRank>& gradient, const Unused&... /*unused*/) const {
    constexpr int rank = InParts ? Rank : GradientRank;
    coords<rank> whole = trailing<rank>(extents_of(gradient));
    for (int axis = -Rank; axis < 0; ++axis) whole[axis] = extents[axis];
    return shape<rank>{whole};
  }
  bool operator==(const scatter_op&) const = default;

  template <class Tables, class E, class... Operands>
  scatter_evaluator<Axis, Span, (InParts ? -Rank : 0), Operands...> lower(Tables& /*tables*/, const E& /*e*/,
                                                                          const Operands&... operands) const {
    return {{}, along, extents[Axis], InParts ? extents[0] : 1, {{operands}...}};
  }
};

// The extents of a line of places within the last `Span` axes.
template <int Axis, int Span, int Rank, int PlaceRank>
coords<Span> line_of_places(const shape<Rank>& from, const shape<PlaceRank>& places) {
  coords<Span> along = trailing<Span>(extents_of(places), 1);
  for (int axis = -lesser(Span, Rank); axis < 0; ++axis)
    along[axis] = axis == Axis || from[axis] == 1 ? along[axis] : 1;
  return along;
}

template <int Axis, int Span, int Rank, bool InParts, class G, class Places>
auto scatter_node(const scatter_op<Axis, Span, Rank, InParts>& op, const G& g, const Places& places) {
  const auto routes = make_node(routes_op<Axis, Span>{op.along, op.extents[Axis]}, with_rank<Span>(places));
  if constexpr (std::is_integral_v<typename Places::value_type>) return make_node(op, g, routes);
  else return make_node(op, g, routes, places);
}

// For any shapes. Many places for each element, as in a lookup table, are shared among several threads.
template <int Axis, class G, class Places, int Rank>
auto scattered_in_parts(const G& g, const Places& places, const shape<Rank>& from) {
  constexpr index_t places_in_part = 32;
  const auto along = line_of_places<Axis, G::rank>(from, places.shape());
  const index_t each = shape<G::rank>{along}.size() / greater<index_t>(from[Axis], 1);
  const scatter_op<Axis, G::rank, Rank + 1, true> op{
      along, with_axis<-Rank - 1>(extents_of(from), greater<index_t>(each / places_in_part, 1))};
  return sum<0>(scatter_node(op, g, places));
}

// Where no axis before `Axis` is broadcast, and so within a frame. A place that is alone in its line needs no routes.
template <int Axis, class G, class Places, int Rank>
auto scattered_within_lines(const G& g, const Places& places, const shape<Rank>& from) {
  if constexpr (Places::rank == 0 || (Axis == -1 && has_one_per_row<Places>)) {
    return map_settled(share_of_place{from[Axis] - 1}, g, places, counting_along<Axis>(from[Axis]));
  } else {
    const scatter_op<Axis, -Axis, -Axis, false> op{line_of_places<Axis, -Axis>(from, places.shape()),
                                                   trailing<-Axis>(extents_of(from))};
    return scatter_node(op, g, places);
  }
}

// The gradient at x, from g at its elements in these places.
template <int Axis, class G, class X, class Places>
auto scattered(const G& g, const X& x, const Places& places) {
  if constexpr (Places::rank == 0) {
    return scattered_within_lines<Axis>(g, places, x.shape());
  } else if constexpr (
      X::rank == G::rank &&
      (requires { requires frames_of<X>::rank >= -Axis; } || requires { requires frames_of<G>::rank >= -Axis; })) {
    const auto fused = scattered_within_lines<Axis>(g, places, x.shape());
    return either(fused.shape() == x.shape(), fused, scattered_in_parts<Axis>(g, places, x.shape()));
  } else {
    return scattered_in_parts<Axis>(g, places, x.shape());
  }
}

}  // namespace phasor::detail
