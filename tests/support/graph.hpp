// Captures an executor's work and replays it: a CUDA graph, or the emulator's.
#pragma once
#include <doctest/doctest.h>

#include "executor.hpp"

#ifdef __CUDACC__
class recorder {
 public:
  recorder() {
    cudaStream_t stream = nullptr;
    REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
    ex_ = test_executor{stream};
  }
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  ~recorder() {
    if (executable_) CHECK(cudaGraphExecDestroy(executable_) == cudaSuccess);
    CHECK(cudaStreamDestroy(ex_.stream()) == cudaSuccess);
  }

  const test_executor& executor() const { return ex_; }

  void capture(ph::detail::function_ref<void> work) {
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(ex_.stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    work();
    REQUIRE(cudaStreamEndCapture(ex_.stream(), &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&executable_, graph) == cudaSuccess);
    REQUIRE(cudaGraphDestroy(graph) == cudaSuccess);
  }
  void replay() const { REQUIRE(cudaGraphLaunch(executable_, ex_.stream()) == cudaSuccess); }

 private:
  test_executor ex_;
  cudaGraphExec_t executable_ = nullptr;
};
#elif defined(PHASOR_TEST_EMULATOR)
class recorder {
 public:
  const test_executor& executor() const { return ex_; }

  void capture(ph::detail::function_ref<void> work) {
    ex_.stream().capture = &graph_;
    work();
    ex_.stream().capture = nullptr;
  }
  void replay() const { graph_.replay(); }

 private:
  test_executor ex_;
  emulator::graph graph_;
};
#endif
