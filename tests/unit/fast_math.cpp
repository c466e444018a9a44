// Built with -O2 -ffast-math, which divides by way of approximate reciprocals, reassociates sums, and assumes that no
// value is infinite. Rows are long enough to be vectorised.
#include <algorithm>
#include <bit>

#include "support/testing.hpp"

namespace {

struct rows {
  static constexpr index_t width = 64;
  test_executor ex{1};

  ph::tensor<float, 1> all(float value, index_t count = width) const {
    return tensor_of(ex, std::vector(count, value));
  }

  // By its bits, since a comparison may take a NaN for any number.
  template <class E>
  bool is(const E& e, double wanted, double within = 1e-6) const {
    const std::vector<float> values = ph::to_vector(ex, e);
    return std::ranges::all_of(values, [&](float value) {
      return (std::bit_cast<std::uint32_t>(value) >> 23 & 0xFF) != 0xFF && std::abs(value - wanted) <= within;
    });
  }
};

}  // namespace

TEST_CASE_FIXTURE(rows, "masks pass through no infinity on the way to a finite gain") {
  const auto zero = all(0), faint = all(1e-15F), one = all(1), loud = all(1e15F);
  const auto infinite = std::bit_cast<double>(std::uint64_t{0x7FF} << 52);
  for (const double exponent : {1.0, 2.0, 3.5, infinite}) {
    CAPTURE(exponent);
    CHECK(is(ph::ratio_mask(zero, one, exponent), 0));
    CHECK(is(ph::ratio_mask(one, zero, exponent), 1));
    CHECK(is(ph::ratio_mask(faint, loud, exponent), 0));
  }
  CHECK(is(ph::ratio_mask(zero, zero, 2), 0.5));
  CHECK(is(ph::ratio_mask(one, all(2), 2), 0.2));
  CHECK(is(ph::ratio_mask(one, one, infinite), 0));
  CHECK(is(ph::sigmoid_mask(all(-200)), 0));
  CHECK(is(ph::subtraction_mask(zero, loud, {.floor = 0.1}), 0.1));
  CHECK(is(ph::subtraction_mask(zero, zero), 1));
}

TEST_CASE_FIXTURE(rows, "sums keep their compensation, and constants their zero variance") {
  CHECK(is(ph::slice(ph::cumsum(all(0.0275F, 4000)), -1, ph::end), 4000 * double{0.0275F}, 1e-5));
  CHECK(is(ph::standardize<-1>(all(-13.8155106F, 1000)), 0, 0));
}

TEST_CASE_FIXTURE(rows, "the host's own functions, and complex ones at the ends of the range") {
  CHECK(is(ph::power_to_decibels(all(0)), -100, 2e-5));
  CHECK(is(real(exp(ph::j * all(1e6F))), std::cos(1e6)));
  const auto z = tensor_of<cfloat>(ex, std::vector(width, cfloat{3e30F, 4e30F}));
  CHECK(is(real(z / conj(z)), -0.28));
  CHECK(is(real(sqrt(z)), 2e15, 1e9));
}
