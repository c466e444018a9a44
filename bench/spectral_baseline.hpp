// What an expert writes around cuFFT, at n_fft 512 and hop 256: hand-fused kernels with compile-time sizes and 16-byte
// accesses before and after each transform, planned once, with every buffer allocated beforehand.
#pragma once
#include <phasor/phasor.hpp>

#include "cufft_handle.hpp"

namespace bench {

inline constexpr int n_fft = 512, hop = 256, bins = n_fft / 2 + 1;

class spectral_baseline {
 public:
  spectral_baseline(int items, int frames);

  // overlap_add(hann * irfft(magnitude * exp(j * phase))). cuFFT may let imaginary DC and Nyquist parts through, so
  // the reference result needs `real_edges`, which costs a kernel that the timed runs leave out.
  void synthesise(const float* magnitude, const float* phase, float* y, bool real_edges) const;

  // overlap_add(hann * irfft(rfft(hann * frame(x)) * gain))
  void mask(const float* x, const float* gain, float* y) const;

 private:
  void invert(float* y) const;

  int items_, frames_, rows_, length_;
  phasor::tensor<float, 1> window_, frames_buffer_;
  phasor::tensor<phasor::complex<float>, 1> spectrum_;
  cufft_handle forward_, inverse_;
};

}  // namespace bench
