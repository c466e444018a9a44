// Everything runs on the default stream of the current device.
#include "cuda_check.hpp"
#include "method.hpp"

namespace bench {
namespace {

cufftType type_of(direction way) { return way == direction::forward ? CUFFT_R2C : CUFFT_C2R; }

library_fft owning(direction way, cufftHandle handle) {
  const std::shared_ptr<void> owner{nullptr, [handle](void* /*nothing*/) {
                                      cudaDeviceSynchronize();  // queued work may still use the plan
                                      cufftDestroy(handle);
                                    }};
  return [way, handle, owner](float* in, float* out) {
    if (way == direction::forward)
      check(cufftExecR2C(handle, in, reinterpret_cast<cufftComplex*>(out)), "cufftExecR2C");
    else check(cufftExecC2R(handle, reinterpret_cast<cufftComplex*>(in), out), "cufftExecC2R");
  };
}

}  // namespace

platform_facts platform() {
  int device = 0;
  if (const cudaError_t status = cudaGetDevice(&device); status != cudaSuccess)
    throw std::runtime_error{std::string{"there is no usable GPU ("} + cudaGetErrorString(status) +
                             "); bench-host and accuracy-host need none"};
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  return {properties.name, true};
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

timing time_calls(const std::function<void()>& call, int samples) {
  return timed_on(phasor::cuda_executor{}, call, samples);
}

library_fft plan_rows(direction way, int n, int rows, int distance) {
  cufftHandle handle = 0;
  int bins = n / 2 + 1;
  if (distance == n) check(cufftPlan1d(&handle, n, type_of(way), rows), "cufftPlan1d");
  else check(cufftPlanMany(&handle, 1, &n, &n, 1, distance, &bins, 1, bins, CUFFT_R2C, rows), "cufftPlanMany");
  return owning(way, handle);
}

library_fft plan_square(direction way, int n) {
  cufftHandle handle = 0;
  check(cufftPlan2d(&handle, n, n, type_of(way)), "cufftPlan2d");
  return owning(way, handle);
}

}  // namespace bench
