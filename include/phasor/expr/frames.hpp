// How footprints compose up a tree: which frames a value lies in, and so which kernel can compute it.
//
// Frames start at a transform, as its rows. They belong to its `engine`: the design of a group FFT, or `tiled_engine`.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor::detail {

// cuFFT or the host's FFT, which take a tile of rows at a time.
struct tiled_engine {
  static constexpr bool takes_columns = false;
};

template <class Engine, int Rank>
struct frames {
  using engine = Engine;
  static constexpr int rank = Rank;
  static constexpr bool is_tiled = std::is_same_v<Engine, tiled_engine>;

  // Adjacent columns share a block, which therefore cannot go along them in order.
  static constexpr int time_axis = Engine::takes_columns ? -every_axis : -Rank - 1;
};

template <class Frames>
inline constexpr bool is_tiled = false;
template <int Rank>
inline constexpr bool is_tiled<frames<tiled_engine, Rank>> = true;

// Whether an operation on these frames gives such frames, from others nearby or earlier.
template <class Frames, class Op>
inline constexpr bool walks_time = Op::needs.walks == Frames::time_axis && !Op::needs.gives_state;

template <class Op>
concept starts_frames = Op::starts_frames;

// `Fuses` says whether the backend has the row kernel. The type is void for a value that lies in no frames.
template <class E, bool Fuses>
struct frames_trait;
template <class E, bool Fuses = true>
using frames_of = typename frames_trait<E, Fuses>::type;

template <class Frames, int Added>
using with_added_axes = frames<typename Frames::engine, Frames::rank + Added>;

// Whether a kernel that holds these frames gets from E down to one of its own transforms.
template <class Frames, class E, bool Fuses>
inline constexpr bool reaches = false;
template <class Engine, int Rank, class Op, class... Operands, bool Fuses>
inline constexpr bool reaches<frames<Engine, Rank>, node<Op, Operands...>, Fuses> =
    starts_frames<Op> || Op::needs.loops_over != 0
        ? std::is_same_v<frames<Engine, Rank>, frames_of<node<Op, Operands...>, Fuses>>
        : (Op::needs.axes <= Rank || walks_time<frames<Engine, Rank>, Op>) &&
              (reaches<frames<Engine, Rank - Op::needs.added_axes>, Operands, Fuses> || ...);

// Whether it meets an operation along time on the way. A tile has no loop over channels, so it holds them side by side,
// as it does other frames; and so does any stage for an operation that gathers them.
template <class Frames, class E, bool Fuses>
inline constexpr bool needs_other_frames = false;
template <class Frames, class Op, class... Operands, bool Fuses>
  requires reaches<Frames, node<Op, Operands...>, Fuses>
inline constexpr bool needs_other_frames<Frames, node<Op, Operands...>, Fuses> =
    ((walks_time<Frames, Op> || (Op::needs.loops_over != 0 && (Frames::is_tiled || gathers_channels(Op::needs)))) ||
     ... || needs_other_frames<with_added_axes<Frames, -Op::needs.added_axes>, Operands, Fuses>);

// The frames that E's result lies in if its operand lies in these. A kernel walks the axis just outside them, so it can
// loop only over an axis further out.
template <class E, class Frames>
struct frames_through : first_type<> {};
template <class E, class Engine, int Rank>
struct frames_through<E, frames<Engine, Rank>>
    : std::conditional<(E::needs.loops_over == 0 ? E::needs.axes <= Rank + E::needs.added_axes ||
                                                       walks_time<frames<Engine, Rank>, typename E::op_type>
                                                 : -E::needs.loops_over > Rank + 1),
                       frames<Engine, Rank + E::needs.added_axes>, void> {};

// An operand of lower rank is broadcast, so its frames would be computed over and over. Channels that lie side by side
// must be adjacent signals.
template <class E, class Operand, bool Fuses>
consteval bool passes_frames() {
  using Frames = frames_of<Operand, Fuses>;
  if constexpr (E::needs.loops_over == 0) return Operand::rank + E::needs.added_axes >= E::rank;
  else if constexpr (std::is_void_v<Frames>) return false;
  else if constexpr (Frames::is_tiled || gathers_channels(E::needs) || needs_other_frames<Frames, Operand, Fuses>)
    return E::needs.loops_over == Frames::time_axis - 1;
  else return true;
}
template <class E, class Operand, bool Fuses>
using frames_from = std::conditional_t<passes_frames<E, Operand, Fuses>(),
                                       typename frames_through<E, frames_of<Operand, Fuses>>::type, void>;

