// Formulas that look at other frames.
#include "baselines/across_frames.hpp"

#include "mel.hpp"

namespace bench {
namespace {

// A recurrence hands its rounding errors on.
void measure_recurrence(referee& judge, contest entries) {
  entries.tolerance = 1e-5;
  measure(judge, entries);
}

void wiener(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<512>(size), size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] {
    const auto X = ph::stft(x, framing);
    return ph::istft(X * ph::wiener_mask(X, baseline::noise_power, {baseline::wiener_smoothing}).values, framing);
  };
  measure_recurrence(judge, contest_of(size, formula, baseline::wiener(size, x.data())));
}

void smooth(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<512>(size), size);
  const ph::window flat = ph::rectangular(baseline::smoothed_frames);
  const auto x = random_signal(judge, size);
  const auto formula = [&] {
    const auto X = ph::stft(x, framing);
    const auto gain = ph::abs2(X) / (ph::abs2(X) + baseline::noise_power);
    return ph::istft(X * ph::smooth<-2>(gain, flat, ph::pad_mode::constant), framing);
  };
  measure(judge, contest_of(size, formula, baseline::smooth(size, x.data())));
}

struct follow_level {
  PHASOR_HOST_DEVICE float operator()(float& level, float energy) const {
    return level += baseline::pcen_weight * (energy - level);
  }
};

void pcen(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<400>(size), size);
  const ph::filterbank mel = mel_input(judge, size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] {
    const auto energy = mel(ph::abs2(ph::stft(x, framing)));
    const auto level = ph::recur(follow_level{}, 1.0, energy).values;
    return ph::sqrt(energy / ph::pow(baseline::pcen_epsilon + level, baseline::pcen_gain) + baseline::pcen_bias);
  };
  measure_recurrence(judge, contest_of(size, formula, baseline::pcen(size, x.data(), mel.weights())));
}

void noise_profile(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<512>(size), size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] { return ph::mean<-2>(ph::abs2(ph::stft(x, framing))); };
  measure(judge, contest_of(size, formula, baseline::noise_profile(size, x.data())));
}

// Each call pushes the same chunk. The first, which is checked, follows some earlier frames.
void stream(referee& judge, const sizes& size) {
  if (size.hop > size.n_fft) throw std::invalid_argument{"a stream's hop cannot exceed n_fft"};
  const auto framing = plain_framing(length_of<512>(size), size);
  const int earlier_samples = size.n_fft + 7 * size.hop;
  const auto earlier = random_input(judge, "earlier", ph::shape{1, earlier_samples}, -1, 1, false);
  const auto chunk = random_input(judge, "x", ph::shape{1, size.hop}, -1, 1, false);
  ph::stft_stream analysis{executor(), framing, ph::shape{1}};
  ph::istft_stream synthesis{executor(), framing, ph::shape{1}};
  const auto clean = ph::evaluate(executor(), ph::broadcast_to(0.0F, ph::shape{1, 1, size.bins()}));
  const auto push = [&](const ph::tensor<float, 2>& samples) {
    const auto X = analysis.push(samples);
    const auto [gain, next] = ph::wiener_mask(X, baseline::noise_power, {baseline::wiener_smoothing}, clean);
    return synthesis.push(X * gain, clean, next);
  };
  const array output{const_cast<float*>(push(earlier).data()), {1, size.hop}, false};
  measure_recurrence(judge, {.result = output,
                             .phasor = [&](float* /*y*/) { push(chunk); },
                             .plan = {std::nullopt, 0, 0},
                             .reference = baseline::stream(size, earlier.data(), earlier_samples, chunk.data())});
}

const workload across_frames[] = {
    {"wiener_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, wiener},
    {"wiener_512_single", {.n_fft = 512, .hop = 256, .batch = 1, .frames = 10000}, wiener},
    {"smooth_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, smooth},
    {"pcen_400", {.n_fft = 400, .hop = 160, .batch = 128, .frames = 3000}, pcen},
    {"noise_profile_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, noise_profile},
    {"stream_512", {.n_fft = 512, .hop = 160}, stream},
};

}  // namespace
}  // namespace bench
