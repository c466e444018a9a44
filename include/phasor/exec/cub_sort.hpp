// CUB's radix sort, for a CUDA queue. It is the only use of CUB, and is compiled once for each width of key.
#pragma once
#include <cub/device/device_radix_sort.cuh>
#include <phasor/exec/cuda_queue.hpp>
#include <phasor/kernels/pair_sort.hpp>

namespace phasor::detail {

// Unlike DeviceSegmentedSort, this neither waits for the stream nor allocates, so it can be captured.
template <class Key>
void sort_pairs(const cuda_queue& queue, pair_sort<Key>& pairs, void* work, std::size_t& work_bytes) {
  const relaxed_capture relaxed;  // its kernels are loaded on first use
  cub::DoubleBuffer<Key> keys{pairs.keys.current, pairs.keys.spare}, values{pairs.values.current, pairs.values.spare};
  check(cub::DeviceRadixSort::SortPairs(work, work_bytes, keys, values, pairs.count, pairs.begin_bit, pairs.end_bit,
                                        queue.stream()),
        "cub::DeviceRadixSort::SortPairs");
  pairs.keys = {keys.Current(), keys.Alternate()};
  pairs.values = {values.Current(), values.Alternate()};
}

}  // namespace phasor::detail
