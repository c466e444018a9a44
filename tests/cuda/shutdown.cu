// Static objects that were made before CUDA started are destroyed after it has shut down, and must not call it.
#include <cstdio>
#include <cstdlib>
#include <phasor/exec/assign.hpp>
#include <phasor/exec/cuda_executor.hpp>

#include "support/no_gpu.hpp"
#include "wrap.hpp"

namespace ph = phasor;

namespace {

bool has_shut_down = false;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::_Exit(1);
}

template <class Call, class... Arguments>
cudaError_t watched(Call call, Arguments... arguments) {
  require(!has_shut_down, "CUDA was called after it had shut down");
  return call(arguments...);
}

bool is_refused(ph::detail::function_ref<void> use) {
  try {
    use();
  } catch (const ph::cuda_error& error) {
    return std::string{error.what()}.find("shutting down") != std::string::npos;
  }
  return false;
}

struct late_user {
  ph::cuda_executor gpu;
  ph::tensor<float, 1> tensor;

  ~late_user() {  // NOLINT(bugprone-exception-escape): any other exception fails the test
    has_shut_down = true;
    require(!ph::cuda_executor::is_available(), "the GPU is still available");
    require(is_refused([&] { ph::assign(gpu, tensor, 0); }), "an assignment was not refused");
    require(is_refused([&] { tensor = {gpu, {2}}; }), "an allocation was not refused");
    require(is_refused([&] { gpu.synchronize(); }), "a wait was not refused");
    ph::registry::clear();
  }
};

}  // namespace

WRAP(cudaError_t, cudaFree, void* memory) { return watched(REAL(cudaFree), memory); }
WRAP(cudaError_t, cudaStreamSynchronize, cudaStream_t stream) { return watched(REAL(cudaStreamSynchronize), stream); }
WRAP(cudaError_t, cudaThreadExchangeStreamCaptureMode, cudaStreamCaptureMode* mode) {
  return watched(REAL(cudaThreadExchangeStreamCaptureMode), mode);
}

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test
  // The host uses the registry first, so the registry's end says nothing about the runtime's.
  const ph::host_executor host;
  ph::detail::backend<ph::host_executor>{host}.scratch(4);

  static late_user user;
  if (!ph::cuda_executor::is_available()) return std::puts("there is no GPU"), no_gpu;
  user.tensor = {user.gpu, {2}};
  ph::assign(user.gpu, user.tensor, 3);
  ph::detail::backend<ph::cuda_executor>{user.gpu}.scratch(4);
  require(ph::to_vector(user.gpu, user.tensor) == std::vector<float>{3, 3}, "the result is wrong");
}
