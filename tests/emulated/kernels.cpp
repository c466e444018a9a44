// What only the emulator can show about the fused kernels.
#include "masked.hpp"
#include "support/transform_checks.hpp"

namespace {

bool have_same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

}  // namespace

TEST_CASE("the bits do not depend on the run length") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::vector<float> first;
    for (const int resident_blocks : {1, 2, 3, 7, 1000}) {  // runs from tens of frames down to one
      const test_executor ex;
      ex.stream().resident_blocks = resident_blocks;
      const auto result = seed < 7 ? masked(ex, ph::fixed<64>, seed, 4000) : masked(ex, ph::fixed<1080>, seed);
      if (first.empty()) first = result;
      CHECK(have_same_bits(result, first));
    }
  }
}

TEST_CASE("the bits do not depend on the order of the arrays' axes in memory") {
  const auto check = [](auto n_fft, unsigned seed, int shared_bytes = 227 << 10) {
    const index_t extra_samples = 9 * n_fft;
    const auto expected = masked(test_executor{}, n_fft, seed, extra_samples);
    for (const array_orders orders : {array_orders{planar, bins_first}, {interleaved}, {interleaved, bins_first}}) {
      const test_executor ex;
      ex.stream().resident_blocks = seed % 2 == 0 ? 1 : 1000;
      ex.stream().shared_bytes = shared_bytes;
      const auto result = masked(ex, n_fft, seed, extra_samples, orders);
      CHECK(have_same_bits(result, expected));
    }
  };
  for (unsigned seed = 0; seed < 8; ++seed) check(ph::fixed<64>, seed);
  for (unsigned seed = 0; seed < 2; ++seed) check(ph::fixed<960>, seed);
  check(ph::fixed<960>, 2, 64 << 10);  // with no room to turn
}

TEST_CASE("an empty operand is not looked at when the block turns") {
  const test_executor ex;
  const auto nothing = ph::reshape(ph::tensor<float, 3>{ex, {4, 10, 0}}, {40, 0});
  const auto gain = ph::permute<1, 0>(ramp(ex, ph::shape{33, 40}));
  CHECK(exact(ph::to_vector(ex, ph::rfft(nothing, ph::fixed<64>) * gain)) == reference::row(40 * 33));
}

TEST_CASE("a GPU with little shared memory gets smaller blocks, or an error that says what to do") {
  const test_executor ex;
  ex.stream().shared_bytes = 64 << 10;
  CHECK(masked(ex, ph::fixed<960>, 1) == masked(test_executor{}, ph::fixed<960>, 1));
  ex.stream().shared_bytes = 8 << 10;
  CHECK_REFUSED(ph::cuda_error, "the GPU has 8192, so pass the length", masked(ex, ph::fixed<960>, 1));
}

TEST_CASE("the longest lengths are right, or refused where they do not fit") {
  const test_executor ex;
  ex.stream().shared_bytes = 64 << 10;
  check_masking<float>(ex, ph::fixed<6144>, 4);
  check_masking<float>(ex, ph::fixed<7680>, 5);
  CHECK_REFUSED(ph::cuda_error, "the GPU has 65536, so pass the length", masked(ex, ph::fixed<16384>, 6));
  ex.stream().shared_bytes = 163 << 10;
  check_masking<float>(ex, ph::fixed<16384>, 6);
}

// Here a prefetch is a read, so the sanitizer sees one that strays past the last row.
TEST_CASE("the lengths that prefetch, and the one with a wider gap, are right in long runs") {
  static_assert(ph::detail::fft_design<float, 480>::prefetches && ph::detail::fft_design<float, 200>::gap > 1);
  const test_executor ex;
  ex.stream().resident_blocks = 1;
  for (unsigned seed = 0; seed < 4; ++seed) check_masking<float>(ex, ph::fixed<960>, seed);
  check_real_transforms<float>(ex, ph::fixed<400>);
}

