// The executor under test. Each file in tests/cases is built once for each.
#pragma once
#include <cstdlib>
#include <phasor/phasor.hpp>

namespace ph = phasor;

#if defined(__CUDACC__)
using test_executor = ph::cuda_executor;
#elif defined(PHASOR_TEST_EMULATOR)
#include "emulator/executor.hpp"
using test_executor = emulator::executor;
#else
using test_executor = ph::host_executor;
#endif

inline constexpr bool on_host = test_executor::space == ph::memory_space::host;

// For tests that only repeat themselves, on a launcher that is far slower than a GPU.
inline int repeats(int count) { return std::getenv("PHASOR_FEW_REPEATS") ? count / 10 : count; }

inline bool executor_is_available() {
#if defined(__CUDACC__)
  if (!ph::cuda_executor::is_available()) return std::puts("there is no GPU"), false;
#endif
  return true;
}

inline test_executor executor_with(std::shared_ptr<ph::memory_resource> memory) {
#if defined(PHASOR_TEST_EMULATOR)
  return test_executor{std::move(memory)};
#else
  return test_executor{{}, std::move(memory)};
#endif
}

// A view of the test executor's memory.
template <class T, int Rank>
auto strided_view(T* data, const ph::detail::any_integer (&extents)[Rank], ph::detail::optional_strides<Rank> strides) {
  if constexpr (on_host) return ph::host_view(data, extents, strides);
  else return ph::device_view(data, extents, strides);
}
