#include "baselines/spectral.hpp"
#include "harness/trial.hpp"

namespace bench {
namespace {

void griffin_lim(referee& judge, const sizes& size) {
  constexpr int window = 1100;
  constexpr float momentum = 0.99F;
  const ph::framing framing{length_of<2048>(size),
                            {.hop = size.hop, .window = ph::hann(window), .convention = ph::convention::torch}};
  const auto magnitude = random_bins(judge, size, "magnitude", 0, 1);
  const auto phase = ph::broadcast_to(0.0F, magnitude.shape());
  const ph::tensor<float, 2> y{executor(), {size.batch, framing.samples(size.frames)}};
  const std::size_t bytes = static_cast<std::size_t>(y.size()) * sizeof(float);
  const ph::schedule step = ph::explain(ph::griffin_lim_step(magnitude, y, y, framing, momentum));

  // Iterations magnify rounding errors, so the contenders are compared after two: the first to use the momentum.
  int iterations = 2;
  const auto by_phasor = [&](float* result) {
    const auto found =
        ph::griffin_lim(executor(), magnitude, phase, framing, {.iterations = iterations, .momentum = momentum});
    copy(result, found.data(), bytes);
  };
  contest entries{.result = array_of(y, true),
                  .phasor = by_phasor,
                  .plan = {step.kernels * (size.iterations + 1), 0,
                           step.scratch_bytes + 2 * bytes},  // two signals take turns with y
                  .reference = baseline::griffin_lim(size, magnitude.data(), window, momentum, iterations),
                  .tolerance = 1e-3};
  judge.check(entries);
  iterations = size.iterations;
  judge.time(entries);
}

const workload griffin_lim_2048{
    "griffin_lim_2048", {.n_fft = 2048, .hop = 275, .batch = 16, .frames = 800, .iterations = 60}, griffin_lim};

}  // namespace
}  // namespace bench
