// A stable sort of lines of any length, into scratch, that needs no library. A GPU sorts runs that fit in shared
// memory, and then merges them in pairs, a pass for each doubling.
#pragma once
#include <phasor/core/shape.hpp>
#include <phasor/kernels/host_sort.hpp>
#include <phasor/kernels/merge_sort_kernel.hpp>

namespace phasor::detail {

// `position`, moved to the element of this number in C order, along the axes whose extent is not 1.
template <int R, int Rank>
PHASOR_DETAIL_INLINE coords<R> unravelled(coords<R> position, index_t element, const coords<Rank>& extents) {
  PHASOR_DETAIL_UNROLL
  for (int axis = -1; axis >= -Rank; --axis) {
    if (extents[axis] == 1) continue;
    const index_t outer = axis == -Rank || element < extents[axis] ? 0 : element / extents[axis];
    position[axis] = element - outer * extents[axis];
    element = outer;
  }
  return position;
}

// The coding of values that are entries already.
template <class Key>
struct entry_coding {
  using keys = order_keys<Key>;
  using entry = sort_entry<Key>;
  using value_type = entry;

  PHASOR_DETAIL_INLINE static entry encoded(const entry& own, index_t /*position*/) { return own; }
  PHASOR_DETAIL_INLINE static entry decoded(const entry& own) { return own; }
};

// [line, run, entry]. Entries that sort last fill up the last run.
template <class Key, int Rank, class Encode, class Operand>
struct entries_in_runs : no_runs<entries_in_runs<Key, Rank, Encode, Operand>> {
  using value_type = sort_entry<Key>;
  Encode encode;
  coords<Rank> lines, along;
  index_t length, run_length;
  pack<Operand> operands;

  PHASOR_DETAIL_INLINE value_type at(const coords<3>& position) const {
    const index_t index = position[1] * run_length + position[2];
    if (index >= length) return {order_keys<Key>::all, 0};
    return encode(item<0>(operands).at(unravelled(unravelled(coords<Rank>{}, position[0], lines), index, along)),
                  index);
  }
};

// [line, entry]: each pair of sorted runs of this width as one.
template <class Entry>
struct merged_runs : no_runs<merged_runs<Entry>> {
  using value_type = Entry;
  const Entry* entries;
  index_t pitch, length, width;

  PHASOR_DETAIL_INLINE Entry at(const coords<2>& position) const {
    const Entry* const line = entries + position[0] * pitch;
    const index_t own = position[1], begin = own - own % (2 * width);
    const index_t middle = lesser(begin + width, length), end = lesser(middle + width, length);

    // Where the merge stands in each run by then.
    index_t left = greater(begin, own - (end - middle));
    for (index_t beyond = lesser(own, middle); left < beyond;) {
      const index_t tried = (left + beyond) / 2;
      if (line[middle + own - tried - 1].key < line[tried].key) beyond = tried;
      else left = tried + 1;
    }
    const index_t right = middle + own - left;
    return right < end && (left == middle || line[right].key < line[left].key) ? line[right] : line[left];
  }
};

// Sorts the entries encode(element, index) of each line. A line has the extents `along`, and the lines have the others.
// The result's address at any position is that of the first entry of the position's line.
template <class Run, int Rank, class Encode, class Operand,
          class Entry = std::invoke_result_t<Encode, typename Operand::value_type, index_t>>
strided<const Entry, Rank> sort_lines(Run& run, const coords<Rank>& lines, const coords<Rank>& along,
                                      const Encode& encode, const Operand& operand) {
  using Key = decltype(Entry::key);
  using Rows = rows_to_sort<entry_coding<Key>, destination<3, Entry>, entries_in_runs<Key, Rank, Encode, Operand>>;
  const index_t count = shape<Rank>{lines}.size(), length = shape<Rank>{along}.size();
  if (count == 0 || length == 0) return {};

  index_t runs = 1;
  if constexpr (Run::fuses) runs = ceil_div<index_t>(length, merge_sort_kernel<Rows>::longest);
  const index_t run_length = ceil_div(length, runs), pitch = runs * run_length;
  const coords<3> extents{{count, runs, run_length}};
  const strided<Entry, 3> in_runs = run.template scratch<Entry>(extents);
  const Rows rows{{extents, {{in_runs}}},
                  {{}, encode, lines, along, length, run_length, {{operand}}},
                  count * runs,
                  static_cast<int>(run_length),
                  static_cast<int>(run_length)};

  Entry* sorted = in_runs.data;
  if constexpr (Run::fuses) {
    run.worker->run(merge_sort_kernel<Rows>{rows});
    Entry* spare = runs > 1 ? run.template scratch<Entry>(extents).data : nullptr;
    for (index_t width = run_length; width < length; width *= 2, std::swap(sorted, spare))
      run.pointwise(destination<2, Entry>{{{count, length}}, {{{spare, {{pitch, 1}}}}}},
                    merged_runs<Entry>{{}, sorted, pitch, length, width});
  } else {
    run.worker->run(sort_loop<Rows>{rows});
  }
  coords<Rank> strides = broadcast_strides(packed_strides(lines), lines);
  for (int axis = 0; axis < Rank; ++axis) strides[axis] *= pitch;
  return {sorted, strides};
}

}  // namespace phasor::detail
