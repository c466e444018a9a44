// Cooperative threads with stacks of their own, which AddressSanitizer is told about.
#pragma once
#include <cstddef>
#include <memory>
#include <phasor/core/function_ref.hpp>

namespace emulator {

class fiber {
 public:
  fiber();
  ~fiber();

  // Forgets whatever the fiber was doing. The body must not throw, and must outlive the run.
  void reset(phasor::detail::function_ref<void> body);

  // Runs the body until it yields or returns; false once it has returned.
  bool resume();

  // From inside the body.
  void yield();

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace emulator
