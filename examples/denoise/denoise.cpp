// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "denoise.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <phasor/phasor.hpp>

namespace {

namespace ph = phasor;

// Spectral subtraction. `noise` is the noise's power, [channels, 1, bins].
template <class Spectrum>
auto subtract_noise(const Spectrum& spectrum, const ph::tensor<float, 3>& noise, const denoise_settings& settings) {
  const double least_gain = std::pow(10.0, -settings.reduction_db / 20);
  return ph::let(spectrum, [&](const auto& X) {
    return X * ph::maximum(1 - settings.strength * noise / (ph::abs2(X) + 1e-30), least_gain);
  });
}

// The slice moves down to the transform's input, so only the chosen frames are computed.
template <class Executor, ph::index_t N>
spectrogram survey(const Executor& ex, const ph::tensor<float, 2>& signal, const ph::framing<N>& framing) {
  const auto power = ph::abs2(ph::stft(signal, framing));
  const auto chosen = ph::slice<1>(power, 0, ph::end, 1 + power.extent(1) / 4000);
  return {chosen.extent(0), chosen.extent(1), chosen.extent(2), ph::to_vector(ex, chosen)};
}

// Each bin's quietest fifth is taken to be noise alone. Noise power is exponentially distributed, so that quantile
// gives its mean. Digital silence says nothing about the noise, and is left out.
std::vector<float> estimate_noise(const spectrogram& heard) {
  constexpr double quantile = 0.2;
  constexpr std::size_t least_frames = 16;
  std::vector<float> noise, powers;
  for (ph::index_t channel = 0; channel < heard.channels; ++channel) {
    for (ph::index_t bin = 0; bin < heard.bins; ++bin) {
      powers.clear();
      for (ph::index_t frame = 0; frame < heard.frames; ++frame)
        if (const float power = heard.at(channel, frame, bin); power > 0) powers.push_back(power);
      const auto quiet = powers.begin() + std::lround(quantile * static_cast<double>(powers.size()));
      std::nth_element(powers.begin(), quiet, powers.end());
      noise.push_back(powers.size() < least_frames ? 0 : static_cast<float>(*quiet / -std::log(1 - quantile)));
    }
  }
  return noise;
}

template <class Executor, class Length>
denoise_result denoise_on(const Executor& ex, Length n_fft, const audio& noisy, const denoise_settings& settings) {
  const ph::index_t channels = noisy.channels, length = noisy.length();
  const ph::framing framing{n_fft, {.hop = n_fft / 4}};
  const auto x = ph::evaluate(ex, ph::host_view(noisy.samples.data(), {channels, length}, {1, channels}));
  const ph::tensor<float, 2> y{ex, x.shape()};

  denoise_result result;
  result.before = survey(ex, x, framing);
  const std::vector<float> estimate = estimate_noise(result.before);
  result.found_noise = *std::max_element(estimate.begin(), estimate.end()) > 0;
  const auto noise = ph::evaluate(ex, ph::view(estimate, {channels, 1, framing.bins()}));

  const auto cleaned = ph::istft(subtract_noise(ph::stft(x, framing), noise, settings), framing, length);
  result.schedule = to_string(ph::explain(y, cleaned));
  ph::prepare(ex, y, cleaned);
  const auto start = std::chrono::steady_clock::now();
  ph::assign(ex, y, cleaned);
  ex.synchronize();
  result.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();

  result.after = survey(ex, y, framing);
  result.cleaned = noisy;
  const std::vector<float> planar = ph::to_vector(ex, y);
  ph::assign(ph::host_executor{}, ph::host_view(result.cleaned.samples.data(), {channels, length}, {1, channels}),
             ph::view(planar, {channels, length}));
  return result;
}

}  // namespace

denoise_result denoise(const audio& noisy, const denoise_settings& settings) {
  const auto run = [&](const auto& ex, const std::string& name) {
    const ph::index_t n_fft = noisy.rate <= 32000 ? 512 : 2048;  // tens of milliseconds
    denoise_result result =
        ph::with_fixed<512, 2048>(n_fft, [&](auto n) { return denoise_on(ex, n, noisy, settings); });
    result.executor = name;
    return result;
  };
#ifdef __CUDACC__
  if (!settings.host_only && ph::cuda_executor::is_available()) return run(ph::cuda_executor{}, "the GPU");
#endif
  const ph::host_executor host;
  return run(host, "the host, with " + std::to_string(host.threads()) + " threads");
}
