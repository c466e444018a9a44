// What passes between an object from the host compiler and one from nvcc.
#pragma once
#include <array>
#include <phasor/phasor.hpp>

namespace ph = phasor;

using samples = ph::tensor<ph::half, 1>;
using lazy_spectrum = decltype(ph::rfft(std::declval<samples>() * std::declval<ph::window>(), 6));

template <class... T>
using layouts_of = std::array<std::size_t, 2 * sizeof...(T)>;

// A constant, so that each compiler works it out for itself.
template <class... T>
constexpr layouts_of<T...> measure() {
  return {sizeof(T)..., alignof(T)...};
}
constexpr auto layouts = measure<ph::complex<float>, ph::complex<double>, ph::bfloat16, samples, lazy_spectrum,
                                 ph::window, ph::framing<512>, ph::host_executor, ph::registry_stats>();

namespace by_nvcc {

std::remove_const_t<decltype(layouts)> measured();
std::vector<ph::complex<float>> on_host(const lazy_spectrum& spectrum);
std::vector<ph::complex<float>> on_gpu_if_any(const std::vector<ph::complex<float>>& spectrum);
ph::registry_stats registry();
void refuse();

}  // namespace by_nvcc
