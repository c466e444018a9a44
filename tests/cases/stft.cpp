#include "support/stft_checks.hpp"

namespace stft_tests {

namespace {

reference::row counting(index_t count, index_t zeros_after = 0) {
  reference::row values(static_cast<std::size_t>(count + zeros_after));
  for (index_t i = 0; i < count; ++i) values[i] = static_cast<long double>(i + 1);
  return values;
}

}  // namespace

TEST_CASE("masking matches the reference over random hops, lengths and conventions") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 60; ++seed) check_masking<float>(ex, ph::fixed<512>, seed);
  for (unsigned seed = 100; seed < 120; ++seed) check_masking<float>(ex, ph::fixed<400>, seed);
  for (unsigned seed = 200; seed < 220; ++seed) check_masking<double>(ex, ph::fixed<600>, seed);
  for (unsigned seed = 300; seed < 360; ++seed) check_masking<float>(ex, dice{seed}.between(8, 300) * 2, seed);
}

TEST_CASE("synthesis takes any hop") {
  const test_executor ex;
  for (const index_t hop : {1, 2, 37, 256, 511, 512, 513, 1300}) {
    check_synthesis(ex, ph::fixed<512>, hop, hop % 11 + 1);
    check_synthesis(ex, index_t{512}, hop, hop % 11 + 1);
  }
}

TEST_CASE("overlap-add gives the same bits every time") {
  const test_executor ex;
  dice random{1};
  const auto bins = make_sample<float>(ex, random, ph::shape{1, 9, 257}).tensor;
  const auto samples = synthesis(bins, bins, ph::fixed<512>, 100);
  const std::vector<float> first = ph::to_vector(ex, samples);
  for (int repeat = 0; repeat < 100; ++repeat) REQUIRE(ph::to_vector(ex, samples) == first);
}

TEST_CASE("a signal can be replaced by its own masked self") {
  const test_executor ex;
  dice random{2};
  const auto in_place = [&](auto n_fft) {
    const auto x = make_sample<float>(ex, random, ph::shape{2, 40000});
    const ph::framing framing{n_fft, {.hop = 128}};
    const auto half = ph::evaluate(ex, ramp(ex, ph::shape{1, 1, 1}) / 2);
    ph::assign(ex, x.tensor, ph::istft(ph::stft(x.tensor, framing) * half, framing, 40000));
    CHECK(error_of(ex, x.tensor, times(x.flat, {0.5})) < 1e-6);
  };
  in_place(ph::fixed<512>);
  in_place(index_t{512});
}

TEST_CASE("round trips at the edges of the conventions") {
  const test_executor ex;
  const auto round_trip = [&](index_t count, index_t n_fft, const ph::framing_options& options, index_t length) {
    const ph::framing framing{n_fft, options};
    return ph::istft(ph::stft(ramp(ex, ph::shape{1, count}), framing), framing, length);
  };
  CHECK(error_of(ex, round_trip(12, 7, {.hop = 2}, 12), counting(12)) < 1e-6);
  CHECK(error_of(ex, round_trip(19, 8, {.hop = 5}, 24), counting(19, 5)) < 1e-6);

  reference::row first_has_no_weight = counting(16);
  first_has_no_weight[0] = 0;
  CHECK(error_of(ex, round_trip(16, 8, {.hop = 2, .center = false}, 16), first_has_no_weight) < 1e-6);
  CHECK_REFUSED(ph::argument_error, "window of length 8 with hop 2 cannot be inverted, since no frame covers sample 0",
                round_trip(16, 8, {.hop = 2, .convention = ph::convention::torch, .center = false}, 16));
  CHECK_REFUSED(ph::argument_error, "window of length 8 with hop 9 cannot be inverted, since no frame covers sample 8",
                round_trip(40, 8, {.hop = 9, .window = ph::rectangular(8)}, 40));
  CHECK_REFUSED(ph::argument_error, "hop 8",
                round_trip(40, 8, {.hop = 8, .convention = ph::convention::tensorflow}, 40));
  CHECK_REFUSED(ph::shape_error, "512 samples is too short for a frame of 2048",
                round_trip(512, 2048, {.hop = 512, .center = false}, 512));
  CHECK_REFUSED(ph::shape_error, "4 samples is too short",
                round_trip(4, 8, {.hop = 2, .convention = ph::convention::torch}, 4));
  CHECK(ph::to_vector(ex, round_trip(5, 8, {.hop = 2, .convention = ph::convention::tensorflow}, 2)) ==
        std::vector<float>{0, 0});
}

TEST_CASE("more signals than a grid has rows") {
  const test_executor ex;
  dice random{3};
  const auto x = make_sample<float>(ex, random, ph::shape{65536, 16});
  const ph::framing framing{ph::fixed<8>, {.hop = 8, .convention = ph::convention::torch}};
  const reference::stft_options options{"torch", 8, 8, ph::hann(8).samples(), true, false, "reflect", false};
  CHECK(error_of(ex, ph::stft(x.tensor, framing), each_row(x.rows(), [&](const auto& row) {
                   return reference::join(reference::stft(row, options));
                 })) < 1e-6);
}

TEST_CASE("16-bit samples are converted inside the kernel") {
  const test_executor ex;
  dice random{4};
  const ph::tensor<ph::half, 1> in{ex, {3000}};
  const ph::tensor<ph::pcm16, 1> out{ex, {3000}};
  ph::assign(ex, in, ph::round(make_sample<float>(ex, random, ph::shape{3000}).tensor * 1000) / 1024);
  const ph::framing framing{ph::fixed<1280>, {.hop = 320}};
  const auto round_trip = ph::istft(ph::stft(in, framing), framing, 3000);
  CHECK(ph::explain(out, round_trip).kernels == 1);
  ph::assign(ex, out, round_trip);
  CHECK(error_of(ex, out * 1, exact(ph::to_vector(ex, in * 1))) == 0);
}

}  // namespace stft_tests
