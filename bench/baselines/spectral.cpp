#include "spectral.hpp"

#include <algorithm>
#include <numbers>

#include "spectral_kernels.hpp"

namespace bench::baseline {
namespace {

template <class... Fixed, class F>
void with_one_of(const sizes& size, const F& f) {
  if (((size.n_fft == Fixed::n_fft && size.hop == Fixed::hop && (f(Fixed{}), true)) || ...)) return;
  if (size.hop % 4 == 0 && size.n_fft % 8 == 0) f(runtime_geometry<4>{size.n_fft, size.hop});
  else f(runtime_geometry<1>{size.n_fft, size.hop});
}

template <class F>
void with_geometry(const sizes& size, const F& f) {
  with_one_of<fixed_geometry<400, 160>, fixed_geometry<512, 256>, fixed_geometry<960, 480>, fixed_geometry<1024, 256>,
              fixed_geometry<2048, 275>, fixed_geometry<2048, 512>, fixed_geometry<4096, 1024>>(size, f);
}

const sizes& checked(const sizes& size, bool centred) {
  if (size.n_fft % 4 != 0) throw std::invalid_argument{"the baseline needs an n_fft that 4 divides"};
  if (centred && size.samples() <= size.n_fft * 3 / 2) throw std::invalid_argument{"too few frames to be centred"};
  return size;
}

// The steps that the baselines are made of, and the buffers between them. Copies share those.
template <bool Centred>
struct pipeline {
  pipeline(const sizes& wanted, int window_length)
      : size{checked(wanted, Centred)}, window{hann(window_length, size.n_fft)} {}

  sizes size;
  buffer<float> window;
  int rows = size.batch * size.frames, bins = rows * size.bins(), pairs = (bins + 1) / 2;
  int length = size.samples() - (Centred ? size.n_fft : 0);
  buffer<float> framed = buffer<float>(static_cast<std::size_t>(rows) * size.n_fft);
  buffer<float> spectrum = buffer<float>(static_cast<std::size_t>(pairs) * 4);
  library_fft forward = plan_rows(direction::forward, size.n_fft, rows, size.n_fft);
  library_fft inverse = plan_rows(direction::inverse, size.n_fft, rows, size.n_fft);

  void analyse(const float* x, float* to, const float* previous = nullptr, float momentum = 0) const {
    with_geometry(size, [&]<class Geometry>(Geometry geometry) {
      launch(size.frames * (size.n_fft / 4), size.batch,
             frame_kernel<Geometry, Centred>{geometry, x, previous, momentum, window.data(), framed.data(), size.frames,
                                             length});
    });
    forward(framed.data(), to);
  }

  void from_polar(const float* magnitude, const float* phase) const {
    with_geometry(size, [&]<class Geometry>(Geometry geometry) {
      launch(pairs, 1, polar_kernel<Geometry>{geometry, magnitude, phase, spectrum.data(), bins});
    });
  }

  void synthesise(float* y) const {  // NOLINT(readability-non-const-parameter): the kernel writes through it
    inverse(spectrum.data(), framed.data());
    with_geometry(size, [&]<class Geometry>(Geometry geometry) {
      launch(length / Geometry::width, size.batch,
             gather_kernel<Geometry, Centred>{geometry, framed.data(), window.data(), y, size.frames, length});
    });
  }
};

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

contender log_mel(const sizes& size, const float* x, const std::vector<double>& weights) {
  const int bins = size.bins();
  std::vector<band_span> spans(mel_bands);
  std::vector<float> by_tap(weights.size());
  for (int band = 0; band < mel_bands; ++band) {
    band_span& span = spans[band];
    for (int bin = 0; bin < bins; ++bin) {
      const double weight = weights[band * bins + bin];
      if (weight == 0) continue;
      if (span.taps == 0) span.first = bin;
      span.taps = bin - span.first + 1;
      by_tap[(bin - span.first) * mel_bands + band] = static_cast<float>(weight);
    }
  }
  return [x, bins, steps = pipeline<false>{size, size.n_fft}, bands = buffer{spans}, taps = buffer{by_tap}](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(steps.rows * mel_bands, 1, log_mel_kernel{steps.spectrum.data(), bands.data(), taps.data(), y, bins});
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
