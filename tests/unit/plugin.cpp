// A shared library that uses phasor, built twice with hidden visibility for shared_libraries.cpp.
#include <phasor/phasor.hpp>

extern "C" [[gnu::visibility("default")]] float first_bin(const float* samples, long count) {
  return phasor::to_vector(phasor::host_executor{}, phasor::rfft(phasor::host_view(samples, {count})))[0].re;
}
