// Random data, errors and timings.
#pragma once
#include "platform.hpp"

namespace bench {

// Each call gives new values, and each run of a program the same.
std::vector<float> uniform(std::size_t count, float low, float high);

// The L2 norm of the difference, over that of `expected`.
double relative_error(const std::vector<float>& actual, const std::vector<float>& expected);

struct timing {
  double microseconds;  // the median, for one call
  double spread;        // the distance between the quartiles, over the median
};

// After a warm-up, `samples` timings, each of as many calls back to back as take about 2 ms.
timing time_calls(const std::function<void()>& call, int samples);

// Bytes read plus bytes written, by a copy that is far larger than any cache.
double copied_bytes_per_microsecond(int samples);

}  // namespace bench
