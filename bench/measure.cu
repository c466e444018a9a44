#include <algorithm>
#include <memory>
#include <vector>

#include "measure.hpp"

namespace bench {
namespace {

// SplitMix64 of the element's number.
__global__ void uniform_kernel(float* data, phasor::index_t count, float low, float high, std::uint64_t seed) {
  const phasor::index_t i = phasor::index_t{blockIdx.x} * blockDim.x + threadIdx.x;
  std::uint64_t bits = (i + (seed << 40)) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  if (i < count) data[i] = low + (high - low) * static_cast<float>(bits >> 40) * 0x1p-24F;
}

using event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

event make_event() {
  cudaEvent_t made = nullptr;
  check(cudaEventCreate(&made));
  return {made, cudaEventDestroy};
}

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

void fill_uniform(float* data, phasor::index_t count, float low, float high) {
  static std::uint64_t seed = 0;
  uniform_kernel<<<static_cast<unsigned>((count + 255) / 256), 256>>>(data, count, low, high, ++seed);
  check(cudaGetLastError());
}

double relative_error(const phasor::tensor<float, 2>& actual, const phasor::tensor<float, 2>& expected) {
  const std::vector<float> a = to_vector(gpu, actual), b = to_vector(gpu, expected);
  double error = 0, size = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    const double wanted = b[i], difference = a[i] - wanted;
    error += difference * difference;
    size += wanted * wanted;
  }
  return std::sqrt(error / size);
}

double microseconds(const std::function<void()>& call) {
  constexpr int warm_up = 3, timings = 15, calls = 4;
  const event start = make_event(), stop = make_event();
  std::vector<float> milliseconds(warm_up + timings);
  for (float& elapsed : milliseconds) {
    check(cudaEventRecord(start.get()));
    for (int i = 0; i < calls; ++i) call();
    check(cudaEventRecord(stop.get()));
    check(cudaEventSynchronize(stop.get()));
    check(cudaEventElapsedTime(&elapsed, start.get(), stop.get()));
  }
  std::sort(milliseconds.begin() + warm_up, milliseconds.end());
  return 1000.0 * milliseconds[warm_up + timings / 2] / calls;
}

double copied_bytes_per_microsecond() {
  constexpr std::size_t count = std::size_t{1} << 28, bytes = count * sizeof(float);
  const auto from = uniform(phasor::shape{count}, 0, 1), to = uniform(phasor::shape{count}, 0, 1);
  return 2.0 * bytes /
         microseconds([&] { check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice)); });
}

}  // namespace bench
