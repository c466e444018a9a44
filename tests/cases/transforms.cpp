#include "support/transform_checks.hpp"

namespace transforms_tests {

TEST_CASE("run-time lengths match the long-double DFT") {
  const test_executor ex;
  for (const index_t n : {1, 2, 3, 4, 6, 7, 11, 22, 35, 64, 131, 275, 400, 1024, 1103, 2048}) {
    check_real_transforms<float>(ex, n);
    check_complex_transforms<float>(ex, n);
  }
  for (const index_t n : {1, 30, 131, 512}) {
    check_real_transforms<double>(ex, n);
    check_complex_transforms<double>(ex, n);
  }
}

TEST_CASE("norm scales as NumPy's does") {
  const test_executor ex;
  const auto z = tensor_of<cfloat>(ex, {4, 0, 0, 0});
  const auto first = [&](const auto& e) { return ph::to_vector(ex, e)[0]; };
  CHECK(first(ph::fft(z)) == 4);
  CHECK(first(ph::fft(z, ph::fft_norm::ortho)) == 2);
  CHECK(first(ph::fft(z, ph::fft_norm::forward)) == 1);
  CHECK(first(ph::ifft(z)) == 1);
  CHECK(first(ph::ifft(z, ph::fft_norm::ortho)) == 2);
  CHECK(first(ph::ifft(z, ph::fft_norm::forward)) == 4);
}

TEST_CASE("irfft drops imaginary DC and Nyquist parts, and leaves its input alone") {
  const test_executor ex;
  const std::vector<cfloat> values{{4, 9}, {0, 0}, {0, 7}};
  const auto bins = tensor_of<cfloat>(ex, values);
  for (int repeat = 0; repeat < 2; ++repeat)
    CHECK(ph::to_vector(ex, ph::irfft(bins)) == std::vector<float>{1, 1, 1, 1});
  CHECK(ph::to_vector(ex, ph::irfft(bins, ph::fixed<4>)) == std::vector<float>{1, 1, 1, 1});
  CHECK(ph::to_vector(ex, bins) == values);
  CHECK(error_of(ex, ph::irfft(bins, 5), reference::irfft(exact(values), 5)) < 1e-6);  // odd: the last bin is complex
}

TEST_CASE("a row need not be aligned for complex values") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 35});
  const auto second = ph::slice<0>(x.tensor, 1, 2);
  CHECK(error_of(ex, ph::rfft(second), reference::rfft(x.rows()[1], 35)) < 1e-6);
  CHECK(error_of(ex, ph::rfft(second, 34), reference::rfft(x.rows()[1], 34)) < 1e-6);
}

TEST_CASE("a transform runs along any axis") {
  const test_executor ex;
  dice random{2};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 20, 3});
  reference::row expected(std::size_t{2} * 11 * 3);
  for (index_t column = 0; column < 6; ++column) {
    reference::row line;
    for (index_t i = 0; i < 20; ++i) line.push_back(x.flat[(column / 3 * 20 + i) * 3 + column % 3]);
    line = reference::rfft(line, 20);
    for (index_t k = 0; k < 11; ++k) expected[(column / 3 * 11 + k) * 3 + column % 3] = line[k];
  }
  CHECK(ph::rfft<1>(x.tensor).shape() == ph::shape{2, 11, 3});
  CHECK(error_of(ex, ph::rfft<1>(x.tensor), expected) < 1e-6);
  CHECK(error_of(ex, ph::rfft<-2>(x.tensor, ph::fixed<20>), expected) < 1e-6);
  CHECK(ph::explain(ph::rfft<1>(x.tensor, ph::fixed<20>)).kernels == 1);
  CHECK(error_of(ex, ph::irfft<1>(ph::rfft<1>(x.tensor)), x.flat) < 1e-6);
}

TEST_CASE("an empty batch makes no plan, and length 0 is an error") {
  const test_executor ex;
  const ph::tensor<float, 3> none{ex, {0, 2, 16}};
  const index_t plans = ph::registry::stats().plans_created;
  CHECK(ph::evaluate(ex, ph::rfft<1>(none, 26)).shape() == ph::shape{0, 14, 16});
  CHECK(ph::rfft(none).shape() == ph::shape{0, 2, 9});
  CHECK(ph::registry::stats().plans_created == plans);
  CHECK_REFUSED(ph::shape_error, "rfft: the transform length must be at least 1, not 0", ph::rfft(none, 0));
}

TEST_CASE("a NaN stays in its own row") {
  const test_executor ex;
  for (const index_t n : {275, 512, 1103, 2206}) {
    CAPTURE(n);
    std::vector<float> values = dice{3}.noise<float>(4 * n);
    values[2 * n + 5] = NAN;
    const auto x = ph::evaluate(ex, ph::view(values, {4, n}));
    const std::vector<float> back = ph::to_vector(ex, ph::irfft(ph::rfft(x), n));
    for (const index_t row : {0, 1, 2, 3})
      CHECK((std::abs(back[row * n + 5] - values[row * n + 5]) < 1e-5) == (row != 2));
  }
}

TEST_CASE("with_fixed picks from the caller's list") {
  const auto kind = [](auto n) { return std::is_integral_v<decltype(n)> ? -index_t{n} : index_t{n}; };
  CHECK(ph::with_fixed<256, 400>(400, kind) == 400);
  CHECK(ph::with_fixed<256, 400, ph::runtime_length>(256, kind) == 256);
  CHECK(ph::with_fixed<256, 400, ph::runtime_length>(1103, kind) == -1103);
  CHECK_REFUSED(ph::shape_error, "the length 512 is not one of (256, 400)", ph::with_fixed<256, 400>(512, kind));
}

}  // namespace transforms_tests
