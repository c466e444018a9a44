// The filterbank of the speech workloads.
#pragma once
#include "harness/trial.hpp"

namespace bench {

// 80 bands, whose weights are an input for the peers.
inline ph::filterbank mel_input(referee& judge, const sizes& size) {
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80, .low = 0, .high = 8000});
  const std::vector<double>& weights = mel.weights();
  const buffer<float> for_peers{std::vector<float>(weights.begin(), weights.end())};
  judge.add_input("weights", {for_peers.data(), {80, size.bins()}, false});
  return mel;
}

}  // namespace bench
