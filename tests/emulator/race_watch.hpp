// Finds races between writes to a range of global memory, by comparing it with a copy each time that a thread stops.
// A write that changes nothing is not seen, and neither is a read.
#pragma once
#include <algorithm>
#include <optional>
#include <phasor/fft/group.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace emulator {

// A thread, and how many barriers of each kind it has passed.
struct moment {
  phasor::index_t block;
  int thread, block_barriers, warp_barriers;

  bool follows(const moment& earlier) const {
    if (block != earlier.block) return false;
    const bool same_warp = thread / phasor::detail::warp_size == earlier.thread / phasor::detail::warp_size;
    return thread == earlier.thread || block_barriers > earlier.block_barriers ||
           (same_warp && warp_barriers > earlier.warp_barriers);
  }
};

struct race : std::logic_error {
  using std::logic_error::logic_error;
};

class race_watch {
 public:
  explicit race_watch(std::span<const std::byte> memory)
      : memory_{memory}, seen_(memory.begin(), memory.end()), writers_(memory.size()) {}

  // Takes whatever has changed since the last call to be this thread's doing.
  void inspect(const moment& now) {
    if (std::ranges::equal(memory_, seen_)) return;
    for (std::size_t at = 0; at < seen_.size(); ++at) {
      if (memory_[at] == seen_[at]) continue;
      if (const std::optional<moment>& earlier = writers_[at]; earlier && !now.follows(*earlier))
        throw race{"threads " + std::to_string(earlier->thread) + " and " + std::to_string(now.thread) +
                   " race to write byte " + std::to_string(at) + " of the watched memory"};
      seen_[at] = memory_[at];
      writers_[at] = now;
    }
  }

 private:
  std::span<const std::byte> memory_;
  std::vector<std::byte> seen_;
  std::vector<std::optional<moment>> writers_;
};

}  // namespace emulator
