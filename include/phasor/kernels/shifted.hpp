// An evaluator, read from some way along one axis. It lets a pass cover one span of time as if that were all there is.
#pragma once
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/host_lookahead.hpp>

namespace phasor::detail {

template <int Axis, class Operand>
struct shifted_evaluator {
  using value_type = typename Operand::value_type;
  index_t distance;
  pack<Operand> operands;

  template <int R>
  PHASOR_DETAIL_INLINE coords<R> source(coords<R> position) const {
    position[Axis] += distance;
    return position;
  }
  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return item<0>(operands).at(source(position));
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return item<0>(operands).is_run(source(position), count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return item<0>(operands).run(source(position));
  }
};

template <int Axis, class Operand>
shifted_evaluator<Axis, Operand> shifted(const Operand& operand, index_t distance) {
  return {distance, {{operand}}};
}

// ---- The operand keeps any loops of its own.

template <int Axis, class Operand, int R>
PHASOR_DETAIL_DEVICE auto load_chunk(const shifted_evaluator<Axis, Operand>& e, const coords<R>& start,
                                     const clipped<chunk_layout>& layout) {
  return load_chunk(item<0>(e.operands), e.source(start), layout);
}

template <int Axis, class Operand, int R, class V>
void evaluate_row(const shifted_evaluator<Axis, Operand>& e, const coords<R>& start, int count, V* values) {
  evaluate_row(item<0>(e.operands), e.source(start), count, values);
}

template <int Axis, class Operand, int R, class V>
void evaluate_chunk(const shifted_evaluator<Axis, Operand>& e, host_chunk<R> chunk, V* values) {
  chunk.start = e.source(chunk.start);
  evaluate_chunk(item<0>(e.operands), chunk, values);
}

template <int Axis, class Operand, int R>
void follow_reads(lookahead& ahead, const shifted_evaluator<Axis, Operand>& e, const coords<R>& first,
                  const coords<R>& last) {
  follow_reads(ahead, item<0>(e.operands), e.source(first), e.source(last));
}

}  // namespace phasor::detail
