// The recipes of docs/cookbook.md, each on a signal whose answer is known.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/testing.hpp"

namespace {

constexpr index_t length = 16000;

// Rows of `samples` each, where row r at sample t is `value(r, t)`.
template <class Value>
std::vector<float> rows_of(index_t rows, index_t samples, const Value& value) {
  std::vector<float> all;
  for (index_t row = 0; row < rows; ++row)
    for (index_t t = 0; t < samples; ++t) all.push_back(static_cast<float>(value(row, t)));
  return all;
}

double tone(double hertz, index_t t, double rate = 16000) {
  return std::sin(2 * std::numbers::pi * hertz * static_cast<double>(t) / rate);
}

// Three harmonics of 250 Hz, which sound in the second and the fourth quarter of a second.
double notes(index_t t) { return t / 4000 % 2 == 1 ? (tone(250, t) + tone(500, t) + tone(750, t)) / 3 : 0; }

double snr_db(const std::vector<float>& wanted, const std::vector<float>& found, index_t margin = 0) {
  REQUIRE(found.size() == wanted.size());
  double signal = 0, error = 0;
  for (auto t = static_cast<std::size_t>(margin); t + static_cast<std::size_t>(margin) < wanted.size(); ++t) {
    signal += std::pow(wanted[t], 2);
    error += std::pow(found[t] - wanted[t], 2);
  }
  return 10 * std::log10(signal / error);
}

struct signals {
  test_executor ex;
  const ph::framing<512> framing{ph::fixed<512>, {.hop = 128}};
  const std::vector<float> white = ph::to_vector(ex, ph::random_normal(ph::shape{4 * length}, 1));

  double hiss(index_t t) const { return 0.1 * white.at(static_cast<std::size_t>(t)); }

  ph::tensor<float, 2> batch_of(const std::vector<float>& samples, index_t rows = 1) const {
    const ph::tensor<float, 2> batch{ex, {rows, std::ssize(samples) / rows}};
    ph::assign(ex, batch, ph::view(samples, batch.shape()));
    return batch;
  }

  template <class Value>
  ph::tensor<float, 2> signal_of(const Value& value, index_t samples = length) const {
    return batch_of(rows_of(1, samples, [&](index_t, index_t t) { return value(t); }));
  }

  template <class E>
  double snr_of(const ph::tensor<float, 2>& wanted, const E& found, index_t margin = 0) const {
    return snr_db(ph::to_vector(ex, wanted), ph::to_vector(ex, found), margin);
  }
};

struct noisy_notes : signals {
  const ph::tensor<float, 2> clean = signal_of(notes), x = signal_of([&](index_t t) { return notes(t) + hiss(t); }),
                             noise_clip = signal_of([&](index_t t) { return hiss(length + t); });

