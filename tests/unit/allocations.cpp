// What phasor takes from the heap, counted by replacing operator new.
#include <doctest/doctest.h>
#include <malloc.h>

#include <algorithm>
#include <phasor/exec/gpu_backend.hpp>
#include <phasor/phasor.hpp>

#include "support/registry_limit.hpp"

namespace ph = phasor;
using ph::index_t;

namespace {

index_t allocations = 0;

// The GPU's backend, on a device that does nothing.
struct idle_executor {
  static constexpr ph::memory_space space = ph::memory_space::device;
  void synchronize() const {}
};

struct idle_queue {
  struct fft_plan {
    fft_plan(const idle_queue& /*owner*/, const ph::detail::batched_fft& /*fft*/) {}
    static std::uintptr_t library() { return 0; }
    static std::size_t work_bytes() { return 0; }
    static std::size_t bytes() { return 0; }
    static void execute(const idle_queue& /*on*/, void* /*in*/, void* /*out*/, void* /*work*/) {}
  };

  explicit idle_queue(const idle_executor& /*ex*/) {}

  static std::uint64_t context() { return 0; }
  static ph::detail::resource_key scratch_key() { return {context(), ph::detail::resource_kind::scratch}; }
  static bool is_capturing() { return false; }
  static void retain(ph::detail::resource_cache::lease /*lease*/) {}
  static std::shared_ptr<void> allocate(std::size_t bytes) { return ph::detail::host_queue::from_heap(bytes); }
  static std::shared_ptr<void> constant(const void* /*data*/, std::size_t bytes) { return allocate(bytes); }
  static void zero(void* /*data*/, std::size_t /*bytes*/) {}
  static int multiprocessors() { return 132; }
  static int most_shared_bytes() { return 48 << 10; }
  static index_t resident_blocks(const void* /*kernel*/, const ph::detail::block_needs& /*needs*/) { return 1; }
  static void launch(const void* /*kernel*/, const void* /*argument*/, index_t /*blocks*/, int /*threads*/,
                     int /*shared_bytes*/) {}

  template <class Kernel>
  static const void* kernel_address() {
    static char unique = 0;
    return &unique;
  }
};

}  // namespace

template <>
class phasor::detail::backend<idle_executor> : public gpu_backend<idle_queue> {
 public:
  using gpu_backend::gpu_backend;
};

// The other forms call these.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* const memory = memalign(static_cast<std::size_t>(alignment), bytes);
  return memory ? memory : throw std::bad_alloc{};
}
void* operator new(std::size_t bytes) { return operator new(bytes, std::align_val_t{alignof(std::max_align_t)}); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory) noexcept { std::free(memory); }

namespace {

template <class Work>
index_t allocations_once_warm(int warm_up, const Work& work) {
  for (int call = 0; call < warm_up; ++call) work();
  const index_t before = allocations;
  for (int call = 0; call < 10; ++call) work();
  return allocations - before;
}

template <class Executor, class Length>
void check_pushes(const Executor& ex, Length n) {
  const ph::framing framing{n, {.hop = 4}};
  const ph::tensor<float, 1> chunk{ex, {16}};
  ph::assign(ex, chunk, 1);
  ph::stft_stream analysis{ex, framing};
  ph::istft_stream synthesis{ex, framing};
  ph::fir_stream filter{ex, ph::fir_filter{ex, ph::slice(chunk, 0, 5), n}};
  CHECK(allocations_once_warm(3, [&] { synthesis.push(analysis.push(chunk)); }) == 0);
  CHECK(allocations_once_warm(1, [&] { ph::assign(ex, chunk, filter.push(chunk)); }) == 0);

  const ph::tensor<float, 2> state{ex, {1, framing.bins()}};
  ph::assign(ex, state, 0);
  const auto denoise = [&] {
    const auto X = analysis.push(chunk);
    const auto [gain, last] = ph::wiener_mask(X, 0.5, {}, state);
    synthesis.push(X * gain, state, last);
  };
  CHECK(allocations_once_warm(1, denoise) == 0);
}

struct limited_registry {
  static constexpr index_t limit = 1 << 20;
  registry_limit limited{limit};
  ph::host_executor ex{1};

  limited_registry() { ph::registry::clear(); }

  static index_t bytes() { return static_cast<index_t>(ph::registry::stats().bytes); }

  // Takes a table, and as much scratch as x.
  void reverse(const ph::tensor<float, 1>& x) const { ph::assign(ex, x, ph::flip(x) * one); }
  ph::tensor<float, 1> zeros(index_t size_in_bytes) const {
    const ph::tensor<float, 1> x{ex, {size_in_bytes / 4}};
    std::fill_n(x.data(), x.size(), 0.0F);
    return x;
  }
  ph::window one = ph::rectangular(1);
};

}  // namespace

TEST_CASE("a warm push allocates nothing") {
  check_pushes(ph::host_executor{1}, index_t{16});
  check_pushes(idle_executor{}, index_t{16});
  check_pushes(idle_executor{}, ph::fixed<16>);
}

TEST_CASE_FIXTURE(limited_registry, "scratch near the limit is allocated once") {
  const auto small = zeros(64);
  for (const index_t size : {limit - 30000, limit - 4, limit, limit + 4, limit / 5 * 7}) {
    CAPTURE(size);
    const auto large = zeros(size);
    CHECK(allocations_once_warm(1, [&] { reverse(large), reverse(small); }) == 0);
    CHECK(bytes() <= (size < limit - 4 ? limit : limit / 2 * 3));
  }
}

TEST_CASE_FIXTURE(limited_registry, "the limit stretches only by half, and only while that is needed") {
  const auto small = zeros(64), large = zeros(limit + 4);
  reverse(zeros(2 * limit));
  CHECK(bytes() <= limit);

  reverse(large);
  CHECK(bytes() > limit);
  for (int call = 0; call < 100; ++call) reverse(small);
  CHECK(bytes() <= limit);

  reverse(large);
  ph::registry::set_limit(limit);
  CHECK(bytes() <= limit);

  reverse(large);
  ph::registry::clear();
  CHECK(bytes() == 0);
}

TEST_CASE_FIXTURE(limited_registry, "the limit bounds the memory of many small entries") {
  const auto x = zeros(512);
  const std::size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 3000; ++i) ph::assign(ex, x, ph::window{std::vector<double>(128, i)});
  CHECK(mallinfo2().uordblks - before <= limit);
  CHECK(bytes() > limit / 2);
}
