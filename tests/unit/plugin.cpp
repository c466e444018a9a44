// A shared library that uses phasor, built twice with hidden visibility for shared_libraries.cpp.
#include <phasor/phasor.hpp>

extern "C" [[gnu::visibility("default")]] float first_bin(const float* samples, long count) {
  return phasor::to_vector(phasor::host_executor{}, phasor::rfft(phasor::host_view(samples, {count})))[0].re;
}

// Made before the library first uses the registry, and adds to it while the library is being unloaded.
static const struct last_user {
  ~last_user() {  // NOLINT(bugprone-exception-escape): an exception fails the test
    const float samples[5]{};
    first_bin(samples, 5);
  }
} at_unloading;
