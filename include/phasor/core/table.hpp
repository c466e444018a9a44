// Constant tables, such as windows: kept on the host in double, and known to the registry by their content.
#pragma once
#include <cstring>
#include <memory>
#include <phasor/core/config.hpp>
#include <phasor/core/memory.hpp>
#include <vector>

namespace phasor::detail {

struct digest {
  std::uint64_t low, high;
  bool operator==(const digest&) const = default;
};

// Two chains of SplitMix64's finaliser. With 128 bits, an accidental collision is out of reach.
inline digest digest_of(const std::vector<double>& values) {
  const auto scrambled = [](std::uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  };
  digest state{values.size(), 0};
  for (const double value : values) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    state.low = scrambled(state.low ^ bits) + 0x9E3779B97F4A7C15;
    state.high = scrambled(state.high + state.low);
  }
  return state;
}

class table {
 public:
  [[gnu::noinline]] explicit table(std::vector<double> samples)
      : digest_{digest_of(samples)}, values_{std::make_shared<const std::vector<double>>(std::move(samples))} {}

  const std::vector<double>& values() const { return *static_cast<const std::vector<double>*>(values_.get()); }
  index_t size() const { return static_cast<index_t>(values().size()); }
  const digest& content() const { return digest_; }
  bool operator==(const table& other) const { return digest_ == other.digest_; }

 private:
  digest digest_;
  keep_alive values_;
};

}  // namespace phasor::detail
