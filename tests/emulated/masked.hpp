// The samples of istft(stft(x) * mask), for a seeded random problem.
#pragma once
#include "support/stft_checks.hpp"

template <class Length>
std::vector<float> masked(const test_executor& ex, Length n_fft, unsigned seed, index_t extra_samples = 0) {
  dice random{seed};
  const stft_problem problem = random_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const auto spectrum =
      ph::stft(make_sample<float>(ex, random, ph::shape{3, problem.samples + extra_samples}).tensor, framing);
  return ph::to_vector(ex, ph::istft(spectrum * make_sample<float>(ex, random, spectrum.shape()).tensor, framing));
}
