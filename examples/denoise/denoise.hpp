// The signal processing of the example, on the GPU if there is one.
#pragma once
#include <string>

#include "audio.hpp"

struct denoise_settings {
  float strength = 3;       // how many times the estimated noise is subtracted
  float reduction_db = 20;  // the most that any bin is turned down
  bool host_only = false;
};

// The power in at most a few thousand evenly spaced frames.
struct spectrogram {
  std::int64_t channels = 0, frames = 0, bins = 0;
  std::vector<float> power;

  float at(std::int64_t channel, std::int64_t frame, std::int64_t bin) const {
    return power[(channel * frames + frame) * bins + bin];
  }
};

struct denoise_result {
  audio cleaned;
  spectrogram before, after;
  std::string executor, schedule;
  double seconds = 0;       // of the one assignment that masks
  bool found_noise = true;  // false if there was too little sound to estimate it from
};

denoise_result denoise(const audio& noisy, const denoise_settings& settings);
