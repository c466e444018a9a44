// What the baselines share: cuFFT plans, and one thread for each element.
#pragma once
#include <cufft.h>

#include <stdexcept>
#include <string>

namespace bench {

inline void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error{"cuFFT failed with status " + std::to_string(status)};
}

class cufft_handle {
 public:
  // make(&handle) is a call such as cufftPlan1d.
  template <class Make>
  explicit cufft_handle(const Make& make) {
    check(make(&handle_));
  }
  cufft_handle(const cufft_handle&) = delete;
  cufft_handle& operator=(const cufft_handle&) = delete;
  ~cufft_handle() { cufftDestroy(handle_); }

  operator cufftHandle() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

inline constexpr int block_threads = 256;

inline unsigned blocks_for(int threads) { return (threads + block_threads - 1) / block_threads; }

__device__ inline int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

template <class To, class From>
To* as(From* pointer) {
  return reinterpret_cast<To*>(pointer);
}

}  // namespace bench
