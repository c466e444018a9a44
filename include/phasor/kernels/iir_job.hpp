// What the kernels and host loops of a recursive filter have in common.
#pragma once
#include <phasor/kernels/destination.hpp>

namespace phasor::detail {

// The filtering of each row of `to.extents`. States are [rows..., sections, 2]. An array without data is not wanted.
template <class V, int Rank, class Initial, class Source>
struct iir_job {
  using value_type = V;
  static constexpr int rank = Rank;

  destination<Rank, V> to;
  strided<V, Rank + 1> last_state;
  pack<Initial, Source> operands;
  int section_count;
  bool starts_steady;  // not from `initial`, but as if the row's first sample had always been the input

  PHASOR_DETAIL_INLINE const Source& source() const { return item<1>(operands); }
  PHASOR_DETAIL_INLINE const strided<V, Rank>& values() const { return item<0>(to.arrays); }
  PHASOR_DETAIL_INLINE V initial(const coords<Rank>& row, index_t section, index_t index) const {
    return item<0>(operands).at(in_state(row, section, index));
  }

  PHASOR_DETAIL_INLINE static coords<Rank + 1> in_state(const coords<Rank>& row, index_t section, index_t index) {
    coords<Rank + 1> position = leading<Rank + 1>(row);
    position[-2] = section;
    position[-1] = index;
    return position;
  }
};

}  // namespace phasor::detail
