#include "convolution_baseline.hpp"
#include "measure.hpp"

namespace bench {
namespace {

constexpr int block_bins = fir_baseline::block / 2 + 1;

// A Period of 0 means that the response is as long as the spectrum.
template <int Period>
__global__ void product_kernel(float2* spectrum, const float2* response, float scale, int count) {
  const int i = thread_index();
  if (i >= count) return;
  int bin = i;
  if constexpr (Period > 0) bin %= Period;
  const float2 a = spectrum[i], b = response[bin];
  spectrum[i] = {(a.x * b.x - a.y * b.y) * scale, (a.x * b.y + a.y * b.x) * scale};
}

template <int Period>
void multiply(const phasor::tensor<phasor::complex<float>, 1>& spectrum,
              const phasor::tensor<phasor::complex<float>, 1>& response, int points) {
  const auto count = static_cast<int>(spectrum.size());
  product_kernel<Period><<<blocks_for(count), block_threads>>>(as<float2>(spectrum.data()), as<float2>(response.data()),
                                                               1.0F / static_cast<float>(points), count);
  check(cudaGetLastError());
}

}  // namespace

image_baseline::image_baseline(int n, float* kernel)
    : n_{n},
      response_{gpu, {n * (n / 2 + 1)}},
      spectrum_{gpu, response_.shape()},
      forward_{[&](cufftHandle* plan) { return cufftPlan2d(plan, n, n, CUFFT_R2C); }},
      inverse_{[&](cufftHandle* plan) { return cufftPlan2d(plan, n, n, CUFFT_C2R); }} {
  check(cufftExecR2C(forward_, kernel, as<cufftComplex>(response_.data())));
}

void image_baseline::convolve(float* x, float* y) const {
  check(cufftExecR2C(forward_, x, as<cufftComplex>(spectrum_.data())));
  multiply<0>(spectrum_, response_, n_ * n_);
  check(cufftExecC2R(inverse_, as<cufftComplex>(spectrum_.data()), y));
}

fir_baseline::fir_baseline(int blocks, const float* weights)
    : blocks_{blocks},
      response_{gpu, {block_bins}},
      spectrum_{gpu, {blocks * block_bins}},
      filtered_{gpu, {blocks * block}},
      forward_{[&](cufftHandle* plan) {
        int samples = block, bins = block_bins;
        return cufftPlanMany(plan, 1, &samples, &samples, 1, step, &bins, 1, bins, CUFFT_R2C, blocks);
      }},
      inverse_{[&](cufftHandle* plan) { return cufftPlan1d(plan, block, CUFFT_C2R, blocks); }} {
  const cufft_handle one{[](cufftHandle* plan) { return cufftPlan1d(plan, block, CUFFT_R2C, 1); }};
  check(cudaMemset(filtered_.data(), 0, block * sizeof(float)));
  check(cudaMemcpy(filtered_.data(), weights, taps * sizeof(float), cudaMemcpyDeviceToDevice));
  check(cufftExecR2C(one, filtered_.data(), as<cufftComplex>(response_.data())));
  gpu.synchronize();  // before the plan goes
}

void fir_baseline::convolve(float* x, float* y) const {
  check(cufftExecR2C(forward_, x, as<cufftComplex>(spectrum_.data())));
  multiply<block_bins>(spectrum_, response_, block);
  check(cufftExecC2R(inverse_, as<cufftComplex>(spectrum_.data()), filtered_.data()));
  constexpr std::size_t good = step * sizeof(float);
  check(cudaMemcpy2DAsync(y, good, filtered_.data() + taps - 1, block * sizeof(float), good, blocks_,
                          cudaMemcpyDeviceToDevice));
}

}  // namespace bench
