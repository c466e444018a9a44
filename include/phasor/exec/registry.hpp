// The one registry of plans, tables and scratch that every executor, thread and shared library of a process uses.
#pragma once
#include <phasor/exec/resource_cache.hpp>

namespace phasor {

// Libraries share a registry only if they agree on this name. It changes with the cache's layout or any key's meaning.
namespace detail::inline registry_v2 {

// Never destroyed, so that no CUDA call is made after main. Exported, so that shared libraries agree on it.
[[gnu::visibility("default")]] inline resource_cache& global_cache() {
  constexpr std::size_t entry_overhead = 512;  // two nodes, a shared_ptr's count, and the allocator's own for each
  static auto* const cache = new resource_cache{std::size_t{512} << 20, entry_overhead};
  return *cache;
}

}  // namespace detail::inline registry_v2

namespace registry {

inline registry_stats stats() { return detail::global_cache().stats(); }

/// Evicts down to `bytes` now and after each assignment. What is in use, or held by a CUDA graph, stays. So does what
/// an assignment needs if that is over the limit by no more than half, for as long as it is being repeated.
inline void set_limit(std::size_t bytes) { detail::global_cache().set_limit(bytes); }

/// Frees all that is not in use. Later assignments make what they need again.
inline void clear() { detail::global_cache().clear(); }

}  // namespace registry
}  // namespace phasor
