// Timing one batch of work on a CUDA stream. It needs nvcc.
#pragma once
#include <phasor/exec/cuda_executor.hpp>
#include <phasor/exec/stopwatch.hpp>

namespace phasor::detail {

// In pinned host memory, where the host and a running kernel both see it.
struct gate_flags {
  int is_open, has_expired;
};

// Holds its stream while the host queues the work behind it, so that the GPU never waits for a launch. It gives up
// after about a tenth of a second, since work that waits for the stream would otherwise wait for ever.
template <class>
__global__ void wait_at_gate(volatile gate_flags* gate) {
  for (int poll = 0; poll < 50000; ++poll) {
    if (gate->is_open) return;
    __nanosleep(1000);
  }
  gate->has_expired = 1;
}

// Hidden, since each shared library must launch the gate through its own copy of the runtime.
template <>
class [[gnu::visibility("hidden")]] stopwatch<cuda_executor> {
 public:
  explicit stopwatch(cuda_executor ex) : ex_{std::move(ex)} {
    stream_capture{ex_.stream()}.refuse_to_wait("benchmark");
    const relaxed_capture relaxed;  // another thread may be capturing
    start_ = make_event();
    stop_ = make_event();
    void* pinned = nullptr;
    check(cudaHostAlloc(&pinned, sizeof(gate_flags), cudaHostAllocMapped), "cudaHostAlloc");
    gate_.reset(static_cast<gate_flags*>(pinned));
  }

  lap time(function_ref<void> work, bool hides_launches) {
    volatile gate_flags& gate = *gate_;
    ex_.synchronize();
    gate.is_open = 0;
    gate.has_expired = 0;
    const double seconds_on_host = host_seconds([&] {
      try {
        if (hides_launches) queue_gate();
        check(cudaEventRecord(start_.get(), ex_.stream()), "cudaEventRecord");
        work();
        check(cudaPeekAtLastError(), "benchmark: a launch or another CUDA call, in or before the timed work,");
        check(cudaEventRecord(stop_.get(), ex_.stream()), "cudaEventRecord");
      } catch (...) {
        gate.is_open = 1;
        const relaxed_capture relaxed;
        succeeded(cudaStreamSynchronize(ex_.stream()));  // what is queued uses memory that unwinding frees
        throw;
      }
      gate.is_open = 1;
      ex_.synchronize();
    });

    const relaxed_capture relaxed;
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "cudaEventElapsedTime");
    // A simulated device may keep no time.
    if (const bool is_a_time = milliseconds >= 0; !is_a_time) return {seconds_on_host, false, true};
    return {milliseconds / 1e3, true, !hides_launches || gate.has_expired != 0};
  }

  // Twice the L2 cache, since it does not always evict the oldest line.
  void flush_cache() {
    if (!ballast_.data()) {
      int cache_bytes = 0;
      check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, current_device()), "cudaDeviceGetAttribute");
      ballast_ = {ex_, shape{2 * index_t{cache_bytes}}};
    }
    fill(ballast_.data(), static_cast<std::size_t>(ballast_.size()));
  }

  void fill(unsigned char* to, std::size_t bytes) const {
    check(cudaMemsetAsync(to, 1, bytes, ex_.stream()), "cudaMemsetAsync");
  }
  void copy(unsigned char* to, const unsigned char* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, ex_.stream()), "cudaMemcpyAsync");
  }

 private:
  struct release {
    void operator()(cudaEvent_t unused) const { succeeded(cudaEventDestroy(unused)); }
    void operator()(gate_flags* unused) const {
      const relaxed_capture relaxed;
      succeeded(cudaFreeHost(unused));
    }
  };
  using event = std::unique_ptr<CUevent_st, release>;

  static event make_event() {
    cudaEvent_t made = nullptr;
    check(cudaEventCreate(&made), "cudaEventCreate");
    return event{made};
  }

  void queue_gate() const {
    gate_flags* gate = gate_.get();
    void* arguments[] = {static_cast<void*>(&gate)};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(&wait_at_gate<stopwatch>), 1, 1, arguments, 0, ex_.stream()),
          "launching a kernel");
  }

  cuda_executor ex_;
  event start_, stop_;
  std::unique_ptr<gate_flags, release> gate_;
  tensor<unsigned char, 1> ballast_;
};

}  // namespace phasor::detail
