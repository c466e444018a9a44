// What lowering knows at compile time about the place of a node in its stage.
#pragma once
#include <phasor/expr/resolve.hpp>
#include <phasor/plan/placement.hpp>

namespace phasor::detail {

// The way from a stage's root down to a node.
template <class Frames = void, int RowRank = 0, class Root = void, index_t Shared = 1, bool MayBroadcast = false>
struct scope {
  using frames_type = Frames;
  using root = Root;
  static constexpr int row_rank = RowRank;   // the axes outside the frames
  static constexpr index_t shared = Shared;  // how often the nearest shared value above occurs
  static constexpr bool may_broadcast = MayBroadcast;
};

// How a stage holds a value that it uses several times.
enum class holding : unsigned char {
  by_type,    // equal types are taken for equal values, which lets them stay in registers
  by_value,   // each distinct value has a slot or a buffer
  over_time,  // each has a window of frames
  by_channel  // each has one for each channel
};

// Whether E names a transform that is taken to differ from all others of its type, and so can have registers of its
// own.
template <holding Holds, class E>
inline constexpr bool names_own_transform = false;
template <holding Holds, class Tag, bool Stored, starts_frames Op, class Input>
inline constexpr bool names_own_transform<Holds, node<reference_op<Tag, true, Stored>, node<Op, Input>>> =
    Holds <= holding::by_value && std::is_same_v<Tag, second_name<Tag::value>>;

// Those of the `occurrences` that have such a name.
template <holding Holds, class Part, class Frames, class E>
inline constexpr index_t own_occurrences = 0;
template <holding Holds, class Part, class Frames, class Op, class... Operands>
  requires(starts_frames<typename Part::op_type> && occurrences<Part, Frames, node<Op, Operands...>> > 0)
inline constexpr index_t own_occurrences<Holds, Part, Frames, node<Op, Operands...>> =
    (index_t{names_own_transform<Holds, node<Op, Operands...>> && (std::is_same_v<Part, Operands> && ...)} + ... +
     own_occurrences<Holds, Part, operand_frames<Frames, node<Op, Operands...>>, Operands>);

// The expressions that a stage computes.
template <holding Holds, class Frames, class... Es>
struct stage_root {
  static constexpr holding holds = Holds;
  template <class Part>
  static constexpr index_t occurrences_of =
      ((occurrences<Part, Frames, Es> - own_occurrences<Holds, Part, Frames, Es>)+...);

  // What is below E is shared apart from E only if it occurs more often than this.
  template <class E>
  static constexpr index_t occurrences_within() {
    if constexpr (names_own_transform<Holds, E>) return (occurrences<operand_type<E>, Frames, Es> + ...);
    else return (occurrences<E, Frames, Es> + ...);
  }

  // For the operand of an operation along channels.
  using in_a_loop = stage_root<lesser(Holds, holding::by_value), Frames, Es...>;
  using side_by_side = stage_root<holding::by_channel, Frames, Es...>;
};

template <class Scope>
concept timed = Scope::root::holds >= holding::over_time;

// Whether the stage carries E's state from frame to frame.
template <class Scope, class E>
concept carries_in = timed<Scope> && E::needs.carries && E::needs.walks == Scope::frames_type::time_axis;

template <class Scope, class E>
auto frame_extents(const E& e) {
  return trailing<Scope::frames_type::rank>(extents_of(e.shape()), 1);
}

// How an operation takes an operand, if not as a fragment in one layout.
struct in_any_form {};
struct by_element {};
struct from_memory {};

template <class Form, class Evaluator>
inline constexpr bool has_form =
    std::is_same_v<Form, in_any_form> || !fused<Evaluator> || std::is_same_v<layout_of<Evaluator>, Form>;
template <class Evaluator>
inline constexpr bool has_form<from_memory, Evaluator> =
    requires(Evaluator e) { requires std::is_same_v<decltype(*e.memory.data), const typename Evaluator::value_type&>; };

// What tells a step from all others of its type, if it is known to have one value.
template <class E>
struct tag_trait : first_type<> {};
template <class Level, bool Stored, class Value>
struct tag_trait<node<reference_op<Level, true, Stored>, Value>> : first_type<type_list<Level, Value>> {};
template <class E>
using tag_of = typename tag_trait<E>::type;

}  // namespace phasor::detail
