// One program from both compilers. Unoptimised, its two objects share every inline function that they both call.
#include "mixed.hpp"

#include <cstdio>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error{what};
}

bool is_refused() {
  try {
    by_nvcc::refuse();
  } catch (const ph::shape_error&) {
    return true;
  }
  return false;
}

}  // namespace

int main() try {
  expect(by_nvcc::measured() == layouts, "the compilers lay a type out differently");
  expect(is_refused(), "an exception did not cross from one object to the other");

  const ph::host_executor host;
  const samples ones{host, {6}};
  std::fill_n(ones.data(), 6, ph::half{1.0F});
  const lazy_spectrum spectrum = ph::rfft(ones * ph::hann(6), 6);

  const auto here = ph::to_vector(host, spectrum);
  expect(ph::abs(here[0] - 3) + ph::abs(here[1] + 1.5) + ph::abs(here[2]) < 1e-5, "that is not Hann's spectrum");
  const std::size_t bytes = ph::registry::stats().bytes;
  expect(bytes > 0 && by_nvcc::registry().bytes == bytes, "the objects have a registry each");
  expect(by_nvcc::on_host(spectrum) == here, "the objects give different results");
  expect(ph::registry::stats().bytes == bytes, "one object did not find the other's plan and table");
  expect(ph::abs(by_nvcc::on_gpu_if_any(here)[1] - here[1]) < 1e-5, "the GPU's round trip is wrong");
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
