// One kernel from input to output around cuFFTDx's block FFTs. Each FFT of a block walks a run of frames, with a
// compile-time hop and the overlap-add's tail in registers. Several shapes of kernel compete.
#include "cufftdx_peer.hpp"

#ifdef BENCH_CUFFTDX_SM
#include <algorithm>
#include <cufftdx.hpp>

#include "baselines/spectral.hpp"
#include "harness/cuda_check.hpp"

namespace bench::cufftdx_peer {
namespace {

namespace dx = ::cufftdx;

// Folded, a real transform is a complex one of half the length: thread t holds pairs t + threads * i.
template <int N, int Hop, int SamplesPerThread>
struct transforms {
  static constexpr int n_fft = N, hop = Hop, bins = N / 2 + 1, pairs = SamplesPerThread / 2;
  static constexpr int threads = N / SamplesPerThread, per_block = std::max(128 / threads, 1);
  static constexpr int halo = N / Hop - 1, finished = Hop / 2 / threads;  // frames, and pairs of a thread

  using real =
      decltype(dx::Block() + dx::Size<N>() + dx::Precision<float>() + dx::ElementsPerThread<SamplesPerThread>() +
               dx::FFTsPerBlock<per_block>() + dx::SM<BENCH_CUFFTDX_SM>());
  using folded = dx::RealFFTOptions<dx::complex_layout::natural, dx::real_mode::folded>;
  using forward = decltype(real() + dx::Type<dx::fft_type::r2c>() + folded());
  using inverse = decltype(real() + dx::Type<dx::fft_type::c2r>() + folded());
  using point = typename inverse::value_type;
  static constexpr int storage = std::max(forward::storage_size, inverse::storage_size);
  static constexpr int shared_bytes = std::max(forward::shared_memory_size, inverse::shared_memory_size);

  static_assert(inverse::stride == threads && forward::input_ept == pairs && inverse::output_ept == pairs);
  static_assert(forward::output_ept == pairs + 1 && inverse::input_ept == pairs + 1);
};

struct job {
  const float2* window;
  float* y;
  int batch, frames, length, run;
};

template <class T>
struct from_polar {
  const float *magnitude, *phase;

  __device__ void operator()(typename T::point* z, typename T::point* /*shared*/, const job& all, int item,
                             int frame) const {
    const int first = (item * all.frames + frame) * T::bins + static_cast<int>(threadIdx.x);
#pragma unroll
    for (int i = 0; i <= T::pairs; ++i) {
      if (i == T::pairs && threadIdx.x > 0) break;
      const float radius = __ldg(magnitude + first + T::threads * i), angle = __ldg(phase + first + T::threads * i);
      const float turns = rintf(angle * 0.15915494F);
      float sine = 0, cosine = 0;
      __sincosf(fmaf(turns, 1.7484555e-7F, fmaf(turns, -6.2831855F, angle)), &sine, &cosine);
      z[i] = typename T::point{radius * cosine, threadIdx.x == 0 && i % T::pairs == 0 ? 0 : radius * sine};
    }
  }
};

template <class T>
struct masked {
  const float *x, *gain;

