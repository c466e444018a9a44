#define DOCTEST_CONFIG_IMPLEMENT
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <cstdio>

#include "no_gpu.hpp"

int main(int argc, char** argv) {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return std::puts("there is no GPU"), no_gpu;
  return doctest::Context{argc, argv}.run();
}
