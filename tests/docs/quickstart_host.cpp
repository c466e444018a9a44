// The host program of docs/quickstart.md. Its test checks what it prints.
// NOLINTBEGIN(bugprone-exception-escape)
#include <iostream>
#include <phasor/phasor.hpp>

namespace ph = phasor;

int main() {
  const ph::host_executor ex;  // or ph::cuda_executor, under nvcc
  const std::vector<float> samples(16000, 0.5F);
  const ph::tensor<float, 1> x{ex, {samples.size()}};
  ph::assign(ex, x, ph::view(samples));  // on a GPU, this is the upload

  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto magnitude = ph::abs(ph::stft(x, framing));
  const std::vector<float> result = ph::to_vector(ex, magnitude);  // runs, waits and downloads
  std::cout << magnitude.shape() << ", with a DC bin of " << result[10 * 257] << '\n';
}
// NOLINTEND(bugprone-exception-escape)
