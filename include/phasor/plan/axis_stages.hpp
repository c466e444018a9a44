// Builds the stages that walk whole axes: reductions, recurrences and running sums. Their operands hold no other stage.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/expr/recur.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/plan/stages.hpp>

namespace phasor::detail {

// Each pass leaves one result for each segment, which the next pass reduces.
template <class Backend, class V, int Rank, axis_set Axes, class F, class E>
void reduce_stages(Backend& backend, const destination<Rank, V>& to, const reduce_op<Axes, F>& op, const E& e) {
  lowering lower{backend};
  auto pass = lower.template reduction_of<Rank>(op, e.shape(), lower(e));
  const index_t segments = pass.cut_into_segments(), results = row_count(to.extents) * to.extents[-1];
  if (segments == 1) return backend.reduce(to, pass, {0, results});

  const auto partial = scratch_leaf<V>(backend, with_extent(shape<Rank>{to.extents}, innermost(Axes), segments));
  backend.reduce(destination_of(partial), pass, {0, partial.size()});
  reduce_stages(backend, to, op, partial);
}

// Walks `inputs`, broadcast to `extents`, in segments of this length.
template <int Axis, class Backend, class V, class State, int Rank, class Step, class Initial, class Inputs>
void recur_stage(Backend& backend, const strided<V, Rank>& values, const strided<State, Rank>& states,
                 const shape<Rank>& extents, index_t segment, const Step& step, const Initial& initial,
                 const Inputs& inputs) {
  const index_t length = extents[Axis];
  const shape<Rank> walks = with_extent(extents, Axis, length == 0 ? 1 : ceil_div(length, segment));
  lowering lower{backend};
  using stage = recurrence_stage<Axis, Rank, V, Step, decltype(lower(initial)), decltype(lower(inputs))>;
  if (walks.size() > 0)
    backend.recur(stage{step, {{lower(initial)}, {lower(inputs)}}, values, states, walks, length, segment});
}

struct running_sum {
  template <class V, class Term>
  PHASOR_DETAIL_INLINE compensated<V> operator()(compensated<V>& sum, const Term& term) const {
    sum.add(term);
    return sum;
  }
};

// A long line is cut into segments: their totals are found, then summed in place, and each starts from those before it.
template <int Axis, class Backend, class V, int Rank, class E, class Sum = compensated_t<V>>
void cumsum_stages(Backend& backend, const strided<V, Rank>& to, const E& e) {
  const index_t length = e.extent(Axis), segment = length <= 4096 ? length : 256, segments = ceil_div(length, segment);
  auto totals = packed_leaf(static_cast<Sum*>(nullptr), with_extent(e.shape(), Axis, 0));
  const auto walk = [&](const strided<V, Rank>& values, const strided<Sum, Rank>& states) {
    const auto before = pad_map<Axis>::make(totals.extent(Axis), 1, 0, segments, pad_mode::constant);
    recur_stage<Axis>(backend, values, states, e.shape(), segment, running_sum{}, view_through(before, totals),
                      make_node(map_op<bundle>{}, e));
  };
  if (segments > 1) {
    const auto found = scratch_leaf<Sum>(backend, with_extent(e.shape(), Axis, segments));
    walk({}, array_of(found));
    cumsum_stages<Axis>(backend, array_of(found), found);
    totals = found;
  }
  walk(to, {});
}

}  // namespace phasor::detail
