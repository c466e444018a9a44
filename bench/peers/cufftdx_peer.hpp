// Hand-written cuFFTDx kernels. Each function gives none where the package is not installed, or for other sizes.
#pragma once
#include "harness/referee.hpp"

namespace bench::cufftdx_peer {

using contenders = std::map<std::string, contender>;

#ifdef BENCH_CUFFTDX_SM
inline constexpr bool is_installed = true;
contenders synthesis(const sizes& size, const float* magnitude, const float* phase);
contenders mask(const sizes& size, const float* x, const float* gain);
#else
inline constexpr bool is_installed = false;
inline contenders synthesis(const sizes& /*size*/, const float* /*magnitude*/, const float* /*phase*/) { return {}; }
inline contenders mask(const sizes& /*size*/, const float* /*x*/, const float* /*gain*/) { return {}; }
#endif

}  // namespace bench::cufftdx_peer
