// Streams, graphs, devices and sizes: what needs a real GPU.
#include <cuComplex.h>
#include <cuda_fp16.h>

#include <cuda/std/complex>
#include <thread>

#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace {

void check(cudaError_t status) { REQUIRE(status == cudaSuccess); }

struct own_stream {
  ph::cuda_executor ex{create()};

  own_stream() = default;
  own_stream(const own_stream&) = delete;
  ~own_stream() { cudaStreamDestroy(ex.stream()); }

  static cudaStream_t create() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
  }
};

// Says so when the test cannot run on this machine.
bool has_two_gpus() {
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  if (devices < 2) MESSAGE("skipped: there is only one GPU");
  return devices >= 2;
}

template <class Length>
auto round_trip(const ph::tensor<float, 2>& x, Length n) {
  return ph::irfft(ph::rfft(x, n), n);
}

void check_both_paths(const ph::cuda_executor& ex) {
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{40, 512});
  CHECK(error_of(ex, round_trip(x.tensor, ph::fixed<512>), x.flat) < 1e-6);
  CHECK(error_of(ex, round_trip(x.tensor, index_t{512}), x.flat) < 1e-6);
}

template <class F>
cudaGraphExec_t captured(const ph::cuda_executor& ex, const F& enqueue) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(ex.stream(), cudaStreamCaptureModeGlobal));
  enqueue();
  check(cudaStreamEndCapture(ex.stream(), &graph));
  check(cudaGraphInstantiate(&executable, graph));
  check(cudaGraphDestroy(graph));
  return executable;
}

}  // namespace

TEST_CASE("CUDA's own element types are viewed in place") {
  static_assert(std::is_same_v<decltype(ph::device_view(std::declval<cuComplex*>(), {1}))::value_type, cfloat>);
  static_assert(std::is_same_v<decltype(ph::device_view(std::declval<__half*>(), {1}))::value_type, ph::half>);
  const cuda::std::complex<float> z = cfloat{make_cuComplex(1, 2)};
  CHECK(cfloat{z} == cfloat{1, 2});
}

TEST_CASE("under nvcc, the host executor still takes host-only functors") {
  const std::vector<float> values{1, 2};
  const auto digits = [](float x) { return std::to_string(static_cast<int>(10 / x)).size(); };
  CHECK(ph::to_vector(ph::host_executor{}, ph::map(digits, ph::view(values))) == std::vector<std::size_t>{2, 1});
}

TEST_CASE("one shape on two streams at once") {
  const own_stream a, b;
  dice random{1};
  const auto x = make_sample<float>(a.ex, random, ph::shape{4000, 131}),
             y = make_sample<float>(b.ex, random, ph::shape{4000, 131});
  const ph::tensor<float, 2> from_x{a.ex, {4000, 131}}, from_y{b.ex, {4000, 131}};
  for (int repeat = 0; repeat < repeats(50); ++repeat) {
    ph::assign(a.ex, from_x, round_trip(x.tensor, index_t{131}));
    ph::assign(b.ex, from_y, round_trip(y.tensor, index_t{131}));
  }
  CHECK(error_of(a.ex, from_x, x.flat) < 1e-6);
  CHECK(error_of(b.ex, from_y, y.flat) < 1e-6);
}

TEST_CASE_FIXTURE(own_stream, "a graph replays after the registry is cleared") {
  dice random{2};
  const auto x = make_sample<float>(ex, random, ph::shape{8, 131}),
             z = make_sample<float>(ex, random, ph::shape{8, 512});
  const ph::tensor<float, 2> from_x{ex, {8, 131}}, from_z{ex, {8, 512}};
  ph::registry::clear();
  const auto tiled = [&] { ph::assign(ex, from_x, round_trip(x.tensor, index_t{131})); };
  check(cudaGraphExecDestroy(captured(ex, [&] { CHECK_REFUSED(ph::argument_error, "prepare", tiled()); })));

  ph::prepare(ex, from_x, round_trip(x.tensor, index_t{131}));
  cudaGraphExec_t graph = captured(ex, [&] {
    tiled();
    ph::assign(ex, from_z, round_trip(z.tensor, ph::fixed<512>));  // fused, so it needs no preparing
  });
  ph::registry::clear();
  check_both_paths(ex);
  check(cudaGraphLaunch(graph, ex.stream()));
  CHECK(error_of(ex, from_x, x.flat) < 1e-6);
  CHECK(error_of(ex, from_z, z.flat) < 1e-6);
  check(cudaGraphExecDestroy(graph));
}

TEST_CASE_FIXTURE(own_stream, "a capture as the docs show it") {
  const ph::cuda_executor& gpu = ex;
  const auto x = ramp(gpu, ph::shape{2, 131}), y = ph::evaluate(gpu, x * 0);
  const auto e = round_trip(x, index_t{131});
  cudaGraph_t graph = nullptr;
  ph::prepare(gpu, y, e);
  check(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeGlobal));
  ph::assign(gpu, y, e);
  check(cudaStreamEndCapture(gpu.stream(), &graph));
  CHECK(ph::to_vector(gpu, y) == std::vector<float>(262));  // captured, not run
  check(cudaGraphDestroy(graph));
}

