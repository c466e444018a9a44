// The steps around cuFFT that the spectral baselines share.
#pragma once
#include "spectral.hpp"
#include "spectral_kernels.hpp"

namespace bench::baseline {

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

inline const sizes& checked(const sizes& size, bool centred) {
  if (size.n_fft % 4 != 0) throw std::invalid_argument{"the baseline needs an n_fft that 4 divides"};
  if (centred && size.samples() <= size.n_fft * 3 / 2) throw std::invalid_argument{"too few frames to be centred"};
  return size;
}

// Copies share the buffers between the steps.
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

struct mel_tables {
  buffer<band_span> spans;
  buffer<float> by_tap;
};

// From weights of shape [80, bins].
inline mel_tables mel_tables_for(const sizes& size, const std::vector<double>& weights) {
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
  return {buffer{spans}, buffer{by_tap}};
}

}  // namespace bench::baseline
