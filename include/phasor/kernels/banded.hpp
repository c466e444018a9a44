// The evaluator of a banded matrix. Like a filter's, its operand is always in memory.
#pragma once

#include <phasor/expr/banded.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

// `Held` is the layout in which a fused operand is taken.
template <class V, class Held, class Operand>
struct banded_evaluator : no_runs<banded_evaluator<V, Held, Operand>> {
  using value_type = V;
  using real = precision_t<V>;
  static constexpr bool is_fused = fused<Operand>;
  static constexpr const char* step_name = "filterbank";

  const band* bands;
  const real* weights;
  int outputs, inputs;
  pack<Operand> operands;

  PHASOR_DETAIL_INLINE V weigh(const V* line, index_t stride, index_t output) const {
    const band own = bands[outputs == 1 ? 0 : output];
    const real* weight = weights + own.offset;
    const V* input = line + own.first * stride;
    V sum{};
    int left = own.count;
    PHASOR_DETAIL_ROLLED
    for (; left >= band_group; left -= band_group, weight += band_group, input += band_group * stride) {
      const auto group = *reinterpret_cast<const packet<real, band_group>*>(weight);
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < band_group; ++i) sum += input[i * stride] * group.values[i];
    }
    PHASOR_DETAIL_ROLLED
    for (; left > 0; --left, ++weight, input += stride) sum += *input * *weight;
    return sum;
  }

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const auto& memory = item<0>(operands).memory;
    return weigh(memory.address(along_row(position, -position[-1])), memory.strides[-1], position[-1]);
  }
};

// Adjacent threads take adjacent bands, which are of similar widths, and so leave their loops together.
template <class V, class Held, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const banded_evaluator<V, Held, Operand>& e, const Row& row,
                                                     const Layout& layout) {
  const Held held = layout_for<Held>::make(row.group.thread, e.inputs);
  const V* const line = row.group.publish(converted<V>(fetch(item<0>(e.operands), row, held)), held);
  const Layout here = unhoisted(layout);
  return make_owned_fragment<V>(
      here, [&](int slot) { return here.owns(slot) ? e.weigh(line, 1, unclipped(here).position(slot)) : V{}; });
}

}  // namespace phasor::detail
