// Where each part of an expression is computed, as far as its type says: in the stage at hand, or in an earlier one.
#pragma once
#include <phasor/expr/view.hpp>

namespace phasor::detail {

// Whether a kernel that holds these frames can do E's own work.
template <class Frames, class E, bool Fuses>
inline constexpr bool stays_within = false;
template <class Engine, int Rank, class E, bool Fuses>
inline constexpr bool stays_within<frames<Engine, Rank>, E, Fuses> =
    E::needs.loops_over == 0 && (E::needs.axes <= Rank || reaches<frames<Engine, Rank>, E, Fuses>);

// Whether that work is along time.
template <class Frames, class E, bool Fuses>
inline constexpr bool is_along_time = false;
template <class Frames, class E, bool Fuses>
  requires(E::needs.walks == Frames::time_axis)
inline constexpr bool is_along_time<Frames, E, Fuses> = reaches<Frames, E, Fuses>;

template <class Frames, class E>
using operand_frames = with_added_axes<Frames, -E::needs.added_axes>;

// How often such a kernel meets the node type Part on the way from E to its transforms.
template <class Part, class Frames, class E>
inline constexpr index_t occurrences = 0;
template <class Part, class Frames, class Op, class... Operands>
  requires(contains<Part, node<Op, Operands...>> && reaches<Frames, node<Op, Operands...>, true>)
inline constexpr index_t occurrences<Part, Frames, node<Op, Operands...>> =
    (index_t{std::is_same_v<Part, node<Op, Operands...>>} + ... +
     occurrences<Part, operand_frames<Frames, node<Op, Operands...>>, Operands>);

template <class E>
inline constexpr bool has_transform_in_place = false;
template <class Op, class... Operands>
inline constexpr bool has_transform_in_place<node<Op, Operands...>> =
    starts_frames<Op> || (elementwise<node<Op, Operands...>> && (has_transform_in_place<Operands> || ...));

// Whether an array beside E's transforms could have far more rows than they have, with no transform for each of those.
template <class Frames, class E>
inline constexpr bool may_broadcast_frames = false;
template <class Frames, class Op, class... Operands>
  requires(sizeof...(Operands) > 1 && !has_transform_in_place<node<Op, Operands...>>)
inline constexpr bool may_broadcast_frames<Frames, node<Op, Operands...>> =
    ((Operands::rank > Frames::rank && !reaches<Frames, Operands, true>) || ...);

// Whether E's transforms lie along another axis, and `turned` brings them to the rows.
template <class E, bool Fuses, int Axis = exchanged_axis<E>>
inline constexpr bool has_columns = has_frames<decltype(turned(swap_map<Axis, -1>{}, std::declval<const E&>())), Fuses>;
template <class E, bool Fuses>
inline constexpr bool has_columns<E, Fuses, 0> = false;

// Whether E is the result of a kernel with transforms.
template <class E, bool Fuses>
inline constexpr bool ends_a_stage =
    has_frames<E, Fuses> || !std::is_void_v<sink_of<E, Fuses>> || has_columns<E, Fuses>;

// A group can also sum away a short axis of data with no transform, such as the branches of a polyphase filter.
template <class Frames, class E>
inline constexpr bool can_loop_over = false;
template <class Engine, int Rank, class Op, class Operand>
inline constexpr bool can_loop_over<frames<Engine, Rank>, node<Op, Operand>> =
    !frames<Engine, Rank>::is_tiled && -Op::needs.loops_over > Rank&& Operand::rank > node<Op, Operand>::rank &&
    !has_transform<Operand>;

// Whether E goes to scratch, in an earlier stage. That stage takes along all the work that it can fuse. `Frames` is
// void for a stage without transforms.
template <class Frames, class E, bool Fuses>
constexpr bool is_apart() {
  if constexpr (!needs_stages<E> || reaches<Frames, E, Fuses>) return false;
  else if constexpr (ends_a_stage<E, Fuses> || stored_reference<E>) return true;
  else return is_whole<E> && !stays_within<Frames, E, Fuses> && !can_loop_over<Frames, E>;
}

template <class E>
concept may_prefer_passes = requires(const E& e) { e.op.prefers_passes(); };

// Whether a tile keeps E, which is a reference or is not cheap. Only a stage's own sink may add up the tile's buffers.
template <class Frames, class E, bool Fuses>
constexpr bool needs_buffer() {
  if constexpr (reference_node<E>) return reaches<Frames, E, Fuses> && is_cheap<operand_type<E>>;
  else if constexpr (is_whole<E> || reaches<Frames, E, Fuses>) return true;
  else
    return needs_stages<E> &&
           (E::needs.ends_kernel || E::needs.one_per_row || (may_prefer_passes<E> && E::needs.axes <= Frames::rank));
}

// The first value that a let stores, among those that E reaches elementwise; or void.
template <class E>
struct first_stored : first_type<> {};
template <class Op, class... Operands>
  requires elementwise<node<Op, Operands...>>
struct first_stored<node<Op, Operands...>> : first_type<typename first_stored<Operands>::type...> {};
template <stored_reference E>
struct first_stored<E> : first_type<E> {};

}  // namespace phasor::detail
