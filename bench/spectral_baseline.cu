#include "measure.hpp"
#include "spectral_baseline.hpp"

namespace bench {
namespace {

constexpr int frame_quads = n_fft / 4, hop_quads = hop / 4;

__global__ void polar_kernel(const float2* magnitude, const float2* phase, float4* spectrum, int pairs) {
  const int i = thread_index();
  if (i >= pairs) return;
  const float2 size = magnitude[i], angle = phase[i];
  float4 unit;
  sincosf(angle.x, &unit.y, &unit.x);
  sincosf(angle.y, &unit.w, &unit.z);
  spectrum[i] = {unit.x * size.x, unit.y * size.x, unit.z * size.y, unit.w * size.y};
}

__global__ void real_edges_kernel(float2* spectrum, int rows) {
  const int row = thread_index();
  if (row >= rows) return;
  float2* const dc = spectrum + std::ptrdiff_t{row} * bins;
  dc[0].y = dc[bins - 1].y = 0;
}

__global__ void mask_kernel(float4* spectrum, const float2* gain, int pairs) {
  const int i = thread_index();
  if (i >= pairs) return;
  const float4 pair = spectrum[i];
  const float2 by = gain[i];
  spectrum[i] = {pair.x * by.x, pair.y * by.x, pair.z * by.y, pair.w * by.y};
}

__global__ void frame_kernel(const float4* x, const float4* window, float4* rows, int frames, int length) {
  const int i = thread_index(), frame = i / frame_quads, quad = i % frame_quads;
  if (frame >= frames) return;
  const std::ptrdiff_t item = blockIdx.y;
  const float4 a = x[item * (length / 4) + (frame * hop_quads + quad)], w = window[quad];
  rows[item * frames * frame_quads + i] = {a.x * w.x, a.y * w.y, a.z * w.z, a.w * w.w};
}

// Windows, overlap-adds and normalises.
__global__ void gather_kernel(const float4* rows, const float4* window, float4* y, int frames, int length) {
  const int i = thread_index();
  if (i >= length / 4) return;
  const std::ptrdiff_t item = blockIdx.y;
  float4 sum{};
#pragma unroll
  for (int back = (n_fft - 1) / hop; back >= 0; --back) {
    const int frame = i / hop_quads - back, quad = i - frame * hop_quads;
    if (frame < 0 || frame >= frames || quad >= frame_quads) continue;
    const float4 a = rows[(item * frames + frame) * frame_quads + quad], w = window[quad];
    sum = {sum.x + a.x * w.x, sum.y + a.y * w.y, sum.z + a.z * w.z, sum.w + a.w * w.w};
  }
  y[item * (length / 4) + i] = {sum.x / n_fft, sum.y / n_fft, sum.z / n_fft, sum.w / n_fft};
}

}  // namespace

spectral_baseline::spectral_baseline(int items, int frames)
    : items_{items},
      frames_{frames},
      rows_{items * frames},
      length_{(frames - 1) * hop + n_fft},
      window_{gpu, {n_fft}},
      frames_buffer_{gpu, {rows_ * n_fft}},
      spectrum_{gpu, {rows_ * bins}},
      forward_{[&](cufftHandle* plan) { return cufftPlan1d(plan, n_fft, CUFFT_R2C, rows_); }},
      inverse_{[&](cufftHandle* plan) { return cufftPlan1d(plan, n_fft, CUFFT_C2R, rows_); }} {
  if (rows_ % 2 != 0)
    throw std::invalid_argument{"the baseline takes bins in pairs, so it needs an even number of rows"};
  phasor::assign(gpu, window_, phasor::hann(n_fft));
}

void spectral_baseline::synthesise(const float* magnitude, const float* phase, float* y, bool real_edges) const {
  const int pairs = rows_ * bins / 2;
  polar_kernel<<<blocks_for(pairs), block_threads>>>(as<const float2>(magnitude), as<const float2>(phase),
                                                     as<float4>(spectrum_.data()), pairs);
  if (real_edges) real_edges_kernel<<<blocks_for(rows_), block_threads>>>(as<float2>(spectrum_.data()), rows_);
  invert(y);
}

void spectral_baseline::mask(const float* x, const float* gain, float* y) const {
  frame_kernel<<<dim3(blocks_for(frames_ * frame_quads), items_), block_threads>>>(
      as<const float4>(x), as<float4>(window_.data()), as<float4>(frames_buffer_.data()), frames_, length_);
  check(cufftExecR2C(forward_, frames_buffer_.data(), as<cufftComplex>(spectrum_.data())));
  const int pairs = rows_ * bins / 2;
  mask_kernel<<<blocks_for(pairs), block_threads>>>(as<float4>(spectrum_.data()), as<const float2>(gain), pairs);
  invert(y);
}

void spectral_baseline::invert(float* y) const {
  check(cufftExecC2R(inverse_, as<cufftComplex>(spectrum_.data()), frames_buffer_.data()));
  gather_kernel<<<dim3(blocks_for(length_ / 4), items_), block_threads>>>(
      as<float4>(frames_buffer_.data()), as<float4>(window_.data()), as<float4>(y), frames_, length_);
  check(cudaGetLastError());
}

}  // namespace bench
