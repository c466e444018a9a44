// Spectra of sizes that take each way through time, for the tests of formulas that look at other frames.
#pragma once
#include "testing.hpp"

inline constexpr auto short_transform = ph::fixed<8>;

// Calls check(frames [signals, frames, 8], their spectra): for one frame; a few; several runs on the chip; enough
// signals for a recurrence to stay there; and several tiles, on the host too.
template <class Check>
void for_each_size(const test_executor& ex, const Check& check) {
  dice random{1};
  const registry_limit small_tiles{64 << 10};
  for (const auto& [signals, frames] : {std::pair{2, 1}, {3, 5}, {2, 131}, {64, 67}, {2, on_host ? 5000 : 700}}) {
    CAPTURE(signals);
    CAPTURE(frames);
    const auto x = make_sample<float>(ex, random, ph::shape{signals, frames, 8});
    check(x.tensor, naive::rfft(x.array(), 8));
  }
}

// The state and the value are the mean so far, in which older values fade.
struct fading_mean {
  float weight;
  PHASOR_HOST_DEVICE float operator()(float& mean, float value) const { return mean += weight * (value - mean); }
};

inline naive::array faded(const naive::array& values, long double weight, long double initial) {
  return naive::along(values, -2, values.extent(-2), [&](naive::row line) {
    naive::number mean = initial;
    for (naive::number& value : line) value = mean += weight * (value - mean);
    return line;
  });
}
