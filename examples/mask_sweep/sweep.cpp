// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "sweep.hpp"

#include <phasor/benchmark.hpp>

namespace {

namespace ph = phasor;

// The formula under test: put your own here. With fixed<N> it is one kernel, and with a number it goes through cuFFT.
template <class Length>
auto masked(const ph::tensor<float, 2>& x, Length n_fft, ph::index_t hop) {
  const ph::framing framing{n_fft, {.hop = hop}};
  const auto shrink = [](const auto& X) { return X * ph::abs2(X) / (ph::abs2(X) + 50); };
  return ph::istft(ph::let(ph::stft(x, framing), shrink), framing, x.extent(-1));
}

measurement summary(const ph::timing& taken) {
  return {taken.median_seconds,
          taken.spread,
          taken.floor_seconds,
          taken.bytes_per_second(),
          taken.schedule.kernels + taken.schedule.cufft_calls,
          taken.cuda_events};
}

// Each fixed length is a kernel of its own to compile.
template <ph::index_t... Lengths, class Executor>
std::vector<sweep_row> rows_for(const Executor& ex, ph::index_t batch, const sweep_settings& settings) {
  const auto x = ph::evaluate(ex, ph::random_normal(ph::shape{batch, settings.length}, 1));
  const auto timed = [&](const auto& formula) {
    return summary(ph::benchmark(ex, formula, {.samples = settings.samples, .cold_cache = settings.cold_cache}));
  };
  return {{Lengths, timed(masked(x, ph::fixed<Lengths>, Lengths / 4)), timed(masked(x, Lengths, Lengths / 4))}...};
}

template <class Executor>
sweep_result sweep_on(const Executor& ex, const std::string& name, ph::index_t batch, const sweep_settings& settings) {
  return {name, Executor::space == ph::memory_space::device, batch, rows_for<256, 512, 1024>(ex, batch, settings)};
}

}  // namespace

sweep_result sweep(const sweep_settings& settings) {
#ifdef __CUDACC__
  if (!settings.host_only && ph::cuda_executor::is_available())
    return sweep_on(ph::cuda_executor{}, "the GPU", settings.batch.value_or(256), settings);
#endif
  const ph::host_executor host;
  return sweep_on(host, "the host, with " + std::to_string(host.threads()) + " threads", settings.batch.value_or(8),
                  settings);
}
