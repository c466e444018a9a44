// Tells a profiler of each assignment. It is chosen at run time, since a macro would give `assign` two definitions.
#pragma once
#include <atomic>
#include <phasor/core/error.hpp>

namespace phasor::detail {

struct tracer {
  void (*begin)(const char* label);
  void (*end)();
};

// One for each executable or shared library, so that none is left pointing into a library that has been unloaded.
[[gnu::visibility("hidden")]] inline std::atomic<const tracer*> active_tracer{nullptr};

class traced_call {
 public:
  [[gnu::noinline]] traced_call(const char* name, const message_part& subject) : tracer_{active_tracer.load()} {
    if (tracer_) tracer_->begin(message({name, subject}).c_str());
  }
  traced_call(const traced_call&) = delete;
  traced_call& operator=(const traced_call&) = delete;
  ~traced_call() {
    if (tracer_) tracer_->end();
  }

 private:
  const tracer* tracer_;
};

}  // namespace phasor::detail
