// A reduction over the frames of a transform. Its own stage accumulates each segment of frames, as a recurrence, and
// the few totals are combined where they are used. The order depends only on the shape.
#pragma once
#include <phasor/core/arena.hpp>
#include <phasor/expr/frames.hpp>
#include <phasor/kernels/frame_loops.hpp>
#include <phasor/kernels/host_loops.hpp>

namespace phasor::detail {

// ---- Segments.

// Short pieces are totalled first, so that a long segment does not drift. The two move as wider words, which keeps
// them clear of bank conflicts.
template <class V>
struct alignas(alignof(V) <= 8 ? 2 * alignof(V) : alignof(V)) running_total {
  V piece, total;
};
template <class V>
struct number_traits<running_total<V>> {
  static constexpr bool has_real = false, has_imag = false;
  using precision = precision_t<V>;
};

template <class V, class F>
struct accumulating_step {
  F combiner;
  V identity;

  PHASOR_DETAIL_INLINE void operator()(running_total<V>& state, const V& term, bool ends_piece) const {
    state.piece = call<V>(combiner, state.piece, term);
    if (ends_piece) state = {identity, finished(state)};
  }
  PHASOR_DETAIL_INLINE V finished(const running_total<V>& state) const {
    return call<V>(combiner, state.total, state.piece);
  }
};

template <int Axis>
struct piece_ends {
  using value_type = bool;
  static constexpr index_t piece = 128;

  template <int R>
  PHASOR_DETAIL_INLINE bool at(const coords<R>& position) const {
    return (position[Axis] & (piece - 1)) == piece - 1;
  }
};

// On the host, a tile of wide frames has only a few, and fetching each state by itself would take longer than adding to
// it. So a row's pieces are carried together, and then its totals.
template <int Axis, int Rank, number V, class F, class Initial, class Inputs>
  requires(Axis < -2)
[[gnu::flatten, gnu::noinline]] PHASOR_DETAIL_SAME_BITS void recur_on_this_thread(
    const recurrence_stage<Axis, Rank, no_value, V, accumulating_step<V, F>, Initial, Inputs> stage,
    element_range range) {
  constexpr int width = 264;
  const auto& [terms, ends] = item<1>(stage.operands).operands;
  const chunking<Rank> chunks{stage.walks, range, width};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto chunk = chunks.get(index, stage.walks);
    auto walk = chunk.start;
    walk[Axis] += stage.first_segment;
    const time_span steps = stage.steps(walk);
    V pieces[2 * width];
    V* const totals = pieces + chunk.count;
    void* const carried = stage.carried.address(walk);
    const std::size_t bytes = 2 * sizeof(V) * chunk.count;
    if (steps.begin > walk[Axis] * stage.segment) memcpy(static_cast<void*>(pieces), carried, bytes);
    else
      for (int i = 0; i < 2 * chunk.count; ++i) pieces[i] = stage.functor.identity;

    auto start = walk;
    for (start[Axis] = steps.begin; start[Axis] < steps.end; ++start[Axis]) {
      for_each_element(terms.value, start, 0, chunk.count,
                       [&pieces, add = stage.functor.combiner](index_t i, const auto& term) {
                         assign_parts(pieces[i], call<V>(add, convert<V>(pieces[i]), convert<V>(term)));
                       });
      if (!ends.value.at(start)) continue;
      for (int i = 0; i < chunk.count; ++i)
        totals[i] = stage.functor.finished({std::exchange(pieces[i], stage.functor.identity), totals[i]});
    }

    if (stage.hands_on && steps.end == stage.span.end) memcpy(carried, pieces, bytes);
    if (steps.end < lesser((walk[Axis] + 1) * stage.segment, stage.length)) continue;
    for (int i = 0; i < chunk.count; ++i)
      *stage.states.address(along_row(walk, i)) = stage.functor.finished({pieces[i], totals[i]});
  }
}

struct segmenting {
  index_t length, room;  // the frames in a segment, and how many totals have a place
};

// Enough segments to fill a GPU, each long enough to outweigh storing its totals.
struct usual_segments {
  template <int Axis, int Rank>
  static segmenting of(const shape<Rank>& from) {
    constexpr index_t enough = 2048, shortest = 32, unit = 8;
    const auto signals = greater<index_t>(row_count(leading<Rank + Axis + 1>(extents_of(from))), 1);
    const index_t length =
        ceil_div(greater(ceil_div(from[Axis], greater<index_t>(enough / signals, 1)), shortest), unit) * unit;
    return {length, greater<index_t>(ceil_div(from[Axis], length), 1)};
  }
};

