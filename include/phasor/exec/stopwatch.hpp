// Timing one batch of work on an executor. This is the host's stopwatch, and cuda_stopwatch.hpp has the GPU's.
#pragma once
#include <chrono>
#include <cstdlib>
#include <phasor/core/tensor.hpp>
#include <phasor/exec/host_executor.hpp>

namespace phasor::detail {

struct lap {
  double seconds;
  bool by_cuda_events = false;
  bool has_launch_latency = false;
};

// Each executor specialises this with
//   time(work, hides_launches)    a lap, from an idle executor until the work is complete
//   flush_cache()                 evicts what earlier work left in the caches
//   fill(to, bytes), copy(to, from, bytes)   plain memory operations, in the executor's order
template <class Executor>
class stopwatch;

inline double host_seconds(function_ref<void> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

// As Linux reports it, and elsewhere a guess.
[[gnu::cold]] inline index_t largest_cache_bytes() {
  long long largest = 0;
  for (int cache = 0;; ++cache) {
    std::FILE* const file =
        std::fopen(message({"/sys/devices/system/cpu/cpu0/cache/index", cache, "/size"}).c_str(), "r");
    if (!file) return largest > 0 ? largest << 10 : 64 << 20;
    if (char kibibytes[32]; std::fgets(kibibytes, sizeof kibibytes, file))
      largest = greater(largest, std::strtoll(kibibytes, nullptr, 10));
    std::fclose(file);
  }
}

template <>
class stopwatch<host_executor> {
 public:
  explicit stopwatch(host_executor ex) : ex_{std::move(ex)} {}

  static lap time(function_ref<void> work, bool /*hides_launches*/) { return {host_seconds(work)}; }

  // By reading, since a large memset bypasses the caches. Each thread reads it all, as cores may not share a cache.
  void flush_cache() {
    if (!ballast_.data()) {
      ballast_ = {ex_, shape{2 * largest_cache_bytes()}};
      fill(ballast_.data(), static_cast<std::size_t>(ballast_.size()));
    }
    parallel_for(ex_.threads(), ex_.threads(), [&](int /*thread*/, index_t /*task*/) {
      const volatile unsigned char* const bytes = ballast_.data();
      for (index_t i = 0, size = ballast_.size(); i < size; i += 64) [[maybe_unused]]
        const unsigned char read = bytes[i];
    });
  }

  static void fill(unsigned char* to, std::size_t bytes) { std::memset(to, 1, bytes); }

  void copy(unsigned char* to, const unsigned char* from, std::size_t bytes) const {
    constexpr std::size_t worth_a_thread = std::size_t{1} << 20;
    const auto threads = clamped<std::size_t>(bytes / worth_a_thread, 1, ex_.threads());
    parallel_for(static_cast<index_t>(threads), static_cast<int>(threads), [&](int /*thread*/, index_t task) {
      const std::size_t first = bytes * task / threads, last = bytes * (task + 1) / threads;
      std::memcpy(to + first, from + first, last - first);
    });
  }

 private:
  host_executor ex_;
  tensor<unsigned char, 1> ballast_;
};

}  // namespace phasor::detail
