// The method of `benchmark`: the warm-up, the samples and their statistics, and the memory floor.
#pragma once
#include <algorithm>
#include <cmath>
#include <optional>
#include <phasor/exec/stopwatch.hpp>
#include <phasor/exec/timing.hpp>

namespace phasor {

/// How `benchmark` measures. A value out of its range is an `argument_error`. Fields are only ever appended.
struct benchmark_options {
  /// The number of timings to take the median of, from 1 to 1,000,000.
  index_t samples = 15;
  /// Flushes the GPU's L2 cache, or the host's caches, before each call. The flush is not timed.
  bool cold_cache = false;
  /// The bytes that one call reads plus those that it writes. It replaces an expression's own count, and gives a
  /// callable a bandwidth and a floor. With 0, no floor is measured.
  std::optional<std::size_t> bytes{};
  /// How long the work runs untimed after a first call, so that clock rates settle; from 0 to 3,600. With 0, there is
  /// no first call either.
  double warm_up_seconds = 0.05;
  /// The calls that run back to back in each sample, up to 1,000,000. With 0, they are as many as take 2 ms, up to 200.
  /// A cold cache allows only one.
  index_t calls_per_sample = 0;
  /// Counts the time that a GPU spends waiting for the host to queue the work, as it would in a program's own loop.
  bool include_launch_latency = false;
};

namespace detail {

[[gnu::cold]] inline const benchmark_options& checked_options(const benchmark_options& options) {
  const auto require_count = [](index_t least, index_t count, const char* name) {
    if (count < least || count > 1000000)
      fail<argument_error>({"benchmark: ", name, " must be from ", least, " to 1000000, not ", count});
  };
  require_count(1, options.samples, "samples");
  require_count(0, options.calls_per_sample, "calls_per_sample");
  require_within(0, 3600, options.warm_up_seconds, "benchmark", "warm_up_seconds");
  if (options.cold_cache && options.calls_per_sample > 1)
    fail<argument_error>(
        {"benchmark: only the first call of a sample finds the cache cold, so cold_cache needs a "
         "calls_per_sample of 1, not ",
         options.calls_per_sample});
  if (const auto bytes = static_cast<index_t>(options.bytes.value_or(0)); bytes < 0)
    fail<argument_error>({"benchmark: bytes must not be negative, but is ", bytes});
  return options;
}

[[gnu::cold]] inline void summarise(timing& result) {
  std::vector<double> sorted = result.sample_seconds;
  std::sort(sorted.begin(), sorted.end());
  const std::size_t count = sorted.size();
  result.samples = static_cast<index_t>(count);
  result.least_seconds = sorted.front();
  result.median_seconds = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  if (result.median_seconds > 0) result.spread = (sorted[count * 3 / 4] - sorted[count / 4]) / result.median_seconds;
}

template <class Executor>
class [[gnu::visibility("hidden")]] sampler {
 public:
  sampler(const Executor& ex, const benchmark_options& options)
      : options_{checked_options(options)}, ex_{ex}, watch_{ex} {}

  // `bytes` are those of one call, unless the options state them.
  timing measure(function_ref<void> work, std::size_t bytes) {
    timing result = sampled(work);
    result.bytes = options_.bytes.value_or(bytes);
    if (result.bytes > 0) result.floor_seconds = floor_seconds(result.bytes);
    return result;
  }

 private:
  lap time(function_ref<void> work, index_t calls, bool hides_launches = false) {
    const auto batch = [&] {
      for (index_t call = 0; call < calls; ++call) work();
    };
    return watch_.time(batch, hides_launches);
  }

  // Gives the calls for each sample.
  index_t warm_up(function_ref<void> work) {
    if (options_.warm_up_seconds > 0) time(work, 1);  // plans, tables, scratch and the loading of kernels
    index_t calls = options_.cold_cache ? 1 : options_.calls_per_sample;
    if (calls == 0) calls = static_cast<index_t>(lesser(std::ceil(2e-3 / greater(time(work, 1).seconds, 1e-9)), 200.0));
    for (double warm = 0; warm < options_.warm_up_seconds;) warm += host_seconds([&] { time(work, calls); });
    return calls;
  }

  timing sampled(function_ref<void> work) {
    timing result{.calls_per_sample = warm_up(work), .cold_cache = options_.cold_cache};
    bool hides_launches = !options_.include_launch_latency;
    while (std::ssize(result.sample_seconds) < options_.samples) {
      if (options_.cold_cache) watch_.flush_cache();
      const lap taken = time(work, result.calls_per_sample, hides_launches);
      if (hides_launches && taken.has_launch_latency) {
        // The batch overfilled the stream's queue, or the work waits for the stream. All samples must be alike.
        if (options_.calls_per_sample == 0 && result.calls_per_sample > 1) result.calls_per_sample = 1;
        else hides_launches = false;
        result.sample_seconds.clear();
        continue;
      }
      result.sample_seconds.push_back(taken.seconds / static_cast<double>(result.calls_per_sample));
      result.cuda_events = taken.by_cuda_events;
      result.includes_launch_latency = taken.has_launch_latency;
    }
    summarise(result);
    return result;
  }

  // A copy of the same size meets the same caches as the work. Far beyond any cache, its time is in proportion.
  double floor_seconds(std::size_t bytes) {
    const std::size_t wanted = ceil_div<std::size_t>(bytes, 2), copied = lesser(wanted, std::size_t{512} << 20);
    const tensor<unsigned char, 1> from{ex_, shape{copied}}, to{ex_, shape{copied}};
    watch_.fill(from.data(), copied);
    watch_.fill(to.data(), copied);  // maps its pages, even if there is no warm-up
    const timing copy = sampled([&] { watch_.copy(to.data(), from.data(), copied); });
    return copy.median_seconds * static_cast<double>(wanted) / static_cast<double>(copied);
  }

  benchmark_options options_;
  Executor ex_;
  stopwatch<Executor> watch_;
};

}  // namespace detail
}  // namespace phasor
