// Costly elements, which the planner stores first if they would be computed over and over. Only the sizes say whether
// they would, so one kernel serves both cases.
#pragma once
#include <phasor/kernels/host_chunks.hpp>

namespace phasor::detail {

template <class V, int Rank, class Computed>
struct stored_or {
  using value_type = V;
  memory_evaluator<V, Rank> stored;  // without data if they are computed
  pack<Computed> operands;

  PHASOR_DETAIL_INLINE bool is_stored() const { return stored.memory.data != nullptr; }

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    return is_stored() ? stored.at(position) : V{item<0>(operands).at(position)};
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return is_stored() && stored.is_run(position, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return stored.run(position);
  }
};

// ---- The computed elements keep any loops of their own.

template <class V, int Rank, class Computed, int R>
PHASOR_DETAIL_DEVICE auto load_chunk(const stored_or<V, Rank, Computed>& e, const coords<R>& start,
                                     const clipped<chunk_layout>& layout) {
  if (e.is_stored()) return load_fragment(e.stored, start, layout);
  return converted<V, clipped<chunk_layout>>(load_chunk(item<0>(e.operands), start, layout));
}

template <class V, int Rank, class Computed>
inline constexpr bool has_own_loop<stored_or<V, Rank, Computed>> = has_own_loop<Computed>;

template <class V, int Rank, class Computed, int R, class To>
void evaluate_row(const stored_or<V, Rank, Computed>& e, const coords<R>& start, int count, To* values) {
  if (e.is_stored()) evaluate_row(e.stored, start, count, values);
  else evaluate_row(item<0>(e.operands), start, count, values);
}

template <class V, int Rank, class Computed, int R>
void evaluate_chunk(const stored_or<V, Rank, Computed>& e, const host_chunk<R>& chunk, V* values) {
  if (e.is_stored()) evaluate_chunk(e.stored, chunk, values);
  else evaluate_chunk(item<0>(e.operands), chunk, values);
}

}  // namespace phasor::detail
