// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "field.hpp"

#include <sys/resource.h>

#include <chrono>
#include <phasor/phasor.hpp>

#include "common/progress_bar.hpp"

namespace {

namespace ph = phasor;

// Each cell excites its near neighbours and inhibits those further off, which grows a labyrinth out of noise.
auto coupling(ph::index_t n) {
  const auto offset = ph::iota(n) - n / 2;
  const auto squared_distance = ph::cast<float>(ph::unsqueeze<1>(offset * offset) + offset * offset);
  const auto bell = [&](double width) {
    return ph::exp(squared_distance / (-2 * width * width)) / (6.2831853 * width * width);
  };
  return bell(3) - bell(6);
}

std::string memory_in_use([[maybe_unused]] ph::memory_space space) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const ph::registry_stats stats = ph::registry::stats();
  std::string text = std::to_string(stats.bytes >> 10) + " KiB in the registry from " + std::to_string(stats.misses) +
                     " allocations and plans, " + std::to_string(usage.ru_maxrss >> 10) + " MiB resident";
#ifdef __CUDACC__
  if (std::size_t free = 0, total = 0; space == ph::memory_space::device) {
    if (const cudaError_t status = cudaMemGetInfo(&free, &total); status != cudaSuccess)
      throw ph::cuda_error{cudaGetErrorString(status)};
    text += ", " + std::to_string((total - free) >> 20) + " MiB of the GPU";
  }
#endif
  return text;
}

template <class Executor, class Size>
field_result simulate_on(const Executor& ex, const std::string& name, Size size, ph::index_t steps,
                         const field_settings& settings) {
  const ph::shape<2> shape = size;
  const ph::tensor<float, 2> v{ex, shape};
  ph::assign(ex, v, coupling(shape[0]));
  const auto K = ph::evaluate(ex, ph::fft2(ph::ifftshift(v), size));
  ph::assign(ex, v, 0.01 * ph::random_normal(shape, settings.seed));

  // dv/dt = -v + coupling * rate(v), by Euler's method.
  const auto rate = ph::sigmoid(20 * v);
  const auto input = ph::real(ph::ifftshift(ph::ifft2(K * ph::fft2(ph::fftshift(rate), size), size)));
  const auto next = v + 0.1 * (input - v);

  field_result result{
      name, to_string(ph::explain(v, next)), {}, {}, !std::is_same_v<Size, ph::shape<2>>, shape[0], steps, 0, {}};
  progress_bar bar{"Stepping", static_cast<double>(steps), settings.progress};
  const auto start = std::chrono::steady_clock::now();
  for (ph::index_t step = 0; step < steps; ++step) {
    ph::assign(ex, v, next);
    if (step % 256 == 0) ex.synchronize();  // keeps the bar honest
    if (step == 0) result.first_memory = memory_in_use(ex.space);
    bar.advance(1);
  }
  ex.synchronize();
  result.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  result.last_memory = memory_in_use(ex.space);
  result.potential = ph::to_vector(ex, v);
  return result;
}

}  // namespace

field_result simulate(const field_settings& settings) {
#ifdef __CUDACC__
  if (!settings.host_only && ph::cuda_executor::is_available()) {
    const ph::index_t n = settings.size.value_or(1024), steps = settings.steps.value_or(20000);
    if (n == 1024) return simulate_on(ph::cuda_executor{}, "the GPU", ph::fixed<1024, 1024>, steps, settings);
    return simulate_on(ph::cuda_executor{}, "the GPU, through cuFFT", ph::shape{n, n}, steps, settings);
  }
#endif
  const ph::host_executor host;
  const ph::index_t n = settings.size.value_or(256);
  return simulate_on(host, "the host, with " + std::to_string(host.threads()) + " threads", ph::shape{n, n},
                     settings.steps.value_or(1000), settings);
}
