#include "across_frames.hpp"

#include <utility>

#include "pipeline.hpp"

namespace bench::baseline {
namespace {

BENCH_DEVICE inline float power_of(const floats<2>& bin) { return bin.at[0] * bin.at[0] + bin.at[1] * bin.at[1]; }
BENCH_DEVICE inline floats<2> scaled(const floats<2>& bin, float gain) {
  return {{bin.at[0] * gain, bin.at[1] * gain}};
}

// Writes step(value) for each of `count` values, `pitch` floats apart. Loads are issued well before their steps.
template <int Width, class Step>
BENCH_DEVICE inline void walk(const float* from, float* to, int count, int pitch, Step step) {
  constexpr int ahead = 8;
  for (; count >= ahead; count -= ahead, from += ahead * pitch, to += ahead * pitch) {
    floats<Width> values[ahead];
    for (int i = 0; i < ahead; ++i) values[i] = load<Width>(from + i * pitch);
    for (int i = 0; i < ahead; ++i) store(to + i * pitch, step(values[i]));
  }
  for (; count > 0; --count, from += pitch, to += pitch) store(to, step(load<Width>(from)));
}

// A thread for each bin of each item. Without `states`, it starts from silence.
struct wiener_kernel {
  float *spectrum, *states;
  int frames, bins;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    float clean = states ? states[thread] : 0;
    float* const line = spectrum + 2 * (thread / bins * frames * bins + thread % bins);
    walk<2>(line, line, frames, 2 * bins, [&](const floats<2>& bin) {
      const float power = power_of(bin);
      const float estimate = wiener_smoothing * clean + (1 - wiener_smoothing) * fmaxf(power - noise_power, 0);
      const float gain = estimate / (estimate + noise_power);
      clean = gain * gain * power;
      return scaled(bin, gain);
    });
    if (states) states[thread] = clean;
  }
};

// A thread for each bin of a stretch of frames, with the nearest gains in registers.
struct smooth_kernel {
  static constexpr int stretch = 32, reach = smoothed_frames / 2;
  const float* spectrum;
  float* masked;
  int frames, bins;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int first = thread / bins * stretch, line = item * frames * bins + thread % bins;
    floats<2> near[smoothed_frames]{};
    float gains[smoothed_frames]{};
    for (int step = -2 * reach; step < stretch; ++step) {
      const int frame = first + step, newest = frame + reach;
      for (int i = 0; i < 2 * reach; ++i) near[i] = near[i + 1], gains[i] = gains[i + 1];
      near[2 * reach] = 0 <= newest && newest < frames ? load<2>(spectrum + 2 * (line + newest * bins)) : floats<2>{};
      gains[2 * reach] = power_of(near[2 * reach]) / (power_of(near[2 * reach]) + noise_power);
      float sum = 0;
      for (const float gain : gains) sum += gain;
      if (step >= 0 && frame < frames)
        store(masked + 2 * (line + frame * bins), scaled(near[reach], sum * (1.0F / smoothed_frames)));
    }
  }
};

// A thread for each band of each item. The powers are left to a kernel with a thread for each value.
struct follow_kernel {
  const float* energies;
  float* levels;
  int frames;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    float level = 1;
    const int line = thread / mel_bands * frames * mel_bands + thread % mel_bands;
    walk<1>(energies + line, levels + line, frames, mel_bands,
            [&](const floats<1>& energy) { return floats<1>{{level += pcen_weight * (energy.at[0] - level)}}; });
  }
};

struct compress_kernel {
  const float* energies;
  float* levels;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    floats<4> values = load<4>(levels + 4 * thread);
    const floats<4> energy = load<4>(energies + 4 * thread);
    for (int i = 0; i < 4; ++i)
      values.at[i] = sqrtf(energy.at[i] / powf(pcen_epsilon + values.at[i], pcen_gain) + pcen_bias);
    store(levels + 4 * thread, values);
  }
};

// A thread sums one bin over a stretch of rows: of powers if they are `Complex`.
template <bool Complex>
struct column_sum_kernel {
  const float* values;
  float* sums;
  int rows, stretch, bins;
  float scale;

  BENCH_DEVICE void operator()(int thread, int item) const {
    const int first = thread / bins * stretch, end = first + stretch < rows ? first + stretch : rows;
    float sum = 0;
    for (int row = first; row < end; ++row) {
      const int at = (item * rows + row) * bins + thread % bins;
      if constexpr (Complex) sum += power_of(load<2>(values + 2 * at));
      else sum += values[at];
    }
    sums[item * ((rows + stretch - 1) / stretch) * bins + thread] = sum * scale;
  }
};

