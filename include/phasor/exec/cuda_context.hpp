// CUDA statuses, contexts and allocations.
#pragma once
#include <cuda_runtime.h>

#include <phasor/exec/workspace.hpp>

namespace phasor::detail {

[[gnu::noinline]] inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // it is reported here, so the user's next check should not find it again
  fail<cuda_error>({call, " failed: ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")"});
}

// While one exists, this thread may allocate and free even though some stream is being captured.
class relaxed_capture {
 public:
  relaxed_capture() : exchanged_{cudaThreadExchangeStreamCaptureMode(&mode_) == cudaSuccess} {}
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() {
    if (exchanged_) cudaThreadExchangeStreamCaptureMode(&mode_);
  }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

// A handle is reused after cudaDeviceReset, but an id never is.
class cuda_context {
 public:
  static cuda_context current() {
    cuda_context context;
    if (context.read_current()) return context;
    int device = 0;
    check(cudaGetDevice(&device), "cudaGetDevice");
    check(cudaSetDevice(device), "cudaSetDevice");  // makes the primary context
    if (!context.read_current()) throw cuda_error{"cuCtxGetId failed: there is no current CUDA context"};
    return context;
  }

  std::uint64_t id() const { return id_; }

  // Calls free() in this context, unless the context has gone and taken what it owned with it. A destructor has nobody
  // to report to: an error that matters is sticky, and the next checked call reports it.
  // NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only before there is a context
  [[gnu::cold]] void release(function_ref<void> free) const noexcept {
    unsigned long long id = 0;
    if (this_module::has_ended() || driver().get_id(handle_, &id) != 0 || id != id_) return;
    if (driver().push(handle_) != 0) return;
    {
      const relaxed_capture relaxed;
      free();
    }
    void* popped = nullptr;
    driver().pop(&popped);
  }

 private:
  // Found through the runtime, so that programs need not link the driver.
  struct driver_calls {
    int (*get_current)(void**);
    int (*get_id)(void*, unsigned long long*);
    int (*push)(void*);
    int (*pop)(void**);
  };

  template <class Function>
  static void find(Function& function, const char* name) {
    void* address = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault), "starting CUDA");
    if (!address) fail<cuda_error>({"the CUDA driver has no ", name});
    function = reinterpret_cast<Function>(address);
  }

  static const driver_calls& driver() {
    static const driver_calls calls = [] {
      driver_calls found{};
      find(found.get_current, "cuCtxGetCurrent");
      find(found.get_id, "cuCtxGetId");
      find(found.push, "cuCtxPushCurrent");
      find(found.pop, "cuCtxPopCurrent");
      this_module::id();  // made after the runtime has started, so that it ends before the runtime does
      return found;
    }();
    return calls;
  }

  bool read_current() { return driver().get_current(&handle_) == 0 && handle_ && driver().get_id(handle_, &id_) == 0; }

  void* handle_ = nullptr;
  unsigned long long id_ = 0;
};

// From `from`, or if that is null from cudaMalloc. cudaFree waits for queued work, which makes any release safe.
[[gnu::cold]] inline std::shared_ptr<void> allocate_device(const cuda_context& context,
                                                           const std::shared_ptr<memory_resource>& from,
                                                           const memory_request& request) {
  const std::size_t bytes = request.bytes;
  const relaxed_capture relaxed;
  void* memory = nullptr;
  if (from) memory = from->allocate(request);
  else if (const cudaError_t status = cudaMalloc(&memory, bytes); status != cudaErrorMemoryAllocation)
    check(status, "cudaMalloc");
  if (!memory) cudaGetLastError();
  return owned_or_throw(memory, bytes, "device", [context, from, bytes](void* unused) {
    context.release([&] {
      if (from) from->deallocate(unused, bytes);
      else cudaFree(unused);
    });
  });
}

}  // namespace phasor::detail
