// The parts of benchmark that need only the host: its clock, its count of bytes, and its text.
#include <clocale>
#include <phasor/benchmark.hpp>
#include <set>
#include <sstream>

#include "support/testing.hpp"

namespace timing_tests {

TEST_CASE("times are for one call, and leave out the warm-up") {
  using namespace std::chrono_literals;
  int calls = 0;
  const auto nap = [&] { std::this_thread::sleep_for(calls++ == 0 ? 300ms : 3ms); };
  const ph::timing result = ph::benchmark(ph::host_executor{}, nap, {.samples = 3, .calls_per_sample = 10});
  CHECK(result.least_seconds >= 0.003);
  CHECK(result.least_seconds < 0.03);
  CHECK(!result.cuda_events);
  CHECK(ph::benchmark(ph::host_executor{}, nap, {.samples = 1, .warm_up_seconds = 0}).calls_per_sample == 1);
}

TEST_CASE("the bytes of any strided views are those of the set of their addresses") {
  dice random{1};
  const std::vector<float> memory(2000);
  for (int trial = 0; trial < 3000; ++trial) {
    std::set<const char*> touched;
    const auto some_view = [&]<class T>(const T* middle) {
      const auto stride = [&] { return random.coin() ? random.between(-2, 2) : random.between(-20, 20); };
      const auto extent = [&] { return random.between(trial % 10 > 0, 4); };
      const auto view = ph::host_view(middle + random.between(-100, 100) / (1 + trial % 50),
                                      {extent(), extent(), extent()}, {stride(), stride(), stride()});
      for (index_t i = 0; i < view.size(); ++i) {
        const T* element = view.data();
        for (index_t axis = 0, rest = i; axis < 3; rest /= view.extent(static_cast<int>(axis++)))
          element += rest % view.extent(static_cast<int>(axis)) * view.stride(static_cast<int>(axis));
        for (std::size_t byte = 0; byte < sizeof(T); ++byte)
          touched.insert(reinterpret_cast<const char*>(element) + byte);
      }
      return view;
    };
    const auto a = some_view(&memory[1000]);
    REQUIRE(ph::detail::array_bytes(ph::tie(a, a)) == touched.size());
    const auto b = some_view(&memory[1000]);
    const auto c = some_view(reinterpret_cast<const ph::half*>(&memory[1000]));
    REQUIRE(ph::detail::array_bytes(ph::tie(a, b, c)) == touched.size());
  }
}

TEST_CASE("a formula's arrays count once, however it reads them") {
  const ph::tensor<float, 2> x{ph::host_executor{}, {4, 100}};
  const auto bytes = [](const auto& e) { return ph::detail::array_bytes(ph::tie(e)); };
  CHECK(bytes(ph::frame(x, 20, 5) * ph::hann(20)) == 1600);
  CHECK(bytes(ph::slice(x, 1, 51) - ph::slice(x, 0, 50)) == 4 * 51 * 4);
  CHECK(bytes(ph::let(x + 1, [&](const auto& y) { return y * y * ph::flip(x); })) == 1600);
  CHECK(bytes(ph::iota(5)) == 0);
}

namespace {

ph::timing example() {
  ph::timing result{.calls_per_sample = 8, .bytes = 5000000, .floor_seconds = 0.001, .cuda_events = true};
  result.sample_seconds = {0.004, 0.001, 0.002, 0.003};
  ph::detail::summarise(result);
  result.schedule = {1, 2, 3, 4, {"a", "b"}, {"", "c"}};
  return result;
}

class comma_as_point : public std::numpunct<char> {
 protected:
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("the statistics, the text and the JSON, in any locale") {
  const std::locale before = std::locale::global(std::locale{std::locale{}, new comma_as_point});
  std::setlocale(LC_NUMERIC, "de_DE.UTF-8");  // where it is installed
  std::ostringstream text;
  text << example();
  const std::string json = ph::to_json(example());
  std::locale::global(before);
  std::setlocale(LC_NUMERIC, "C");

  CHECK(text.str() ==
        "2.50 ms (least 1.00 ms, spread 80.0%), 2.00 GB/s over 5000000 bytes, 2.50 times the memory floor of 1.00 ms\n"
        "4 samples of 8 calls, warm cache, timed by CUDA events");
  CHECK(json == R"({"samples": 4, "calls_per_sample": 8, "median_seconds": 0.0025, "least_seconds": 0.001, )"
                R"("spread": 0.8, "bytes": 5000000, "bytes_per_second": 2e+09, "floor_seconds": 0.001, )"
                R"("cold_cache": false, "cuda_events": true, "includes_launch_latency": false, )"
                R"("sample_seconds": [0.004, 0.001, 0.002, 0.003], "schedule": {"kernels": 1, "cufft_calls": 2, )"
                R"("fused_transforms": 3, "scratch_bytes": 4, "stages": ["a", "b"], "reasons": ["", "c"]}})");
}

TEST_CASE("JSON stays valid for any number and any text") {
  ph::timing odd;
  odd.sample_seconds = {std::nan(""), HUGE_VAL, -HUGE_VAL, 5e-324};
  odd.schedule.stages = {"\"a\\b\"\n\x1f", "\xc2\xb5\xe2\x82\xac\xf0\x9f\x8e\xb5",
                         "\xb5 \xed\xa0\x80 \xc0\xaf \xe2\x82"};
  const std::string json = ph::to_json(odd);
  const auto has = [&](const char* part) { return json.find(part) != std::string::npos; };
  CHECK(has("[null, null, null, 5e-324]"));
  CHECK(has(R"("bytes_per_second": 0,)"));
  CHECK(has("[\"\\\"a\\\\b\\\"\\u000a\\u001f\", \"\xc2\xb5\xe2\x82\xac\xf0\x9f\x8e\xb5\", "));
  CHECK(has("\"\\ufffd \\ufffd\\ufffd\\ufffd \\ufffd\\ufffd \\ufffd\\ufffd\"]"));
}

}  // namespace timing_tests
