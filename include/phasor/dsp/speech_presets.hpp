// The front ends that Whisper and Keras's speech recogniser were trained on. Each takes real [..., samples], or a
// ragged batch of them, to [..., frames, features].
#pragma once

#include <phasor/dsp/decibels.hpp>
#include <phasor/dsp/mel.hpp>
#include <phasor/dsp/ragged_stft.hpp>
#include <phasor/math/statistics.hpp>

namespace phasor {

/// Whisper's log-mel input features, from 16 kHz samples from -1 to 1. The models take 30 seconds, so pad a recording
/// with zeros to 480,000 samples.
class whisper_log_mel {
 public:
  /// 128 bands for the large-v3 models, and 80 for the others.
  explicit whisper_log_mel(index_t bands = 80)
      : mel_{mel_filterbank(400, {.sample_rate = 16000, .bands = bands, .allow_empty_bands = true})} {}

  /// Real [..., samples] to [..., samples / 160, bands]. Throws `shape_error` for 200 samples or fewer.
  template <expression X>
  auto operator()(const X& x) const {
    return scaled(clip_below_peak(log_mel(stft(x, framing_)), range));
  }

  /// A ragged batch [batch..., samples] to a ragged [batch..., frames, bands], padded with zeros.
  template <class Values, class Lengths>
  auto operator()(const ragged<Values, Lengths>& x) const {
    const auto [spectrum, frames] = stft(x, framing_);
    const auto clipped = clip_below_peak(ragged{log_mel(spectrum), frames - 1}, range);
    return detail::zero_padded(scaled(clipped.values), clipped.lengths);
  }

 private:
  static constexpr double range = 8;  // bels

  template <class Spectrum>
  auto log_mel(const Spectrum& spectrum) const {
    return log10(maximum(mel_(abs2(slice<-2>(spectrum, 0, -1))), 1e-10));
  }

  template <class X>
  static auto scaled(const X& x) {
    return (x + 4) * 0.25;
  }

  framing<400> framing_{fixed<400>, {.hop = 160, .convention = convention::torch}};
  filterbank mel_;
};

/// The spectrogram of Keras's CTC speech recognition example: the square roots of the magnitudes of 256-sample frames
/// every 160 samples, by an FFT of 384, standardised in each frame.
class keras_ctc_features {
 public:
  /// Real [..., samples] to [..., frames, 193].
  template <expression X>
  auto operator()(const X& x) const {
    return features(stft(x, framing_));
  }

  /// A ragged batch [batch..., samples] to a ragged [batch..., frames, 193], padded with zeros.
  template <class Values, class Lengths>
  auto operator()(const ragged<Values, Lengths>& x) const {
    const auto [spectrum, frames] = stft(x, framing_);
    return ragged{features(spectrum), frames};  // frames of zeros give zeros
  }

 private:
  // Unlike `standardize`, it adds its epsilon to the deviation and not to the variance.
  template <class Spectrum>
  static auto features(const Spectrum& spectrum) {
    return let(let(sqrt(sqrt(abs2(spectrum))), detail::centred<-1>{}), [](const auto& distance) {
      return distance * (1 / (sqrt(mean<-1>(abs2(distance), keepdims)) + 1e-10));
    });
  }

  framing<384> framing_{fixed<384>, {.hop = 160, .window = hann(256), .convention = convention::tensorflow}};
};

}  // namespace phasor
