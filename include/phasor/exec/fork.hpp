// Keeps the registry usable in a child of fork, whatever the parent's other threads were doing.
#pragma once
#include <pthread.h>

#include <phasor/exec/registry.hpp>

namespace phasor::detail {

// Each executable or shared library registers handlers of its own as it is loaded, since they go when it is unloaded.
struct [[gnu::visibility("hidden")]] fork_handlers {
  // global_cache() also waits for a thread that is still making the cache.
  static void before() { global_cache().before_fork(); }
  static void in_parent() { global_cache().after_fork(false); }
  static void in_child() { global_cache().after_fork(true); }

  static inline const bool registered = pthread_atfork(before, in_parent, in_child) == 0;
};

}  // namespace phasor::detail
