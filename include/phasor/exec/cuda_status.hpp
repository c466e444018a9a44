// What every use of the CUDA runtime needs: a check of its status, of the runtime's lifetime and of stream capture.
#pragma once
#include <cuda_runtime.h>

#include <atomic>
#include <phasor/core/error.hpp>

#if CUDART_VERSION < 12050  // for cudaGetDriverEntryPointByVersion
#error "phasor: the GPU executor needs CUDA 12.5 or later."
#endif

namespace phasor::detail {

// Whether the call succeeded. A failure is dealt with here, so the user's next check should not find it again.
inline bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

[[gnu::noinline]] inline void check(cudaError_t status, const char* call) {
  if (succeeded(status)) return;
  if (status == cudaErrorMemoryAllocation) fail<out_of_memory>({call, " failed: out of device memory"});
  fail<cuda_error>({call, " failed: ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")"});
}

// The runtime shuts down among the static destructors. This static starts it, and so is destroyed before it. Each
// executable or shared library has its own, as it may have its own runtime.
class [[gnu::visibility("hidden")]] cuda_runtime {
 public:
  static bool is_running() {
    if (has_ended) return false;
    static const cuda_runtime sentinel;
    return !has_ended;
  }

  static void require_running() {
    if (!is_running()) throw cuda_error{"CUDA is shutting down, so a static destructor cannot use the GPU executor"};
  }

 private:
  cuda_runtime() {
    int devices = 0;
    const cudaError_t status = cudaGetDeviceCount(&devices);
    has_ended = !succeeded(status) && status == cudaErrorCudartUnloading;
  }
  ~cuda_runtime() { has_ended = true; }

  static inline std::atomic<bool> has_ended{false};
};

// While one exists, this thread may allocate, free and wait even though some stream is being captured.
class relaxed_capture {
 public:
  relaxed_capture() : exchanged_{succeeded(cudaThreadExchangeStreamCaptureMode(&mode_))} {}
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() {
    if (exchanged_) succeeded(cudaThreadExchangeStreamCaptureMode(&mode_));
  }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  bool exchanged_;
};

// The capture that a stream is in, if any. Making one refuses a stream that cannot take work, and harms no capture.
class stream_capture {
 public:
  explicit stream_capture(cudaStream_t stream) {
    cuda_runtime::require_running();
    const cudaError_t status = cudaStreamGetCaptureInfo(stream, &state_, &id_, &graph_);
    if (!succeeded(status) && status == cudaErrorStreamCaptureImplicit)
      throw cuda_error{
          "the legacy default stream cannot be used while a blocking stream is being captured, so give the executor "
          "another stream, or capture one made with cudaStreamNonBlocking"};
    check(status, "cudaStreamGetCaptureInfo");
    if (state_ == cudaStreamCaptureStatusInvalidated) throw cuda_error{"the stream's capture has been invalidated"};
  }

  bool is_active() const { return state_ == cudaStreamCaptureStatusActive; }
  unsigned long long id() const { return is_active() ? id_ : 0; }
  cudaGraph_t graph() const { return graph_; }

  // Waiting would invalidate the capture.
  void refuse_to_wait(const char* operation) const {
    if (is_active()) fail<argument_error>({operation, " waits for the stream, so it cannot be captured"});
  }

 private:
  cudaStreamCaptureStatus state_ = cudaStreamCaptureStatusNone;
  unsigned long long id_ = 0;
  cudaGraph_t graph_ = nullptr;
};

}  // namespace phasor::detail
