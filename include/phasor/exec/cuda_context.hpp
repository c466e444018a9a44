// CUDA contexts, and memory that may outlive its context.
#pragma once
#include <mutex>
#include <phasor/exec/cuda_status.hpp>
#include <phasor/exec/workspace.hpp>

namespace phasor::detail {

// The driver's calls about contexts, found through the runtime so that programs need not link the driver. Each returns
// 0 for success.
struct context_calls {
  int (*get_current)(void**) = nullptr;
  int (*get_id)(void*, unsigned long long*) = nullptr;
  int (*push)(void*) = nullptr;
  int (*pop)(void**) = nullptr;

  context_calls() {
    find(get_current, "cuCtxGetCurrent");
    find(get_id, "cuCtxGetId");
    find(push, "cuCtxPushCurrent");
    find(pop, "cuCtxPopCurrent");
  }

 private:
  template <class Function>
  static void find(Function& function, const char* name) {
    void* address = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault), "starting CUDA");
    if (!address) fail<cuda_error>({"the CUDA driver has no ", name});
    function = reinterpret_cast<Function>(address);
  }
};

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

// The context that something was made in, and must be freed in.
//
// It is known by its id, which is never reused. A primary context's handle stays valid, even through cudaDeviceReset.
// The handle of one that the program made dangles after cuCtxDestroy, which nothing reports, so it is never kept.
class cuda_context {
 public:
  static std::uint64_t current_id() {
    unsigned long long id = 0;
    if (driver().get_id(nullptr, &id) == 0) return id;
    check(cudaSetDevice(current_device()), "cudaSetDevice");  // makes the primary context
    if (const int status = driver().get_id(nullptr, &id))
      fail<cuda_error>({"cuCtxGetId failed with CUresult ", status});
    return id;
  }

  // The current context, which first frees what was put off until it was current.
  [[gnu::cold]] static cuda_context current() {
    const relaxed_capture relaxed;
    cuda_context context;
    context.id_ = current_id();
    context.primary_ = current_handle_if_primary();
    postponed().run(context.id_);
    return context;
  }

  // Calls free() in this context, unless the context has gone and taken what it owned with it. A destructor has nobody
  // to report to: an error that matters is sticky, and the next checked call reports it.
  template <class Free>
  [[gnu::cold]] void release(const Free& free) const noexcept try {
    if (!cuda_runtime::is_running()) return;
    const auto free_if_current = [&] {
      if (!is_current()) return false;
      const relaxed_capture relaxed;
      free();
      return true;
    };
    if (free_if_current()) return;
    if (primary_) with_pushed(primary_, [&] { free_if_current(); });
    else postponed().add(new postponed_call<Free>{id_, free});
  } catch (...) {  // NOLINT(bugprone-empty-catch): what cannot be put off goes with its context
  }

 private:
  // Not a std::function, whose header would add a second to every file that nvcc compiles.
  struct postponed_free {
    explicit postponed_free(std::uint64_t of) : context{of} {}
    virtual ~postponed_free() = default;
    virtual void free() const = 0;

    std::uint64_t context;
    postponed_free* next = nullptr;
  };

  template <class Free>
  struct postponed_call final : postponed_free {
    postponed_call(std::uint64_t of, Free what) : postponed_free{of}, call{std::move(what)} {}
    void free() const override { call(); }

    Free call;
  };

  class postponed_frees {
   public:
    void add(postponed_free* owned) {
      const std::lock_guard lock{mutex_};
      owned->next = std::exchange(first_, owned);
    }

    void run(std::uint64_t context) {
      while (const postponed_free* const taken = take(context)) {
        taken->free();
        delete taken;
      }
    }

   private:
    postponed_free* take(std::uint64_t context) {
      const std::lock_guard lock{mutex_};
      for (postponed_free** link = &first_; *link; link = &(*link)->next)
        if ((*link)->context == context) return std::exchange(*link, (*link)->next);
      return nullptr;
    }

    std::mutex mutex_;
    postponed_free* first_ = nullptr;
  };

  // Never destroyed, since static tensors may be released at any time. Hidden, since it holds this library's code.
  [[gnu::visibility("hidden")]] static postponed_frees& postponed() {
    static auto* const frees = new postponed_frees;
    return *frees;
  }

  static const context_calls& driver() {
    static const context_calls calls;
    return calls;
  }

  static void* current_handle() {
    void* handle = nullptr;
    return driver().get_current(&handle) == 0 ? handle : nullptr;
  }

  static void with_pushed(void* handle, function_ref<void> work) {
    if (driver().push(handle) != 0) return;
    work();
    driver().pop(&handle);
  }

  // cudaSetDevice puts the primary context in place of the one on top of the thread's stack.
  static void* current_handle_if_primary() {
    void* const handle = current_handle();
    const int device = current_device();
    bool is_primary = false;
    with_pushed(handle, [&] { is_primary = succeeded(cudaSetDevice(device)) && current_handle() == handle; });
    return is_primary ? handle : nullptr;
  }

  bool is_current() const {
    unsigned long long id = 0;
    return driver().get_id(nullptr, &id) == 0 && id == id_;
  }

  std::uint64_t id_ = 0;
  void* primary_ = nullptr;
};

// From `from`, or if that is null from cudaMalloc. cudaFree waits for queued work, which makes any release safe.
[[gnu::cold]] inline std::shared_ptr<void> allocate_device(const std::shared_ptr<memory_resource>& from,
                                                           const memory_request& request) {
  const std::size_t bytes = request.bytes;
  const cuda_context context = cuda_context::current();
  const relaxed_capture relaxed;
  void* memory = nullptr;
  if (from) memory = from->allocate(request);
  else if (const cudaError_t status = cudaMalloc(&memory, bytes); status != cudaErrorMemoryAllocation)
    check(status, "cudaMalloc");
  if (!memory) cudaGetLastError();
  return owned_or_throw(memory, bytes, "device", [context, from, bytes](void* unused) {
    context.release([from, unused, bytes] {
      if (from) from->deallocate(unused, bytes);
      else succeeded(cudaFree(unused));
    });
  });
}

}  // namespace phasor::detail
