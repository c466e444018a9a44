// Which rank cleans which samples. In each round the ranks take equal stretches, one after another.
#pragma once
#include <algorithm>
#include <cstdint>

class schedule {
 public:
  schedule(std::int64_t samples, int ranks) : samples_{samples}, ranks_{ranks}, per_round_{longest_stretch * ranks} {}

  std::int64_t rounds() const { return (samples_ + per_round_ - 1) / per_round_; }

  // A rank's stretch ends where that of `rank + 1` starts.
  std::int64_t start(std::int64_t round, int rank) const { return round * per_round_ + length(round) * rank / ranks_; }

  // The last rank whose stretch starts at or before the sample.
  int rank_at(std::int64_t sample) const {
    return static_cast<int>(((sample % per_round_ + 1) * ranks_ - 1) / length(sample / per_round_));
  }

 private:
  static constexpr std::int64_t longest_stretch = 1 << 20;  // which bounds a rank's memory

  std::int64_t length(std::int64_t round) const { return std::min(per_round_, samples_ - round * per_round_); }

  std::int64_t samples_, ranks_, per_round_;
};
