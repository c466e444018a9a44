// Circular convolution of a real square image with a kernel whose spectrum is kept.
#pragma once
#include "baselines/convolution.hpp"
#include "harness/trial.hpp"

namespace bench {

inline auto random_image(referee& judge, const std::string& name, int n) {
  return random_input(judge, name, ph::shape{n, n}, -1, 1, false);
}

template <int N>
void convolution(referee& judge, const sizes& size) {
  const auto x = random_image(judge, "x", N), kernel = random_image(judge, "kernel", N);
  const ph::circular_convolver convolver{executor(), kernel, ph::fixed<N, N>};
  const auto formula = [&] { return convolver(x); };
  measure(judge, contest_of(size, formula, baseline::convolution(N, x.data(), kernel.data())));
}

}  // namespace bench
