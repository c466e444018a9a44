// A shared library that uses phasor, linked twice with default visibility for libraries.cu. Each behaves as if it had
// its own copy of cuFFT, which knows only the plans that it made, and counts the launches of its own runtime.
#include <phasor/exec/assign.hpp>
#include <phasor/exec/cuda_executor.hpp>
#include <phasor/ops/transform.hpp>
#include <set>

#include "wrap.hpp"

namespace {
std::set<cufftHandle> own_plans;
int own_launches = 0;
}  // namespace

WRAP(cufftResult, cufftCreate, cufftHandle* plan) {
  const cufftResult status = REAL(cufftCreate)(plan);
  own_plans.insert(*plan);
  return status;
}
WRAP(cufftResult, cufftSetStream, cufftHandle plan, cudaStream_t stream) {
  return own_plans.contains(plan) ? REAL(cufftSetStream)(plan, stream) : CUFFT_INVALID_PLAN;
}
WRAP(cufftResult, cufftDestroy, cufftHandle plan) {
  return own_plans.erase(plan) ? REAL(cufftDestroy)(plan) : CUFFT_INVALID_PLAN;
}

WRAP(cudaError_t, cudaLaunchKernel, const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t bytes,
     cudaStream_t in) {
  ++own_launches;
  return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, bytes, in);
}

extern "C" int launches() { return own_launches; }
extern "C" int live_plans() { return static_cast<int>(own_plans.size()); }

extern "C" float first_bin(const float* samples, long count) {
  const phasor::cuda_executor gpu;
  const auto x = phasor::evaluate(gpu, phasor::host_view(samples, {count}));
  return phasor::to_vector(gpu, phasor::rfft(x))[0].re;
}