  template <class E>
  double decibels_gained(const E& e) const {
    return snr_of(clean, e) - snr_of(clean, x);
  }
};

TEST_CASE_FIXTURE(signals, "a log-mel spectrogram peaks in the band of a tone") {
  const auto x = signal_of([](index_t t) { return tone(1000, t); });

  const ph::filterbank mel = ph::mel_filterbank(512, {.sample_rate = 16000, .bands = 80});
  const auto log_mel = ph::power_to_decibels(mel(ph::abs2(ph::stft(x, framing))));  // [batch, frames, 80]

  // Slaney's scale puts 1 kHz at 15 mels and 8 kHz at 45.245, so band 26, centred on 27 / 81 of that, is the nearest.
  const std::vector<float> levels = ph::to_vector(ex, log_mel);
  const auto frame = levels.begin() + index_t{50} * 80;
  CHECK(std::max_element(frame, frame + 80) - frame == 26);
  CHECK(ph::explain(log_mel).kernels == 1);
}

TEST_CASE_FIXTURE(signals, "Welch's method finds the density of white noise") {
  const auto x = signal_of([&](index_t t) { return hiss(t); });

  const auto density = ph::welch(x, ph::fixed<512>, {.sample_rate = 16000});  // [batch, 257], in power per hertz

  const std::vector<float> found = ph::to_vector(ex, density);
  CHECK(std::abs(std::accumulate(found.begin(), found.end(), 0.0) / 257 / (0.01 / 8000) - 1) < 0.05);
  CHECK(ph::explain(density).kernels == 2);
}

TEST_CASE_FIXTURE(signals, "a resampler and a high-pass leave neither hum nor an alias") {
  const auto x = signal_of([](index_t t) { return tone(50, t, 48000) + tone(1000, t, 48000) + tone(12000, t, 48000); },
                           3 * length);

  const ph::resampler to_16k{48000, 16000};
  const ph::iir_filter high_pass = ph::butterworth(4, {.low = 200, .sample_rate = 16000});
  const auto conditioned = high_pass(to_16k(x));

  // Whatever the phase, a lone tone of amplitude 1 has s[t]^2 + s[t + a quarter period]^2 = 1.
  const std::vector<float> found = ph::to_vector(ex, conditioned);
  REQUIRE(std::ssize(found) == length);
  double worst = 0;
  for (std::size_t t = 2000; t < 14000; ++t)
    worst = std::max(worst, std::abs(std::hypot(found[t], found[t + 4]) - 1.0));
  CHECK(worst < 0.01);
  CHECK(ph::explain(conditioned).kernels == 4);
}

TEST_CASE_FIXTURE(noisy_notes, "spectral gating removes noise") {
  const auto noise = ph::evaluate(ex, ph::mean<-2>(ph::abs2(ph::stft(noise_clip, framing)), ph::keepdims));
  const ph::window taper = ph::hann(5, ph::symmetry::symmetric);

  const auto X = ph::stft(x, framing);
  const auto open = ph::cast<float>(ph::abs2(X) > 5 * noise);
  const auto gated = ph::istft(X * ph::smooth<-2>(ph::smooth<-1>(open, taper), taper), framing, x.extent(-1));

  CHECK(decibels_gained(gated) > 8);
  CHECK(ph::explain(gated).kernels == 1);
}

TEST_CASE_FIXTURE(noisy_notes, "a lambda shrinks the noise") {
  const float threshold = 2.5F;
  const auto shrink = [threshold] PHASOR_HOST_DEVICE(ph::complex<float> bin) {
    const float power = ph::abs2(bin), limit = threshold * threshold;
    return bin * (power > limit ? 1 - limit / power : 0.0F);
  };
  const auto shrunk = ph::istft(ph::map(shrink, ph::stft(x, framing)), framing, x.extent(-1));

  CHECK(decibels_gained(shrunk) > 8);
  CHECK(ph::explain(shrunk).kernels == 1);
}

struct log_mmse_gain {
  PHASOR_HOST_DEVICE float operator()(float& previous_snr, float posterior_snr) const {
    const float prior_snr = 0.98F * previous_snr + 0.02F * std::fmax(posterior_snr - 1, 0.0F) + 1e-3F;
    const float wiener = prior_snr / (1 + prior_snr);
    const float gain = wiener * std::exp(ph::exp1(wiener * posterior_snr + 1e-9F) / 2);
    previous_snr = gain * gain * posterior_snr;
    return gain;
  }
};

TEST_CASE_FIXTURE(noisy_notes, "log-MMSE removes noise") {
  const auto noise = ph::evaluate(ex, ph::mean<-2>(ph::abs2(ph::stft(noise_clip, framing)), ph::keepdims));

  const auto X = ph::stft(x, framing);
  const auto gain = ph::recur(log_mmse_gain{}, 0.0, ph::abs2(X) / noise).values;
  const auto enhanced = ph::istft(X * gain, framing, x.extent(-1));

  CHECK(decibels_gained(enhanced) > 8);
  CHECK(ph::explain(enhanced).kernels == 4);
}

struct levels {
  float smoothed, floor;
};

struct track_noise {
  float rise;  // the factor by which the floor may rise in a frame
  PHASOR_HOST_DEVICE float operator()(levels& state, float power) const {
    state.smoothed += 0.2F * (power - state.smoothed);
    state.floor = std::fmin(rise * state.floor + 1e-12F, state.smoothed);
    return std::fmax(1 - 4 * state.floor / (state.smoothed + 1e-12F), 0.1F);
  }
};

TEST_CASE_FIXTURE(noisy_notes, "a mask finds the noise floor by itself") {
  const auto X = ph::stft(x, framing);
  const auto gain = ph::recur(track_noise{1.01F}, levels{10, 10}, ph::abs2(X)).values;
  const auto tracked = ph::istft(X * gain, framing, x.extent(-1));

  CHECK(decibels_gained(tracked) > 6);
  CHECK(ph::explain(tracked).kernels == 4);
}

TEST_CASE_FIXTURE(signals, "median filters separate a tone from clicks") {
  const auto click = [](index_t t) { return t % 4000 == 2000 ? 20.0 : 0.0; };
  const auto held = [](index_t t) { return 0.5 * tone(440, t); };
  const auto x = signal_of([&](index_t t) { return held(t) + click(t); });

  const auto X = ph::stft(x, framing);
  const auto masks = ph::hpss_masks(X, {.frames = 17, .bins = 17});
  const auto harmonic = ph::istft(X * masks.harmonic, framing, x.extent(-1));

  CHECK(snr_of(signal_of(held), x, 1000) < 1);
  CHECK(snr_of(signal_of(held), harmonic, 1000) > 20);
  CHECK(ph::explain(harmonic).kernels == 1);
  CHECK(ph::explain(ph::istft(X * ph::hpss_masks(X).harmonic, framing)).stages.at(0).starts_with("tiles of time"));
}

TEST_CASE_FIXTURE(signals, "YIN finds a missing fundamental, and no pitch in noise") {
  const auto x = signal_of([&](index_t t) { return t < 8000 ? tone(400, t) + tone(600, t) + hiss(t) : hiss(t); });

  constexpr auto n = ph::fixed<1024>;
  const auto frames = ph::frame(x, 768, 160);  // a window of 512 samples, and 256 lags
  const auto products = ph::irfft(ph::rfft(frames, n) * ph::conj(ph::rfft(ph::slice(frames, 0, 512), n)), n);
  const auto difference = ph::let(ph::cumsum(frames * frames), [&](const auto& energy) {
    return ph::slice(energy, 511, 512) + ph::slice(energy, 512, 768) - ph::slice(energy, 0, 256) -
           2 * ph::slice(products, 1, 257);
  });
  const auto normalised = ph::let(difference, [](const auto& d) { return d * (ph::iota(256) + 1) / ph::cumsum(d); });
  const auto period = ph::let(normalised, [](const auto& d) {
    const auto here = ph::slice(d, 0, -1), next = ph::slice(d, 1, ph::end);
    return ph::min<-1>(ph::where(here < 0.1 && here <= next, ph::iota(255) + 1.0F, INFINITY));
  });
  const auto pitch = 16000 / period;  // [batch, frames], in hertz

  const std::vector<float> found = ph::to_vector(ex, pitch);
  CHECK(std::count(found.begin(), found.begin() + 45, 200.0F) == 45);
  CHECK(std::count(found.begin() + 50, found.end(), 0.0F) == std::ssize(found) - 50);
  CHECK(ph::explain(pitch).kernels == 1);
}

TEST_CASE_FIXTURE(signals, "GCC-PHAT finds a delay of either sign") {
  const auto left = batch_of(rows_of(2, length, [&](index_t, index_t t) { return hiss(t + 20); }), 2);
  const auto heard = [&](index_t row, index_t t) { return hiss(t + 20 - (row == 0 ? 7 : -12)) + hiss(2 * length + t); };
  const auto right = batch_of(rows_of(2, length, heard), 2);

  const auto cross = ph::mean<-2>(ph::stft(right, framing) * ph::conj(ph::stft(left, framing)));
  const auto correlation = ph::irfft(cross / (ph::abs(cross) + 1e-12), ph::fixed<512>);
  const auto delay = ph::argmax<-1>(ph::fftshift<-1>(correlation)) - 256;  // [batch], in samples

  CHECK(ph::to_vector(ex, delay) == std::vector<index_t>{7, -12});
  CHECK(ph::explain(delay).kernels == 2);
}

TEST_CASE_FIXTURE(noisy_notes, "MVDR cancels a source from another direction") {
  const auto heard = [&](index_t microphone, index_t t) { return notes(t) + 3 * hiss(t + 3 * microphone); };
  const auto microphones = batch_of(rows_of(4, length, heard), 4);
  const auto mask = ph::evaluate(ex, ph::squeeze<0>(ph::cast<float>(ph::abs2(ph::stft(clean, framing)) > 1)));

  const auto X = ph::stft(microphones, framing);  // [microphones, frames, bins]
  const auto weights = ph::mvdr_weights(ph::spatial_covariance(X, mask), ph::spatial_covariance(X, 1 - mask));
  const auto steered = ph::istft(ph::beamform(X, weights), framing, microphones.extent(-1));

  CHECK(snr_of(clean, steered) > snr_db(ph::to_vector(ex, clean), rows_of(1, length, heard)) + 10);
  CHECK(ph::explain(steered).kernels == 9);
}

TEST_CASE_FIXTURE(signals, "a phase vocoder changes the duration and keeps the pitch") {
  const auto x = signal_of([](index_t t) { return tone(440, t); });

  const double rate = 0.8;
  const auto stretched = ph::phase_vocoder(ph::stft(x, framing), rate, framing);
  const auto slower = ph::istft(stretched, framing, std::lround(static_cast<double>(x.extent(-1)) / rate));

  const std::vector<float> found = ph::to_vector(ex, slower);
  REQUIRE(found.size() == 20000);
  int cycles = 0;
  for (std::size_t t = 2000; t < 18000; ++t) cycles += found[t] < 0 && found[t + 1] >= 0 ? 1 : 0;
  CHECK(std::abs(cycles - 440) <= 1);
  CHECK(ph::explain(slower).kernels == 5);
}

TEST_CASE_FIXTURE(noisy_notes, "gradient descent trains a mask") {
  const ph::tensor<float, 1> logits{ex, {framing.bins()}};
  ph::assign(ex, logits, 0);

  const auto denoise = [&](const auto& weights) {
    return ph::istft(ph::stft(x, framing) * ph::sigmoid(weights), framing, x.extent(-1));
  };
  const auto loss = [&](const auto& weights) { return ph::mean(ph::abs2(denoise(weights) - clean)); };
  const auto [gradient] = ph::grad(loss, logits);
  const auto stepped = logits - 0.25 * ph::sign(gradient);
  for (int step = 0; step < 20; ++step) ph::assign(ex, logits, stepped);

  CHECK(decibels_gained(denoise(logits)) > 8);
  CHECK(ph::explain(logits, stepped).kernels == 3);
}

}  // namespace
