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

/// The counters and the size of the process-wide cache of FFT plans, tables and scratch.
inline registry_stats stats() { return detail::global_cache().stats(); }

/// Sets the cache's limit, which is 512 MiB at first, and evicts the least recently used entries down to it, now and
/// after each assignment. Entries that are in use or held by a CUDA graph stay. So do those of a repeated assignment
/// that needs up to 1.5 times the limit.
inline void set_limit(std::size_t bytes) { detail::global_cache().set_limit(bytes); }

/// Frees every entry that is not in use. Later assignments make what they need again.
inline void clear() { detail::global_cache().clear(); }

}  // namespace registry
}  // namespace phasor
