// NVTX ranges, which Nsight Systems shows above the kernels that they launched.
#pragma once
#include <nvtx3/nvToolsExt.h>

#include <phasor/exec/tracer.hpp>

namespace phasor {

/// Sets whether each `assign` and `prepare` in this executable or shared library is marked as an NVTX range, for Nsight
/// Systems. It is off at first.
[[gnu::visibility("hidden")]] inline void set_nvtx_ranges(bool enabled) {
  static constexpr detail::tracer nvtx{[](const char* label) { nvtxRangePushA(label); }, [] { nvtxRangePop(); }};
  detail::active_tracer = enabled ? &nvtx : nullptr;
}

}  // namespace phasor
