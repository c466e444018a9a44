// What an expert writes around cuFFT: hand-fused kernels with compile-time sizes and 16-byte accesses, with every plan
// and buffer made beforehand. The window is Hann's, and each function gives a contender that reads these inputs.
#pragma once
#include "harness/referee.hpp"

namespace bench::baseline {

contender stft(const sizes& size, const float* x);

// overlap_add(window * irfft(magnitude * exp(j * phase))). `centred` makes it PyTorch's istft.
contender synthesis(const sizes& size, const float* magnitude, const float* phase, bool centred);

// overlap_add(window * irfft(rfft(window * frame(x)) * gain))
contender mask(const sizes& size, const float* x, const float* gain);

// log10(max(weights . |stft(x)|^2, 1e-10)), where the weights are [80, bins].
contender log_mel(const sizes& size, const float* x, const std::vector<double>& weights);

// The same two, with the gain or the features stored as [batch, bins, frames].
contender mask_bins_first(const sizes& size, const float* x, const float* gain);
contender log_mel_bins_first(const sizes& size, const float* x, const std::vector<double>& weights);

// torchaudio's, from zero phase. `iterations` is read at each call.
contender griffin_lim(const sizes& size, const float* magnitude, int window_length, float momentum,
                      const int& iterations);

// Periodic, in the middle of n_fft samples.
std::vector<float> hann(int length, int n_fft);

}  // namespace bench::baseline
