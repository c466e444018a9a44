// Memory stays flat, and the registry stays safe, whatever is run through it.
#include <algorithm>
#include <thread>

#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace registry_tests {

namespace {

struct fresh_registry {
  std::size_t limit = ph::registry::stats().limit;
  std::shared_ptr<counting_memory> memory = std::make_shared<counting_memory>();
  test_executor ex = executor_with(memory);
  dice random{1};

  fresh_registry() { ph::registry::clear(); }
  ~fresh_registry() { ph::registry::set_limit(limit); }
};

template <ph::index_t N>
void round_trip(const test_executor& ex, const ph::tensor<float, 2>& x, const ph::tensor<float, 2>& y, index_t batch,
                index_t length, const ph::framing<N>& framing) {
  const auto part = [&](const auto& t) { return ph::slice(ph::slice<0>(t, 0, batch), 0, length); };
  ph::assign(ex, part(y), ph::istft(ph::stft(part(x), framing), framing, length));
}

// Starts from zeros, so that an earlier result cannot pass for this one.
template <ph::index_t N>
double round_trip_error(const test_executor& ex, const sample<float, 2>& x, const ph::tensor<float, 2>& y,
                        const ph::framing<N>& framing) {
  ph::assign(ex, y, 0);
  CHECK(ph::to_vector(ex, y) == std::vector<float>(x.flat.size()));
  round_trip(ex, x.tensor, y, y.extent(0), y.extent(1), framing);
  return error_of(ex, y, x.flat);
}

// The emulator is a thousand times slower than the others, so it takes a shorter transform and fewer frames, and
// runs the kernels of one round trip in ten.
#ifdef PHASOR_TEST_EMULATOR
constexpr index_t n_fft = 16, longest = 40, one_in = 10;
#else
constexpr index_t n_fft = 512, longest = 2000, one_in = 1;
#endif

}  // namespace

TEST_CASE_FIXTURE(fresh_registry, "20,000 round trips of random shapes: once warm, nothing is made") {
  const auto x = make_sample<float>(ex, random, ph::shape{3, longest});
  const ph::tensor<float, 2> y{ex, x.tensor.shape()};
  const auto soak = [&](const auto& framing) {
    const auto run = [&](int count) {
      ph::assign(ex, y, 0);
      reference::row written(x.flat.size());
      for (int i = 0; i < count; ++i) {
        const index_t batch = random.between(1, 3), length = random.between(1, longest);
        const bool is_run = i % one_in == one_in - 1;
#ifdef PHASOR_TEST_EMULATOR
        ex.stream().idle = !is_run;
#endif
        round_trip(ex, x.tensor, y, batch, length, framing);
        for (index_t row = 0; is_run && row < batch; ++row)
          std::copy_n(x.flat.begin() + row * longest, length, written.begin() + row * longest);
      }
      return written;
    };
    run(500);
    const ph::registry_stats warm = ph::registry::stats();
    const std::size_t allocations = memory->allocations;
    const reference::row written = run(repeats(10000));
    const ph::registry_stats after = ph::registry::stats();
    CHECK(after.misses == warm.misses);
    CHECK(after.plans_created == warm.plans_created);
    CHECK(after.bytes == warm.bytes);
    CHECK(after.hits > warm.hits);
    CHECK(memory->allocations == allocations);
    CHECK(error_of(ex, y, written) < 1e-6);
  };
  soak(ph::framing{ph::fixed<n_fft>, {.hop = n_fft / 2}});
  soak(ph::framing{n_fft, {.hop = n_fft / 2}});
}

