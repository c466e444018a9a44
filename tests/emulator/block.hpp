// A CUDA block on the CPU, one fiber per thread: the Block of phasor/fft/group.hpp.
//
// It is as hostile as the hardware is allowed to be. Shared memory starts as NaNs and has exactly the size asked for,
// and threads run in a random order, each as far ahead as the barriers let it.
#pragma once
#include <cstdint>
#include <phasor/core/function_ref.hpp>
#include <phasor/fft/group.hpp>
#include <set>
#include <string>

#include "race_watch.hpp"

namespace emulator {

using phasor::index_t;
using phasor::detail::call_site;

struct schedule_options {
  std::uint32_t seed = 1;
  std::set<std::string> barriers_met;  // "file:line" of each, filled in as kernels run
  std::string barrier_left_out;
  std::span<const std::byte> watched;  // global memory in which to look for races between writes
};

class scheduler;

class block {
 public:
  block(scheduler& owner, int thread) : scheduler_{&owner}, thread_{thread} {}

  int thread() const { return thread_; }
  index_t index() const;
  index_t count() const;
  std::byte* shared() const;
  void sync(call_site site) const;
  void sync_warp(call_site site) const;
  static void add_atomically(int* counter, int amount) { *counter += amount; }  // no other fiber runs meanwhile

  template <class V>
  V shuffle(V value, int lane) const {
    shuffle_bytes(&value, sizeof value, lane);
    return value;
  }

 private:
  void shuffle_bytes(void* value, std::size_t size, int lane) const;

  scheduler* scheduler_;
  int thread_;
};

struct grid {
  index_t blocks;
  int threads, shared_bytes;
  index_t first_block = 0;  // earlier ones are not run
};

// Throws std::logic_error if threads wait at different barriers, shuffle from a lane that is not there, or race.
void run_grid(const grid& shape, schedule_options& options, phasor::detail::function_ref<void, const block&> kernel);

}  // namespace emulator
