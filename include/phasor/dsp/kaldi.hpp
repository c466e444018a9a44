// Kaldi's log filterbank features, without dither.
#pragma once

#include <phasor/dsp/mel.hpp>
#include <phasor/dsp/stft.hpp>
#include <phasor/ops/mean.hpp>
#include <phasor/ops/ragged_pad.hpp>

namespace phasor {

/// The options of `kaldi_fbank`, with Kaldi's defaults. Fields are only ever appended.
struct kaldi_fbank_options {
  double sample_rate = 16000;              ///< in hertz, from 100 to 1e9
  index_t bands = 23;                      ///< the number of mel bands
  double low = 20, high = 0;               ///< in hertz; a `high` of 0 or less counts from half the sample rate
  std::optional<index_t> hop{};            ///< by default 10 ms
  std::optional<phasor::window> window{};  ///< by default `povey` over 25 ms
  double preemphasis = 0.97;               ///< the coefficient, from 0 to 1
  bool remove_dc = true;                   ///< subtracts each frame's mean
  /// Gives only whole frames. Otherwise there is a frame for each hop, and the signal is mirrored at its ends.
  bool snip_edges = true;
};

namespace detail {

// Kaldi pre-emphasises each frame as if its first sample came twice, and windows it. That comes to two windows: one on
// the samples, and one on those before them.
struct kaldi_frames {
  window on_samples, on_earlier;
  index_t before;  // how far the first frame starts before the signal
  frame_counter counter;
  bool remove_dc;
};

[[gnu::cold]] inline kaldi_frames plan_kaldi_frames(index_t n_fft, const kaldi_fbank_options& options) {
  require_within(100, 1e9, options.sample_rate, "kaldi_fbank", "the sample rate");
  require_within(0, options.sample_rate / 2, options.low, "kaldi_fbank", "the lowest frequency");
  require_within(-options.sample_rate / 2, options.sample_rate / 2, options.high, "kaldi_fbank",
                 "the highest frequency");
  require_within(0, 1, options.preemphasis, "kaldi_fbank", "the pre-emphasis");
  const auto samples_in = [&](double ms) { return static_cast<index_t>(options.sample_rate * ms / 1000); };
  const window taper = options.window ? *options.window : povey(samples_in(25));
  const index_t width = taper.size(), hop = options.hop.value_or(samples_in(10));
  require_at_least(1, hop, "kaldi_fbank", "the hop");
  if (n_fft != width && n_fft != ceil_pow2(width))
    fail<shape_error>({"kaldi_fbank: frames of ", width, " samples need n_fft ", ceil_pow2(width), ", not ", n_fft});

  std::vector<double> on_samples = copied_table("kaldi_fbank", taper.samples());
  std::vector<double> on_earlier = copied_table("kaldi_fbank", on_samples);
  for (double& weight : on_earlier) weight *= options.preemphasis;
  on_samples[0] -= on_earlier[0];
  on_earlier[0] = 0;
  return {window{std::move(on_samples)},
          window{std::move(on_earlier)},
          options.snip_edges ? 0 : width / 2 - hop / 2,
          {options.snip_edges ? width : hop - hop / 2, hop, 0, frame_counter::whole_frames},
          options.remove_dc};
}

}  // namespace detail

/// Kaldi's log mel filterbank energies, without dither or an energy column. Kaldi's samples are on the scale of 16-bit
/// integers, so multiply samples from -1 to 1 by 32768.
template <index_t N = 512>
class kaldi_fbank {
 public:
  /// `n_fft` is `fixed<N>` or an integer. Throws `shape_error` unless it is the window's length or that rounded up to a
  /// power of two, and `argument_error` for a rate, frequency or pre-emphasis out of range.
  kaldi_fbank(detail::length_type<N> n_fft, const kaldi_fbank_options& options)
      : n_fft_{n_fft},
        frames_{detail::plan_kaldi_frames(n_fft, options)},
        mel_{mel_filterbank(n_fft, {options.sample_rate, options.bands, options.low,
                                    options.high + (options.high > 0 ? 0 : options.sample_rate / 2),
                                    mel_convention::tensorflow, true})} {}

  /// With the FFT length `fixed<N>`. The default of 512 suits windows of 257 to 512 samples, such as 25 ms at 16 kHz.
  explicit kaldi_fbank(const kaldi_fbank_options& options = {}) : kaldi_fbank{fixed<N>, options} {}

  /// Real [..., samples] to [..., frames, bands].
  template <expression X>
  auto operator()(const X& x) const {
    using namespace detail;
    const index_t samples = x.extent(axis_from_end<-1, X::rank>());
    return features(samples, [&](index_t before, index_t extent) {
      return pad_to(x, extent, {.before = before, .mode = pad_mode::symmetric});
    });
  }

  /// A ragged batch [batch..., samples] to a ragged [batch..., frames, bands], padded with zeros.
  template <class Values, class Lengths>
  auto operator()(const ragged<Values, Lengths>& x) const {
    using namespace detail;
    static_assert(ragged<Values, Lengths>::axis == -1, "phasor: kaldi_fbank takes a length for each signal.");
    const auto mirrored = [&](index_t before, index_t extent) {
      return pad_to(x, extent, {before, width(), pad_mode::symmetric});
    };
    return zero_padded(features(x.values.extent(-1), mirrored), map(frames_.counter, bounded_lengths(x)));
  }

 private:
  index_t width() const { return frames_.on_samples.size(); }

  // mirrored(before, extent) is the signal from so far before its start.
  template <class Mirrored>
  auto features(index_t samples, const Mirrored& mirrored) const {
    using namespace detail;
    const index_t hop = frames_.counter.hop, extent = spanned_length(frames_.counter(samples), width(), hop);
    const auto now = frame(mirrored(frames_.before, extent), width(), hop);
    const auto earlier = frame(mirrored(frames_.before + 1, extent), width(), hop);
    // A mean that is not wanted is taken of one sample, which costs next to nothing.
    const auto level = mean<-1>(slice(now, 0, frames_.remove_dc ? width() : 1), keepdims) * (frames_.remove_dc ? 1 : 0);
    const auto windowed = (now - level) * frames_.on_samples - (earlier - level) * frames_.on_earlier;
    return log(maximum(mel_(abs2(rfft(windowed, n_fft_))), 0x1p-23));  // float's epsilon, in any precision
  }

  detail::length_type<N> n_fft_;
  detail::kaldi_frames frames_;
  filterbank mel_;
};

template <index_t N>
kaldi_fbank(fixed_length<N>, const kaldi_fbank_options&) -> kaldi_fbank<N>;
kaldi_fbank(index_t, const kaldi_fbank_options&) -> kaldi_fbank<runtime_length>;

}  // namespace phasor
