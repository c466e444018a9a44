// The gradients of filters, resamplers and matrices, over sizes and options, against central differences.
#include <phasor/ops/quantile.hpp>

#include "support/gradients.hpp"

namespace {

using cdouble = ph::complex<double>;
constexpr ph::pad_mode every_mode[] = {ph::pad_mode::constant, ph::pad_mode::reflect, ph::pad_mode::symmetric,
                                       ph::pad_mode::edge, ph::pad_mode::wrap};

struct fixture {
  const test_executor ex;
  dice random{18};

  template <class T = double, class... Extents>
  auto noise(Extents... extents) {
    return make_sample<T>(ex, random, ph::shape{extents...}).tensor;
  }
  template <class Formula, class... Inputs>
  double error(const Formula& formula, const Inputs&... inputs) {
    return gradient_error(ex, random, formula, inputs...);
  }

  // Lines that are empty, shorter than the filter, and long enough for vectors.
  template <class Check>
  void for_each_filter(std::initializer_list<index_t> widths, const Check& check) {
    for (const index_t length : {0, 1, 2, 3, 7, 70})
      for (const index_t width : widths)
        for (const ph::pad_mode mode : every_mode) {
          INFO("length ", length, ", width ", width, ", mode ", static_cast<int>(mode));
          check(length, width, mode);
        }
  }
};

TEST_CASE_FIXTURE(fixture, "smooth and deltas have gradients with every edge mode, along either axis") {
  for_each_filter({1, 2, 5, 12, 41}, [&](index_t length, index_t width, ph::pad_mode mode) {
    const ph::window weights{random.noise<double>(width, 0.1, 1)};
    CHECK(error([&](const auto& x) { return ph::smooth(x, weights, mode); }, noise(2, length)) < difference_tolerance);
    CHECK(error([&](const auto& x) { return ph::smooth<0>(x, weights, mode); }, noise<cdouble>(length, 19)) <
          difference_tolerance);
    CHECK(error([&](const auto& x) { return ph::deltas(x, width / 2 * 2 + 3); }, noise(length, 19)) <
          difference_tolerance);
  });
}

TEST_CASE_FIXTURE(fixture, "a running extreme or median passes the gradient to the neighbour that it selects") {
  for_each_filter({1, 2, 5, 40}, [&](index_t length, index_t width, ph::pad_mode mode) {
    CHECK(error([&](const auto& x) { return ph::maximum_filter(x, width, mode); }, noise(2, length)) <
          difference_tolerance);
    CHECK(error([&](const auto& x) { return ph::median_filter<0>(x, width, mode); }, noise(length, 2)) <
          difference_tolerance);
  });

  // PyTorch's max_pool1d(x, 3, 1, 1) gives ties to the first.
  const std::vector<double> tied{1, 3, 3, 3, 2, 5, 5}, weights{1, 2, 4, 8, 16, 32, 64};
  const auto [slope] =
      ph::vjp([](const auto& x) { return ph::maximum_filter(x, 3, ph::pad_mode::edge); },
              ph::evaluate(ex, ph::view(weights, ph::shape{1, 7})), ph::evaluate(ex, ph::view(tied, ph::shape{1, 7})));
  CHECK(ph::to_vector(ex, slope) == std::vector<double>{0, 7, 8, 0, 0, 112, 0});
}

TEST_CASE_FIXTURE(fixture, "a quantile shares its gradient between its two values") {
  for (const index_t length : {1, 2, 5, 8, 200})
    for (const double q : {0.0, 0.3, 0.5, 0.9, 1.0})
      CHECK(error([&](const auto& x) { return ph::quantile(x, q); }, noise(3, length)) < difference_tolerance);
}

TEST_CASE_FIXTURE(fixture, "a resampler's gradient resamples the other way") {
  for (const auto& by : {ph::resampler{3, 2}, ph::resampler{1, 4}, ph::resampler{441, 160}, ph::resampler{5, 5},
                         ph::resampler{7, 1, ph::window{{0.2, 0.5}}}, ph::resampler{2, 9, ph::window{{1.0}}}})
    for (const index_t length : {0, 1, 2, 50, 701})
      CHECK(error([&](const auto& x) { return by(x); }, noise(2, length)) < difference_tolerance);
}

std::vector<ph::iir_filter> recursive_filters() {
  std::vector<double> comb(42);
  comb[0] = 1, comb[41] = -0.6;
  return {ph::butterworth(5, {.high = 0.2}), ph::iir_filter{{0.5, 0.2}, {1, -0.9}},
          ph::iir_filter{{0.3, -0.4, 0.2, 0.7, 0.1, 0.6}, {1}}, ph::iir_filter{{1, 0.5}, comb}};
}

TEST_CASE_FIXTURE(fixture, "a recursive filter has gradients at its signal and its state, through either result") {
  for (const ph::iir_filter& filter : recursive_filters())
    for (const index_t length : {0, 1, 3, 100})
      for (const index_t states : {1, 2}) {
        const auto x = noise(2, length);
        const auto initial = noise(states, filter(x, 0).state.extent(-2), 2);
        CHECK(error([&](const auto& signal, const auto& z) { return filter(signal, z).values; }, x, initial) <
              difference_tolerance);
        CHECK(error([&](const auto& signal, const auto& z) { return filter(signal, z).state; }, x, initial) <
              difference_tolerance);
      }
}

TEST_CASE_FIXTURE(fixture, "filtfilt has a gradient, through its padding and its steady starts") {
  for (const ph::iir_filter& filter : recursive_filters())
    for (const auto& [length, padding] : {std::pair{1, 0}, {2, 1}, {30, 0}, {150, 20}})
      CHECK(error([&, padding = padding](const auto& x) { return ph::filtfilt(filter, x, {padding}); },
                  noise(2, length)) < difference_tolerance);
}

TEST_CASE_FIXTURE(fixture, "matmul and solve have gradients at complex matrices, and over broadcast batches") {
  const auto product = [](const auto& a, const auto& b) { return ph::matmul(a, b); };
  const auto solution = [](const auto& a, const auto& b) { return ph::solve(a, b); };
  for (const auto& [left, right] : {std::pair{2, 2}, {1, 3}, {3, 1}, {0, 1}})
    for (const index_t n : {0, 1, 3}) {
      CHECK(error(product, noise<cdouble>(left, 2, n), noise<cdouble>(right, n, 4)) < difference_tolerance);
      CHECK(error(solution, noise<cdouble>(left, n, n), noise<cdouble>(right, n, 2)) < difference_tolerance);
    }
  CHECK(error(product, noise(3), noise<cdouble>(2, 3, 4)) < difference_tolerance);
  CHECK(error(solution, noise(2, 3, 3), noise(3)) < difference_tolerance);
}

TEST_CASE_FIXTURE(fixture, "a covariance has gradients at the spectrum and at the mask") {
  const auto covariance = [](const auto& spectrum, const auto& mask) { return ph::spatial_covariance(spectrum, mask); };
  for (const index_t microphones : {1, 2, 3, 4})
    for (const auto& [frames, bins] : {std::pair{6, 5}, {1, 5}, {6, 1}}) {
      const auto mask = make_sample<double>(ex, random, ph::shape{frames, bins}, 0.2, 1).tensor;
      CHECK(error(covariance, noise<cdouble>(2, microphones, 6, 5), mask) < difference_tolerance);
    }
}

struct contrast {
  template <class T>
  PHASOR_HOST_DEVICE T operator()(const ph::neighbours<T>& around) const {
    T total{};
    for (int k = -around.before(); k <= around.after(); ++k) total += around[k] * around[k] * (k + 3);
    return around[0] / (total + 20);
  }
};

TEST_CASE_FIXTURE(fixture, "a user's filter is differentiated through its call operator") {
  for_each_filter({0, 3}, [&](index_t length, index_t after, ph::pad_mode mode) {
    const auto filtered = [&](const auto& x) { return ph::filter(contrast{}, x, 1, after, mode); };
    CHECK(error(filtered, noise(2, length)) < difference_tolerance);
    CHECK(error(filtered, noise<cdouble>(2, length)) < difference_tolerance);
  });
}

TEST_CASE_FIXTURE(fixture, "a mask is trained through an MVDR beamformer") {
  const auto spectrum = noise<cdouble>(3, 12, 5);
  const auto enhanced = [&](const auto& mask) {
    const auto speech = ph::spatial_covariance(spectrum, mask);
    const auto noise = ph::spatial_covariance(spectrum, 1 - mask);
    return ph::beamform(spectrum, ph::mvdr_weights(speech, noise));
  };
  CHECK(error(enhanced, make_sample<double>(ex, random, ph::shape{12, 5}, 0.1, 0.9).tensor) < difference_tolerance);
}

}  // namespace
