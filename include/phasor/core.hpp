// The core of phasor, which compiles faster than all of it: arrays, elementwise formulas, windows, transforms along one
// axis, frames and overlap-add, and the executors. `cuda_executor` is there when nvcc compiles it.
#pragma once
#include <phasor/dsp/window.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/exec/explain.hpp>
#include <phasor/ops/frame.hpp>
#include <phasor/ops/functions.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/overlap_add.hpp>
#include <phasor/ops/transform.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_executor.hpp>
#endif
