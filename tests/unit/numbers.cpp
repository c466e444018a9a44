// Shapes, scalars and windows, which need no executor.
#include <complex>
#include <numbers>
#include <span>

#include "support/testing.hpp"

TEST_CASE("shapes take any integers, and refuse impossible ones at once") {
  const ph::shape shape{std::size_t{2}, short{3}, 4};
  CHECK((shape.size() == 24 && shape[-1] == 4 && to_string(shape) == "(2, 3, 4)"));
  CHECK_REFUSED(ph::shape_error, "no axis 3", shape[3]);
  CHECK_REFUSED(ph::shape_error, "(2, -1) has a negative extent", ph::shape{2, -1});
  const index_t big = index_t{1} << 32;
  CHECK_REFUSED(ph::shape_error, "overflows", ph::shape{big, big});
  const float one = 1;
  CHECK_REFUSED(ph::shape_error, "overflows", ph::host_view(&one, {big, 1}, {0, 0}) * ph::host_view(&one, {big}, {0}));
  CHECK_REFUSED(ph::shape_error, "overflows", ph::overlap_add(ph::host_view(&one, {big, 1}, {0, 0}), big));
  CHECK_REFUSED(ph::shape_error, "overflows", ph::pad(ph::host_view(&one, {1}), INT64_MAX, 1));
  CHECK_REFUSED(ph::shape_error, "overflow", ph::host_view(&one, {big}, {big}));
}

TEST_CASE("views check what they are given") {
  std::vector<float> values(6);
  CHECK(ph::view(std::span{values}, {2, values.size() / 2}).stride(0) == 3);
  CHECK_REFUSED(ph::shape_error, "shape (6) cannot take the shape (2, 4)", ph::view(values, {2, 4}));
  CHECK_REFUSED(ph::argument_error, "null", ph::host_view(static_cast<float*>(nullptr), {1}));
  CHECK_REFUSED(ph::argument_error, "aligned", ph::host_view(reinterpret_cast<std::complex<float>*>(&values[1]), {1}));
}

TEST_CASE("complex numbers mix with literals, j and the standard type") {
  const cfloat z = std::complex<float>{3, 4};
  static_assert(std::is_same_v<decltype(z * 0.5), cfloat>);
  static_assert(std::is_same_v<decltype(ph::j * 2.0), ph::imaginary<double>>);
  static_assert(ph::j * ph::j == -1);
  CHECK((1 + z * ph::j) == cfloat{-3, 3});
  CHECK((z * 1e30F) / (z * 1e30F) == cfloat{1});
  CHECK(abs(z * 1e30F) == doctest::Approx(5e30));
  const std::complex<float> back = conj(z);
  CHECK(back == std::complex<float>{3, -4});
}

// The host takes sines of the phase as it is, so this is the test of the GPU's range reduction.
TEST_CASE("wrap_phase is accurate up to 2^24") {
  dice random{1};
  for (const double largest : {4.0, 1e3, 1e5, 0x1p24}) {
    long double worst = 0, widest = 0;
    for (const float phase : random.noise<float>(20000, -largest, largest)) {
      const long double wrapped = ph::detail::wrap_phase(phase);
      worst = std::max(worst, abs(std::polar(1.0L, wrapped) - std::polar<long double>(1, phase)));
      widest = std::max(widest, std::abs(wrapped));
    }
    CHECK(worst < 3e-7);
    CHECK(widest < std::numbers::pi + 1e-7 * largest);
  }
}

TEST_CASE("every half converts to float and back, and halfway cases go to even") {
  for (int bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = bits >> 10;
    const float value = std::ldexp(static_cast<float>(bits % 1024 + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
    const float halfway = value + std::ldexp(1.0F, std::max(exponent, 1) - 26);
    REQUIRE(ph::half{value}.bits == bits);
    REQUIRE(static_cast<float>(ph::half{-value}) == -value);
    REQUIRE(ph::half{halfway}.bits == bits + bits % 2);
  }
  CHECK(std::isnan(static_cast<float>(ph::half{NAN})));
  CHECK(std::isnan(static_cast<float>(ph::bfloat16{NAN})));
  CHECK(ph::pcm16{NAN}.sample == 0);
}

// The named windows' values are in the conformance cases.
TEST_CASE("a user's own window") {
  const std::vector<float> samples{1, 4, 9};
  CHECK(ph::window{ph::sqrt(ph::view(samples))}.samples() == std::vector<double>{1, 2, 3});
  CHECK(ph::rectangular(2).samples() == std::vector<double>{1, 1});
  CHECK_REFUSED(ph::argument_error, "sample 0 is not finite", ph::window{1 / ph::hann(4)});
  CHECK_REFUSED(ph::shape_error, "hann: the length must be at least 1", ph::hann(0));
  CHECK_REFUSED(ph::shape_error, "(600) does not fit frames of shape (512)",
                ph::framing{512, {.hop = 1, .window = ph::hann(600)}});
}

TEST_CASE("whether a frame spans the FFT or the window is the convention's choice") {
  const auto frames = [](ph::convention rules) {
    return ph::framing{512, {.hop = 160, .window = ph::hann(400), .convention = rules, .center = false}}.frames(10000);
  };
  CHECK(frames(ph::convention::librosa) == 60);
  CHECK(frames({.span = ph::frame_span::window}) == 61);
}

TEST_CASE("istft does not guess n_fft from the bins") {
  const cfloat bin{};
  CHECK_REFUSED(ph::shape_error, "shape (3, 4) does not have rows of shape (5)",
                ph::istft(ph::host_view(&bin, {3, 4}, {0, 0}), ph::framing{8, {.hop = 2}}));
}

TEST_CASE("every fixed length has designs that a block can hold") {
  using namespace phasor::detail;
  for (int n = 2; n <= 8192; n += 2) {
    if (!is_fixed_length(n)) continue;
    for (const int points : {n / 2, n}) {
      for (const int axis : {0, -1, -2}) {
        for (const factorisation& design : {choose_design<float>(points, axis), choose_design<double>(points, axis)}) {
          REQUIRE(design.points() == points);
          REQUIRE(design.threads * columns_per_block(design.threads, 8 * points) <= 512);
        }
      }
    }
  }
}
