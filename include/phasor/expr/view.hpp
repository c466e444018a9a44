// Index views, and the cheapest way to apply one. kernels/index_maps.hpp says what a map is.
//
// Besides that, a map has a `name`, `needs` and `shape_of` like an operation. One that only picks or reorders along
// some axes can be moved down an expression, and has
//   axis, is_affine     the innermost axis that it touches; whether strides can stand for it
//   moved<By>()         the same map, so many axes nearer the end
//   of_one()            if it picks along one axis: the map for an operand that is broadcast along it
// One that shifts along one axis has a `reach()`. Its gradient is a function adjoint(map, g, operand's shape).
#pragma once
#include <phasor/expr/gradient_rule.hpp>
#include <phasor/expr/let.hpp>
#include <phasor/kernels/index_maps.hpp>
#include <phasor/kernels/time_window.hpp>

namespace phasor::detail {

template <class Map>
concept has_reach = requires(const Map& map) { map.reach(); };

template <class Map>
struct view_op {
  static constexpr const char* name = Map::name;
  static constexpr footprint needs{.axes = Map::axes,
                                   .operands = reads::elsewhere,
                                   .added_axes = Map::added_axes,
                                   .walks = has_reach<Map> ? -Map::axes : 0};
  template <class Value>
  using result = stored_t<Value>;

  Map map;
  setting<double> fill{};

  template <int Rank>
  auto shape_of(const shape<Rank>& from) const {
    return map.shape_of(from);
  }
  bool operator==(const view_op&) const = default;
  time_reach reach() const { return map.reach(); }

