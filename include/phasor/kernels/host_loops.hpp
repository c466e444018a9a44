// The host's counterparts of the pointwise, reduction and recurrence kernels.
#pragma once
#include <phasor/kernels/recurrence.hpp>
#include <phasor/kernels/reduction.hpp>

namespace phasor::detail {

inline constexpr int host_chunk = 1024;  // elements

// Calls f(i, element i of the row from `start` on) for i in [begin, end).
template <class E, int Rank, class F>
void for_each_element(const E& e, const coords<Rank>& start, int begin, int end, const F& f) {
  if (e.is_run(start, end)) {
    const auto element = e.run(start);
    for (int i = begin; i < end; ++i) f(i, element(place{i, 0}));
  } else {
    for (int i = begin; i < end; ++i) f(i, e.at(along_row(start, i)));
  }
}

template <class Destination, class E, int Rank>
void store_chunk(const Destination& to, const E& e, const coords<Rank>& start, int count) {
  for_each_element(e, start, 0, count, [&](int i, const auto& value) { to.store(along_row(start, i), value); });
}

template <class Destination, class V, int SumRank, class Envelope, class Frames, int Rank>
void store_chunk(const Destination& to, const gather_evaluator<V, SumRank, Envelope, Frames>& e,
                 const coords<Rank>& start, int count) {
  if (!e.is_interior(start, count)) {
    for (int i = 0; i < count; ++i) to.store(along_row(start, i), e.at(along_row(start, i)));
    return;
  }
  V sums[host_chunk]{};
  e.for_each_frame(start, count, [&](const coords<Rank + 1>& frame, int shift) {
    const int end = lesser(static_cast<int>(e.geometry.width), count + shift);
    for_each_element(item<0>(e.operands), frame, greater(shift, 0), end,
                     [&](int i, const auto& term) { sums[i - shift] = sums[i - shift] + term; });
  });
  for (int i = 0; i < count; ++i) to.store(along_row(start, i), sums[i]);
}

// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Destination, class Source>
[[gnu::flatten]] void evaluate_on_this_thread(const Destination to, const Source source, element_range range) {
  const chunking<Destination::rank> chunks{to.extents, range, host_chunk};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto [start, count] = chunks.get(index, to.extents);
    store_chunk(to, source, start, count);
  }
}

// As on a GPU, there is a total for each place in a piece. Along rows, those are then combined as a tree.
template <class Destination, reduces Reduction>
[[gnu::flatten]] void evaluate_on_this_thread(const Destination to, const Reduction source, element_range range) {
  constexpr int width = Reduction::piece_width;
  const chunking<Destination::rank> chunks{to.extents, range, Reduction::along_rows ? 1 : width};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto chunk = chunks.get(index, to.extents);
    int used = Reduction::along_rows ? static_cast<int>(clamped<index_t>(source.extents[-1], 1, width)) : chunk.count;
    typename Reduction::value_type totals[width];
    for (int i = 0; i < used; ++i) totals[i] = source.identity;
    source.for_each_piece(chunk.start, [&](const auto& piece, int count) {
      for_each_element(item<0>(source.operands), piece, 0, Reduction::along_rows ? count : used,
                       [&](int i, const auto& value) { totals[i] = source.combined(totals[i], value); });
    });
    for (; used > chunk.count; used -= used / 2)
      for (int i = 0; i < used / 2; ++i) totals[i] = source.combined(totals[i], totals[i + used - used / 2]);
    for (int i = 0; i < chunk.count; ++i) to.store(along_row(chunk.start, i), totals[i]);
  }
}

// Walks that lie side by side in a row advance together, so that memory is read in order.
template <class Stage>
[[gnu::flatten]] void recur_on_this_thread(const Stage stage, element_range range) {
  constexpr int width = Stage::axis == -1 ? 1 : 256;
  const chunking<Stage::rank> chunks{stage.walks, range, width};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto [walk, count] = chunks.get(index, stage.walks);
    typename Stage::state_type states[width];
    for (int i = 0; i < count; ++i) states[i] = item<0>(stage.operands).at(along_row(walk, i));
    auto start = walk;
    for (start[Stage::axis] = stage.begin(walk); start[Stage::axis] < stage.end(walk); ++start[Stage::axis])
      for_each_element(item<1>(stage.operands), start, 0, count,
                       [&](int i, const auto& inputs) { stage.step(states[i], inputs, along_row(start, i)); });
    for (int i = 0; i < count && stage.states.data; ++i) *stage.states.address(along_row(walk, i)) = states[i];
  }
}

}  // namespace phasor::detail
