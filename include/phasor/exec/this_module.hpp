// The executable or shared library that this code is compiled into, and the end of its life.
#pragma once
#include <phasor/exec/registry.hpp>

namespace phasor::detail {

// One for each executable or shared library. It ends at exit, or when the library is unloaded.
class [[gnu::visibility("hidden")]] this_module {
 public:
  static const void* id() { return &sentinel; }

 private:
  this_module() = default;
  ~this_module() { global_cache().abandon(this); }

  static const this_module sentinel;
};

// Made first, so that it ends after the module's other statics, whose destructors may still add to the registry.
[[gnu::init_priority(101)]] inline const this_module this_module::sentinel;

}  // namespace phasor::detail
