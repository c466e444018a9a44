// All of phasor but sorting.hpp, dsp/ctc.hpp and interop. `cuda_executor` is there when nvcc compiles it.
#pragma once

// These come first, so that a compiler's "included from" lines above a mistake's message are few.
#include <phasor/expr/misuse.hpp>
#include <phasor/ops/reductions.hpp>
#include <phasor/ops/transform.hpp>

// The rest.
#include <phasor/autodiff/vjp.hpp>
#include <phasor/dsp/adjoints.hpp>
#include <phasor/dsp/analysis.hpp>
#include <phasor/dsp/beamforming.hpp>
#include <phasor/dsp/butterworth.hpp>
#include <phasor/dsp/cepstrum.hpp>
#include <phasor/dsp/circular_convolver.hpp>
#include <phasor/dsp/convolve.hpp>
#include <phasor/dsp/emphasis.hpp>
#include <phasor/dsp/fir.hpp>
#include <phasor/dsp/firwin.hpp>
#include <phasor/dsp/frame_range.hpp>
#include <phasor/dsp/griffin_lim.hpp>
#include <phasor/dsp/iir.hpp>
#include <phasor/dsp/inverse_filterbank.hpp>
#include <phasor/dsp/istft_stream.hpp>
#include <phasor/dsp/kaldi.hpp>
#include <phasor/dsp/masks.hpp>
#include <phasor/dsp/partitioned.hpp>
#include <phasor/dsp/phase_vocoder.hpp>
#include <phasor/dsp/resampler.hpp>
#include <phasor/dsp/speech_presets.hpp>
#include <phasor/dsp/stft.hpp>
#include <phasor/dsp/stft_loss.hpp>
#include <phasor/dsp/stft_stream.hpp>
#include <phasor/dsp/usage.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/exec/explain.hpp>
#include <phasor/math/differences.hpp>
#include <phasor/math/generators.hpp>
#include <phasor/math/ragged_statistics.hpp>
#include <phasor/math/random.hpp>
#include <phasor/ops/concat.hpp>
#include <phasor/ops/cumsum.hpp>
#include <phasor/ops/gather.hpp>
#include <phasor/ops/matmul.hpp>
#include <phasor/ops/reshape.hpp>
#include <phasor/ops/roll.hpp>
#include <phasor/ops/solve.hpp>
#include <phasor/ops/special_functions.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_executor.hpp>
#endif
