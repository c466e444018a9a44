// Resampling and recursive filters. They have no cuFFT baseline, so they are checked against plain loops in double.
// Their `frames` are samples.
#include "harness/trial.hpp"

namespace bench {
namespace {

using line_function = std::function<std::vector<double>(std::vector<double>)>;

template <class Formula>
void measure_beside(referee& judge, const sizes& size, const ph::tensor<float, 2>& x, const Formula& formula,
                    const line_function& textbook) {
  contest entries = contest_of(size, formula, [&](float* result) {
    for (ph::index_t item = 0; item < x.extent(0); ++item) {
      const std::vector<float> given = download(x.data() + item * x.stride(0), x.extent(1));
      const std::vector<double> exact = textbook({given.begin(), given.end()});
      const std::vector<float> rounded(exact.begin(), exact.end());
      copy(result + item * rounded.size(), rounded.data(), rounded.size() * sizeof(float));
    }
  });
  entries.reference_is_baseline = false;
  entries.tolerance = 1e-5;
  measure(judge, entries);
}

auto random_samples(referee& judge, const sizes& size) {
  return random_input(judge, "x", ph::shape{std::max(size.batch, 1), size.frames}, -1, 1, size.batch > 0);
}

void resample(referee& judge, const sizes& size) {
  const auto x = random_samples(judge, size);
  const ph::resampler resampler{44100, 16000};
  const ph::index_t up = resampler.up(), down = resampler.down(), half = 10 * down;
  const std::vector<double> taps =
      ph::firwin(2 * half + 1, {.high = 8000, .sample_rate = 44100.0 * static_cast<double>(up)},
                 ph::kaiser(2 * half + 1, 5, ph::symmetry::symmetric))
          .samples();
  const auto textbook = [&](const std::vector<double>& signal) {
    std::vector<double> result(resampler.length(std::ssize(signal)));
    for (ph::index_t m = 0; m < std::ssize(result); ++m)
      for (ph::index_t i = (m * down + half) / up, k = (m * down + half) % up; i >= 0 && k <= 2 * half; --i, k += up)
        if (i < std::ssize(signal)) result[m] += static_cast<double>(up) * taps[k] * signal[i];
    return result;
  };
  measure_beside(judge, size, x, [&] { return resampler(x); }, textbook);
}

void iir(referee& judge, const sizes& size) {
  const auto x = random_samples(judge, size);
  const ph::iir_filter low_pass = ph::butterworth(8, {.high = 2000, .sample_rate = 16000});
  const auto textbook = [&](std::vector<double> signal) {
    for (const auto& [b0, b1, b2, a0, a1, a2] : low_pass.sections()) {
      double first = 0, second = 0;
      for (double& sample : signal) {
        const double in = std::exchange(sample, b0 * sample + first);
        first = b1 * in - a1 * sample + second;
        second = b2 * in - a2 * sample;
      }
    }
    return signal;
  };
  measure_beside(judge, size, x, [&] { return low_pass(x); }, textbook);
}

const workload filters[] = {
    {"resample_44100", {.batch = 256, .frames = 441'000}, resample},
    {"iir_8", {.batch = 1024, .frames = 160'000}, iir},
    {"iir_8_single", {.frames = 160'000'000}, iir},
};

}  // namespace
}  // namespace bench
