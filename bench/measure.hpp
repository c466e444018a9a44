// Random data, errors and timings on the default stream.
#pragma once
#include <functional>
#include <phasor/phasor.hpp>

namespace bench {

inline const phasor::cuda_executor gpu;

void check(cudaError_t status);

void fill_uniform(float* data, phasor::index_t count, float low, float high);

template <int Rank>
phasor::tensor<float, Rank> uniform(const phasor::shape<Rank>& shape, float low, float high) {
  phasor::tensor<float, Rank> values{gpu, shape};
  fill_uniform(values.data(), values.size(), low, high);
  return values;
}

// The L2 norm of the difference over that of `expected`.
double relative_error(const phasor::tensor<float, 2>& actual, const phasor::tensor<float, 2>& expected);

// After a warm-up, the median of 15 timings of four calls back to back, per call.
double microseconds(const std::function<void()>& call);

// Bytes read plus bytes written, by a device-to-device copy of 1 GiB.
double copied_bytes_per_microsecond();

}  // namespace bench
