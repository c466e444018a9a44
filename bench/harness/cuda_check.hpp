// CUDA and cuFFT statuses as exceptions.
#pragma once
#include <cuda_runtime.h>
#include <cufft.h>

#include <stdexcept>
#include <string>

namespace bench {

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error{std::string{call} + " failed: " + cudaGetErrorString(status)};
}

inline void check(cufftResult status, const char* call) {
  if (status != CUFFT_SUCCESS)
    throw std::runtime_error{std::string{call} + " failed with status " + std::to_string(status)};
}

}  // namespace bench
