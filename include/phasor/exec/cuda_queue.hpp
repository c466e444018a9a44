// One assignment's dealings with a CUDA stream, short of launching kernels: the Queue of workspace.hpp.
#pragma once
#include <phasor/exec/cufft_plan.hpp>

namespace phasor::detail {

// A kernel, and the copy of the runtime that it is registered with. Each shared library may link its own, and the
// dynamic linker may have one library's code launch another's kernel.
struct cuda_kernel {
  const void* function;
  cudaError_t (*get_attributes)(cudaFuncAttributes*, const void*) = cudaFuncGetAttributes;
  cudaError_t (*set_attribute)(const void*, cudaFuncAttribute, int) = cudaFuncSetAttribute;
  cudaError_t (*occupancy)(int*, const void*, int, std::size_t) = cudaOccupancyMaxActiveBlocksPerMultiprocessor;
  cudaError_t (*launch)(const void*, dim3, dim3, void**, std::size_t, cudaStream_t) = cudaLaunchKernel;
};

class cuda_queue {
 public:
  using fft_plan = cufft_plan<cuda_queue>;

  cuda_queue(cudaStream_t stream, const std::shared_ptr<memory_resource>& memory)
      : stream_{named(stream)}, memory_{memory}, capture_{stream_}, context_{cuda_context::current_id()} {}

  cudaStream_t stream() const { return stream_; }
  std::uint64_t context() const { return context_; }
  bool is_capturing() const { return capture_.is_active(); }

  // Stream order keeps two uses of a block apart. A graph runs whenever it is launched, so it gets blocks of its own.
  resource_key scratch_key() const {
    unsigned long long stream_id = reinterpret_cast<std::uintptr_t>(stream_);
    if (!is_capturing()) check(cudaStreamGetId(stream_, &stream_id), "cudaStreamGetId");
    return {context(), resource_kind::scratch, reinterpret_cast<std::uintptr_t>(memory_.get()),
            stream_id, is_capturing(),         capture_.id()};
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const { return allocate_device(memory_, {bytes, stream_}); }

  // On a stream of its own, which neither waits for the user's work nor joins their capture.
  [[gnu::cold]] std::shared_ptr<void> constant(const void* data, std::size_t bytes) const {
    const relaxed_capture relaxed;
    auto copy = allocate_device({}, {bytes});
    cudaStream_t side = nullptr;
    check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    cudaError_t status = cudaMemcpyAsync(copy.get(), data, bytes, cudaMemcpyHostToDevice, side);
    if (status == cudaSuccess) status = cudaStreamSynchronize(side);
    const cudaError_t destroyed = cudaStreamDestroy(side);
    check(status, "uploading a table");
    check(destroyed, "cudaStreamDestroy");
    return copy;
  }

  // The graph, its clones and their executables hold the lease until the last of them is destroyed.
  [[gnu::cold]] void retain(resource_cache::lease lease) const {
    auto held = std::make_unique<resource_cache::lease>(std::move(lease));
    const auto end_lease = [](void* ended) { delete static_cast<resource_cache::lease*>(ended); };
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, held.get(), end_lease, 1, cudaUserObjectNoDestructorSync),
          "cudaUserObjectCreate");
    std::ignore = held.release();
    const cudaError_t status = cudaGraphRetainUserObject(capture_.graph(), object, 1, cudaGraphUserObjectMove);
    if (status != cudaSuccess) cudaUserObjectRelease(object);
    check(status, "cudaGraphRetainUserObject");
  }

  void zero(void* data, std::size_t bytes) const { check(cudaMemsetAsync(data, 0, bytes, stream_), "cudaMemsetAsync"); }

  // Both wait for the stream, so that the host memory is the caller's again on return.
  void upload(void* to, const void* from, std::size_t bytes) const { copy(to, from, bytes, cudaMemcpyHostToDevice); }
  void download(void* to, const void* from, std::size_t bytes) const { copy(to, from, bytes, cudaMemcpyDeviceToHost); }

  static int multiprocessors() { return attribute(cudaDevAttrMultiProcessorCount); }
  static int most_shared_bytes() { return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }

  [[gnu::cold]] index_t resident_blocks(const void* address, const block_needs& needs) const {
    const auto& kernel = *static_cast<const cuda_kernel*>(address);
    const relaxed_capture relaxed;  // the kernel is loaded on first use
    cudaFuncAttributes before{};
    check(kernel.get_attributes(&before, kernel.function), "cudaFuncGetAttributes");
    // The most that there is, since the kernel may already be launched with more than this for other sizes.
    check(kernel.set_attribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes()),
          "cudaFuncSetAttribute");

    int blocks = blocks_with_carveout(kernel, needs, cudaSharedmemCarveoutMaxShared);
    if (needs.blocks_per_sm > 0) {  // left alone, the driver would trade the whole L1 cache for more blocks
      const int each = needs.shared_bytes + attribute(cudaDevAttrReservedSharedMemoryPerBlock);
      const int all = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
      const int allowed = greater(needs.blocks_per_sm, all / 100 * spare_shared_percent / greater(each, 1));
      const int percent = lesser(ceil_div(100 * lesser(blocks, allowed) * each, all), 100);
      // The carveout is the function's, so less than before would cost its earlier launch shapes a block.
      blocks = blocks_with_carveout(kernel, needs, greater(percent, before.preferredShmemCarveout));
    }
    return index_t{multiprocessors()} * greater(blocks, 1);
  }

  void launch(const void* address, const void* argument, index_t blocks, int threads, int shared_bytes) const {
    const auto& kernel = *static_cast<const cuda_kernel*>(address);
    void* arguments[] = {const_cast<void*>(argument)};
    check(kernel.launch(kernel.function, dim3{static_cast<unsigned>(blocks)}, dim3{static_cast<unsigned>(threads)},
                        arguments, static_cast<std::size_t>(shared_bytes), stream_),
          "launching a kernel");
  }

 private:
  static int attribute(cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, current_device()), "cudaDeviceGetAttribute");
    return value;
  }

  // Sets the percentage of shared memory that the kernel prefers, and gives how many blocks then fit on a
  // multiprocessor.
  static int blocks_with_carveout(const cuda_kernel& kernel, const block_needs& needs, int percent) {
    check(kernel.set_attribute(kernel.function, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
          "cudaFuncSetAttribute");
    int blocks = 0;
    check(kernel.occupancy(&blocks, kernel.function, needs.threads, static_cast<std::size_t>(needs.shared_bytes)),
          "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    return blocks;
  }

  // To cuFFT a null stream is always the legacy one, whatever it means to this program.
  static cudaStream_t named(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (!stream) return cudaStreamPerThread;
#endif
    return stream;
  }

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) const {
    capture_.refuse_to_wait("a copy to or from the host");
    const relaxed_capture relaxed;  // another thread may be capturing
    check(cudaMemcpyAsync(to, from, bytes, direction, stream_), "cudaMemcpyAsync");
    check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  cudaStream_t stream_;
  const std::shared_ptr<memory_resource>& memory_;
  stream_capture capture_;  // before the context, since its runtime call remakes one that has been reset
  std::uint64_t context_;
};

}  // namespace phasor::detail
