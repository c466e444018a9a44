// Magnitude and phase to samples, in one kernel with no temporaries and no cuFFT.
#include <iostream>
#include <phasor/core.hpp>

namespace ph = phasor;

int main() try {
  const ph::cuda_executor gpu;  // or gpu{stream}
  const ph::tensor<float, 3> magnitude{gpu, {8, 249, 257}}, phase{gpu, {8, 249, 257}};
  ph::assign(gpu, magnitude, 1.0);
  ph::assign(gpu, phase, 0.5);

  const auto frames = ph::hann(512) * ph::irfft(magnitude * ph::exp(ph::j * phase), ph::fixed<512>);
  const auto samples = ph::overlap_add(frames, 256);  // lazy: nothing has run yet
  std::cout << ph::explain(samples) << '\n';

  const auto y = ph::evaluate(gpu, samples);
  std::cout << y.shape() << " samples; y[0, 255] = " << ph::to_vector(gpu, y)[255] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
