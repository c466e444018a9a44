// The hand-fused kernels before, between and after cuFFT's transforms.
#pragma once
#include <cmath>

#include "launch.hpp"

namespace bench {

// The benchmarks' own sizes are compile-time, and those of a sweep run-time. `width` samples move together.
template <int N, int Hop>
struct fixed_geometry {
  static constexpr int n_fft = N, hop = Hop, width = Hop % 4 == 0 ? 4 : 1;
};
template <int Width>
struct runtime_geometry {
  static constexpr int width = Width;
  int n_fft, hop;
};

// Four windowed samples of a frame of x - momentum * previous, or with no `previous` of x.
template <class Geometry, bool Centred>
struct frame_kernel {
  Geometry size;
  const float *x, *previous;
  float momentum;
  const float* window;
  float* rows;
  int frames, length;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int frame = thread / (size.n_fft / 4), column = thread % (size.n_fft / 4) * 4;
    const int first = frame * size.hop + column - (Centred ? size.n_fft / 2 : 0);
    floats<4> samples;
    if constexpr (Geometry::width == 4 && !Centred) {
      samples = load<4>(x + item * length + first);
    } else {
      for (int i = 0; i < 4; ++i) {
        const int at = std::abs(first + i), reflected = item * length + (at < length ? at : 2 * (length - 1) - at);
        samples.at[i] = previous ? x[reflected] - momentum * previous[reflected] : x[reflected];
      }
    }
    const floats<4> weights = load<4>(window + column);
    for (int i = 0; i < 4; ++i) samples.at[i] *= weights.at[i];
    store(rows + (item * frames + frame) * size.n_fft + column, samples);
  }
};

// Windows, overlap-adds and scales. Centred, it also trims and divides by the envelope.
template <class Geometry, bool Centred>
struct gather_kernel {
  static constexpr int width = Geometry::width;
  Geometry size;
  const float *rows, *window;
  float* y;
  int frames, length;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int sample = thread * width + (Centred ? size.n_fft / 2 : 0);
    floats<width> sum{}, envelope{};
    for (int back = (size.n_fft - 1) / size.hop; back >= 0; --back) {
      const int frame = sample / size.hop - back, column = sample - frame * size.hop;
      if (frame < 0 || frame >= frames || column >= size.n_fft) continue;
      const auto row = load<width>(rows + (item * frames + frame) * size.n_fft + column);
      const auto weights = load<width>(window + column);
      for (int i = 0; i < width; ++i) {
        sum.at[i] += row.at[i] * weights.at[i];
        envelope.at[i] += weights.at[i] * weights.at[i];
      }
    }
    const float scale = 1.0F / static_cast<float>(size.n_fft);
    for (int i = 0; i < width; ++i) sum.at[i] *= Centred ? scale / envelope.at[i] : scale;
    store(y + item * length + thread * width, sum);
  }
};

// The kernels over bins take two each. If the count is odd, the last thread has only one to read.
BENCH_DEVICE inline floats<2> load_pair(const float* from, int thread, int count) {
  return 2 * thread + 1 < count ? load<2>(from + 2 * thread) : floats<2>{{from[2 * thread], 0}};
}

// cuFFT may let imaginary DC and Nyquist parts through, so they are dropped here. No `phase` means 0.
template <class Geometry>
struct polar_kernel {
  Geometry size;
  const float *magnitude, *phase;
  float* spectrum;
  int count;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    const floats<2> radius = load_pair(magnitude, thread, count);
    const floats<2> angle = phase ? load_pair(phase, thread, count) : floats<2>{};
    floats<4> bins;
    for (int i = 0; i < 2; ++i) {
      const int bin = (2 * thread + i) % (size.n_fft / 2 + 1);
      float sine = 0, cosine = 0;
      sincosf(angle.at[i], &sine, &cosine);
      bins.at[2 * i] = radius.at[i] * cosine;
      bins.at[2 * i + 1] = bin == 0 || bin == size.n_fft / 2 ? 0 : radius.at[i] * sine;
    }
    store(spectrum + 4 * thread, bins);
  }
};

// Multiplies each bin by its gain, or with `Replaces` makes that its magnitude.
template <bool Replaces>
struct gain_kernel {
  float* spectrum;
  const float* gain;
  int count;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    floats<4> bins = load<4>(spectrum + 4 * thread);
    floats<2> by = load_pair(gain, thread, count);
    for (int i = 0; i < 2; ++i) {
      float &re = bins.at[2 * i], &im = bins.at[2 * i + 1];
      if constexpr (Replaces) by.at[i] /= sqrtf(re * re + im * im) + 1e-16F;
      re *= by.at[i];
      im *= by.at[i];
    }
    store(spectrum + 4 * thread, bins);
  }
};

// For an array that is [bins, frames], a thread takes one bin of so many frames, which fill a sector of it.
inline constexpr int frames_in_sector = 8;

inline int sectors_of(int frames) { return (frames + frames_in_sector - 1) / frames_in_sector; }

struct bins_first_gain_kernel {
  float* spectrum;
  const float* gain;
  int frames, bins;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int bin = thread % bins, first = thread / bins * frames_in_sector;
    for (int frame = first; frame < first + frames_in_sector && frame < frames; ++frame) {
      float* const own = spectrum + 2 * ((item * frames + frame) * bins + bin);
      const floats<2> value = load<2>(own);
      const float by = gain[(item * bins + bin) * frames + frame];
      store(own, floats<2>{{value.at[0] * by, value.at[1] * by}});
    }
  }
};

inline constexpr int mel_bands = 80;

struct alignas(8) band_span {
  int first, taps;
};

// Weights are [tap][band], so that adjacent threads read adjacent ones.
template <bool TakesLog>
struct mel_kernel {
  const float* spectrum;
  const band_span* spans;
  const float* weights;
  float* y;
  int bins;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    y[thread] = feature(thread / mel_bands, thread % mel_bands);
  }

  BENCH_DEVICE float feature(int frame, int band) const {
    const band_span span = spans[band];
    const float* const row = spectrum + 2 * (frame * bins + span.first);
    float sum = 0;
    for (int tap = 0; tap < span.taps; ++tap) {
      const floats<2> bin = load<2>(row + 2 * tap);
      sum += (bin.at[0] * bin.at[0] + bin.at[1] * bin.at[1]) * weights[tap * mel_bands + band];
    }
#ifdef __CUDA_ARCH__
    return TakesLog ? __log10f(fmaxf(sum, 1e-10F)) : sum;
#else
    return TakesLog ? log10f(fmaxf(sum, 1e-10F)) : sum;
#endif
  }
};

struct bins_first_mel_kernel {
  mel_kernel<true> mel;
  int frames;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int band = thread % mel_bands, first = thread / mel_bands * frames_in_sector;
    for (int frame = first; frame < first + frames_in_sector && frame < frames; ++frame)
      mel.y[(item * mel_bands + band) * frames + frame] = mel.feature(item * frames + frame, band);
  }
};

}  // namespace bench
