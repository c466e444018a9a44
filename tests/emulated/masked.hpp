// The samples of istft(stft(x) * mask), for a seeded random problem.
#pragma once
#include "support/layouts.hpp"
#include "support/stft_checks.hpp"

struct array_orders {
  axis_order<2> signals = planar;
  axis_order<3> mask = frames_first;
};

template <class Length>
std::vector<float> masked(const test_executor& ex, Length n_fft, unsigned seed, index_t extra_samples = 0,
                          const array_orders& orders = {}) {
  dice random{seed};
  const stft_problem problem = random_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const index_t samples = problem.samples + extra_samples;
  const laid_out<float, 2> x{ex, {3, samples}, orders.signals, random.noise<float>(3 * samples)};
  const auto spectrum = ph::stft(x.view(), framing);
  const laid_out<float, 3> mask{ex, spectrum.shape(), orders.mask, random.noise<float>(spectrum.size())};
  const auto e = ph::istft(spectrum * mask.view(), framing);
  const laid_out<float, 2> y{ex, e.shape(), orders.signals};
  ph::assign(ex, y.view(), e);
  return y.elements();
}
