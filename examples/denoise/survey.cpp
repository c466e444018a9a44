#include "survey.hpp"

#include <algorithm>
#include <cmath>
#include <phasor/phasor.hpp>

namespace ph = phasor;

namespace {

constexpr ph::index_t most_frames = 3000;

void drop_every_other_frame(spectrogram& s) {
  const ph::index_t frames = (s.frames() + 1) / 2, size = s.channels * s.bins;
  for (ph::index_t frame = 1; frame < frames; ++frame)
    std::copy_n(s.power.begin() + 2 * frame * size, size, s.power.begin() + frame * size);
  s.power.resize(frames * size);
}

}  // namespace

// On the host, since it transforms so few frames: the slice moves down to the transform's input.
spectrogram survey(const recording& like, const block_source& source) {
  const ph::host_executor host;
  const ph::index_t channels = like.channels, n_fft = frame_length(like.rate);
  const ph::framing framing{n_fft, {.hop = n_fft / 4}};
  ph::stft_stream analysis{host, framing, ph::shape{channels}, block_length};

  spectrogram result{channels, framing.bins(), 0, {}};
  result.power.reserve((most_frames + framing.frames(block_length)) * channels * result.bins);
  ph::index_t seen = 0, spacing = 1;
  const auto keep = [&](const auto& spectrum) {
    const auto chosen = ph::slice<1>(ph::abs2(spectrum), result.frames() * spacing - seen, ph::end, spacing);
    for (const float power : ph::to_vector(host, ph::permute<1, 0, 2>(chosen))) result.power.push_back(power);
    seen += spectrum.extent(1);
    if (result.frames() <= most_frames) return;
    drop_every_other_frame(result);
    spacing *= 2;
  };
  source([&](std::span<const float> block) {
    const ph::index_t length = std::ssize(block) / channels;
    keep(analysis.push(ph::host_view(block.data(), {channels, length}, {1, channels})));
    result.length += length;
  });
  keep(analysis.flush());
  return result;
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
      for (ph::index_t frame = 0; frame < heard.frames(); ++frame)
        if (const float power = heard.at(channel, frame, bin); power > 0) powers.push_back(power);
      const auto quiet = powers.begin() + std::lround(quantile * static_cast<double>(powers.size()));
      std::nth_element(powers.begin(), quiet, powers.end());
      noise.push_back(powers.size() < least_frames ? 0 : static_cast<float>(*quiet / -std::log(1 - quantile)));
    }
  }
  return noise;
}
