// The code of docs/quickstart.md.
// NOLINTBEGIN(misc-use-internal-linkage)
#include <phasor/phasor.hpp>

namespace ph = phasor;

// On the device: `in` and `out` are [batch, length], and `gains` is [batch, 1 + length / 128, 257].
void apply_mask(const float* in, const float* gains, float* out, int batch, int length, cudaStream_t stream) {
  static const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto X = ph::stft(ph::device_view(in, {batch, length}), framing);
  const auto y = ph::istft(X * ph::device_view(gains, X.shape()), framing, length);
  ph::assign(ph::cuda_executor{stream}, ph::device_view(out, y.shape()), y);
}
// NOLINTEND(misc-use-internal-linkage)

#include "support/testing.hpp"

TEST_CASE("the quick start") {
  const ph::cuda_executor gpu;
  dice random{1};
  const auto x = make_sample<float>(gpu, random, ph::shape{2, 1000});
  const auto gains = ph::evaluate(gpu, ph::broadcast_to(0.5F, {2, 8, 257}));
  const ph::tensor<float, 2> y{gpu, x.tensor.shape()};
  apply_mask(x.tensor.data(), gains.data(), y.data(), 2, 1000, gpu.stream());
  CHECK(error_of(gpu, y, times(x.flat, {0.5L})) < 1e-6);
}
