// All of phasor. `cuda_executor` is there when nvcc compiles it.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/expr/math.hpp>
#include <phasor/expr/operators.hpp>
#include <phasor/plan/explain.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_executor.hpp>
#endif
