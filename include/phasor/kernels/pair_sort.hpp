// What a library's stable radix sort is asked to do. A GPU's Queue takes it through
//   sort_pairs(queue, pairs, work, work_bytes)   which with no `work` sorts nothing, and sets `work_bytes`
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

// The sort overwrites both, and may exchange them.
template <class T>
struct double_buffer {
  T *current, *spare;
};

template <class Key>
struct pair_sort {
  double_buffer<Key> keys, values;
  int count, begin_bit, end_bit;
};

}  // namespace phasor::detail