  __device__ void operator()(typename T::point* z, typename T::point* shared, const job& all, int item,
                             int frame) const {
    const auto* const samples = reinterpret_cast<const float2*>(x + item * all.length + frame * T::hop) + threadIdx.x;
    const float* const gains = gain + (item * all.frames + frame) * T::bins + threadIdx.x;
    float by[T::pairs + 1];
#pragma unroll
    for (int i = 0; i < T::pairs; ++i) {
      const float2 pair = __ldg(samples + T::threads * i), weights = all.window[threadIdx.x + T::threads * i];
      z[i] = typename T::point{pair.x * weights.x, pair.y * weights.y};
      by[i] = __ldg(gains + T::threads * i);
    }
    by[T::pairs] = threadIdx.x == 0 ? __ldg(gains + T::n_fft / 2) : 0;
    typename T::forward().execute(z, shared);
#pragma unroll
    for (int i = 0; i <= T::pairs; ++i) z[i] = typename T::point{z[i].x * by[i], z[i].y * by[i]};
    __syncthreads();  // the inverse reuses the shared memory
  }
};

// Every FFT of a block makes the same number of steps, since cuFFTDx has block-wide barriers.
template <class T, class Source>
__global__ __launch_bounds__(T::threads* T::per_block) void overlap_add_kernel(Source source, job all) {
  extern __shared__ __align__(16) unsigned char shared_memory[];
  auto* const shared = reinterpret_cast<typename T::point*>(shared_memory);
  const int runs = (all.frames + all.run - 1) / all.run,
            own = static_cast<int>(blockIdx.x * T::per_block + threadIdx.y);
  const int item = min(own / runs, all.batch - 1), begin = own % runs * all.run;
  float2 tail[T::pairs]{};
  for (int frame = begin - T::halo; frame < begin + all.run; ++frame) {
    typename T::point z[T::storage]{};
    source(z, shared, all, item, min(max(frame, 0), all.frames - 1));
    typename T::inverse().execute(z, shared);
    __syncthreads();

    const bool writes = own / runs < all.batch && frame >= begin && frame < all.frames;
    const float scale = frame < 0 ? 0 : 1.0F / T::n_fft;
    auto* const out = reinterpret_cast<float2*>(all.y + item * all.length + max(frame, 0) * T::hop) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < T::pairs; ++i) {
      const float2 weights = all.window[threadIdx.x + T::threads * i];
      const float2 carried = i + T::finished < T::pairs ? tail[(i + T::finished) % T::pairs] : float2{};
      tail[i] = {carried.x + z[i].x * weights.x * scale, carried.y + z[i].y * weights.y * scale};
      if (writes && (i < T::finished || frame == all.frames - 1)) out[T::threads * i] = tail[i];
    }
  }
}

// Runs of at most 64 frames, and of a length that fills the GPU a whole number of times.
template <class T, class Source>
void enter(contenders& entries, const sizes& size, const Source& source) {
  if (size.n_fft != T::n_fft || size.hop != T::hop) return;
  const auto kernel = overlap_add_kernel<T, Source>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, T::shared_bytes),
        "cudaFuncSetAttribute");
  int device = 0, processors = 0, blocks = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "cudaDeviceGetAttribute");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, T::threads * T::per_block, T::shared_bytes),
        "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  const auto divided_up = [](int a, int b) { return (a + b - 1) / b; };
  const int resident = processors * std::max(blocks, 1) * T::per_block;
  const int waves = divided_up(size.batch * divided_up(size.frames, 64), resident);
  const int run = divided_up(size.frames, std::max(waves * resident / size.batch, 1));
  const int grid = divided_up(size.batch * divided_up(size.frames, run), T::per_block);

  const buffer<float> window{baseline::hann(T::n_fft, T::n_fft)};
  entries["cufftdx-" + std::to_string(2 * T::pairs)] = [=](float* y) {
    const job all{reinterpret_cast<const float2*>(window.data()), y, size.batch, size.frames, size.samples(), run};
    kernel<<<grid, dim3(T::threads, T::per_block), T::shared_bytes>>>(source, all);
    check(cudaGetLastError(), "launching the cuFFTDx kernel");
  };
}

template <template <class> class Source, class... T>
contenders enter_all(const sizes& size, const float* first, const float* second) {
  contenders entries;
  (enter<T>(entries, size, Source<T>{first, second}), ...);
  return entries;
}

}  // namespace

contenders synthesis(const sizes& size, const float* magnitude, const float* phase) {
  return enter_all<from_polar, transforms<512, 256, 16>, transforms<512, 256, 32>>(size, magnitude, phase);
}

contenders mask(const sizes& size, const float* x, const float* gain) {
  return enter_all<masked, transforms<512, 256, 16>, transforms<512, 256, 32>, transforms<1024, 256, 16>,
                   transforms<1024, 256, 32>, transforms<2048, 512, 16>, transforms<2048, 512, 32>,
                   transforms<4096, 1024, 16>, transforms<4096, 1024, 32>>(size, x, gain);
}

}  // namespace bench::cufftdx_peer
#endif