  template <class Tables, class E, class Operand>
  auto lower(Tables& /*tables*/, const E& /*e*/, const Operand& operand) const {
    typename E::value_type beyond{};
    if constexpr (number<decltype(beyond)>) beyond = convert<decltype(beyond)>(fill.value);
    return Map::evaluator(view_evaluator<Map, Operand>{map, beyond, {{operand}}});
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    if constexpr (requires { adjoint(map, g, x.shape()); }) return adjoint(map, g, x.shape());
    else return missing_gradient<Map>();
  }
};

template <class Map, class E>
auto view_through(const Map& map, const E& e, double fill = 0) {
  return make_node(view_op<Map>{map, {fill}}, e);
}

// The same memory, as an affine map sees it.
template <class Map, class T, int FromRank, known_space Known>
auto restrided(const Map& map, const memory_op<T, FromRank, Known>& from) {
  const auto extents = map.shape_of(from.extents);
  constexpr int rank = decltype(extents)::rank;
  memory_op<T, rank, Known> to{from.data, extents, {}, from.space, from.owner};
  const index_t origin = dot(map.source(coords<rank>{}), from.strides);
  if (to.data && extents.size() > 0) to.data += origin;
  for (int axis = 0; axis < rank; ++axis) {
    coords<rank> step{};
    step[axis] = 1;
    to.strides[axis] = dot(map.source(step), from.strides) - origin;
  }
  return make_node(to);
}

template <class Map, class E>
auto viewed(const Map& map, const E& e);

// With leading axes of extent 1.
template <int Rank, class E>
auto with_rank(const E& e) {
  if constexpr (E::rank >= Rank) return e;
  else return with_rank<Rank>(viewed(insert_map<-E::rank - 1>{}, e));
}

// With trailing axes of extent 1. Even over memory they stay views, whose type then says that each row is one value.
template <int Count, class E>
auto with_trailing_axes(const E& e) {
  if constexpr (Count == 0) return e;
  else return with_trailing_axes<Count - 1>(view_through(insert_map<-1>{}, e));
}

// What `map` over a result of this shape comes to for one of its operands, which may be broadcast.
template <class Map, int Rank, class Operand>
auto viewed_operand(const Map& map, const shape<Rank>& result, const Operand& operand) {
  if constexpr (Operand::rank < lesser(Rank, -Map::axis)) {
    return operand;
  } else {
    const auto raised = with_rank<Rank>(operand);
    if constexpr (requires { Map::of_one(); })
      return viewed(raised.extent(Map::axis) == result[Map::axis] ? map : Map::of_one(), raised);
    else return viewed(map, raised);
  }
}

// ---- Transforms along another axis than the last, which lie between two exchanges of axes.

// A slice or a roll.
template <class E>
concept picks_along_axis = requires(const E& e) { e.op.map.of_one(); };

template <class E>
concept lets_exchanges_pass = elementwise<E> || picks_along_axis<E>;

// The axis that E exchanges with the last after a transform, with only elementwise work, slices and rolls above; or 0.
template <class E>
inline constexpr int exchanged_axis = 0;
template <int Axis, class Operand>
inline constexpr int exchanged_axis<node<view_op<swap_map<Axis, -1>>, Operand>> = has_transform<Operand> ? Axis : 0;
template <class Op, class... Operands>
  requires lets_exchanges_pass<node<Op, Operands...>>
inline constexpr int exchanged_axis<node<Op, Operands...>> = [] {
  using E = node<Op, Operands...>;
  int axis = 0;
  if constexpr (let_node<E> && has_transform<E>) return exchanged_axis<decltype(substituted(std::declval<E>()))>;
  else return ((axis = axis == 0 && Operands::rank == E::rank ? exchanged_axis<Operands> : axis), ..., axis);
}();

template <class Map, class E>
inline constexpr bool cancels_in = false;
template <int Axis, class E>
inline constexpr bool cancels_in<swap_map<Axis, -1>, E> = exchanged_axis<E> == Axis;

// Moves an exchange of axes down to the one that it cancels. So work between two transforms along one axis, and after
// the last, lies along rows as they do, and fuses with them.
template <int Axis, class E>
auto turned(swap_map<Axis, -1> map, const E& e) {
  if constexpr (std::is_same_v<typename E::op_type, view_op<swap_map<Axis, -1>>>) {
    return operand_of(e);
  } else if constexpr (picks_along_axis<E>) {
    constexpr int along = decltype(e.op.map)::axis, to = along == Axis ? -1 : along == -1 ? Axis : along;
    return viewed(e.op.map.template moved<to - along>(), turned(map, operand_of(e)));
  } else if constexpr (let_node<E>) {
    return turned(map, substituted(e));
  } else {
    return rebuild(e, [&](const auto& operand) { return viewed_operand(map, e.shape(), operand); });
  }
}

// ---- Applying a map.

// Whether the map picks or reorders E's frames and no more, so that it can as well be applied to E's operands.
template <class Map, class E>
consteval bool moves_into() {
  if constexpr (!needs_stages<E> || E::needs.loops_over != 0 || -Map::axis <= E::needs.axes) return false;
  else if constexpr (has_frames<E>)
    return -Map::axis > frames_of<E>::rank && (has_reach<Map> || !has_frames<node<view_op<Map>, E>>);
  else return Map::axis < -1 && (!let_node<E> || !std::is_void_v<sink_of<E>>);
}

// An affine map of memory is memory, and can be assigned to. A map of frames moves down to the transform's input, so
// that only those frames are computed, and the kernel stays one kernel.
template <class Map, class E>
auto viewed(const Map& map, const E& e) {
  if constexpr (memory_leaf<E> && Map::is_affine) {
    return restrided(map, e.op);
  } else if constexpr (cancels_in<Map, E>) {
    return turned(map, e);
  } else if constexpr (requires { e.op.followed_by(map); }) {
    return make_node(e.op.followed_by(map), operand_of(e));
  } else if constexpr (!moves_into<Map, E>()) {
    return view_through(map, e);
  } else if constexpr (let_node<E>) {
    return viewed(map, substituted(e));  // two views of one named value are no longer one value
  } else if constexpr (E::needs.added_axes != 0) {
    return rebuild(e, [&](const auto& from) { return viewed(map.template moved<E::needs.added_axes>(), from); });
  } else {
    return rebuild(e, [&](const auto& operand) { return viewed_operand(map, e.shape(), operand); });
  }
}

template <class Map, class G, int Rank>
  requires requires(const Map& map) { map.inverse(); }
auto adjoint(const Map& map, const G& g, const shape<Rank>& /*from*/) {
  return viewed(map.inverse(), g);
}
template <int Axis, class G, int Rank>
auto adjoint(insert_map<Axis> /*map*/, const G& g, const shape<Rank>& /*from*/) {
  return viewed(remove_map<Axis>{}, g);
}

template <int A, int B, class E>
auto swapped(const E& e) {
  if constexpr (A == B) return e;
  else return viewed(swap_map<lesser(A, B), greater(A, B)>{}, e);
}

}  // namespace phasor::detail
