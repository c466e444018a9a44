// The executor under test: the GPU's where nvcc compiles the file, and otherwise the host's.
#pragma once
#include <phasor/phasor.hpp>

#include "platform.hpp"

namespace bench {

namespace ph = phasor;

#ifdef __CUDACC__
inline ph::cuda_executor executor() { return {}; }
#else
inline ph::host_executor executor() { return ph::host_executor{host_threads}; }
#endif

}  // namespace bench
