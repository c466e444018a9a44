#include "expressions.hpp"

namespace phasor_torch {
namespace {

ph::cuda_executor current_gpu() {
  return ph::cuda_executor{static_cast<cudaStream_t>(torch_stream()), torch_device_memory()};
}

template <ph::index_t N>
std::unique_ptr<operations> in_float(const ph::framing<N>& framing) {
  return std::make_unique<expressions<current_gpu, float, N>>(framing);
}

}  // namespace

// The lengths in this list are fused. Others, and all in double, go through cuFFT.
std::unique_ptr<operations> cuda_operations(ph::index_t n_fft, const ph::framing_options& options, bool in_double) {
  if (in_double) return std::make_unique<expressions<current_gpu, double>>(ph::framing{n_fft, options});
  return ph::with_fixed<512, 1024, ph::runtime_length>(n_fft,
                                                       [&](auto n) { return in_float(ph::framing{n, options}); });
}

}  // namespace phasor_torch
