// Your own expression goes here, or in a new file of this folder.
#include "harness/trial.hpp"

namespace bench {
namespace {

void shrink(referee& judge, const sizes& size) {
  const auto x = random_signal(judge, size);
  measure_fusion<512>(judge, size, [&](auto n_fft) {
    const ph::framing framing{n_fft, {.hop = size.hop}};
    const auto soften = [](const auto& X) { return X * ph::abs2(X) / (ph::abs2(X) + 50); };
    return ph::istft(ph::let(ph::stft(x, framing), soften), framing);
  });
}

const workload shrink_512{"shrink_512", {.n_fft = 512, .hop = 128, .batch = 256, .frames = 1000}, shrink};

}  // namespace
}  // namespace bench
