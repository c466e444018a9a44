// The evaluator of margins_op: each sample gathers the parts of the margins that padding would have copied from it.
#pragma once
#include <phasor/expr/index_maps.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class V, class Head, class Tail>
struct margins_evaluator : no_runs<margins_evaluator<V, Head, Tail>> {
  using value_type = V;
  pad_map<-1> padding;
  index_t margin;
  pack<Head, Tail> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const index_t length = padding.length, sample = length == 1 ? 0 : position[-1];
    V sum{};
    if (margin == 0 || (margin < sample && sample < length - 1 - margin)) return sum;

    // A sample has copies a period apart, and so has its mirror image. With no period, only the ends have copies.
    const index_t image = padding.mirror - sample, step = greater<index_t>(padding.period, 1);
    const bool repeats = padding.period > 0, has_image = length <= image && image < padding.period;
    coords<R> copy = position;
    PHASOR_DETAIL_ROLLED
    for (int mirrored = 0; mirrored <= has_image; ++mirrored) {
      const index_t base = mirrored ? image : sample;
      PHASOR_DETAIL_ROLLED
      for (copy[-1] = margin + base - step; copy[-1] >= 0 && (repeats || sample == 0); copy[-1] -= step)
        sum += item<0>(operands).at(copy);
      PHASOR_DETAIL_ROLLED
      for (copy[-1] = base + (mirrored ? 0 : step) - length; copy[-1] < margin && (repeats || sample == length - 1);
           copy[-1] += step)
        sum += item<1>(operands).at(copy);
    }
    return sum;
  }
};

}  // namespace phasor::detail