TEST_CASE("the legacy stream is refused before it can invalidate another thread's capture") {
  const ph::cuda_executor legacy{cudaStreamLegacy};
  const own_stream other;
  const auto x = ramp(legacy, ph::shape{2}), y = ramp(legacy, ph::shape{2}), z = ramp(legacy, ph::shape{2});
  auto dropped = ramp(legacy, ph::shape{2});
  cudaStream_t blocking = nullptr;
  check(cudaStreamCreate(&blocking));
  const ph::cuda_executor ex{blocking};
  cudaGraphExec_t graph = captured(ex, [&] {
    ph::assign(ex, x, 7);
    std::thread{[&] {
      CHECK_REFUSED(ph::cuda_error, "legacy default stream", ph::assign(legacy, y, 0));
      CHECK_REFUSED(ph::cuda_error, "legacy default stream", ph::to_vector(legacy, y));
      CHECK_REFUSED(ph::cuda_error, "legacy default stream", ph::tensor<float, 1>{legacy, {2}});
      CHECK_REFUSED(ph::cuda_error, "legacy default stream", legacy.synchronize());
      CHECK(cudaGetLastError() == cudaSuccess);

      // None of this needs the legacy stream.
      CHECK(ph::cuda_executor::is_available());
      dropped = {};
      ph::registry::clear();
      ph::assign(other.ex, z, 8);
      other.ex.synchronize();
      CHECK(ph::to_vector(other.ex, ramp(other.ex, ph::shape{2})) == std::vector<float>{1, 2});
    }}.join();
  });
  check(cudaGraphLaunch(graph, blocking));
  CHECK(ph::to_vector(ex, x) == std::vector<float>{7, 7});
  CHECK(ph::to_vector(ex, y) == std::vector<float>{1, 2});
  CHECK(ph::to_vector(ex, z) == std::vector<float>{8, 8});
  check(cudaGraphExecDestroy(graph));
  check(cudaStreamDestroy(blocking));
}

TEST_CASE_FIXTURE(own_stream, "waiting is refused before it can invalidate the stream's own capture") {
  const auto x = ramp(ex, ph::shape{2});
  cudaGraphExec_t graph = captured(ex, [&] {
    CHECK_REFUSED(ph::argument_error, "cannot be captured", ex.synchronize());
    CHECK_REFUSED(ph::argument_error, "cannot be captured", ph::to_vector(ex, x));
    CHECK(ph::cuda_executor::is_available());
    ph::assign(ex, x, 7);
  });
  check(cudaGraphLaunch(graph, ex.stream()));
  CHECK(ph::to_vector(ex, x) == std::vector<float>{7, 7});
  check(cudaGraphExecDestroy(graph));
}

TEST_CASE("a thread that has no context frees a tensor") {
  const auto memory = std::make_shared<counting_memory>();
  ph::tensor<float, 1> x{executor_with(memory), {2}};
  std::thread{[&] { x = {}; }}.join();
  CHECK(memory->bytes == 0);
}

TEST_CASE("a tensor is freed while another device is current, and that one stays current") {
  if (!has_two_gpus()) return;
  const auto memory = std::make_shared<counting_memory>();
  check(cudaSetDevice(1));
  ph::tensor<float, 1> x{executor_with(memory), {2}};
  check(cudaSetDevice(0));
  x = {};
  CHECK(memory->bytes == 0);
  CHECK(ph::detail::current_device() == 0);
}

TEST_CASE("a second device") {
  if (!has_two_gpus()) return;
  for (const int device : {0, 1, 0}) {
    check(cudaSetDevice(device));
    check_both_paths({});
  }
}

TEST_CASE("more than 2^31 elements, on both paths") {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < std::size_t{17} << 30) {
    MESSAGE("skipped: it needs 17 GiB of free GPU memory");
    return;
  }
  constexpr index_t rows = 4'194'305;
  const ph::cuda_executor ex;
  dice random{3};
  const auto last = make_sample<cfloat>(ex, random, ph::shape{1, 257});
  const ph::tensor<cfloat, 2> spectrum{ex, {rows, 257}};  // 8 GiB each
  const ph::tensor<float, 2> samples{ex, {rows, 512}};
  ph::assign(ex, spectrum, ph::pad<0>(last.tensor, rows - 1, 0));
  const auto invert = [&](auto n) {
    ph::assign(ex, samples, 0);
    ph::assign(ex, samples, ph::irfft(spectrum, n));
    CHECK(error_of(ex, ph::slice<0>(samples, -1, ph::end), reference::irfft(last.flat, 512)) < 1e-6);
  };
  invert(ph::fixed<512>);
  invert(index_t{512});
}

TEST_CASE("an allocation that cannot succeed leaves the device usable") {
  CHECK_REFUSED(ph::out_of_memory, "4398046511104 bytes",
                ph::tensor<float, 1>{ph::cuda_executor{}, {index_t{1} << 40}});
  check_both_paths({});
}

TEST_CASE("cudaDeviceReset leaves nothing stale") {
  check_both_paths({});
  const auto outlives_its_context = ramp(ph::cuda_executor{}, ph::shape{4});
  check(cudaDeviceReset());
  check_both_paths({});
  ph::registry::clear();
  check_both_paths({});
  check(cudaDeviceSynchronize());
}