// A half-warp's 8-byte accesses take one cycle if they differ modulo 16.
TEST_CASE("no warp design has bank conflicts in its exchange") {
  ph::detail::unrolled<std::size(ph::detail::warp_designs)>([](auto index) {
    using design = ph::detail::fft_design<float, ph::detail::warp_designs[decltype(index)::value].points()>;
    CAPTURE(design::points);
    constexpr int radix = design::template radix<0>, lanes = design::groups_per_warp * design::threads;
    for (const int stride : {radix + radix / design::gap_period * design::gap, 1})  // writing, then reading
      for (const int first : {0, 16}) {
        std::set<int> banks;
        for (int lane = first; lane < std::min(first + 16, lanes); ++lane)
          CHECK(banks.insert((lane / design::threads * design::exchange_size + lane % design::threads * stride) % 16)
                    .second);
      }
  });
}

TEST_CASE("the host's transforms, here under the sanitizers, agree with the emulator's") {
  const test_executor ex;
  const ph::host_executor host;
  const auto there_and_back = [](const auto& x) { return ph::irfft(ph::rfft(x) * ph::rfft(x), x.extent(-1)); };
  for (const index_t length : {1, 2, 3, 12, 35, 97, 202, 1024}) {
    const std::vector<float> x = dice{1}.noise<float>(3 * length);
    const auto by_host = ph::to_vector(host, there_and_back(ph::view(x, {3, length})));
    CHECK(error_of(ex, there_and_back(ph::evaluate(ex, ph::view(x, {3, length}))), exact(by_host)) < 1e-6);
  }
}

TEST_CASE("explain counts what is run") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{3, 64});
  const auto e = ph::irfft(ph::rfft(x, ph::fixed<64>), 63);
  ph::evaluate(ex, e);
  CHECK(ex.stream().launches == ph::explain(e).kernels);
  CHECK(ex.stream().library_ffts == ph::explain(e).cufft_calls);
  CHECK(to_string(ph::explain(e)) ==
        "3 kernels, 1 fused transform, 1 cuFFT call, 4888 bytes of scratch\n"
        "  1. fused: rfft 64, store; 3 rows, 4 threads each\n"
        "     stores the result of rfft, of shape (3, 33), in 792 bytes, because its frames differ in length, "
        "precision or shape from those of the next kernel\n"
        "  2. tiled: pointwise, cuFFT ifft 63, pointwise; 3 rows in 1 tile\n"
        "     keeps a tile of 4 rows in 4096 bytes, because a length that is not fixed<N> goes through cuFFT");
}

TEST_CASE("a graph keeps its plans, tables and scratch") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 131});
  const auto y = ph::evaluate(ex, x.tensor * 0);
  const auto e = ph::irfft(ph::rfft(x.tensor * ph::rectangular(131)), 131);
  ph::registry::clear();
  {
    emulator::graph graph;
    ex.stream().capture = &graph;
    CHECK_REFUSED(ph::argument_error, "call phasor::prepare", ph::assign(ex, y, e));
    ex.stream().capture = nullptr;
    ph::prepare(ex, y, e);
    ex.stream().capture = &graph;
    ph::assign(ex, y, e);
    ex.stream().capture = nullptr;

    ph::registry::clear();
    CHECK(ph::registry::stats().bytes > 0);
    graph.replay();
    CHECK(error_of(ex, y, x.flat) < 1e-6);
  }
  ph::registry::clear();
  CHECK(ph::registry::stats().bytes == 0);
}

TEST_CASE("each context has its own plans") {
  const test_executor first, second;
  second.stream().resident_blocks = 99;
  const auto x = ramp(first, ph::shape{2, 131});
  ph::registry::clear();
  const index_t plans = ph::registry::stats().plans_created;
  for (const test_executor& ex : {first, second, first, second}) ph::evaluate(ex, ph::rfft(x));
  CHECK(ph::registry::stats().plans_created == plans + 2);
}