template <int Axis, class Reducing, class Segments>
struct segment_totals_op : Reducing {
  static constexpr footprint needs{.axes = -Axis,
                                   .operands = reads::elsewhere,
                                   .result = gives::whole_result,
                                   .walks = Axis,
                                   .carries = true,
                                   .gives_state = true};

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, Segments::template of<Axis>(from).room);
  }

  template <class E>
  static index_t length_of(const E& e) {
    return operand_of(e).extent(Axis);
  }

  template <int Rank, class E, class Operand, class V = typename E::value_type>
  auto over_time(const E& e, const Operand& operand) const {
    const V identity = this->reducer.value.template identity<V>();
    return recurrence_over<Axis>(extents_of(operand_of(e).shape()),
                                 Segments::template of<Axis>(operand_of(e).shape()).length,
                                 accumulating_step<V, decltype(this->combiner())>{this->combiner(), identity},
                                 scalar_evaluator<running_total<V>>{{identity, identity}},
                                 bundled(this->template terms<V>(operand), one_per_row<piece_ends<Axis>>{}),
                                 strided<no_value, Rank>{}, strided<V, Rank>{});
  }
};

// ---- Their totals.

// Combines `terms` stored totals for each element. Unless it `Keeps` the time axis, positions lack that.
template <class V, int Rank, axis_set Axes, int TimeAxis, bool Keeps, class F>
struct totals_evaluator {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  F functor;
  V identity;
  coords<Rank> results{}, terms{};  // along each axis, one of the two is 1
  strided<const V, Rank> totals{};  // with strides between results
  coords<Rank> steps{};             // between terms
  index_t count = 0;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    if (count == 0) return identity;
    const V* const first = address(position);
    V total = *first;
    coords<Rank + 1> term{};
    PHASOR_DETAIL_ROLLED
    for (index_t i = 1; i < count; ++i) {
      next_row(term, leading<Rank + 1>(terms));
      total = call<V>(functor, total, first[dot(leading<Rank>(term), steps)]);
    }
    return total;
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return count == 1 && totals.has_unit_stride();
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [first = address(position)](place offset) { return *offset.in(first); };
  }

  // Passes of a reduction, until an element has few terms left, or just one if it is read many times.
  template <class Run>
  void shorten(Run& run, bool is_broadcast) {
    const index_t most = is_broadcast ? 1 : segment_pieces;
    while (count > most && frame_size(results) > 0) {
      memory_evaluator<V, Rank> all{totals};
      for (int axis = 0; axis < Rank; ++axis) all.memory.strides[axis] += steps[axis];
      reduction<V, Rank, Axes, F, decltype(all)> pass{functor, identity, terms, {{all}}};
      coords<Rank> extents = results;
      extents[innermost(Axes)] = pass.cut_into_segments(row_count(results));
      const strided<V, Rank> partial = run.template scratch<V>(extents);
      run.reduce(destination<Rank, V>{extents, {{partial}}}, pass);
      read(partial.data, extents, partial.strides);
    }
  }

  void read(const V* data, const coords<Rank>& extents, const coords<Rank>& strides) {
    results = collapsed(extents, Axes);
    terms = collapsed(extents, ~Axes);
    count = frame_size(terms);
    totals = {data, broadcast_strides(strides, results)};
    steps = broadcast_strides(strides, terms);
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE const V* address(const coords<R>& position) const {
    if constexpr (Keeps) return totals.address(position);
    else return totals.address(with_axis<TimeAxis>(position, 0));
  }
};

template <axis_set Axes, int TimeAxis, bool Keeps, class Segments = usual_segments, class Run, class Op, class E>
auto accumulate(Run& run, const Op& op, const E& operand, arena& storage) {
  using Totals = segment_totals_op<TimeAxis, typename Op::reducing_type, Segments>;
  const auto& segments = storage.keep(make_node(Totals{op}, operand));
  using V = typename node<Totals, E>::value_type;
  totals_evaluator<V, E::rank, Axes, TimeAxis, Keeps, decltype(op.combiner())> all{
      op.combiner(), op.reducer.value.template identity<V>()};
  const auto array = run.planner.stored(segments, {"each segment of frames", "has a total of its own"});
  coords<E::rank> extents = segments.shape(), strides = array.strides;
  extents[TimeAxis] =
      greater<index_t>(ceil_div(operand.extent(TimeAxis), Segments::template of<TimeAxis>(operand.shape()).length), 1);
  if constexpr ((Axes & axis_bit(-1)) != 0) {  // a pass is fastest along rows
    std::swap(extents[TimeAxis], extents[-1]);
    std::swap(strides[TimeAxis], strides[-1]);
    for (int axis = -2; axis >= -E::rank; --axis)  // so the totals of a whole batch are one row
      if ((Axes & axis_bit(axis)) != 0 && strides[axis] == strides[-1] * extents[-1])
        extents[-1] *= std::exchange(extents[axis], 1);
  }
  all.read(array.data, extents, strides);
  return all;
}

}  // namespace phasor::detail
