// Applies an index map in the cheapest way that the operand's type allows.
#pragma once
#include <phasor/expr/axis_maps.hpp>
#include <phasor/expr/leaf.hpp>
#include <phasor/expr/let.hpp>
#include <phasor/expr/reduce_op.hpp>

namespace phasor::detail {

template <class Map>
struct view_op {
  static constexpr op_kind kind = op_kind::index_view;
  static constexpr bool keeps_rows = Map::keeps_rows;
  template <class Value>
  using result = stored_t<Value>;

  Map map;
  double fill = 0;

  template <int Rank>
  auto shape_of(const shape<Rank>& from) const {
    return map.shape_of(from);
  }
  bool operator==(const view_op&) const = default;
};

template <class Map, class E>
auto view_through(const Map& map, const E& e, double fill = 0) {
  return make_node(view_op<Map>{map, fill}, e);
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
  if constexpr (Operand::rank < lesser(Rank, Map::axis == -1 ? 1 : 2)) {
    return operand;
  } else {
    const auto raised = with_rank<Rank>(operand);
    if constexpr (requires { Map::of_one(); })
      return viewed(raised.extent(Map::axis) == result[Map::axis] ? map : Map::of_one(), raised);
    else return viewed(map, raised);
  }
}

template <class Map, class E>
inline constexpr bool drops_reduced_channels = false;
template <int Axis, axis_set Axes, class F, class Operand>
inline constexpr bool drops_reduced_channels<remove_map<Axis>, node<reduce_op<Axes, F>, Operand>> =
    Axis <= -3 && Axes == axis_bit(Axis);

// A slice or a roll.
template <class E>
concept picks_along_axis = requires(const E& e) { e.op.map.of_one(); };

// Whether E holds a transform under the exchange `Map`, with only elementwise work, slices and rolls above it.
template <class Map, class E>
inline constexpr bool undoes = false;
template <int Axis, class Op, class... Operands>
inline constexpr bool undoes<swap_map<Axis, -1>, node<Op, Operands...>> =
    std::is_same_v<Op, view_op<swap_map<Axis, -1>>>
        ? transform_count<node<Op, Operands...>> > 0
        : (Op::kind == op_kind::elementwise || picks_along_axis<node<Op, Operands...>>) &&
              ((Operands::rank == node<Op, Operands...>::rank && undoes<swap_map<Axis, -1>, Operands>) || ...);

// Moves an exchange of axes down to the one that it cancels. So work between two transforms along one axis, and after
// the last, lies along rows as they do, and fuses with them.
template <int Axis, class E>
auto turned(swap_map<Axis, -1> map, const E& e) {
  if constexpr (std::is_same_v<typename E::op_type, view_op<swap_map<Axis, -1>>>) {
    return operand_of(e);
  } else if constexpr (picks_along_axis<E>) {
    constexpr int along = decltype(e.op.map)::axis;
    return viewed(e.op.map.template moved<along == Axis ? -1
                                          : along == -1 ? Axis
                                                        : along>(),
                  turned(map, operand_of(e)));
  } else if constexpr (let_node<E> || named_node<E>) {
    return turned(map, operand_of(e));
  } else {
    return rebuild(e, [&](const auto& operand) { return viewed_operand(map, e.shape(), operand); });
  }
}

// An affine map of memory is memory, and can be assigned to. A map that only picks or reorders the rows of a transform
// moves down to its input, so that only those rows are computed and the kernel stays one kernel.
template <class Map, class E>
auto viewed(const Map& map, const E& e) {
  if constexpr (memory_leaf<E> && Map::is_affine) {
    return restrided(map, e.op);
  } else if constexpr (undoes<Map, E>) {
    return turned(map, e);
  } else if constexpr (Map::axis == -1 || transform_count<E> == 0) {
    return view_through(map, e);
  } else if constexpr (let_node<E> || named_node<E>) {
    return viewed(map, operand_of(e));  // two views of one named value are no longer one value
  } else if constexpr (E::kind == op_kind::overlap_add) {
    return make_node(e.op, viewed(map.moved(), operand_of(e)));
  } else if constexpr (keeps_rows<E>) {
    return rebuild(e, [&](const auto& operand) { return viewed_operand(map, e.shape(), operand); });
  } else if constexpr (drops_reduced_channels<Map, E>) {
    return make_node(mix_op<Map::axis, decltype(e.op.functor)>{e.op.functor}, operand_of(e));
  } else {
    return view_through(map, e);
  }
}

template <int A, int B, class E>
auto swapped(const E& e) {
  if constexpr (A == B) return e;
  else return viewed(swap_map<lesser(A, B), greater(A, B)>{}, e);
}

}  // namespace phasor::detail
