#include "spectral.hpp"

#include <algorithm>
#include <numbers>

#include "pipeline.hpp"

namespace bench::baseline {
namespace {

template <bool Centred>
contender synthesis_by(const pipeline<Centred>& steps, const float* magnitude, const float* phase) {
  return [=](float* y) {
    steps.from_polar(magnitude, phase);
    steps.synthesise(y);
  };
}

}  // namespace

std::vector<float> hann(int length, int n_fft) {
  if (length > n_fft) throw std::invalid_argument{"the window is longer than n_fft"};
  std::vector<float> window(static_cast<std::size_t>(n_fft));
  for (int i = 0; i < length; ++i)
    window[(n_fft - length) / 2 + i] = static_cast<float>(0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / length));
  return window;
}

contender stft(const sizes& size, const float* x) {
  return [x, steps = pipeline<false>{size, size.n_fft}](float* y) { steps.analyse(x, y); };
}

contender synthesis(const sizes& size, const float* magnitude, const float* phase, bool centred) {
  return centred ? synthesis_by(pipeline<true>{size, size.n_fft}, magnitude, phase)
                 : synthesis_by(pipeline<false>{size, size.n_fft}, magnitude, phase);
}

contender mask(const sizes& size, const float* x, const float* gain) {
  return [x, gain, steps = pipeline<false>{size, size.n_fft}](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(steps.pairs, 1, gain_kernel<false>{steps.spectrum.data(), gain, steps.bins});
    steps.synthesise(y);
  };
}

contender mask_bins_first(const sizes& size, const float* x, const float* gain) {
  return [x, gain, size, steps = pipeline<false>{size, size.n_fft}](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(sectors_of(size.frames) * size.bins(), size.batch,
           bins_first_gain_kernel{steps.spectrum.data(), gain, size.frames, size.bins()});
    steps.synthesise(y);
  };
}

contender log_mel(const sizes& size, const float* x, const std::vector<double>& weights) {
  return [x, steps = pipeline<false>{size, size.n_fft}, mel = mel_tables_for(size, weights)](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(steps.rows * mel_bands, 1,
           mel_kernel<true>{steps.spectrum.data(), mel.spans.data(), mel.by_tap.data(), y, steps.size.bins()});
  };
}

contender log_mel_bins_first(const sizes& size, const float* x, const std::vector<double>& weights) {
  return [x, size, steps = pipeline<false>{size, size.n_fft}, mel = mel_tables_for(size, weights)](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(sectors_of(size.frames) * mel_bands, size.batch,
           bins_first_mel_kernel{{steps.spectrum.data(), mel.spans.data(), mel.by_tap.data(), y, size.bins()},
                                 size.frames});
  };
}

// Momentum goes on the signal here too, so that no earlier spectrum is kept.
contender griffin_lim(const sizes& size, const float* magnitude, int window_length, float momentum,
                      const int& iterations) {
  const pipeline<true> steps{size, window_length};
  const buffer<float> spare(static_cast<std::size_t>(size.batch) * steps.length);
  return [=, &iterations](float* y) {
    float *signal = spare.data(), *previous = y;
    if (iterations % 2 == 0) std::swap(signal, previous);  // so that the last is written to y
    steps.from_polar(magnitude, nullptr);
    steps.synthesise(signal);
    for (int i = 0; i < iterations; ++i) {
      steps.analyse(signal, steps.spectrum.data(), i == 0 ? nullptr : previous, momentum / (1 + momentum));
      launch(steps.pairs, 1, gain_kernel<true>{steps.spectrum.data(), magnitude, steps.bins});
      std::swap(signal, previous);
      steps.synthesise(signal);
    }
  };
}

}  // namespace bench::baseline
