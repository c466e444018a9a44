// Where an example runs. Only a source that nvcc compiles can use the GPU.
#pragma once
#include <phasor/core.hpp>
#include <string>

// Calls run(executor, name) on the GPU if there is one and it may be used, and otherwise on the host.
template <class Run>
auto on_best_executor([[maybe_unused]] bool host_only, const Run& run) {
#ifdef __CUDACC__
  if (!host_only && phasor::cuda_executor::is_available()) return run(phasor::cuda_executor{}, "the GPU");
#endif
  const phasor::host_executor host;
  return run(host, "the host, with " + std::to_string(host.threads()) + " threads");
}
