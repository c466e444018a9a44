#include <cstring>
#include <fstream>
#include <thread>

#include "executor.hpp"
#include "method.hpp"

namespace bench {
namespace {

std::string processor_name() {
  std::ifstream about{"/proc/cpuinfo"};
  for (std::string line; std::getline(about, line);)
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  return "CPU";
}

auto as_bins(float* data, int rows, int n) {
  return ph::host_view(reinterpret_cast<ph::complex<float>*>(data), ph::shape{rows, n / 2 + 1});
}

}  // namespace

platform_facts platform() { return {processor_name(), false}; }

std::shared_ptr<void> allocate(std::size_t bytes) {
  return ph::tensor<unsigned char, 1>{executor(), ph::shape{bytes}}.storage();
}

void share_among_threads(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  const auto threads = static_cast<std::size_t>(executor().threads());
  std::vector<std::jthread> others;
  for (std::size_t i = 1; i < threads; ++i) others.emplace_back(work, count * i / threads, count * (i + 1) / threads);
  work(0, count / threads);
}

void copy(void* to, const void* from, std::size_t bytes) {
  share_among_threads(bytes, [&](std::size_t first, std::size_t last) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, last - first);
  });
}

timing time_calls(const std::function<void()>& call, int samples) { return timed_on(executor(), call, samples); }

library_fft plan_rows(direction way, int n, int rows, int distance) {
  return [=](float* in, float* out) {
    const auto samples = ph::host_view(way == direction::forward ? in : out, ph::shape{rows, n}, {distance, 1});
    if (way == direction::forward) ph::assign(executor(), as_bins(out, rows, n), ph::rfft(samples));
    else ph::assign(executor(), samples, ph::irfft(as_bins(in, rows, n), n, ph::fft_norm::forward));
  };
}

library_fft plan_square(direction way, int n) {
  return [=](float* in, float* out) {
    const ph::shape square{n, n};
    if (way == direction::forward) ph::assign(executor(), as_bins(out, n, n), ph::rfft2(ph::host_view(in, square)));
    else
      ph::assign(executor(), ph::host_view(out, square), ph::irfft2(as_bins(in, n, n), square, ph::fft_norm::forward));
  };
}

}  // namespace bench
