// A baseline's kernel is a functor of a thread and an item. The host runs the same functors, which is what tests them.
#pragma once
#include <algorithm>

#include "harness/platform.hpp"

#ifdef __CUDACC__
#include "harness/cuda_check.hpp"
#define BENCH_DEVICE __device__
#else
#define BENCH_DEVICE
#endif

namespace bench {

// Adjacent floats that move in one access.
template <int Width>
struct alignas(4 * Width) floats {
  float at[Width];
};

template <int Width>
BENCH_DEVICE inline floats<Width> load(const float* from) {
  return *reinterpret_cast<const floats<Width>*>(from);
}

template <int Width>
BENCH_DEVICE inline void store(float* to, const floats<Width>& values) {
  *reinterpret_cast<floats<Width>*>(to) = values;
}

#ifdef __CUDACC__
template <class Body>
__global__ void baseline_kernel(int threads, int first_item, Body body) {
  const auto thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (thread < threads) body(thread, first_item + static_cast<int>(blockIdx.y));
}

template <class Body>
void launch(int threads, int items, const Body& body) {
  constexpr int block = 256, most_items = 65535;
  for (int first = 0; first < items; first += most_items) {
    const dim3 grid((threads + block - 1) / block, std::min(items - first, most_items));
    baseline_kernel<<<grid, block>>>(threads, first, body);
  }
  check(cudaGetLastError(), "launching a baseline's kernel");
}
#else
template <class Body>
void launch(int threads, int items, const Body& body) {
  share_among_threads(static_cast<std::size_t>(threads), [&](std::size_t first, std::size_t last) {
    for (int item = 0; item < items; ++item)
      for (std::size_t thread = first; thread < last; ++thread) body(static_cast<int>(thread), item);
  });
}
#endif

}  // namespace bench
