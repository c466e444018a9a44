// All that differs between the GPU and the host. A program links cuda_platform.cu or host_platform.cpp.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace bench {

struct platform_facts {
  std::string device;
  bool is_gpu;
};

// Throws if the device cannot be used.
platform_facts platform();

// Only the host has a choice. 0 means one for each core.
inline int host_threads = 0;

std::shared_ptr<void> allocate(std::size_t bytes);

// In stream order. Either side may be host memory, which is the caller's again on return.
void copy(void* to, const void* from, std::size_t bytes);

struct timing {
  double microseconds;  // the median, for one call
  double spread;        // the distance between the quartiles, over the median
};

// By phasor::benchmark, with the options in method.hpp.
timing time_calls(const std::function<void()>& call, int samples);

template <class T>
class buffer {
 public:
  explicit buffer(std::size_t count) : memory_{allocate(count * sizeof(T))} {}
  explicit buffer(const std::vector<T>& values) : buffer(values.size()) {
    copy(data(), values.data(), values.size() * sizeof(T));
  }

  T* data() const { return static_cast<T*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

inline std::vector<float> download(const float* data, std::size_t count) {
  std::vector<float> values(count);
  copy(values.data(), data, count * sizeof(float));
  return values;
}

// A planned real transform without scaling: cuFFT, or on the host phasor's own with a run-time length. Bins are pairs
// of floats, and an inverse may overwrite its input.
using library_fft = std::function<void(float* in, float* out)>;

enum class direction : unsigned char { forward, inverse };

// Rows of samples start `distance` apart, which for the forward transform may be less than n.
library_fft plan_rows(direction way, int n, int rows, int distance);
library_fft plan_square(direction way, int n);

// Calls work(first, last) on each of the host's threads, for its share of `count`.
void share_among_threads(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace bench
