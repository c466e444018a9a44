// Amari's neural field on a torus, on the GPU if there is one.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct field_settings {
  std::optional<std::int64_t> size, steps;  // the defaults depend on the executor
  std::uint64_t seed = 1;
  bool host_only = false, progress = false;
};

struct field_result {
  std::string executor, schedule, first_memory, last_memory;
  bool is_fixed = false;  // whether the size was known at compile time
  std::int64_t size = 0, steps = 0;
  double seconds = 0;
  std::vector<float> potential;  // [size, size]
};

field_result simulate(const field_settings& settings);
