#include "convolution.hpp"

#include "launch.hpp"

namespace bench::baseline {
namespace {

// Each item is a row of bins, and all have the same response.
struct product_kernel {
  float* spectrum;
  const float* response;
  int bins;
  float scale;

  BENCH_DEVICE void operator()(int thread, int item) const {
    float* const at = spectrum + 2 * (item * bins + thread);
    const floats<2> a = load<2>(at), b = load<2>(response + 2 * thread);
    store<2>(at, {{(a.at[0] * b.at[0] - a.at[1] * b.at[1]) * scale, (a.at[0] * b.at[1] + a.at[1] * b.at[0]) * scale}});
  }
};

// Each item is a block, of which the last `hop` samples are good.
struct trim_kernel {
  const float* blocks;
  float* y;
  int n_fft, hop;

  BENCH_DEVICE void operator()(int thread, int item) const {
    store(y + item * hop + 4 * thread, load<4>(blocks + (item + 1) * n_fft - hop + 4 * thread));
  }
};

}  // namespace

contender convolution(int n, float* x, float* kernel) {
  const int bins = n * (n / 2 + 1);
  const buffer<float> response(2 * static_cast<std::size_t>(bins)), spectrum(2 * static_cast<std::size_t>(bins));
  const library_fft forward = plan_square(direction::forward, n), inverse = plan_square(direction::inverse, n);
  forward(kernel, response.data());
  return [=](float* y) {
    forward(x, spectrum.data());
    launch(bins, 1, product_kernel{spectrum.data(), response.data(), bins, 1.0F / static_cast<float>(n * n)});
    inverse(spectrum.data(), y);
  };
}

contender fir(const sizes& size, float* x, const float* taps) {
  const int n = size.n_fft, hop = size.hop, blocks = size.frames, bins = size.bins();
  if (hop % 4 != 0) throw std::invalid_argument{"the baseline needs a hop that 4 divides"};
  std::vector<float> padded = download(taps, n - hop + 1);
  padded.resize(static_cast<std::size_t>(n));
  const buffer<float> kernel{padded}, response(2 * static_cast<std::size_t>(bins));
  plan_rows(direction::forward, n, 1, n)(kernel.data(), response.data());

  const buffer<float> spectrum(2 * static_cast<std::size_t>(blocks) * bins);
  const buffer<float> filtered(static_cast<std::size_t>(blocks) * n);
  const library_fft forward = plan_rows(direction::forward, n, blocks, hop);
  const library_fft inverse = plan_rows(direction::inverse, n, blocks, n);
  return [=](float* y) {
    forward(x, spectrum.data());
    launch(bins, blocks, product_kernel{spectrum.data(), response.data(), bins, 1.0F / static_cast<float>(n)});
    inverse(spectrum.data(), filtered.data());
    launch(hop / 4, blocks, trim_kernel{filtered.data(), y, n, hop});
  };
}

}  // namespace bench::baseline
