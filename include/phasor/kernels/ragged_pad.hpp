// The evaluator of ragged_pad_op: a pad_map that is made for each item, from its length.
#pragma once

#include <phasor/expr/index_maps.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class V, int Axis, class Values, class Lengths>
struct ragged_pad_evaluator {
  using value_type = V;

  index_t before, after, extent;
  index_t capacity;  // the operand's extent
  pad_mode mode;
  pack<Values, Lengths> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const pad_map<Axis> map = map_at(position);
    return map.covers(position) ? V{item<0>(operands).at(map.source(position))} : V{};
  }

  // Rows of nothing but zeros are runs too, since they may be most of a batch. They load nothing.
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const pad_map<Axis> map = map_at(position);
    const bool zeros = is_past(map, position) && capacity >= (Axis == -1 ? count : 1);
    return (zeros || map.is_run(position, count)) && item<0>(operands).is_run(run_source(map, position), count);
  }

  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    const pad_map<Axis> map = map_at(position);
    return [zeros = is_past(map, position), from = item<0>(operands).run(run_source(map, position))](place offset) {
      return zeros ? V{} : V{from(offset)};
    };
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE pad_map<Axis> map_at(const coords<R>& position) const {
    return pad_map<Axis>::make(item<1>(operands).at(position), before, after, extent, mode);
  }

  template <int R>
  PHASOR_DETAIL_INLINE static bool is_past(const pad_map<Axis>& map, const coords<R>& position) {
    return map.run_source(position)[Axis] >= map.end;
  }

  template <int R>
  PHASOR_DETAIL_INLINE static coords<R> run_source(const pad_map<Axis>& map, const coords<R>& position) {
    coords<R> source = map.run_source(position);
    if (is_past(map, position)) source[Axis] = 0;
    return source;
  }
};

}  // namespace phasor::detail