// The next frame is the last one's samples, moved on by a chunk.
struct next_frame_kernel {
  const float *last, *chunk, *window;
  float *next, *framed;
  int n_fft, hop;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    next[thread] = thread + hop < n_fft ? last[thread + hop] : chunk[thread + hop - n_fft];
    framed[thread] = next[thread] * window[thread];
  }
};

struct next_sums_kernel {
  const float *last, *framed, *window;
  float *next, *y;
  int n_fft, hop;

  BENCH_DEVICE void operator()(int thread, int /*item*/) const {
    const float carried = thread + hop < n_fft ? last[thread + hop] : 0;
    next[thread] = carried + framed[thread] * window[thread] / static_cast<float>(n_fft);
    if (thread < hop) y[thread] = next[thread];
  }
};

// Two rows of samples, and two of sums, take turns.
class live_wiener {
 public:
  live_wiener(const sizes& size, const float* first_samples)
      : steps_{{.n_fft = size.n_fft, .hop = size.hop, .batch = 1, .frames = 1}, size.n_fft} {
    copy(row(0) + size.hop, first_samples, sizeof(float) * static_cast<std::size_t>(size.n_fft - size.hop));
  }

  void push(const float* chunk, float* y) {  // NOLINT(readability-non-const-parameter): the kernel writes through it
    const int n = steps_.size.n_fft, hop = steps_.size.hop, last = std::exchange(turn_, 1 - turn_);
    float *const framed = steps_.framed.data(), *const spectrum = steps_.spectrum.data();
    launch(n, 1, next_frame_kernel{row(last), chunk, steps_.window.data(), row(turn_), framed, n, hop});
    steps_.forward(framed, spectrum);
    launch(steps_.bins, 1, wiener_kernel{spectrum, row(4), 1, steps_.bins});
    steps_.inverse(spectrum, framed);
    launch(n, 1, next_sums_kernel{row(2 + last), framed, steps_.window.data(), row(2 + turn_), y, n, hop});
  }

 private:
  float* row(int index) const { return rows_.data() + index * steps_.size.n_fft; }

  pipeline<false> steps_;
  buffer<float> rows_{std::vector<float>(5 * static_cast<std::size_t>(steps_.size.n_fft))};  // the last is the state
  int turn_ = 0;
};

}  // namespace

contender wiener(const sizes& size, const float* x) {
  return [x, size, steps = pipeline<false>{size, size.n_fft}](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(size.batch * size.bins(), 1, wiener_kernel{steps.spectrum.data(), nullptr, size.frames, size.bins()});
    steps.synthesise(y);
  };
}

contender smooth(const sizes& size, const float* x) {
  const pipeline<false> steps{size, size.n_fft};
  return [x, size, steps, plain = buffer<float>(2 * static_cast<std::size_t>(steps.bins))](float* y) {
    steps.analyse(x, plain.data());
    launch((size.frames + smooth_kernel::stretch - 1) / smooth_kernel::stretch * size.bins(), size.batch,
           smooth_kernel{plain.data(), steps.spectrum.data(), size.frames, size.bins()});
    steps.synthesise(y);
  };
}

contender pcen(const sizes& size, const float* x, const std::vector<double>& weights) {
  const pipeline<false> steps{size, size.n_fft};
  const int count = steps.rows * mel_bands;
  return [=, mel = mel_tables_for(size, weights), energies = buffer<float>(static_cast<std::size_t>(count))](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(count, 1,
           mel_kernel<false>{steps.spectrum.data(), mel.spans.data(), mel.by_tap.data(), energies.data(), size.bins()});
    launch(size.batch * mel_bands, 1, follow_kernel{energies.data(), y, size.frames});
    launch(count / 4, 1, compress_kernel{energies.data(), y});
  };
}

contender noise_profile(const sizes& size, const float* x) {
  constexpr int stretch = 32;
  const int parts = (size.frames + stretch - 1) / stretch, bins = size.bins();
  const buffer<float> sums(static_cast<std::size_t>(size.batch) * parts * bins);
  return [=, steps = pipeline<false>{size, size.n_fft}](float* y) {
    steps.analyse(x, steps.spectrum.data());
    launch(parts * bins, size.batch,
           column_sum_kernel<true>{steps.spectrum.data(), sums.data(), size.frames, stretch, bins, 1});
    launch(bins, size.batch,
           column_sum_kernel<false>{sums.data(), y, parts, parts, bins, 1.0F / static_cast<float>(size.frames)});
  };
}

contender stream(const sizes& size, const float* earlier, int earlier_samples, const float* chunk) {
  const auto live = std::make_shared<live_wiener>(size, earlier);
  const buffer<float> unheard(static_cast<std::size_t>(size.hop));
  for (int first = size.n_fft - size.hop; first < earlier_samples; first += size.hop)
    live->push(earlier + first, unheard.data());
  return [=](float* y) { live->push(chunk, y); };
}

}  // namespace bench::baseline
