// How benchmark uses its stream. The events' times are dictated, so that the results are exact on any device.
#include <doctest/doctest.h>

#include <phasor/benchmark.hpp>

#include "wrap.hpp"

namespace ph = phasor;

namespace {

std::vector<float> dictated;  // milliseconds for the next laps; the last one repeats
int gates = 0, live_objects = 0;

__global__ void increment(int* counter) { ++*counter; }

struct on_own_stream {
  cudaStream_t stream = nullptr;
  ph::cuda_executor ex;
  ph::tensor<int, 1> counter{ex, {1}};

  on_own_stream() {
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaMemsetAsync(counter.data(), 0, sizeof(int), stream) == cudaSuccess);
    ex = ph::cuda_executor{stream};
    launch();  // loads the kernel, which may wait for the device
    dictated = {1};
    gates = 0;
  }
  ~on_own_stream() {
    CHECK(live_objects == 0);
    CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  }

  void launch(unsigned threads = 1) const { increment<<<1, threads, 0, stream>>>(counter.data()); }
};

}  // namespace

WRAP(cudaError_t, cudaEventElapsedTime, float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  const cudaError_t status = REAL(cudaEventElapsedTime)(milliseconds, start, stop);
  *milliseconds = dictated.front();
  if (dictated.size() > 1) dictated.erase(dictated.begin());
  return status;
}
WRAP(cudaError_t, cudaLaunchKernel, const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
     cudaStream_t stream) {
  gates += kernel != reinterpret_cast<const void*>(&increment);
  return REAL(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream);
}
WRAP(cudaError_t, cudaEventCreate, cudaEvent_t* event) { return ++live_objects, REAL(cudaEventCreate)(event); }
WRAP(cudaError_t, cudaEventDestroy, cudaEvent_t event) { return --live_objects, REAL(cudaEventDestroy)(event); }
WRAP(cudaError_t, cudaHostAlloc, void** memory, size_t bytes, unsigned flags) {
  return ++live_objects, REAL(cudaHostAlloc)(memory, bytes, flags);
}
WRAP(cudaError_t, cudaFreeHost, void* memory) { return --live_objects, REAL(cudaFreeHost)(memory); }

TEST_CASE_FIXTURE(on_own_stream, "a sample is as many calls as take 2 ms, behind a gate and between events") {
  dictated = {0.5, 12, 4, 8, 0.25, 2};  // one call and three samples of the work; then the same of the copy
  const ph::timing result = ph::benchmark(ex, [&] { launch(); }, {.samples = 3, .bytes = 64, .warm_up_seconds = 0});
  CHECK(result.calls_per_sample == 4);
  CHECK(result.sample_seconds == std::vector{0.003, 0.001, 0.002});
  CHECK(result.floor_seconds == 0.002 / 8);
  CHECK(result.cuda_events);
  CHECK(!result.includes_launch_latency);
  CHECK(gates == 3 + 3);
  CHECK(ph::to_vector(ex, counter)[0] == 1 + 1 + 3 * 4);
}

TEST_CASE_FIXTURE(on_own_stream, "launch latency is included on request") {
  const ph::benchmark_options options{.samples = 2, .warm_up_seconds = 0, .include_launch_latency = true};
  CHECK(ph::benchmark(ex, [&] { launch(); }, options).includes_launch_latency);
  CHECK(gates == 0);
}

TEST_CASE_FIXTURE(on_own_stream, "work that waits for the stream is timed without the gate") {
  const ph::timing result =
      ph::benchmark(ex, [&] { launch(), ex.synchronize(); }, {.samples = 5, .warm_up_seconds = 0});
  CHECK(result.samples == 5);
  CHECK(result.includes_launch_latency);
  CHECK(gates == 2);  // for a batch, and for a single call
}

TEST_CASE_FIXTURE(on_own_stream, "if the events give no time, the host's clock does, and the result says so") {
  dictated = {NAN};
  const ph::timing result = ph::benchmark(ex, [&] { launch(); }, {.samples = 2, .warm_up_seconds = 0});
  CHECK(result.median_seconds > 0);
  CHECK(!result.cuda_events);
}

TEST_CASE_FIXTURE(on_own_stream, "work that fails behind the gate leaves the stream idle") {
  const ph::benchmark_options options{.warm_up_seconds = 0, .calls_per_sample = 1};
  CHECK_THROWS_AS(ph::benchmark(ex, [&] { launch(), throw std::logic_error{"failed"}; }, options), std::logic_error);
  CHECK(gates == 1);
  CHECK(cudaStreamQuery(stream) == cudaSuccess);

  CHECK_THROWS_AS(ph::benchmark(ex, [&] { launch(4096); }, options), ph::cuda_error);
  CHECK(cudaStreamQuery(stream) == cudaSuccess);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE_FIXTURE(on_own_stream, "a stream that is being captured is refused, and its capture survives") {
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_THROWS_WITH_AS(ph::benchmark(ex, [&] { launch(); }), "benchmark waits for the stream, so it cannot be captured",
                       ph::argument_error);
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
}
