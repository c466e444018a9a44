// The filterbank and features of the speech workloads.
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

template <class Signal, class Framing>
auto log_mel_of(const Signal& x, const Framing& framing, const ph::filterbank& mel) {
  return ph::log10(ph::maximum(mel(ph::abs2(ph::stft(x, framing))), 1e-10));
}

inline constexpr double log_mel_tolerance = 1e-5;  // the logarithm of a faint band magnifies its error

}  // namespace bench