TEST_CASE_FIXTURE(fresh_registry, "the limit holds over many lengths, and clear frees everything") {
  const auto x = make_sample<float>(ex, random, ph::shape{2, 3000});
  const ph::tensor<float, 2> y{ex, x.tensor.shape()};
  const std::size_t tensors = memory->bytes, small = on_host ? 100 << 10 : 8 << 20;
  const index_t evictions = ph::registry::stats().evictions;
  ph::registry::set_limit(small);
  for (index_t n = 100; n < 400; n += 13) {
    CHECK(round_trip_error(ex, x, y, ph::framing{n, {.hop = n / 3}}) < 1e-6);
    CHECK(ph::registry::stats().bytes <= small);
  }
  CHECK(ph::registry::stats().evictions > evictions);
  ph::registry::clear();
  CHECK(ph::registry::stats().bytes == 0);
  CHECK(memory->bytes == tensors);
  CHECK(round_trip_error(ex, x, y, ph::framing{64, {.hop = 7}}) < 1e-6);
}

TEST_CASE_FIXTURE(fresh_registry, "long signals go through in tiles") {
  const auto x = make_sample<float>(ex, random, ph::shape{3, 30000});
  const ph::framing framing{64, {.hop = 9}};
  const auto y = ph::evaluate(ex, x.tensor * 0);
  const std::size_t tensors = memory->bytes;
  ph::registry::set_limit(4 << 20);
  round_trip(ex, x.tensor, y, 3, 30000, framing);
  CHECK(memory->bytes - tensors <= (on_host ? std::size_t{320} << 10 : std::size_t{3} << 20) *
                                       (on_host ? std::thread::hardware_concurrency() : 1));
  CHECK(error_of(ex, y, x.flat) < 1e-6);
}

TEST_CASE_FIXTURE(fresh_registry, "prepare makes all that assign needs, and writes nothing") {
  const auto x = make_sample<float>(ex, random, ph::shape{2, 500});
  const auto y = ph::evaluate(ex, x.tensor * 0);
  const ph::framing framing{131, {.hop = 40}};
  const auto e = ph::istft(ph::stft(x.tensor, framing), framing, 500);
  ph::prepare(ex, y, e);
  CHECK(ph::to_vector(ex, y) == std::vector<float>(1000));
  ph::registry::set_limit(1);  // even when none of it fits
  ph::prepare(ex, y, e);
  const index_t misses = ph::registry::stats().misses;
  ph::assign(ex, y, e);
  CHECK(ph::registry::stats().misses == misses);
  CHECK(error_of(ex, y, x.flat) < 1e-6);
}

TEST_CASE_FIXTURE(fresh_registry, "out of memory: evict and retry, then throw, and stay usable") {
  const auto x = make_sample<float>(ex, random, ph::shape{2, 3000});
  const auto y = ph::evaluate(ex, x.tensor * 0);
  const ph::framing framing{64, {.hop = 16}};
  const std::size_t tensors = memory->bytes;
  memory->capacity = tensors;
  CHECK_REFUSED(ph::out_of_memory, "could not allocate", round_trip(ex, x.tensor, y, 2, 3000, framing));
  CHECK_REFUSED(ph::out_of_memory, "4000 bytes", ph::tensor<float, 1>{ex, {1000}});
  CHECK(ph::to_vector(ex, y) == std::vector<float>(6000));

  memory->capacity = SIZE_MAX;
  round_trip(ex, x.tensor, y, 2, 3000, framing);
  CHECK(error_of(ex, y, x.flat) < 1e-6);
  memory->capacity = memory->bytes.load();
  const ph::tensor<float, 1> in_place_of_the_scratch{ex, {1000}};
  CHECK(memory->bytes == tensors + 4000);
}

TEST_CASE_FIXTURE(fresh_registry, "eight threads run one shape while another clears the registry") {
  const auto x = make_sample<float>(ex, random, ph::shape{2, 600});
  const ph::framing framing{48, {.hop = 12}};
  std::vector<double> errors(8);
  std::vector<std::thread> threads;
  threads.reserve(errors.size());
  for (double& error : errors) {
    threads.emplace_back([&] {
      const test_executor own;
      const ph::tensor<float, 2> y{own, x.tensor.shape()};
      for (int repeat = 0; repeat < 10; ++repeat) {
        error += round_trip_error(own, x, y, framing) / 10;
        if (&error == errors.data()) ph::registry::clear();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const double error : errors) CHECK(error < 1e-6);
}

}  // namespace registry_tests
