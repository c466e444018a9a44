// The host's counterparts of the pointwise, reduction and recurrence kernels.
#pragma once
#include <bit>
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/kernels/reduction.hpp>

namespace phasor::detail {

template <class Destination, int Rank, class V>
void store_chunk(const Destination& to, const host_chunk<Rank>& chunk, const V* values) {
  if constexpr (std::is_same_v<Destination, destination<Rank, V>>) {
    copy_block<V>({values, chunk.count, 1}, block_in(item<0>(to.arrays), chunk), chunk.rows, chunk.count);
  } else {
    for (int r = 0; r < chunk.rows; ++r)
      for (int i = 0; i < chunk.count; ++i) to.store(along_row(chunk.row(r), i), *values++);
  }
}

// Where a chunk can be evaluated straight into the destination; null if it must be stored afterwards.
template <class Destination, class Source, int Rank, class V = typename Source::value_type>
V* place_for(const Destination& to, const Source& source, const host_chunk<Rank>& chunk) {
  if constexpr (std::is_same_v<Destination, destination<Rank, V>>) {
    const strided<V, Rank>& array = item<0>(to.arrays);
    const auto is_written = [&](const auto& read) { return static_cast<const void*>(read.data) == array.data; };
    if (is_packed_in(array, chunk) && !any_array(source, is_written)) return array.address(chunk.start);
  }
  return nullptr;
}

// How many rows to take together, so that an array that lies across them has each cache line used up while it is at
// hand.
template <class Destination, class Source>
int band_rows(const Destination& to, const Source& source) {
  const auto across = [](const auto&... array) { return (lies_across(array) || ...); };
  if constexpr (Destination::rank > 1)
    if (to.arrays.apply(across) || any_array(source, across))
      return static_cast<int>(lesser<index_t>(to.extents[-2], 16));
  return 1;
}

template <class Destination, class Source>
[[gnu::flatten, gnu::noinline]] PHASOR_DETAIL_SAME_BITS void evaluate_on_this_thread(const Destination& to,
                                                                                     const Source& source,
                                                                                     element_range range) {
  using V = typename Source::value_type;
  chunk_walk walk{to.extents, range, band_rows(to, source)};
  for (host_chunk<Destination::rank> chunk; walk.next(chunk);) {
    chunk_values<V> spare;
    V* const direct = place_for(to, source, chunk);
    evaluate_chunk(source, chunk, direct ? direct : spare.at);
    if (!direct) store_chunk(to, chunk, spare.at);
  }
}

// Values with each of their real parts in an array of its own, as a loop must have them to be vectorised.
template <class V, int Count>
class split_array {
 public:
  PHASOR_DETAIL_HOST_INLINE V get(index_t i) const {
    parts of_value;
    unrolled<part_count>([&](int part) { of_value.at[part] = arrays_[part][i]; });
    return std::bit_cast<V>(of_value);
  }
  PHASOR_DETAIL_HOST_INLINE void set(index_t i, const V& value) {
    const auto of_value = std::bit_cast<parts>(value);
    unrolled<part_count>([&](int part) { arrays_[part][i] = of_value.at[part]; });
  }

 private:
  using part_type = std::conditional_t<std::is_floating_point_v<precision_t<V>>, precision_t<V>, V>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the two may be one type
  static constexpr int part_count = sizeof(V) / sizeof(part_type);
  struct parts {
    part_type at[part_count];
  };

  part_type arrays_[part_count][Count];
};

// As on a GPU, there is a total for each place in a piece. Along rows, those are then combined as a tree.
template <class Destination, reduces Reduction>
[[gnu::flatten, gnu::noinline]] PHASOR_DETAIL_SAME_BITS void reduce_on_this_thread(const Destination to,
                                                                                   const Reduction source,
                                                                                   element_range range) {
  constexpr int width = Reduction::piece_width;
  const chunking<Destination::rank> chunks{to.extents, range, Reduction::along_rows ? 1 : width};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto chunk = chunks.get(index, to.extents);
    int used = Reduction::along_rows ? static_cast<int>(clamped<index_t>(source.extents[-1], 1, width)) : chunk.count;
    split_array<typename Reduction::value_type, width> totals, upper;
    const auto add = [&](index_t i, const auto& value) { totals.set(i, source.combined(totals.get(i), value)); };
    for_each_index(used, [&](index_t i) { totals.set(i, source.identity); });
    source.for_each_piece(chunk.start, [&](const auto& piece, int count) {
      for_each_element(item<0>(source.operands), piece, 0, Reduction::along_rows ? count : used, add);
    });
    for (; used > chunk.count; used -= used / 2) {
      // A copy, since the compiler cannot see that the two halves are apart.
      for_each_index(used / 2, [&](index_t i) { upper.set(i, totals.get(i + used - used / 2)); });
      for_each_index(used / 2, [&](index_t i) { add(i, upper.get(i)); });
    }
    for (int i = 0; i < chunk.count; ++i) to.store(along_row(chunk.start, i), totals.get(i));
  }
}

// Walks that lie side by side in a row advance together, so that memory is read in order.
template <class Stage>
[[gnu::flatten, gnu::noinline]] PHASOR_DETAIL_SAME_BITS void recur_on_this_thread(const Stage stage,
                                                                                  element_range range) {
  constexpr int width = Stage::axis == -1 ? 1 : 256;
  const chunking<Stage::rank> chunks{stage.walks, range, width};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto chunk = chunks.get(index, stage.walks);
    auto walk = chunk.start;
    walk[Stage::axis] += stage.first_segment;
    const int count = width == 1 ? 1 : chunk.count;
    split_array<typename Stage::state_type, width> states;
    for (int i = 0; i < count; ++i) states.set(i, stage.start(along_row(walk, i)));

    // The values wait on the stack, where the compiler knows that they overlap no input.
    typename Stage::value_type values[width];
    const auto step = [&](index_t i, const auto& inputs) {
      auto state = states.get(i);
      assign_parts(values[i], stage.step(state, inputs));
      states.set(i, state);
    };
    auto start = walk;
    const time_span steps = stage.steps(walk);
    for (start[Stage::axis] = steps.begin; start[Stage::axis] < steps.end; ++start[Stage::axis]) {
      if constexpr (width == 1) step(0, item<1>(stage.operands).at(start));
      else for_each_element(item<1>(stage.operands), start, 0, count, step);
      if constexpr (Stage::has_values)
        store_chunk(destination<Stage::rank, typename Stage::value_type>{{}, {{stage.values}}},
                    host_chunk<Stage::rank>{start, count}, values);
    }
    for (int i = 0; i < count; ++i) stage.stop(states.get(i), along_row(walk, i));
  }
}

}  // namespace phasor::detail
