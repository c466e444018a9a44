// Convolution as an expert writes it around cuFFT: planned once, with the kernel's spectrum kept.
#pragma once
#include "harness/referee.hpp"

namespace bench::baseline {

// Circular, of n x n reals: R2C, multiply, C2R.
contender convolution(int n, float* x, float* kernel);

// The valid part, by overlap-save in `frames` blocks of n_fft, with n_fft - hop + 1 taps. cuFFT reads the overlapping
// blocks straight from the signal.
contender fir(const sizes& size, float* x, const float* taps);

}  // namespace bench::baseline
