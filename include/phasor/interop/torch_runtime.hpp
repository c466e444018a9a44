// PyTorch's threads, streams, allocators and exceptions, in phasor's terms.
#pragma once
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <c10/core/CPUAllocator.h>

#include <phasor/exec/host_executor.hpp>
#include <phasor/exec/registry.hpp>

#ifdef __CUDACC__
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <phasor/exec/cuda_executor.hpp>
#endif

namespace phasor::detail {

// PyTorch's CPU allocator reports a shortage as a plain error.
template <memory_space Space>
using torch_shortage = std::conditional_t<Space == memory_space::host, c10::Error, c10::OutOfMemoryError>;

// A CUDA block belongs to the current stream, which is the executor's, and is reused on no other.
template <memory_space Space>
class torch_memory final : public memory_resource {
 public:
  explicit torch_memory(c10::Allocator* allocator) : allocator_{allocator} {}

  void* allocate(const memory_request& request) override try {
    return allocator_->raw_allocate(request.bytes);
  } catch (const torch_shortage<Space>&) {
    return nullptr;
  }
  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override { allocator_->raw_deallocate(memory); }

 private:
  c10::Allocator* allocator_;
};

inline host_executor torch_host_executor() {
  static const auto memory = std::make_shared<torch_memory<memory_space::host>>(c10::GetDefaultCPUAllocator());
  return host_executor{at::get_num_threads(), memory};
}

#ifdef __CUDACC__
inline cuda_executor torch_cuda_executor() {
  static const auto memory =
      std::make_shared<torch_memory<memory_space::device>>(c10::cuda::CUDACachingAllocator::get());
  return cuda_executor{c10::cuda::getCurrentCUDAStream().stream(), memory};
}
#endif

// The registry's scratch comes from the same allocator as the new tensor, so it is given back before giving up.
template <memory_space Space>
at::Tensor torch_allocated(function_ref<at::Tensor> make) {
  for (bool cleared = false;; cleared = true) {
    try {
      return make();
    } catch (const torch_shortage<Space>& shortage) {
      if (cleared) throw out_of_memory{shortage.what_without_backtrace()};
      registry::clear();
    }
  }
}

// Throws what Python sees as ValueError, torch.OutOfMemoryError or RuntimeError.
inline void with_torch_errors(const std::string& operation, function_ref<void> run) {
  const auto text = [&](const std::exception& thrown) { return operation + ": " + thrown.what(); };
  try {
    run();
  } catch (const shape_error& thrown) {
    C10_THROW_ERROR(ValueError, text(thrown));
  } catch (const argument_error& thrown) {
    C10_THROW_ERROR(ValueError, text(thrown));
  } catch (const out_of_memory& thrown) {
    C10_THROW_ERROR(OutOfMemoryError, text(thrown));
  } catch (const std::bad_alloc& thrown) {
    C10_THROW_ERROR(OutOfMemoryError, text(thrown));
  } catch (const error& thrown) {
    C10_THROW_ERROR(Error, text(thrown));
  }
}

}  // namespace phasor::detail
