// The GPU executor. It needs nvcc.
#pragma once
#include <phasor/exec/cuda_launch.hpp>
#include <phasor/exec/cuda_queue.hpp>

namespace phasor {

/// Queues assignments on a stream of the current device, and does not wait for them. It does not own the stream.
class cuda_executor {
 public:
  static constexpr memory_space space = memory_space::device;

  cuda_executor() = default;

  /// Tensors and scratch come from `memory`, or by default from `cudaMalloc`.
  explicit cuda_executor(cudaStream_t stream, std::shared_ptr<memory_resource> memory = {})
      : stream_{stream}, memory_{std::move(memory)} {}

  /// Whether this machine has a GPU and a driver that can run the program.
  static bool is_available() {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) == cudaSuccess) return devices > 0;
    cudaGetLastError();
    return false;
  }

  cudaStream_t stream() const { return stream_; }
  const std::shared_ptr<memory_resource>& memory() const { return memory_; }

  void synchronize() const {
    const detail::relaxed_capture relaxed;  // another thread may be capturing
    detail::check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<memory_resource> memory_;
};

namespace detail {

struct cuda_kernel_queue : cuda_queue {
  explicit cuda_kernel_queue(const cuda_executor& ex) : cuda_queue{ex.stream(), ex.memory()} {}

  template <class Kernel>
  static const void* kernel_address() {
    return reinterpret_cast<const void*>(&run_kernel<Kernel>);
  }
};

template <>
class backend<cuda_executor> : public gpu_backend<cuda_kernel_queue> {
 public:
  using gpu_backend::gpu_backend;
};

}  // namespace detail
}  // namespace phasor
