// The one __global__ function, which runs any kernel body on a real CUDA block.
#pragma once
#include <phasor/kernels/fragments.hpp>
#include <phasor/kernels/overlap_add_sink.hpp>

namespace phasor::detail {

struct cuda_block {
  __device__ int thread() const { return static_cast<int>(threadIdx.x); }
  __device__ index_t index() const { return blockIdx.x; }
  __device__ index_t count() const { return gridDim.x; }

  __device__ std::byte* shared() const {
    extern __shared__ __align__(16) std::byte phasor_shared_memory[];
    return phasor_shared_memory;
  }

  __device__ void sync(call_site /*site*/) const { __syncthreads(); }
  __device__ void sync_warp(call_site /*site*/) const { __syncwarp(); }

  __device__ void add_atomically(int* counter, int amount) const { atomicAdd(counter, amount); }

  template <class V>
  __device__ V shuffle(V value, int lane) const {
    unsigned words[(sizeof(V) + 3) / 4]{};
    memcpy(words, &value, sizeof value);
    for (unsigned& word : words) word = __shfl_sync(~0U, word, lane);
    memcpy(&value, words, sizeof value);
    return value;
  }
};

// Through a __host__ __device__ function, nvcc would compile a call to a host-only functor into an empty kernel.
// From a __device__ function it is an error. The probes are compiled but never run.
template <class F, class... Arguments>
__device__ void functor_must_be_marked_PHASOR_HOST_DEVICE(const F& functor, Arguments&... arguments) {
  functor(arguments...);
}

template <class E>
__device__ void probe_functors(const E& e);

template <int... Is, class... Operands>
__device__ void probe_operands(const indexed_pack<std::integer_sequence<int, Is...>, Operands...>& operands) {
  (probe_functors(item<Is>(operands)), ...);
}

template <class F, class... Arguments>
__device__ void probe_functor(const F& /*functor*/, type_list<Arguments...> /*arguments*/) {
  static_cast<void>(&functor_must_be_marked_PHASOR_HOST_DEVICE<F, Arguments...>);
}

template <class E>
__device__ void probe_functors(const E& e) {
  if constexpr (requires { e.functor; }) probe_functor(e.functor, typename E::functor_arguments{});
  if constexpr (requires { typename decltype(e.functor)::functor_arguments; }) probe_functors(e.functor);
  if constexpr (requires { e.operands; }) probe_operands(e.operands);
  if constexpr (requires { e.source; }) probe_functors(e.source);
  if constexpr (requires { e.program; }) probe_functors(e.program.root), probe_operands(e.program.steps);
  if constexpr (requires { E::most; }) probe_functors(e.at[0]);
  if constexpr (requires { e.sink.epilogue(); }) probe_functors(e.sink.epilogue());
}

template <class Kernel>
__global__ __launch_bounds__(Kernel::block_threads,
                             Kernel::blocks_per_sm) void run_kernel(const __grid_constant__ Kernel kernel) {
  static_cast<void>(&probe_functors<Kernel>);
  kernel(cuda_block{});
}

}  // namespace phasor::detail
