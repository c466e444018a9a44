// The GPU executor. It needs nvcc.
#pragma once
#include <phasor/exec/cuda_launch.hpp>
#include <phasor/exec/cuda_queue.hpp>

namespace phasor {
namespace detail {

// It is compiled for the same architectures as the kernels beside it.
template <class>
__global__ void empty_kernel() {}

}  // namespace detail

/// Queues assignments on a CUDA stream of the current device, by default stream 0, and does not wait for them.
class cuda_executor {
 public:
  static constexpr memory_space space = memory_space::device;  ///< where its tensors are

  cuda_executor() = default;

  /// Uses `stream`, which it does not own. Tensors and scratch come from `memory`, or by default from `cudaMalloc`.
  explicit cuda_executor(cudaStream_t stream, std::shared_ptr<memory_resource> memory = {})
      : stream_{stream}, memory_{std::move(memory)} {}

  /// Whether the current device can run this program's kernels: there is a GPU, a driver that is new enough, and code
  /// for its architecture. It starts the device's context, as the first use of an executor would.
  template <class Unused = void>  // so that only a file that asks gets the empty kernel
  [[gnu::visibility("hidden")]] static bool is_available() {
    if (!detail::cuda_runtime::is_running()) return false;
    const detail::relaxed_capture relaxed;  // the kernel is loaded on first use
    cudaFuncAttributes attributes{};
    return detail::succeeded(cudaFuncGetAttributes(&attributes, detail::empty_kernel<Unused>));
  }

  /// The stream that it queues work on.
  cudaStream_t stream() const { return stream_; }
  /// The allocator that it was given, or null.
  const std::shared_ptr<memory_resource>& memory() const { return memory_; }

  /// Waits for the stream. Throws `cuda_error` if queued work failed, and `argument_error` during a graph capture.
  void synchronize() const {
    detail::stream_capture{stream_}.refuse_to_wait("synchronize");
    const detail::relaxed_capture relaxed;  // another thread may be capturing
    detail::check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::shared_ptr<memory_resource> memory_;
};

namespace detail {

// On the class, since nvcc warns of the attribute on a function for a kernel with a functor in an unnamed namespace.
struct [[gnu::visibility("hidden")]] kernels_of_this_module {
  template <class Kernel>
  static const cuda_kernel& find() {
    static const cuda_kernel kernel{reinterpret_cast<const void*>(&run_kernel<Kernel>)};
    return kernel;
  }
};

struct cuda_kernel_queue : cuda_queue {
  explicit cuda_kernel_queue(const cuda_executor& ex) : cuda_queue{ex.stream(), ex.memory()} {}

  template <class Kernel>
  static const void* kernel_address() {
    return &kernels_of_this_module::find<Kernel>();
  }
};

template <>
class backend<cuda_executor> : public gpu_backend<cuda_kernel_queue> {
 public:
  using gpu_backend::gpu_backend;
};

}  // namespace detail
}  // namespace phasor
