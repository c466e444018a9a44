// What an assignment costs the host before it reaches CUDA: the GPU's backend, on a queue that does nothing.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <phasor/exec/gpu_backend.hpp>
#include <phasor/phasor.hpp>
#include <thread>

namespace bench {

namespace ph = phasor;

struct idle_executor {
  static constexpr ph::memory_space space = ph::memory_space::device;
  void synchronize() const {}
};

struct idle_queue {
  struct fft_plan;

  explicit idle_queue(const idle_executor& /*ex*/) {}

  static std::uint64_t context() { return 0; }
  static ph::detail::resource_key scratch_key() { return {context(), ph::detail::resource_kind::scratch}; }
  static bool is_capturing() { return false; }
  static void retain(ph::detail::resource_cache::lease /*lease*/) {}
  static std::shared_ptr<void> allocate(std::size_t bytes) { return {std::malloc(bytes), std::free}; }
  static std::shared_ptr<void> constant(const void* /*data*/, std::size_t bytes) { return allocate(bytes); }
  static void zero(void* /*data*/, std::size_t /*bytes*/) {}
  static int multiprocessors() { return 132; }
  static int most_shared_bytes() { return 227 << 10; }
  static ph::index_t resident_blocks(const void* /*kernel*/, const ph::detail::block_needs& /*needs*/) { return 528; }

  template <class Kernel>
  static const void* kernel_address() {
    static char unique = 0;
    return &unique;
  }

  // The argument escapes, so that all of it has to be built.
  static void launch(const void* /*kernel*/, const void* argument, ph::index_t /*blocks*/, int /*threads*/,
                     int /*shared*/) {
    asm volatile("" : : "r"(argument) : "memory");
  }
};

}  // namespace bench

template <>
class phasor::detail::backend<bench::idle_executor> : public gpu_backend<bench::idle_queue> {
 public:
  using gpu_backend::gpu_backend;
};

namespace bench {
namespace {

// The least of many short timings, which other programs seldom all disturb.
template <class Assign>
void report(const char* name, const Assign& assign) {
  constexpr int calls = 100;
  assign();
  const ph::index_t hits = ph::registry::stats().hits;
  assign();
  const ph::index_t lookups = ph::registry::stats().hits - hits;
  double least = HUGE_VAL;
  for (int timing = 0; timing < 2000; ++timing) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) assign();
    least =
        std::min(least, std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - start}.count());
  }
  std::printf("%-18s %5.2f us, %lld look-ups in the registry\n", name, least / calls, static_cast<long long>(lookups));
}

void run() {
  std::thread{[] {}}.join();  // as CUDA starts threads, without which locks and reference counts are cheaper
  const idle_executor ex;
  const ph::framing framing{ph::fixed<512>, {.hop = 256, .convention = ph::convention::torch}};
  const ph::tensor<float, 2> x{ex, {8, 64000}}, y{ex, x.shape()};
  const ph::tensor<float, 3> gain{ex, ph::stft(x, framing).shape()};
  report("pointwise", [&] { ph::assign(ex, y, x * 2); });
  report("mask_512", [&] { ph::assign(ex, y, ph::istft(ph::stft(x, framing) * gain, framing)); });

  const ph::tensor<float, 2> image{ex, {1024, 1024}}, blurred{ex, image.shape()};
  const ph::circular_convolver convolver{ex, image, ph::fixed<1024, 1024>};
  report("convolution_1024", [&] { ph::assign(ex, blurred, convolver(image)); });
}

}  // namespace
}  // namespace bench

int main() try { bench::run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
