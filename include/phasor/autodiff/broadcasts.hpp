// What types say about broadcasting. The gradient at an operand is summed over the axes along which it was broadcast.
// Such a sum fuses if the type shows the axes, as it does for a lower rank, `keepdims` and `unsqueeze`. Along any other
// axis a broadcast is hidden: only the extents can tell.
#pragma once
#include <phasor/autodiff/tape.hpp>
#include <phasor/ops/frame.hpp>
#include <phasor/ops/gather.hpp>

namespace phasor::detail {

constexpr axis_set last_axes(int count) { return count >= every_axis ? ~axis_set{} : (axis_set{1} << count) - 1; }

// The set without its `removed` axes from bit `at` on, and with `added` others in their place.
constexpr axis_set spliced(axis_set axes, int at, int removed, int added) {
  return (axes & last_axes(at)) | (axes >> (at + removed) << (at + added));
}

// The axes along which E is known to have extent 1, with all those before its first.
template <class E>
inline constexpr axis_set unit_axes = 0;
template <class Op, class... Operands>
inline constexpr axis_set unit_axes<node<Op, Operands...>> = [] {
  using E = node<Op, Operands...>;
  constexpr footprint needs = E::needs;
  constexpr axis_set known = ~last_axes(E::rank) | (needs.one_per_row ? axis_bit(-1) : 0);
  if constexpr (E::arity == 0) return known;
  else if constexpr (elementwise<E> || reference_node<E>) return (unit_axes<Operands> & ...);
  else if constexpr (((Operands::rank != E::rank - needs.added_axes) || ...) || needs.axes > E::rank) return known;
  else if constexpr (needs.folds != 0) return needs.folds | (unit_axes<Operands> & ...);
  else if constexpr (needs.loops_over != 0) return known;
  else return known | spliced((unit_axes<Operands> & ...), 0, needs.axes - needs.added_axes, needs.axes);
}();
template <int Axis, class Operand>
inline constexpr axis_set unit_axes<node<view_op<insert_map<Axis>>, Operand>> =
    spliced(unit_axes<Operand>, -1 - Axis, 0, 1) | axis_bit(Axis);
template <int Axis, class Operand>
inline constexpr axis_set unit_axes<node<view_op<remove_map<Axis>>, Operand>> =
    spliced(unit_axes<Operand>, -1 - Axis, 1, 0) | ~last_axes(Operand::rank - 1);
template <int Axis, class Operand, class Places>
inline constexpr axis_set unit_axes<node<gather_op<Axis>, Operand, Places>> =
    (unit_axes<Operand> | axis_bit(Axis)) & unit_axes<Places>;

// Whether E's rows are frames or their transforms. Those are taken to be longer than one element, so that a window
// hides no broadcast.
template <class E>
inline constexpr bool has_long_rows = false;
template <class Op, class... Operands>
inline constexpr bool has_long_rows<node<Op, Operands...>> =
    starts_frames<Op> || std::is_same_v<Op, view_op<frame_map>> ||
    ((elementwise<node<Op, Operands...>> || borrows_operand<Op>) && (has_long_rows<Operands> || ...));

// The first value on the tape that E is known to have the shape of; or void.
template <class E>
    struct shape_source : first_type < std::conditional_t < requires {
  E::op_type::nth_input;
}, E, void >>{};
template <class E>
using shape_source_of = typename shape_source<E>::type;

template <class Op, class First, class... Rest>
struct shape_source<node<Op, First, Rest...>> {
  using E = node<Op, First, Rest...>;
  template <class Operand>
  using source_of_array = std::conditional_t<Operand::rank == 0, void, shape_source_of<Operand>>;
  using source = first_type_t<source_of_array<First>, source_of_array<Rest>...>;
  template <class Operand>
  static constexpr bool agrees = Operand::rank == 0 || std::is_same_v<shape_source_of<Operand>, source>;
  static constexpr bool keeps_shape = (elementwise<E> || reference_node<E>) && (agrees<First> && ... && agrees<Rest>);
  using type = first_type_t<std::conditional_t<keeps_shape, source, void>, std::conditional_t<is_on_tape<E>, E, void>>;
};

// An operation that refuses operands of different shapes, or is only ever given equal ones, can say so.
template <class Op>
concept never_broadcasts = Op::never_broadcasts;

// The axes along which the Nth operand of such an operation may be broadcast, for all that the types say.
template <int Nth, class Op, class... Operands>
consteval axis_set hidden_broadcasts() {
  using Own = nth_type<Nth, Operands...>;
  using Source = shape_source_of<Own>;
  if (never_broadcasts<Op>) return 0;
  axis_set others = 0;
  int index = 0;
  const auto add = [&](axis_set axes, bool is_alike) { others |= index++ == Nth || is_alike ? 0 : axes; };
  (add(~unit_axes<Operands>, !std::is_void_v<Source> && std::is_same_v<Source, shape_source_of<Operands>>), ...);
  return others & ~unit_axes<Own> & ~(has_long_rows<Own> ? axis_bit(-1) : 0);
}

}  // namespace phasor::detail
