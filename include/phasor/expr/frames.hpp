// How footprints compose up a tree: which frames a value lies in, and so which kernel can compute it.
//
// Frames start at a transform, as its rows. They belong to its `engine`: the design of a group FFT, or `tiled_engine`.
#pragma once
#include <phasor/expr/leaf.hpp>

namespace phasor::detail {

// cuFFT or the host's FFT, which take a tile of rows at a time.
struct tiled_engine {};

template <class Engine, int Rank>
struct frames {
  using engine = Engine;
  static constexpr int rank = Rank;
  static constexpr bool is_tiled = std::is_same_v<Engine, tiled_engine>;
};

template <class Op>
concept starts_frames = Op::starts_frames;

// `Fuses` says whether the backend has the row kernel. The type is void for a value that lies in no frames.
template <class E, bool Fuses>
struct frames_trait;
template <class E, bool Fuses = true>
using frames_of = typename frames_trait<E, Fuses>::type;

template <class Frames, int Added>
using with_added_axes = frames<typename Frames::engine, Frames::rank + Added>;

// The frames that E's result lies in if its operand lies in these. A kernel walks the axis just outside them, so it can
// loop only over an axis further out.
template <class E, class Frames>
struct frames_through : first_type<> {};
template <class E, class Engine, int Rank>
struct frames_through<E, frames<Engine, Rank>>
    : std::conditional<(E::needs.loops_over == 0 ? E::needs.axes <= Rank + E::needs.added_axes
                                                 : !frames<Engine, Rank>::is_tiled && -E::needs.loops_over > Rank + 1),
                       frames<Engine, Rank + E::needs.added_axes>, void> {};

// An operand of lower rank is broadcast, so its frames would be computed over and over.
template <class E, class Operand, bool Fuses>
using frames_from = std::conditional_t<(Operand::rank + E::needs.added_axes < E::rank), void,
                                       typename frames_through<E, frames_of<Operand, Fuses>>::type>;

template <class Op, class... Operands, bool Fuses>
struct frames_trait<node<Op, Operands...>, Fuses> : first_type<frames_from<node<Op, Operands...>, Operands, Fuses>...> {
};
template <starts_frames Op, class Operand, bool Fuses>
struct frames_trait<node<Op, Operand>, Fuses>
    : first_type<frames<typename Op::template engine<typename Operand::value_type, Fuses>, 1>> {};

template <class E, bool Fuses = true>
inline constexpr bool has_frames = !std::is_void_v<frames_of<E, Fuses>>;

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