template <class Op, class... Operands, bool Fuses>
struct frames_trait<node<Op, Operands...>, Fuses> : first_type<frames_from<node<Op, Operands...>, Operands, Fuses>...> {
};
template <starts_frames Op, class Operand, bool Fuses>
struct frames_trait<node<Op, Operand>, Fuses>
    : first_type<frames<typename Op::template engine<typename Operand::value_type, Fuses>, 1>> {};

template <class E, bool Fuses = true>
inline constexpr bool has_frames = !std::is_void_v<frames_of<E, Fuses>>;

// Whether E goes along channels that each have windows of their own, and not in a loop of transforms.
template <class E, bool Fuses>
inline constexpr bool joins_channels = false;
template <class E, bool Fuses>
  requires(E::needs.loops_over != 0)
inline constexpr bool joins_channels<E, Fuses> = needs_other_frames<frames_of<E, Fuses>, E, Fuses>;

// The frames that E sums up over time, as a reduction or as a recurrence's last state; or void.
template <class Op, class Frames>
struct summed_up : first_type<> {};
template <class Op, class Frames>
  requires(Op::needs.gives_state ? Op::needs.walks == Frames::time_axis
                                 : (Op::needs.folds& axis_bit(Frames::time_axis)) != 0)
struct summed_up<Op, Frames> : first_type<Frames> {};

template <class E, bool Fuses>
struct summary_trait : first_type<> {};
template <class Op, class... Operands, bool Fuses>
  requires(Op::needs.gives_state || Op::needs.folds != 0)
struct summary_trait<node<Op, Operands...>, Fuses>
    : first_type<std::conditional_t<(Op::needs.gives_state && Operands::rank < node<Op, Operands...>::rank), void,
                                    typename summed_up<Op, frames_of<Operands, Fuses>>::type>...> {};
template <class E, bool Fuses = true>
using summed_frames_of = typename summary_trait<E, Fuses>::type;

template <class E, bool Fuses = true>
inline constexpr bool sums_up_time = !std::is_void_v<summed_frames_of<E, Fuses>>;
template <class E, bool Fuses>
inline constexpr bool accumulates = sums_up_time<E, Fuses> && !E::needs.gives_state;

// The first operation that can end the kernel of its operand's rows, among those that E reaches elementwise; or void.
template <class E, bool Fuses>
struct sink_trait : first_type<> {};
template <class E, bool Fuses = true>
using sink_of = typename sink_trait<E, Fuses>::type;

template <class Op, class... Operands, bool Fuses>
  requires elementwise<node<Op, Operands...>>
struct sink_trait<node<Op, Operands...>, Fuses> : first_type<sink_of<Operands, Fuses>...> {};
template <class Op, class Rows, bool Fuses>
  requires(Op::needs.ends_kernel && frames_of<Rows, Fuses>::rank == 1)
struct sink_trait<node<Op, Rows>, Fuses> : first_type<node<Op, Rows>> {};

// An array that can be read as it is.
template <class E>
concept plain_memory = memory_leaf<E> && !narrow<element_t<E>>;

// Whether E holds anything that cannot be computed an element at a time.
template <class E>
inline constexpr bool needs_stages = false;
template <class Op, class... Operands>
inline constexpr bool needs_stages<node<Op, Operands...>> =
    Op::needs.result == gives::whole_result ||
    (Op::needs.operands == reads::repeatedly && !(plain_memory<Operands> && ...)) || (needs_stages<Operands> || ...);

// Whether the type of E shows that its last axis has extent 1.
template <class E>
inline constexpr bool has_one_per_row = false;
template <class Op, class... Operands>
inline constexpr bool has_one_per_row<node<Op, Operands...>> =
    Op::needs.one_per_row || (sizeof...(Operands) > 0 && elementwise<node<Op, Operands...>> &&
                              ((Operands::rank == 0 || has_one_per_row<Operands>) && ...));

template <class E>
inline constexpr bool has_transform = false;
template <class Op, class... Operands>
inline constexpr bool has_transform<node<Op, Operands...>> = (starts_frames<Op> || ... || has_transform<Operands>);

}  // namespace phasor::detail
