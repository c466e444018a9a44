// The signal processing of the example, on the GPU if there is one.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "common/picture.hpp"

struct vocoder_settings {
  int iterations = 60;
  double momentum = 0.99;
  std::uint64_t seed = 0;
  bool host_only = false, progress = false;
};

struct vocoder_result {
  std::vector<float> samples;  // interleaved, and as many as came in
  spectrogram heard, rebuilt;  // in mel bands
  std::vector<tick> kilohertz;

  // Spectral convergence: how far the magnitudes are from those sought, relative to their size. 0 for silence.
  double first_error = 0, last_error = 0;
  std::string executor, schedule;
  double seconds = 0;  // of the iterations
};

vocoder_result vocode(const std::vector<float>& interleaved, int channels, int rate, const vocoder_settings& settings);
