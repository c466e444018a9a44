// A tune, alone or in white noise, for when there is no input.
#pragma once
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "audio.hpp"

inline constexpr int tune_rate = 16000;

// Six seconds of plucked notes.
inline std::vector<float> make_tune() {
  constexpr int note_length = tune_rate / 2;
  std::vector<float> tune;
  for (const int semitones : {0, 4, 7, 12, 9, 5, 7, 11, 14, 12, 7, 0}) {
    const double pitch = 262 * std::exp2(semitones / 12.0);
    for (int i = 0; i < note_length; ++i) {
      const double time = static_cast<double>(i) / tune_rate;
      double sample = 0;
      for (int harmonic = 1; harmonic <= 10; ++harmonic)
        sample +=
            std::sin(2 * std::numbers::pi * pitch * harmonic * time) * std::exp(-(7 + harmonic) * time) / harmonic;
      tune.push_back(static_cast<float>(0.4 * sample * (1 - std::exp(-300 * time))));
    }
  }
  return tune;
}

inline std::vector<float> make_noisy_tune() {
  std::mt19937 engine{1};
  std::normal_distribution<float> noise{0, 0.05F};
  std::vector<float> tune = make_tune();
  for (float& sample : tune) sample += noise(engine);
  return tune;
}

inline recording recording_of(const std::vector<float>& tune) {
  return {tune_rate, 1, sample_encoding::s16, std::ssize(tune), [tune](const block_sink& sink) {
            for (std::int64_t start = 0; start < std::ssize(tune); start += block_length)
              sink(std::span{tune}.subspan(start, std::min(block_length, std::ssize(tune) - start)));
          }};
}

inline double snr_db(const std::vector<float>& clean, const std::vector<float>& noisy) {
  double signal = 0, noise = 0;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    signal += std::pow(clean[i], 2);
    noise += std::pow(noisy[i] - clean[i], 2);
  }
  return 10 * std::log10(signal / noise);
}
