// What vjp does whatever the operations: sharing, broadcasts, element types and mistakes.
#include "support/gradients.hpp"

namespace gradient_tape_tests {

namespace {

using cdouble = ph::complex<double>;

struct fixture {
  test_executor ex;
  dice random{1};

  template <class T = double, class... Extents>
  auto draw(Extents... extents) {
    return make_sample<T>(ex, random, ph::shape{extents...}, 0.5, 1.5).tensor;
  }
  template <class Formula, class... Inputs>
  bool agrees(const Formula& formula, const Inputs&... inputs) {
    return gradient_error(ex, random, formula, inputs...) < difference_tolerance;
  }
};

}  // namespace

TEST_CASE_FIXTURE(fixture, "a gradient is summed over every broadcast, shown by the type or not") {
  const auto product = [](const auto& a, const auto& b) { return ph::log(a) * b; };
  for (int ones = 0; ones < 64; ++ones) {
    CAPTURE(ones);
    const auto extent = [&](int bit, index_t full) { return (ones >> bit & 1) != 0 ? 1 : full; };
    CHECK(agrees(product, draw(extent(0, 2), extent(1, 40), extent(2, 3)),
                 draw(extent(3, 2), extent(4, 40), extent(5, 3))));
  }
  CHECK(agrees(product, draw(2, 0, 3), draw(2, 1, 3)));

  const auto shown = [](const auto& x, const auto& row, const auto& column, const auto& gain) {
    return (x * row + ph::unsqueeze<-1>(column)) * gain / ph::sum<-2>(x, ph::keepdims);
  };
  CHECK(agrees(shown, draw(4, 3), draw(3), draw(4), draw()));
  CHECK(agrees(shown, draw(1, 3), draw(1), draw(4), draw()));
}

TEST_CASE_FIXTURE(fixture, "a gradient has its input's element type") {
  const auto mixed = [](const auto& a, const auto& z) { return ph::conj(a * z) / z + ph::imag(z); };
  CHECK(agrees(mixed, draw(5), draw<cdouble>(5)));

  const auto x = tensor_of(ex, {1, 2, 3});
  const auto [of_array, of_number, of_unused] = ph::grad(
      [](const auto& a, const auto& k, const auto& /*unused*/) { return ph::sum(ph::cast<double>(a) * a * k); }, x, 2.0,
      x);
  CHECK(ph::to_vector(ex, of_array) == std::vector<float>{4, 8, 12});
  CHECK(ph::to_vector(ex, of_number) == std::vector<double>{14});
  CHECK(ph::to_vector(ex, of_unused) == std::vector<float>{0, 0, 0});
}

TEST_CASE_FIXTURE(fixture, "only the marked input is differentiated, and it may be an expression") {
  const auto x = tensor_of(ex, {1, 2, 3});
  const auto [captured] = ph::grad([&](const auto& a) { return ph::sum(a * x); }, x);
  CHECK(ph::to_vector(ex, captured) == std::vector<float>{1, 2, 3});
  const auto [stopped] = ph::grad([](const auto& a) { return ph::sum(a * ph::stop_gradient(a * a)); }, x + 1);
  CHECK(ph::to_vector(ex, stopped) == std::vector<float>{4, 9, 16});
  const auto total = [](float& sum, float term) { return sum += term; };
  const auto [beyond_a_stop] =
      ph::vjp([&](const auto& a) { return a * ph::recur<-1>(total, 0, ph::stop_gradient(a)).values; }, 1, x);
  CHECK(ph::to_vector(ex, beyond_a_stop) == std::vector<float>{1, 3, 6});
  const auto [compared] = ph::vjp([](const auto& a) { return a * (a > 1); }, 3, x);
  CHECK(ph::to_vector(ex, compared) == std::vector<float>{0, 3, 3});
}

TEST_CASE_FIXTURE(fixture, "a gradient can be differentiated again") {
  const auto x = tensor_of(ex, {1, 2, 3});
  const auto slope = [](const auto& a) {
    return std::get<0>(ph::grad([](const auto& b) { return ph::sum(b * b * b); }, a));
  };
  const auto [curvature] = ph::vjp(slope, 1, x);
  CHECK(ph::to_vector(ex, curvature) == std::vector<float>{6, 12, 18});

  const auto through_frames = [](const auto& a) {
    const auto energy = [](const auto& b) {
      return ph::sum(ph::log(1 + ph::abs2(ph::rfft(ph::frame(ph::pad(b, 2, 2, ph::pad_mode::reflect), 4, 2)))));
    };
    return std::get<0>(ph::grad(energy, a));
  };
  CHECK(agrees(through_frames, draw(9)));
}

TEST_CASE_FIXTURE(fixture, "transforms of one type are merged only if they are equal") {
  for (const double gain : {1.0, 3.0}) {
    const auto formula = [&](const auto& x) {
      return ph::rfft(x * 1.0, ph::fixed<8>) * ph::abs2(ph::rfft(x * gain, ph::fixed<8>));
    };
    const auto x = draw(3, 8);
    CHECK(agrees(formula, x));
    const auto [gradient] = ph::vjp(formula, draw<cdouble>(3, 5), x);
    CHECK((ph::explain(gradient).fused_transforms == 2 && ph::explain(gradient).kernels == 1) == (gain == 1));
  }
  for (const index_t hop : {4, 3}) {
    const auto two_hops = [&](const auto& x) {
      const auto energy = [&](index_t h) { return ph::mean(ph::abs2(ph::rfft(ph::frame(x, 8, h), ph::fixed<8>))); };
      return energy(4) * energy(hop);
    };
    CHECK(agrees(two_hops, draw(30)));
  }
}

TEST_CASE_FIXTURE(fixture, "lets of one type keep their own values") {
  const auto formula = [](const auto& x) {
    const auto shaped = [&](double k) {
      return ph::let(x * k,
                     [&](const auto& a) { return ph::let(a * a + x, [&](const auto& b) { return b / a * b; }); });
    };
    return shaped(2) * shaped(3);
  };
  CHECK(agrees(formula, draw(2, 3)));
}

TEST_CASE_FIXTURE(fixture, "a step within two transforms of one type keeps their gradients apart") {
  const auto offset = draw(3, 8);
  const auto formula = [&](const auto& x) {
    const auto term = [&](double k) {
      return ph::let(offset * k, [&](const auto& a) { return k * ph::rfft(a + 2.0 * (x * x)); });
    };
    return term(2) + term(3);
  };
  CHECK(agrees(formula, draw(3, 8)));
}

TEST_CASE_FIXTURE(fixture, "a slice of a gradient keeps the input's lets apart from the formula's") {
  // A transform of one point changes nothing, so this is log(4 x) at x = 16.
  const auto magnitude = [](double k) { return ph::abs(ph::fft(ph::broadcast_to(ph::cast<double>(k), {3, 1, 1}))); };
  const auto formula = [&](const auto& x) {
    return ph::log(ph::sum<-2, -1>(ph::let(magnitude(2), [&](const auto& a) { return a * a * x; }), ph::keepdims));
  };
  const auto [gradient] = ph::vjp(formula, 16, ph::let(magnitude(4), [](const auto& a) { return a * a; }));
  CHECK(ph::to_vector(ex, ph::slice<0>(gradient, 1, 3)) == std::vector<double>{1, 1});

  // The input brings frames to the value of a let. This is log(8 x^3) at x = 2.
  const auto cubed = [](const auto& x) {
    const auto cube = [](const auto& a) { return ph::abs2(ph::fft(a)) * a; };
    return ph::log(ph::sum<-2, -1>(ph::let(x * 2, cube), ph::keepdims));
  };
  const auto [of_frames] = ph::vjp(cubed, 2, magnitude(2));
  CHECK(ph::to_vector(ex, ph::slice<0>(of_frames, 1, 3)) == std::vector<double>{3, 3});
}

TEST_CASE_FIXTURE(fixture, "each transform has a gradient at every length and norm") {
  for (const index_t n : {1, 2, 7, 8, 12})
    for (const ph::fft_norm norm : {ph::fft_norm::backward, ph::fft_norm::ortho, ph::fft_norm::forward}) {
      CAPTURE(n);
      const auto formula = [&](const auto& x) {
        return ph::irfft(ph::ifft(ph::fft<0>(ph::rfft(x, n, norm), n, norm), n + 1, norm), n, norm);
      };
      CHECK(agrees(formula, draw(3, 8)));
    }
}

TEST_CASE_FIXTURE(fixture, "de-emphasis has a gradient, though it is made of recurrences") {
  for (const index_t samples : {0, 1, 2, 37})
    CHECK(agrees([](const auto& x) { return ph::deemphasis(x, 0.9); }, draw(2, samples)));
}

TEST_CASE_FIXTURE(fixture, "a gradient of the wrong shape is refused") {
  const auto twice = [](const auto& x) { return x * 2; };
  CHECK_REFUSED(ph::shape_error, "vjp: a gradient of shape (4) does not fit a result of shape (3)",
                ph::vjp(twice, draw(4), draw(3)));
  CHECK_REFUSED(ph::shape_error, "grad: a result of shape (3) is not one number", ph::grad(twice, draw(3)));
}

}  // namespace gradient_tape_tests
