// The signal processing of the example, on the GPU if there is one.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

struct training_settings {
  std::int64_t steps = 400;
  double learning_rate = 0.05;
  bool host_only = false, progress = false;
};

struct training_result {
  std::vector<float> losses;   // at each step, in dB
  std::vector<float> cleaned;  // the whole of clean + noise, through the trained mask
  std::string executor, schedule;
  double seconds = 0;
};

// `clean` and `noise` have one length. Only their first `seen` samples are trained on.
training_result train(const std::vector<float>& clean, const std::vector<float>& noise, std::int64_t seen,
                      const training_settings& settings);
