// What phasor does when CUDA fails, or when a context goes. Both are brought about by standing in for CUDA's calls.
#include <doctest/doctest.h>

#include <phasor/exec/assign.hpp>
#include <phasor/exec/cuda_executor.hpp>
#include <string_view>

#include "wrap.hpp"

namespace ph = phasor;

namespace {

// What the next such call returns, instead of running.
cudaError_t next_attributes = cudaSuccess, next_launch = cudaSuccess, next_stream = cudaSuccess;

// A context that the program made, as the driver shows it. Its work really runs in the primary context.
struct {
  std::vector<bool> is_current{false};  // at each level of the thread's stack
  bool is_destroyed = false;
  int uses_after_destruction = 0;

  bool is(const void* handle) {
    uses_after_destruction += handle == this && is_destroyed;
    return handle == this;
  }
} own;

int (*real_get_current)(void**);
int (*real_get_id)(void*, unsigned long long*);
int (*real_push)(void*);
int (*real_pop)(void**);

int get_current(void** handle) { return own.is_current.back() ? (*handle = &own, 0) : real_get_current(handle); }

int get_id(void* handle, unsigned long long* id) {
  return (handle ? own.is(handle) : own.is_current.back()) ? (*id = 1ULL << 40, 0) : real_get_id(handle, id);
}

int push(void* handle) {
  own.is_current.push_back(own.is(handle));
  if (own.is_current.back()) real_get_current(&handle);
  return real_push(handle);
}

int pop(void** handle) { return own.is_current.pop_back(), real_pop(handle); }

template <class Function>
void intercept(void*& found, Function*& real, Function* stand_in) {
  real = reinterpret_cast<Function*>(std::exchange(found, reinterpret_cast<void*>(stand_in)));
}

struct counted_memory : ph::memory_resource {
  int live = 0;

  void* allocate(const ph::memory_request& request) override {
    void* memory = nullptr;
    live += cudaMalloc(&memory, request.bytes) == cudaSuccess;
    return memory;
  }
  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override { live -= cudaFree(memory) == cudaSuccess; }
};

}  // namespace

WRAP(cudaError_t, cudaFuncGetAttributes, cudaFuncAttributes* attributes, const void* kernel) {
  return next_attributes ? std::exchange(next_attributes, cudaSuccess)
                         : REAL(cudaFuncGetAttributes)(attributes, kernel);
}
WRAP(cudaError_t, cudaLaunchKernel, const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t bytes,
     cudaStream_t in) {
  return next_launch ? std::exchange(next_launch, cudaSuccess)
                     : REAL(cudaLaunchKernel)(kernel, grid, block, arguments, bytes, in);
}
WRAP(cudaError_t, cudaStreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  return next_stream ? std::exchange(next_stream, cudaSuccess) : REAL(cudaStreamCreateWithFlags)(stream, flags);
}
WRAP(cudaError_t, cudaSetDevice, int device) {
  own.is_current.back() = false;
  return REAL(cudaSetDevice)(device);
}
WRAP(cudaError_t, cudaGetDriverEntryPointByVersion, const char* symbol, void** found, unsigned version,
     unsigned long long flags, cudaDriverEntryPointQueryResult* result) {
  const cudaError_t status = REAL(cudaGetDriverEntryPointByVersion)(symbol, found, version, flags, result);
  const std::string_view name = symbol;
  if (name == "cuCtxGetCurrent") intercept(*found, real_get_current, get_current);
  if (name == "cuCtxGetId") intercept(*found, real_get_id, get_id);
  if (name == "cuCtxPushCurrent") intercept(*found, real_push, push);
  if (name == "cuCtxPopCurrent") intercept(*found, real_pop, pop);
  return status;
}

TEST_CASE("a GPU that the program has no code for is not available") {
  for (const cudaError_t status : {cudaErrorNoKernelImageForDevice, cudaErrorUnsupportedPtxVersion}) {
    next_attributes = status;
    CHECK(!ph::cuda_executor::is_available());
  }
  CHECK(ph::cuda_executor::is_available());
}

TEST_CASE("any call that runs out of memory throws out_of_memory") {
  const ph::cuda_executor gpu;
  const ph::tensor<float, 1> x{gpu, {2}};
  next_launch = cudaErrorMemoryAllocation;
  CHECK_THROWS_WITH_AS(ph::assign(gpu, x, 1), "launching a kernel failed: out of device memory", ph::out_of_memory);
  next_launch = cudaErrorInvalidValue;
  CHECK_THROWS_AS(ph::assign(gpu, x, 1), ph::cuda_error);
  ph::assign(gpu, x, 2);
  CHECK(ph::to_vector(gpu, x) == std::vector<float>{2, 2});
}

TEST_CASE("a table whose upload runs out of memory is tried again") {
  const ph::cuda_executor gpu;
  next_stream = cudaErrorMemoryAllocation;
  const auto* const table = ph::detail::backend<ph::cuda_executor>{gpu}.table<float>(ph::detail::table{{4, 5}});
  CHECK(next_stream == cudaSuccess);
  float copy[2]{};
  REQUIRE(cudaMemcpy(copy, table, sizeof copy, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(copy[1] == 5);
}

TEST_CASE("a context that the program made is used only while it is current") {
  const auto memory = std::make_shared<counted_memory>();
  const ph::cuda_executor gpu{nullptr, memory};
  using tensor = ph::tensor<float, 1>;
  own.is_current.back() = true;
  tensor first{gpu, {1}}, second{gpu, {1}};
  CHECK(own.is_current == std::vector{true});
  first = {};
  CHECK(memory->live == 1);

  own.is_current.back() = false;
  second = {};
  CHECK(memory->live == 1);
  own.is_current.back() = true;
  first = {gpu, {1}};  // returns the second's memory
  CHECK(memory->live == 1);

  own.is_current.back() = false;
  own.is_destroyed = true;
  first = {};
  second = {gpu, {1}};
  CHECK(memory->live == 2);  // the first's went with its context
  CHECK(own.uses_after_destruction == 0);
}
