// An allocator for the test executor that counts, and fails on request.
#pragma once
#include <atomic>

#include "executor.hpp"

struct counting_memory : ph::memory_resource {
  std::atomic<std::size_t> allocations{0}, bytes{0}, capacity{SIZE_MAX};

  void* allocate(const ph::memory_request& request) override {
    const std::size_t size = request.bytes;
    if (size > capacity - bytes) return nullptr;
    void* memory = nullptr;
#ifdef __CUDACC__
    if (cudaMalloc(&memory, size) != cudaSuccess) return nullptr;
#else
    memory = ::operator new(size);
#endif
    ++allocations;
    bytes += size;
    return memory;
  }

  void deallocate(void* memory, std::size_t size) noexcept override {
    bytes -= size;
#ifdef __CUDACC__
    cudaFree(memory);
#else
    ::operator delete(memory);
#endif
  }
};
