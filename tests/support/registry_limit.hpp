// Limits the registry for a scope, which also limits a GPU's tiles.
#pragma once
#include <phasor/exec/registry.hpp>

class registry_limit {
 public:
  explicit registry_limit(std::size_t bytes) { phasor::registry::set_limit(bytes); }
  registry_limit(const registry_limit&) = delete;
  ~registry_limit() { phasor::registry::set_limit(before_); }

 private:
  std::size_t before_ = phasor::registry::stats().limit;
};
