// The code of docs/benchmarking.md.
#include <iostream>
#include <phasor/benchmark.hpp>

#include "support/testing.hpp"

namespace benchmarking_docs {

TEST_CASE("the examples of benchmarking") {
  const ph::host_executor ex;
  const auto x = ph::evaluate(ex, ph::random_normal(ph::shape{2, 16000}, 1));
  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto X = ph::stft(x, framing);
  const auto masked = ph::istft(X * ph::sigmoid(ph::abs(X)), framing, 16000);

  const ph::timing ours = ph::benchmark(ex, masked);
  std::cout << ours << '\n' << ours.schedule << '\n';

  CHECK(ours.bytes == 2 * sizeof(float) * 2 * 16000);
  CHECK(ours.schedule.kernels == 1);

  const ph::tensor<float, 2> y{ex, x.shape()};
  const auto two_passes = [&] {
    ph::assign(ex, y, masked);
    ph::assign(ex, y, y * 2);
  };
  const ph::timing rival = ph::benchmark(ex, two_passes, {.samples = 5, .cold_cache = true, .bytes = ours.bytes});
  std::cout << ph::to_json(rival) << '\n';

  CHECK(rival.floor_seconds > 0);
}

}  // namespace benchmarking_docs
