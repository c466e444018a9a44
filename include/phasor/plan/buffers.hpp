// Where a value's buffer lies in a tile, and the step that fills it.
#pragma once
#include <phasor/core/arena.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/plan/scope.hpp>
#include <phasor/plan/stage.hpp>

namespace phasor::detail {

template <class Backend>
tile_steps<Backend>& tile_steps_of(const site& at) {
  return *static_cast<tile_steps<Backend>*>(at.tile_steps);
}

template <class Scope, class E, int Rank = Scope::row_rank + Scope::frames_type::rank>
coords<Rank> buffer_extents(const E& e, const site& at) {
  coords<Rank> extents = trailing<Rank>(frame_extents<Scope>(e));
  for (int axis = 0; axis < Scope::row_rank; ++axis) extents[axis] = at.row_extents[axis];
  return extents;
}

template <class Backend, class Scope, bool OfValue, class V, class E, int Rank>
buffer_evaluator<V, Rank> reserve_buffer(const E& e, const coords<Rank>& extents, const site& at) {
  coords<Rank> padded = extents;
  index_t step = 1;
  if constexpr (!OfValue && starts_frames<typename E::op_type>)
    e.op.template space_out<Backend::fuses>(padded[-1], step);
  coords<Rank> strides = broadcast_strides(packed_strides(padded), extents);
  strides[-1] *= step;
  const index_t pitch = std::is_same_v<V, no_value> ? 0 : frame_size(trailing<Scope::frames_type::rank>(padded));
  index_t& used = tile_steps_of<Backend>(at).buffer_bytes;
  return {{{nullptr, strides}}, std::exchange(used, used + tile_row_bytes<V>(pitch)), pitch};
}

template <class Backend, class E, class V, int Rank, class Indices, class... Operands>
void add_buffer_step(Backend& backend, arena& storage, const E* e, const coords<Rank>& extents,
                     const buffer_evaluator<V, Rank>& buffer, const indexed_pack<Indices, Operands...>& from,
                     const site& at) {
  using Step = buffer_step<Backend, E, V, Rank, Operands...>;
  tile_steps_of<Backend>(at).append(storage.keep(Step{{Step::fill}, e, extents, buffer, from}), backend, at.rows);
}

}  // namespace phasor::detail
