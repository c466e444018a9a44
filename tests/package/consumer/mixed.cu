#include "mixed.hpp"

std::remove_const_t<decltype(layouts)> by_nvcc::measured() { return layouts; }

std::vector<ph::complex<float>> by_nvcc::on_host(const lazy_spectrum& spectrum) {
  return ph::to_vector(ph::host_executor{}, spectrum);
}

// There and back with a run-time length, which links only with cuFFT.
std::vector<ph::complex<float>> by_nvcc::on_gpu_if_any(const std::vector<ph::complex<float>>& spectrum) {
  if (!ph::cuda_executor::is_available()) return spectrum;
  const ph::cuda_executor gpu;
  return ph::to_vector(gpu, ph::ifft(ph::fft(ph::evaluate(gpu, ph::view(spectrum)))));
}

ph::registry_stats by_nvcc::registry() { return ph::registry::stats(); }

void by_nvcc::refuse() { static_cast<void>(ph::shape{-1}); }
