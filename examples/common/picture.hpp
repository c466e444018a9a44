// A picture of two spectrograms, one above the other, and perhaps a curve beneath them.
#pragma once
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

// The power in evenly spaced frames of a sound.
struct spectrogram {
  std::int64_t channels = 0, bins = 0;
  std::int64_t length = 0;   // of the sound, in samples
  std::vector<float> power;  // [frames, channels, bins]

  std::int64_t frames() const { return std::ssize(power) / (channels * bins); }
  float at(std::int64_t channel, std::int64_t frame, std::int64_t bin) const {
    return power[(frame * channels + channel) * bins + bin];
  }
};

struct panel {
  const char* title;
  const spectrogram& shown;
};

struct curve {
  const char* title;
  std::span<const float> decibels;
};

struct tick {
  double fraction;  // of the way along the axis
  double value;
};

// At round values, on an axis from 0 to `end`.
std::vector<tick> round_ticks(double end);

// Levels are relative to the upper panel's peak.
void write_picture(const std::filesystem::path& path, const panel& upper, const panel& lower, int rate,
                   const std::vector<tick>& kilohertz, const curve& beneath = {});
