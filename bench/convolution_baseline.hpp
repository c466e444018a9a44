// Convolution as an expert writes it around cuFFT: planned once, with the kernel's spectrum kept.
#pragma once
#include <phasor/phasor.hpp>

#include "cufft_handle.hpp"

namespace bench {

// Circular, of n x n reals: R2C, multiply, C2R.
class image_baseline {
 public:
  image_baseline(int n, float* kernel);
  void convolve(float* x, float* y) const;

 private:
  int n_;
  phasor::tensor<phasor::complex<float>, 1> response_, spectrum_;
  cufft_handle forward_, inverse_;
};

// The valid part, by overlap-save. cuFFT reads the overlapping blocks straight from the signal.
class fir_baseline {
 public:
  static constexpr int block = 4096, taps = 1025, step = block - taps + 1;

  // The signal has blocks * step + taps - 1 samples.
  fir_baseline(int blocks, const float* weights);
  void convolve(float* x, float* y) const;

 private:
  int blocks_;
  phasor::tensor<phasor::complex<float>, 1> response_, spectrum_;
  phasor::tensor<float, 1> filtered_;
  cufft_handle forward_, inverse_;
};

}  // namespace bench
