// Usage: if_gpu COMMAND...   Runs the command if there is a GPU, and otherwise reports a skip.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdio>

#include "support/no_gpu.hpp"

int main(int /*argc*/, char** argv) {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return std::puts("there is no GPU"), no_gpu;
  execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return 1;
}
