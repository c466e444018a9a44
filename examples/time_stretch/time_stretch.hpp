// The signal processing of the example, on the GPU if there is one.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

struct stretch_settings {
  double rate = 0.7;
  bool host_only = false;
};

struct stretch_result {
  std::vector<float> samples;  // interleaved
  std::string executor, schedule;
  double seconds = 0;
};

// `length` counts the result's samples in each channel.
stretch_result time_stretch(const std::vector<float>& interleaved, int channels, std::int64_t length,
                            const stretch_settings& settings);
