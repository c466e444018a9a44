// Times phasor beside cuFFT and the memory floor. docs/performance.md gives the method.
#include <cstdio>
#include <numbers>

#include "convolution_baseline.hpp"
#include "measure.hpp"
#include "spectral_baseline.hpp"

namespace bench {
namespace {

namespace ph = phasor;

class table {
 public:
  table() {
    int device = 0;
    cudaDeviceProp properties{};
    check(cudaGetDevice(&device));
    check(cudaGetDeviceProperties(&properties, device));
    std::printf("%s, copying at %.0f GB/s; times in microseconds\n\n", properties.name, copy_rate_ / 1000);
    std::printf("%-26s %8s %8s %8s %8s %8s %12s %8s\n", "workload", "phasor", "cuFFT", "floor", "speed-up", "kernels",
                "registry MiB", "error");
  }

  // `floats_read` is the size of the inputs. A wrong result is never timed.
  template <class E>
  void add(const char* name, const E& e, const ph::tensor<float, 2>& expected, double baseline_us,
           ph::index_t floats_read) const {
    const ph::tensor<float, 2> y{gpu, e.shape()};
    ph::assign(gpu, y, NAN);
    ph::registry::clear();
    ph::assign(gpu, y, e);
    const double held_mib = static_cast<double>(ph::registry::stats().bytes) / (1 << 20);
    const double error = relative_error(y, expected);
    if (!(error < 1e-6))
      throw std::runtime_error{std::string{name} + " differs from cuFFT's result by " + std::to_string(error)};

    const double us = microseconds([&] { ph::assign(gpu, y, e); });
    const double floor_us = static_cast<double>((floats_read + y.size()) * sizeof(float)) / copy_rate_;
    std::printf("%-26s %8.1f %8.1f %8.1f %7.2fx %8lld %12.1f %8.1e\n", name, us, baseline_us, floor_us,
                baseline_us / us, static_cast<long long>(ph::explain(y, e).kernels), held_mib, error);
  }

 private:
  double copy_rate_ = copied_bytes_per_microsecond();
};

void add_spectral(const table& results) {
  constexpr int items = 256, frames = 1000, length = (frames - 1) * hop + n_fft;
  const spectral_baseline cufft{items, frames};
  const ph::shape spectra{items, frames, bins};
  constexpr float pi = std::numbers::pi_v<float>;
  const auto magnitude = uniform(spectra, 0, 1), phase = uniform(spectra, -pi, pi);
  const auto x = uniform(ph::shape{items, length}, -1, 1);
  const ph::tensor<float, 2> expected{gpu, x.shape()};

  const double synthesis_us =
      microseconds([&] { cufft.synthesise(magnitude.data(), phase.data(), expected.data(), false); });
  cufft.synthesise(magnitude.data(), phase.data(), expected.data(), true);
  results.add("synthesis_512",
              ph::overlap_add(ph::hann(n_fft) * ph::irfft(magnitude * ph::exp(ph::j * phase), ph::fixed<n_fft>), hop),
              expected, synthesis_us, 2 * spectra.size());

  const double mask_us = microseconds([&] { cufft.mask(x.data(), magnitude.data(), expected.data()); });
  const auto masked = [&](auto n) {
    const ph::framing framing{n, {.hop = hop, .convention = ph::convention::tensorflow}};
    return ph::istft(ph::stft(x, framing) * magnitude, framing);
  };
  results.add("mask_512", masked(ph::fixed<n_fft>), expected, mask_us, x.size() + spectra.size());
  results.add("mask_runtime_512", masked(n_fft), expected, mask_us, x.size() + spectra.size());
}

template <int N>
void add_convolution(const table& results) {
  constexpr auto size = ph::fixed<N, N>;
  const auto x = uniform(ph::shape{N, N}, -1, 1), kernel = uniform(x.shape(), -1, 1);
  const ph::tensor<float, 2> expected{gpu, x.shape()};
  const image_baseline cufft{N, kernel.data()};
  const double us = microseconds([&] { cufft.convolve(x.data(), expected.data()); });
  const std::string name = "convolution_" + std::to_string(N);
  results.add(name.c_str(), ph::circular_convolver{gpu, kernel, size}(x), expected, us, 2 * x.size());

  // With complex transforms and shifts, as it is often written, against the same real baseline.
  if constexpr (N == 1024) {
    const auto K = ph::evaluate(gpu, ph::fft2(kernel, size));
    const auto as_written = ph::real(ph::ifftshift(ph::ifft2(K * ph::fft2(ph::fftshift(x), size), size)));
    results.add((name + "_complex").c_str(), as_written, expected, us, 3 * x.size());
  }
}

void add_fir(const table& results) {
  constexpr int blocks = 20000, taps = fir_baseline::taps, length = blocks * fir_baseline::step;
  const auto x = uniform(ph::shape{1, length + taps - 1}, -1, 1);
  const auto weights = uniform(ph::shape{taps}, -1, 1);
  const ph::tensor<float, 2> expected{gpu, {1, length}};
  const fir_baseline cufft{blocks, weights.data()};
  const double us = microseconds([&] { cufft.convolve(x.data(), expected.data()); });
  results.add("fir_1025", ph::fir_filter{gpu, weights}(x, ph::convolve_mode::valid), expected, us, x.size());
}

void run() {
  const table results;
  add_spectral(results);
  add_convolution<1024>(results);
  add_convolution<4096>(results);
  add_fir(results);
}

}  // namespace
}  // namespace bench

int main() try {
  if (!phasor::cuda_executor::is_available()) throw std::runtime_error{"there is no GPU"};
  bench::run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench: %s\n", error.what());
  return 1;
}
