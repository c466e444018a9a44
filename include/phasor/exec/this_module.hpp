// The executable or shared library that this code is compiled into, and the end of its life.
#pragma once
#include <phasor/exec/registry.hpp>

namespace phasor::detail {

// One for each executable or shared library. It ends at exit, or when the library is unloaded.
class [[gnu::visibility("hidden")]] this_module {
 public:
  static const void* id() {
    static const this_module sentinel;
    return &sentinel;
  }
  static bool has_ended() { return ended; }

 private:
  this_module() = default;
  ~this_module() {
    ended = true;
    global_cache().abandon(this);
  }

  static inline std::atomic<bool> ended{false};
};

}  // namespace phasor::detail
