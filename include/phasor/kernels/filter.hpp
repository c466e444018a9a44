// The evaluator of a filter. It reads its operand many times, so that is always in memory: an array, a tile's buffer,
// or a group's exchange buffer.
#pragma once
#include <phasor/expr/filter.hpp>
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

// `Held` is the layout in which a fused operand is taken.
template <class V, int Axis, class F, class Held, class Operand>
struct filter_evaluator : no_runs<filter_evaluator<V, Axis, F, Held, Operand>> {
  using value_type = V;
  using element = stored_t<typename Operand::value_type>;
  using functor_arguments = type_list<const neighbours<element>>;
  static constexpr bool is_fused = fused<Operand>;
  static constexpr const char* step_name = "filter";
  F functor;
  filter_reach reach;
  pack<Operand> operands;

  PHASOR_DETAIL_INLINE V around(const element* line, index_t stride, index_t centre) const {
    const neighbours<element> around{line, stride, reach.line.length == 1 ? 0 : centre, reach};
    return call<V>(functor, around);
  }

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const auto& memory = item<0>(operands).memory;
    coords<R> start = position;
    start[Axis] = 0;
    return around(memory.address(start), memory.strides[Axis], position[Axis]);
  }
};

template <class V, class F, class Held, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const filter_evaluator<V, -1, F, Held, Operand>& e, const Row& row,
                                                     const Layout& layout) {
  using element = stored_t<typename Operand::value_type>;
  const element* const line =
      row.group.publish(converted<element>(fetch(item<0>(e.operands), row, Held{row.group.thread})));
  return make_fragment_in_batches<V, Layout>([&](int slot) { return e.around(line, 1, layout.position(slot)); });
}

}  // namespace phasor::detail
