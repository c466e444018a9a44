// Checks and times the contenders for one workload, and prints the outcome as JSON. It knows nothing of phasor.
#pragma once
#include <cstdint>
#include <map>
#include <optional>

#include "json.hpp"
#include "measure.hpp"
#include "sizes.hpp"

namespace bench {

// One way to compute a workload's result, into the memory that it is given.
using contender = std::function<void(float* result)>;

struct array {
  float* data;
  std::vector<std::int64_t> shape;  // of floats, so a complex array ends in 2
  bool is_batched;
};

// What `explain` says. It cannot count the kernels of what is not an expression.
struct costs {
  std::optional<std::int64_t> kernels;  // with the cuFFT calls
  std::int64_t cufft_calls;
  std::size_t scratch_bytes;
};

struct contest {
  array result;
  contender phasor;
  costs plan;
  contender reference;
  bool reference_is_baseline = true;  // or else it is not worth timing
  double tolerance = 2e-6;            // relative L2; the reference has rounding errors too
  std::map<std::string, contender> peers{};
};

class referee {
 public:
  // Unless `folder` is empty, the inputs and the result go there for the Python peers: of a batch, the first item.
  referee(int samples, std::string folder) : samples_{samples}, folder_{std::move(folder)} {}

  // The floor counts it.
  void add_input(const std::string& name, const array& input);

  // Throws if phasor's result is wrong. A peer that fails is only reported.
  void check(const contest& entries);
  void time(const contest& entries) const;

 private:
  void save(const std::string& name, const array& values);

  int samples_;
  std::string folder_;
  json_object saved_;  // the shapes, by name
  std::size_t bytes_ = 0;
  double error_ = 0;
  std::map<std::string, std::string> peer_failures_;
};

}  // namespace bench
