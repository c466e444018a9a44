// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "vocoder.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>
#include <phasor/phasor.hpp>
#include <stdexcept>

#include "common/executor_choice.hpp"
#include "common/progress_bar.hpp"

namespace {

namespace ph = phasor;

// Tacotron 2's, at 22,050 Hz: a window of 50 ms every 12.5 ms. Other rates keep the sizes in samples.
constexpr ph::index_t n_fft = 2048, window_length = 1100, hop = 275, bands = 80;
constexpr double lowest_hertz = 55, highest_hertz = 7600;

// Signals are [channels, samples], and spectra [channels, frames, bins or bands].
template <class Executor>
class vocoder {
  using signal = ph::tensor<float, 2>;
  using spectrum = ph::tensor<float, 3>;

 public:
  vocoder(Executor ex, ph::filterbank mel) : ex_{std::move(ex)}, mel_{std::move(mel)} {}

  vocoder_result round_trip(const std::vector<float>& interleaved, ph::index_t channels,
                            const vocoder_settings& settings) const {
    const ph::index_t length = std::ssize(interleaved) / channels;
    const spectrum heard =
        to_mel(ph::evaluate(ex_, ph::host_view(interleaved.data(), {channels, length}, {1, channels})));
    const spectrum magnitude = ph::evaluate(ex_, ph::inverse_filterbank{mel_}(heard));

    vocoder_result result;
    const signal rebuilt = griffin_lim(magnitude, length, settings, result);
    result.samples = ph::to_vector(ex_, ph::permute<1, 0>(rebuilt));
    result.heard = to_draw(heard, length);
    result.rebuilt = to_draw(to_mel(rebuilt), length);
    return result;
  }

 private:
  spectrum to_mel(const signal& x) const { return ph::evaluate(ex_, mel_(ph::abs(ph::stft(x, framing_)))); }

  // ph::griffin_lim is this loop in one call. Taking the steps here lets the example draw a bar and measure the error.
  signal griffin_lim(const spectrum& magnitude, ph::index_t length, const vocoder_settings& settings,
                     vocoder_result& report) const {
    const auto phase = 2 * std::numbers::pi * ph::random_uniform(magnitude.shape(), settings.seed);
    signal current = ph::evaluate(ex_, ph::istft(magnitude * ph::exp(ph::j * phase), framing_, length));
    signal previous{ex_, current.shape()}, next{ex_, current.shape()};
    ph::assign(ex_, previous, 0.0F);

    const double size = distance(previous, magnitude);
    if (!std::isfinite(size)) throw std::runtime_error{"the recording is too loud for single precision"};
    const auto error = [&] { return size > 0 ? distance(current, magnitude) / size : 0; };
    const auto step = [&] { return ph::griffin_lim_step(magnitude, current, previous, framing_, settings.momentum); };
    report.first_error = error();
    report.schedule = to_string(ph::explain(step()));

    progress_bar bar{"Iterating", static_cast<double>(settings.iterations), settings.progress};
    const auto start = std::chrono::steady_clock::now();
    for (int i = 1; i <= settings.iterations; ++i) {
      ph::assign(ex_, next, step());
      std::swap(previous, current);
      std::swap(current, next);
      if (i % 16 == 0) ex_.synchronize();  // or the bar would run ahead of a GPU
      bar.advance(1);
    }
    ex_.synchronize();
    report.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    report.last_error = error();
    return current;
  }

  // From the magnitudes of x's STFT to these.
  double distance(const signal& x, const spectrum& magnitude) const {
    double total = 0;
    for (const float of_frame : ph::to_vector(ex_, ph::sum<-1>(ph::abs2(ph::abs(ph::stft(x, framing_)) - magnitude))))
      total += of_frame;
    return std::sqrt(total);
  }

  spectrogram to_draw(const spectrum& mel, ph::index_t length) const {
    return {mel.extent(0), bands, length, ph::to_vector(ex_, ph::abs2(ph::permute<1, 0, 2>(mel)))};
  }

  Executor ex_;
  ph::filterbank mel_;
  ph::framing<n_fft> framing_{ph::fixed<n_fft>, {.hop = hop, .window = ph::hann(window_length)}};
};

// Each at the band that gives that frequency the most weight.
std::vector<tick> octave_ticks(const ph::filterbank& mel, int rate) {
  std::vector<tick> ticks;
  for (const double kilohertz : {0.5, 1.0, 2.0, 4.0}) {
    const ph::index_t bin = std::lround(1000 * kilohertz * n_fft / rate);
    if (bin >= n_fft / 2) break;
    const auto weight = [&](ph::index_t band) { return mel.weights()[band * mel.bins() + bin]; };
    int best = 0;
    for (int band = 1; band < bands; ++band) best = weight(band) > weight(best) ? band : best;
    ticks.push_back({(best + 0.5) / bands, kilohertz});
  }
  return ticks;
}

}  // namespace

vocoder_result vocode(const std::vector<float>& interleaved, int channels, int rate, const vocoder_settings& settings) {
  if (rate <= 2 * lowest_hertz)
    throw std::runtime_error{"a sample rate of " + std::to_string(rate) + " Hz is too low for any mel band"};
  const ph::filterbank mel = ph::mel_filterbank(
      n_fft,
      {.sample_rate = 1.0 * rate, .bands = bands, .low = lowest_hertz, .high = std::fmin(highest_hertz, rate / 2.0)});
  return on_best_executor(settings.host_only, [&](const auto& ex, const std::string& name) {
    vocoder_result result = vocoder{ex, mel}.round_trip(interleaved, channels, settings);
    result.kilohertz = octave_ticks(mel, rate);
    result.executor = name;
    return result;
  });
}
