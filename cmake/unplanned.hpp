// phasor with a planner that plans nothing, for clang-tidy to check code that only uses the library. Most of
// what an assignment instantiates is the planner's.
#pragma once
#include <phasor/plan/planner.hpp>

template <class Backend>
  requires std::is_class_v<Backend>
class phasor::detail::planner<Backend> {
 public:
  explicit planner(Backend& /*backend*/) {}
  void assign(const auto& /*to*/, const auto& /*from*/) {}
};

#include <phasor/phasor.hpp>
