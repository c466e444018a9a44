// What one assignment borrows from the registry, on any executor.
//
// A Queue is an executor's side of one assignment:
//   context()                       what its memory belongs to
//   scratch_key()                   who may share scratch with it
//   allocate(bytes)                 memory from the executor's allocator
//   constant(data, bytes)           a copy of host data that every stream of the context can read on return
//   is_capturing(), retain(lease)   whether its work goes into a graph, which must then keep what it uses
#pragma once
#include <phasor/core/host_allocation.hpp>
#include <phasor/core/memory.hpp>
#include <phasor/core/table.hpp>
#include <phasor/exec/fork.hpp>
#include <phasor/exec/this_module.hpp>
#include <vector>

namespace phasor::detail {

// `free(memory)` must keep the allocator alive.
template <class Free>
std::shared_ptr<void> owned_or_throw(void* memory, std::size_t bytes, const char* space, const Free& free) {
  if (!memory) fail<out_of_memory>({"out of ", space, " memory: could not allocate ", bytes, " bytes"});
  return {memory, free};
}

// Four sizes to an octave, so that slowly growing requests seldom allocate. Near the limit the steps are finer, so that
// rounding takes at most half of the room that is left under it, or under the stretched limit.
inline std::size_t scratch_class(std::size_t bytes, std::size_t limit) {
  const std::size_t most = bytes <= limit ? limit : limit + limit / 2, room = bytes <= most ? most - bytes : SIZE_MAX;
  std::size_t step = 256;
  while (step < bytes / 8 && step <= room / 4) step *= 2;
  return ceil_div(greater<std::size_t>(bytes, 1), step) * step;
}

template <class Queue>
class workspace {
 public:
  template <class Executor>
  [[gnu::noinline]] explicit workspace(const Executor& ex) : queue_{ex} {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  [[gnu::noinline]] ~workspace() {
    // Freeing waits for the device, which a capture forbids; and what was just prepared is about to be used.
    if (!queue_.is_capturing() && !preparing) global_cache().finish(leases_);
  }

  bool preparing = false;  // make everything, run nothing

  // For tensors, which the registry does not keep.
  [[gnu::noinline]] std::shared_ptr<void> allocate(std::size_t bytes) {
    if (bytes == 0) return {};
    return global_cache().evicting_once([&] { return resource{queue_.allocate(bytes), bytes}; }).object;
  }

  [[gnu::noinline]] void* scratch(std::size_t bytes) {
    return borrow(queue_.scratch_key(), bytes, [&] {
      const std::size_t rounded = scratch_class(bytes, global_cache().stats().limit);
      return resource{queue_.allocate(rounded), rounded};
    });
  }

  template <class Real>
  const Real* table(const detail::table& from) {
    const digest content = from.content();
    const resource_key key{queue_.context(), resource_kind::table, content.low,
                           content.high,     sizeof(Real),         std::is_integral_v<Real>};
    return constants<Real>(key, from.values().size(), [&](Real* to) {
      for (const double value : from.values()) *to++ = static_cast<Real>(value);
    });
  }

 protected:
  [[gnu::noinline]] void* borrow(const resource_key& key, std::size_t bytes, function_ref<resource> make) {
    leases_.join(global_cache().acquire(key, bytes, this_module::id(), make));
    if (queue_.is_capturing()) queue_.retain(leases_.pin());
    return leases_.get();
  }

  template <class T, class Write>
  const T* constants(const resource_key& key, std::size_t count, const Write& write) {
    return static_cast<const T*>(borrow(key, 0, [&] {
      auto values = zeroed_vector<T>("table", greater<index_t>(static_cast<index_t>(count), 1));
      write(values.data());
      const std::size_t bytes = values.size() * sizeof(T);
      return resource{queue_.constant(values.data(), bytes), ceil_div<std::size_t>(bytes, 512) * 512};
    }));
  }

  Queue queue_;

 private:
  resource_cache::lease leases_;
};

}  // namespace phasor::detail
