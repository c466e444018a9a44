// Audio in memory, and in any file that libsndfile knows.
#pragma once
#include <cstdint>
#include <filesystem>
#include <vector>

struct audio {
  int rate = 0, channels = 0;
  int format = 0;              // libsndfile's code for the file that it came from, if any
  std::vector<float> samples;  // interleaved

  std::int64_t length() const { return std::ssize(samples) / channels; }
  double seconds() const { return static_cast<double>(length()) / rate; }
};

audio read_audio(const std::filesystem::path& path);

// The container that the path's extension names, with the sound's own encoding if that fits in it.
int format_for(const std::filesystem::path& path, const audio& sound);

void write_audio(const std::filesystem::path& path, const audio& sound, int format);
