// Random data, errors and the rate of a copy.
#pragma once
#include "platform.hpp"

namespace bench {

// Each call gives new values, and each run of a program the same.
std::vector<float> uniform(std::size_t count, float low, float high);

// The L2 norm of the difference, over that of `expected`.
double relative_error(const std::vector<float>& actual, const std::vector<float>& expected);

// Bytes read plus bytes written, by a copy that is far larger than any cache.
double copied_bytes_per_microsecond(int samples);

}  // namespace bench
