// benchmark, on the host and on a GPU: what it runs, counts and refuses.
#include <phasor/benchmark.hpp>

#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace benchmark_tests {

const ph::benchmark_options once{
    .samples = 1, .warm_up_seconds = 0, .calls_per_sample = 1, .include_launch_latency = true};

TEST_CASE("an expression is assigned, and its timing has its bytes, floor and schedule") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3});
  const ph::tensor<float, 2> y{ex, {2, 3}};

  const ph::timing fresh = ph::benchmark(ex, x * x, {.samples = 4, .warm_up_seconds = 0.001, .calls_per_sample = 2});
  CHECK(fresh.samples == 4);
  CHECK(fresh.bytes == 12 + 12);
  CHECK(fresh.least_seconds > 0);
  CHECK(fresh.floor_seconds > 0);
  CHECK(fresh.schedule.kernels == 1);

  CHECK(ph::benchmark(ex, y, x * x, once).bytes == 12 + 24);
  CHECK(ph::to_vector(ex, y) == std::vector<float>{1, 4, 9, 1, 4, 9});

  CHECK(ph::benchmark(ex, x, x * x, once).bytes == 12 + 12);
  CHECK(ph::to_vector(ex, x) == std::vector<float>{1, 4, 9});

  CHECK_REFUSED(ph::shape_error, "does not fit", ph::benchmark(ex, ramp(ex, ph::shape{4}), x * x));
}

TEST_CASE("results that are tied count their inputs once, and 16-bit elements two bytes") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{10});
  const ph::tensor<ph::half, 1> narrow{ex, {10}};
  const ph::tensor<float, 1> wide{ex, {10}};
  CHECK(ph::benchmark(ex, ph::tie(narrow, wide), ph::tie(x, x * x), once).bytes == 40 + 20 + 40);
  CHECK(ph::benchmark(ex, ph::tie(narrow, x * x), once).bytes == 20 + 40 + 20 + 40);
}

TEST_CASE("the bytes can be stated, and without any there is no floor") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3});
  const auto square = [&] { ph::assign(ex, x, x * x); };
  ph::benchmark_options options = once;

  const ph::timing unknown = ph::benchmark(ex, square, options);
  CHECK(unknown.bytes == 0);
  CHECK(unknown.floor_seconds == 0);
  CHECK(unknown.schedule.stages.empty());

  options.bytes = 1001;
  const ph::timing stated = ph::benchmark(ex, square, options);
  CHECK(stated.bytes_per_second() == 1001 / stated.median_seconds);
  CHECK(stated.floor_seconds > 0);

  options.bytes = 0;
  CHECK(ph::benchmark(ex, x * x, options).floor_seconds == 0);

  const ph::tensor<float, 2> empty{ex, {0, 3}};
  CHECK(ph::benchmark(ex, empty, x * x, once).bytes == 0);
}

TEST_CASE("the options say how often the work is called") {
  const test_executor ex;
  const auto calls_with = [&](ph::benchmark_options options) {
    int calls = 0;
    options.include_launch_latency = true;
    ph::benchmark(ex, [&calls, own = 0]() mutable { return calls = ++own; }, options);
    return calls;
  };
  CHECK(calls_with(once) == 1);
  CHECK(calls_with({.samples = 3, .warm_up_seconds = 0, .calls_per_sample = 500}) == 1500);
  CHECK(calls_with({.samples = 2, .cold_cache = true, .warm_up_seconds = 0}) == 2);
  CHECK(calls_with({.samples = 1, .warm_up_seconds = 1e-12, .calls_per_sample = 5}) == 1 + 5 + 5);
}

TEST_CASE("bad options are refused before anything runs") {
  const test_executor ex;
  const auto never = [] { FAIL("the work ran"); };
  const auto refusal = [&](const char* text, const ph::benchmark_options& options) {
    return unless_refused<ph::argument_error>(text, [&] { ph::benchmark(ex, never, options); });
  };
  CHECK(refusal("benchmark: samples must be from 1 to 1000000, not 0", {.samples = 0}) == "");
  CHECK(refusal("samples must be", {.samples = INT64_MAX}) == "");
  CHECK(refusal("calls_per_sample must be from 0 to 1000000, not -1", {.calls_per_sample = -1}) == "");
  CHECK(refusal("warm_up_seconds must be from 0 to 3600, not -1", {.warm_up_seconds = -1}) == "");
  CHECK(refusal("warm_up_seconds must be", {.warm_up_seconds = std::nan("")}) == "");
  CHECK(refusal("cold_cache needs a calls_per_sample of 1, not 2", {.cold_cache = true, .calls_per_sample = 2}) == "");
  CHECK(refusal("bytes must not be negative, but is -4", {.bytes = static_cast<std::size_t>(-4)}) == "");
}

TEST_CASE("a failure leaves no memory behind") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory);
  const auto failing = [] { throw std::logic_error{"the work failed"}; };
  CHECK_REFUSED(std::logic_error, "the work failed",
                ph::benchmark(ex, failing, {.cold_cache = true, .warm_up_seconds = 0}));
  CHECK(memory->allocations == 1);
  CHECK(memory->bytes == 0);

  memory->capacity = 1500;
  CHECK_REFUSED(ph::out_of_memory, "1000 bytes", ph::benchmark(ex, [] {}, {.bytes = 2000, .warm_up_seconds = 0}));
  CHECK(memory->bytes == 0);
}

}  // namespace benchmark_tests
