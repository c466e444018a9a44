// A cuFFT plan that owns no work area. Only programs with a run-time length instantiate it, and need to link cuFFT.
#pragma once
#include <cufft.h>

#include <mutex>
#include <phasor/exec/cuda_context.hpp>
#include <phasor/exec/gpu_backend.hpp>

namespace phasor::detail {

// One copy of cuFFT. Each shared library may link its own, and a handle means something only to the copy that made it.
// So a plan calls through this, whichever library's code is running.
struct cufft_calls {
  decltype(&cufftCreate) create = cufftCreate;
  decltype(&cufftSetAutoAllocation) set_auto_allocation = cufftSetAutoAllocation;
  decltype(&cufftMakePlanMany64) make_plan = cufftMakePlanMany64;
  decltype(&cufftSetStream) set_stream = cufftSetStream;
  decltype(&cufftSetWorkArea) set_work_area = cufftSetWorkArea;
  decltype(&cufftDestroy) destroy = cufftDestroy;
  decltype(&cufftExecR2C) r2c = cufftExecR2C;
  decltype(&cufftExecD2Z) d2z = cufftExecD2Z;
  decltype(&cufftExecC2R) c2r = cufftExecC2R;
  decltype(&cufftExecZ2D) z2d = cufftExecZ2D;
  decltype(&cufftExecC2C) c2c = cufftExecC2C;
  decltype(&cufftExecZ2Z) z2z = cufftExecZ2Z;
};

template <class Queue>
class cufft_plan {
 public:
  // Libraries share plans only if they share cuFFT, so that unloading one takes nothing from another.
  static std::uintptr_t library() { return reinterpret_cast<std::uintptr_t>(&cufftCreate); }

  cufft_plan(const Queue& /*queue*/, const batched_fft& fft) : context_{cuda_context::current()}, fft_{fft} {
    const relaxed_capture relaxed;  // another thread may be capturing
    check(cufft_.create(&handle_), "cufftCreate");
    try {
      long long n = fft.n;
      check(cufft_.set_auto_allocation(handle_, 0), "cufftSetAutoAllocation");
      check(cufft_.make_plan(handle_, 1, &n, nullptr, 1, 0, nullptr, 1, 0, type(), fft.batch, &work_bytes_),
            "cufftMakePlanMany64");
    } catch (...) {
      cufft_.destroy(handle_);
      throw;
    }
  }
  cufft_plan(const cufft_plan&) = delete;
  cufft_plan& operator=(const cufft_plan&) = delete;
  ~cufft_plan() {
    context_.release([destroy = cufft_.destroy, handle = handle_] { destroy(handle); });
  }

  std::size_t work_bytes() const { return work_bytes_; }

  // cuFFT does not report what a plan holds. This allows for its tables and for a share of its code.
  std::size_t bytes() const {
    return (std::size_t{1} << 20) + static_cast<std::size_t>(fft_.n) * (fft_.is_double ? 16 : 8);
  }

  // A plan remembers its stream and work area, so they are set every time, by one thread at a time.
  void execute(const Queue& queue, void* in, void* out, void* work) {
    const std::lock_guard lock{mutex_};
    const relaxed_capture relaxed;  // cuFFT may load its kernels on first use
    check(cufft_.set_stream(handle_, queue.stream()), "cufftSetStream");
    if (work_bytes_ > 0) check(cufft_.set_work_area(handle_, work), "cufftSetWorkArea");
    check(enqueue(in, out), "cufftExec");
  }

 private:
  cufftType type() const {
    if (fft_.kind == fft_kind::rfft) return fft_.is_double ? CUFFT_D2Z : CUFFT_R2C;
    if (fft_.kind == fft_kind::irfft) return fft_.is_double ? CUFFT_Z2D : CUFFT_C2R;
    return fft_.is_double ? CUFFT_Z2Z : CUFFT_C2C;
  }

  cufftResult enqueue(void* in, void* out) const {
    const auto call = [&]<class In, class Out, class... Sign>(cufftResult (*exec)(cufftHandle, In*, Out*, Sign...),
                                                              auto... sign) {
      return exec(handle_, static_cast<In*>(in), static_cast<Out*>(out), sign...);
    };
    const int direction = sign_of(fft_.kind) == forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    switch (type()) {
      case CUFFT_R2C: return call(cufft_.r2c);
      case CUFFT_D2Z: return call(cufft_.d2z);
      case CUFFT_C2R: return call(cufft_.c2r);
      case CUFFT_Z2D: return call(cufft_.z2d);
      case CUFFT_C2C: return call(cufft_.c2c, direction);
      default: return call(cufft_.z2z, direction);
    }
  }

  void check(cufftResult status, const char* call) const {
    if (status == CUFFT_SUCCESS) return;
    cudaGetLastError();
    const std::string what = message({call, " for ", fft_.batch, " rows of length ", fft_.n});
    if (status == CUFFT_ALLOC_FAILED) fail<out_of_memory>({"out of device memory in ", what});
    fail<cuda_error>({what, " failed with cufftResult ", static_cast<int>(status)});
  }

  cufft_calls cufft_;
  cuda_context context_;
  batched_fft fft_;
  cufftHandle handle_ = 0;
  std::size_t work_bytes_ = 0;
  std::mutex mutex_;
};

}  // namespace phasor::detail
