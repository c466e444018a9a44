// A tune in white noise, for when there is no input.
#pragma once
#include <cmath>
#include <numbers>
#include <random>

#include "audio.hpp"

// Six seconds of plucked notes.
inline audio make_tune() {
  constexpr int rate = 16000, note_length = rate / 2;
  audio tune{rate, 1, 0, {}};
  for (const int semitones : {0, 4, 7, 12, 9, 5, 7, 11, 14, 12, 7, 0}) {
    const double pitch = 262 * std::exp2(semitones / 12.0);
    for (int i = 0; i < note_length; ++i) {
      const double time = static_cast<double>(i) / rate;
      double sample = 0;
      for (int harmonic = 1; harmonic <= 10; ++harmonic)
        sample +=
            std::sin(2 * std::numbers::pi * pitch * harmonic * time) * std::exp(-(7 + harmonic) * time) / harmonic;
      tune.samples.push_back(static_cast<float>(0.4 * sample * (1 - std::exp(-300 * time))));
    }
  }
  return tune;
}

inline audio with_noise(audio sound) {
  std::mt19937 engine{1};
  std::normal_distribution<float> noise{0, 0.05F};
  for (float& sample : sound.samples) sample += noise(engine);
  return sound;
}

inline double snr_db(const audio& clean, const audio& noisy) {
  double signal = 0, noise = 0;
  for (std::size_t i = 0; i < clean.samples.size(); ++i) {
    signal += std::pow(clean.samples[i], 2);
    noise += std::pow(noisy.samples[i] - clean.samples[i], 2);
  }
  return 10 * std::log10(signal / noise);
}
