// How every contender is timed, on either platform.
#pragma once
#include <cmath>
#include <phasor/benchmark.hpp>

#include "platform.hpp"

namespace bench {

template <class Executor>
timing timed_on(const Executor& ex, const std::function<void()>& call, int samples) {
  // As for the Python peers, whose launch latency cannot be left out.
  phasor::benchmark_options options{
      .samples = samples, .warm_up_seconds = 0.003 * samples, .include_launch_latency = true};
  if (samples == 1) {  // for a check or a profiler, which want no repeats
    options.warm_up_seconds = 0;
    options.calls_per_sample = 1;
  }
  const phasor::timing result = phasor::benchmark(ex, call, options);
  const bool is_simulated = Executor::space == phasor::memory_space::device && !result.cuda_events;
  return is_simulated ? timing{NAN, NAN} : timing{1e6 * result.median_seconds, result.spread};
}

}  // namespace bench
