// A spectrogram of bounded size, however long the sound, and the noise that it shows.
#pragma once
#include <cstdint>
#include <vector>

#include "audio.hpp"

// Tens of milliseconds.
inline std::int64_t frame_length(int rate) { return rate <= 32000 ? 512 : 2048; }

// The power in at most a few thousand evenly spaced frames.
struct spectrogram {
  std::int64_t channels = 0, bins = 0;
  std::int64_t length = 0;   // of the sound, in samples
  std::vector<float> power;  // [frames, channels, bins]

  std::int64_t frames() const { return std::ssize(power) / (channels * bins); }
  float at(std::int64_t channel, std::int64_t frame, std::int64_t bin) const {
    return power[(frame * channels + channel) * bins + bin];
  }
};

spectrogram survey(const recording& like, const block_source& source);

// The mean power of the stationary noise, [channels, bins]; 0 where there is too little sound to tell.
std::vector<float> estimate_noise(const spectrogram& heard);
