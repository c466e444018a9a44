// A slice of a transform's frames is a transform of fewer frames, which is best when there is one. Several that are
// shifts of each other would transform each frame again, so the stage takes them from one window instead.
#pragma once
#include <phasor/core/arena.hpp>
#include <phasor/plan/placement.hpp>

namespace phasor::detail {

// Shifts that are further apart would need a window that costs more than the transforms.
inline constexpr index_t farthest_shift = 32;

// For a transform of a slice of frames: the transform of them all. Otherwise void.
template <class E>
struct unshifted_trait : first_type<> {};
template <starts_frames Op, has_reach Map, class Input>
  requires(Map::axis == -2)
struct unshifted_trait<node<Op, node<view_op<Map>, Input>>> : first_type<node<Op, Input>> {};
template <class E>
using unshifted = typename unshifted_trait<E>::type;

// The first such transform that the stage meets from E on, of those whose frames it takes more than once from Root on.
template <class Frames, class Root, class E, bool Fuses>
struct shared_shift : first_type<> {};
template <class Frames, class Root, class Op, class... Operands, bool Fuses>
  requires(Op::needs.loops_over == 0 && reaches<Frames, node<Op, Operands...>, Fuses>)
struct shared_shift<Frames, Root, node<Op, Operands...>, Fuses> {
  using E = node<Op, Operands...>;
  static consteval bool is_shared() {
    if constexpr (std::is_void_v<unshifted<E>> || Frames::time_axis != -2) return false;
    else return occurrences<E, frames_of<Root>, Root> + occurrences<unshifted<E>, frames_of<Root>, Root> > 1;
  }
  using type = first_type_t<std::conditional_t<is_shared(), E, void>,
                            typename shared_shift<operand_frames<Frames, E>, Root, Operands, Fuses>::type...>;
};
template <class E, bool Fuses>
using shared_shift_of = typename shared_shift<frames_of<E, Fuses>, E, E, Fuses>::type;

// Whether the transforms of this type in e are different shifts of one, and none is far from the others.
template <class Shift, class E>
bool are_nearby_shifts(const E& e) {
  const Shift* first = nullptr;
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (std::is_same_v<N, Shift>) first = first ? first : &part;
  });
  const time_reach own = operand_of(*first).op.reach();
  time_reach all = own;
  bool differ = false;
  const auto meet = [&](const auto& input, const time_reach& reach) {
    const bool is_same_input = same_values(input, operand_of(operand_of(*first)));
    all = all.with(reach);
    differ = differ || (is_same_input && reach != own);
  };
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (std::is_same_v<N, Shift>) meet(operand_of(operand_of(part)), operand_of(part).op.reach());
    if constexpr (std::is_same_v<N, unshifted<Shift>>) meet(operand_of(part), {});
  });
  return differ && all.last - all.first <= farthest_shift;
}

// e with each Shift that the stage meets as a slice of the whole transform. It lasts as long as e and `storage`.
template <class Shift, class Frames, bool Fuses, class E>
auto with_shifts_last(const E& e, arena& storage) {
  if constexpr (std::is_same_v<E, Shift>) {
    return make_node(operand_of(e).op, make_node(e.op, operand_of(operand_of(e))));
  } else if constexpr (!contains<Shift, E> || !reaches<Frames, E, Fuses> || E::needs.loops_over != 0) {
    return e;
  } else if constexpr (reference_node<E>) {
    return make_node(e.op, storage.keep(with_shifts_last<Shift, Frames, Fuses>(operand_of(e), storage)));
  } else {
    return rebuild(
        e, [&](const auto& from) { return with_shifts_last<Shift, operand_frames<Frames, E>, Fuses>(from, storage); });
  }
}

}  // namespace phasor::detail
