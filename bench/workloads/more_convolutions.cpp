#include "convolution.hpp"

namespace bench {
namespace {

// With complex transforms and shifts, as it is often written, against the same real baseline.
void complex_convolution(referee& judge, const sizes& size) {
  constexpr int n = 1024;
  constexpr auto square = ph::fixed<n, n>;
  const auto x = random_image(judge, "x", n), kernel = random_image(judge, "kernel", n);
  const auto K = ph::evaluate(executor(), ph::fft2(kernel, square));
  const auto formula = [&] {
    return ph::real(ph::ifftshift(ph::ifft2(K * ph::fft2(ph::fftshift(x), square), square)));
  };
  measure(judge, contest_of(size, formula, baseline::convolution(n, x.data(), kernel.data())));
}

void fir(referee& judge, const sizes& size) {
  const auto block = length_of<4096>(size);
  if (size.hop > block) throw std::invalid_argument{"there are n_fft - hop + 1 taps, so the hop cannot exceed n_fft"};
  const auto x = random_input(judge, "x", ph::shape{1, size.samples()}, -1, 1, false);
  const auto taps = random_input(judge, "taps", ph::shape{block - size.hop + 1}, -1, 1, false);
  const ph::fir_filter filter{executor(), taps, block};
  const auto formula = [&] { return filter(x, ph::convolve_mode::valid); };
  measure(judge, contest_of(size, formula, baseline::fir(size, x.data(), taps.data())));
}

const workload more_convolutions[] = {
    {"convolution_1024_complex", {}, complex_convolution},
    {"convolution_4096", {}, convolution<4096>},
    {"fir_1025", {.n_fft = 4096, .hop = 3072, .frames = 20000}, fir},
};

}  // namespace
}  // namespace bench
