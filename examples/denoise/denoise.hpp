// The signal processing of the example, on the GPU if there is one.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "common/audio.hpp"

enum class denoise_method : unsigned char { wiener, subtract, gate };

struct denoise_settings {
  denoise_method method = denoise_method::wiener;
  std::optional<float> strength;  // what the estimated noise is multiplied by
  float reduction_db = 20;        // the most that any bin is turned down
  bool host_only = false;
};

struct denoise_report {
  std::string executor, schedule;
  double seconds = 0;  // without reading and writing
};

// `noise` is its power, [channels, bins].
denoise_report denoise(const recording& noisy, const std::vector<float>& noise, const denoise_settings& settings,
                       const block_sink& cleaned);
