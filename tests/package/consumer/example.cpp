// The spectrum of a tone: on the GPU if nvcc compiles this and there is one, and otherwise on the host.
#include <cmath>
#include <cstdio>
#include <phasor/phasor.hpp>

namespace ph = phasor;

static_assert(PHASOR_VERSION >= 100);

namespace {

template <ph::executor Executor>
bool finds_the_tone(const Executor& ex) {
  std::vector<float> tone(16);
  for (int i = 0; i < 16; ++i) tone[i] = std::cos(6.2831853F * 3 * static_cast<float>(i) / 16);

  const auto x = ph::evaluate(ex, ph::view(tone));
  const std::vector<float> magnitude = ph::to_vector(ex, ph::abs(ph::rfft(x, ph::fixed<16>)));
  std::printf("bin 3 is %g and bin 4 is %g\n", magnitude[3], magnitude[4]);
  return std::abs(magnitude[3] - 8) < 1e-4 && magnitude[4] < 1e-4;
}

}  // namespace

int main() try {
#ifdef __CUDACC__
  if (ph::cuda_executor::is_available()) return finds_the_tone(ph::cuda_executor{}) ? 0 : 1;
#endif
  return finds_the_tone(ph::host_executor{}) ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
