// Gradients of maps and functors through `vjp`. unit/derivatives.cpp has each function's rule.
#include "support/testing.hpp"

namespace elementwise_gradient_tests {
namespace {

// It takes the magnitude to a power, and keeps the phase.
struct compress {
  float floor;

  template <class T>
  PHASOR_HOST_DEVICE ph::complex<T> operator()(ph::complex<T> bin, T exponent) const {
    return ph::polar(std::pow(std::fmax(ph::abs(bin), floor), exponent), ph::angle(bin));
  }
};

using floats = std::vector<float>;

}  // namespace

TEST_CASE("the gradients of a complex functor agree with differences") {
  const test_executor ex;
  dice random{1};
  const auto bins = make_sample<cfloat>(ex, random, ph::shape{37}), g = make_sample<cfloat>(ex, random, ph::shape{37});
  const auto exponents = make_sample<float>(ex, random, ph::shape{37}, 0.2, 2);
  const auto [by_bin, by_exponent] = ph::vjp([](const auto& z, const auto& p) { return ph::map(compress{0.5F}, z, p); },
                                             g.tensor, bins.tensor, exponents.tensor);

  reference::row expected_by_bin, expected_by_exponent;
  for (std::size_t i = 0; i < bins.flat.size(); ++i) {
    using wide = reference::row::value_type;
    const auto difference = [&](wide of_bin, long double of_exponent) {
      const auto at = [&](long double step) {
        const wide z = bins.flat[i] + step * of_bin;
        const long double size = std::pow(std::max(std::abs(z), 0.5L), exponents.flat[i].real() + step * of_exponent);
        return std::real(std::conj(g.flat[i]) * std::polar(size, std::arg(z)));
      };
      return (at(1e-7L) - at(-1e-7L)) / 2e-7L;
    };
    expected_by_bin.emplace_back(difference(1, 0), difference({0, 1}, 0));
    expected_by_exponent.emplace_back(difference(0, 1));
  }
  CHECK(error_of(ex, by_bin, expected_by_bin) < 1e-5);
  CHECK(error_of(ex, by_exponent, expected_by_exponent) < 1e-5);
}

TEST_CASE("clip, where and ratio_mask have PyTorch's gradients") {
  const test_executor ex;
  const auto x = tensor_of(ex, {-1, 0, 0.5, 1, 2}), ones = tensor_of(ex, {1, 1, 1, 1, 1});
  const auto slope_of = [&](const auto& formula) { return ph::to_vector(ex, std::get<0>(ph::vjp(formula, ones, x))); };
  CHECK(slope_of([](const auto& v) { return ph::clip(v, 0, 1); }) == floats{0, 0, 1, 0, 0});
  CHECK(slope_of([&](const auto& v) { return ph::clip(v, -2, ones); }) == floats{1, 1, 1, 0.5, 0});
  CHECK(slope_of([](const auto& v) { return ph::where(v > 0.5, ph::abs2(v), ph::abs(v)); }) == floats{-1, 0, 1, 2, 4});
  CHECK(error_of(ex, std::get<0>(ph::vjp([&](const auto& v) { return ph::ratio_mask(v, ones); }, ones, x)),
                 reference::row{-0.5L, 0, 0.64L, 0.5L, 0.16L}) < 1e-6);
}

}  // namespace elementwise_gradient_tests
