// Reductions, running sums, recurrences and filters of arrays in memory. masks.cpp has them inside the fused kernel.
#include "support/testing.hpp"

namespace reductions_tests {

namespace {

using naive::array;
using naive::number;
using naive::row;
using floats = std::vector<float>;

struct arrays {
  test_executor ex;
  dice random{1};

  sample<float, 3> draw(const ph::shape<3>& shape, double low = -1, double high = 1) {
    return make_sample<float>(ex, random, shape, low, high);
  }

  template <int... Axes>
  void check_sum(const sample<float, 3>& x) const {
    CHECK(error_of(ex, ph::sum<Axes...>(x.tensor, ph::keepdims), naive::reduce(x.array(), {Axes...}, naive::sum)) <
          3e-7);
  }
};

struct multiply {
  PHASOR_HOST_DEVICE float operator()(float a, float b) const { return a * b; }
};

struct leak {
  float kept;
  PHASOR_HOST_DEVICE float operator()(float& level, float x, float gain) const {
    level = kept * level + x;
    return level * gain;
  }
};

struct peak {
  float value;
  int age;
};

struct frames_since_peak {
  PHASOR_HOST_DEVICE int operator()(peak& highest, float x) const {
    highest = x > highest.value ? peak{x, 0} : peak{highest.value, highest.age + 1};
    return highest.age;
  }
};

struct rise {
  PHASOR_HOST_DEVICE float operator()(const ph::neighbours<float>& near) const {
    return near[near.after()] - 2 * near[-near.before()];
  }
};

}  // namespace

TEST_CASE_FIXTURE(arrays, "sums over any axes, short and long") {
  for (const ph::shape<3>& shape : {ph::shape{1, 1, 1}, {2, 3, 5}, {3, 70, 257}, {2, 1, 9000}, {1100, 2, 3}}) {
    CAPTURE(shape);
    const auto x = draw(shape, 0, 1);
    check_sum<-1>(x);
    check_sum<-2>(x);
    check_sum<-3, -1>(x);
    check_sum<-3, -2>(x);
  }
}

TEST_CASE_FIXTURE(arrays, "a long sum is accurate, and the same on every run") {
  const auto x = draw({1, 1, 300000}, 1, 2);
  check_sum<-1>(x);
  const auto total = ph::sum<-1>(x.tensor, ph::keepdims);
  CHECK(ph::to_vector(ex, total) == ph::to_vector(ex, total));
  if constexpr (on_host) CHECK(ph::to_vector(test_executor{}, total) == ph::to_vector(ph::host_executor{1}, total));
}

TEST_CASE_FIXTURE(arrays, "without keepdims the axes go, and with no axes all do") {
  const auto x = ramp(ex, ph::shape{2, 3, 2});
  CHECK(ph::sum<0, 2>(x).shape() == ph::shape{3});
  CHECK(ph::to_vector(ex, ph::sum<0, 2>(x)) == floats{18, 26, 34});
  CHECK(ph::explain(ph::sum<0, 2>(x)).kernels == 1);
  CHECK(ph::to_vector(ex, ph::sum(x > 4)) == std::vector<index_t>{8});
  CHECK(ph::to_vector(ex, ph::reduce<-1>(multiply{}, 1, x)) == floats{2, 12, 30, 56, 90, 132});
  static_assert(std::is_same_v<decltype(x / ph::sum(ph::hann(4)))::value_type, float>);
}

TEST_CASE_FIXTURE(arrays, "empty axes give the identity, or an error where there is none") {
  const auto none = ph::slice(ramp(ex, ph::shape{1, 2, 3}), 0, 0);
  CHECK(ph::to_vector(ex, ph::sum<-1>(none, ph::keepdims)) == floats{0, 0});
  CHECK(ph::to_vector(ex, ph::sum<-2>(none, ph::keepdims)).empty());
  CHECK(ph::to_vector(ex, ph::cumsum(none)).empty());
  CHECK_REFUSED(ph::shape_error, "max: the shape (1, 2, 0) has no elements", ph::max<-1>(none));
  CHECK_REFUSED(ph::shape_error, "argmin: the shape (1, 2, 0) has no elements", ph::argmin(none));
}

TEST_CASE_FIXTURE(arrays, "extremes take the first of equals, and NaN before all") {
  const floats values{3, 7, 7, 1, -INFINITY, -INFINITY, -INFINITY, -INFINITY, 2, NAN, 9, NAN};
  const auto x = ph::evaluate(ex, ph::view(values, {1, 3, 4}));
  CHECK(ph::to_vector(ex, ph::argmax<-1>(x)) == std::vector<index_t>{1, 0, 1});
  const floats least = ph::to_vector(ex, ph::min<-1>(x));
  CHECK((least[0] == 1 && least[1] == -INFINITY && std::isnan(least[2])));
  const auto y = draw({2, 2, 9000});
  CHECK(error_of(ex, ph::argmax<-1>(y.tensor), naive::reduce(y.array(), {-1}, naive::argmax).values) == 0);
}

TEST_CASE_FIXTURE(arrays, "variance and standardisation survive a large mean") {
  const auto x = draw({2, 30, 40}, 999, 1001);
  const array variance = naive::reduce(x.array(), {-2, -1}, naive::var);
  CHECK(error_of(ex, ph::var<1, 2>(x.tensor, ph::keepdims), variance) < 1e-6);
  CHECK(error_of(ex, ph::var<1, 2>(x.tensor, ph::keepdims, 600), variance + variance) < 1e-6);
  // The mean is itself a float, within 2^-14 of the true one.
  CHECK(error_of(ex, ph::standardize<1, 2>(x.tensor, 0.1), naive::standardize(x.array(), {-2, -1}, 0.1L)) < 2e-4);
  CHECK(error_of(ex, ph::softmax(x.tensor), naive::softmax(x.array(), -1)) < 3e-7);
  CHECK_REFUSED(ph::argument_error, "epsilon", ph::standardize<1, 2>(x.tensor, -1));
}

TEST_CASE_FIXTURE(arrays, "a constant has no variance, and standardises to 0") {
  floats values(2000, -13.8155106F);
  const floats zeros(2000);
  const auto x = ph::evaluate(ex, ph::view(values, {2, 250, 4}));
  CHECK(ph::to_vector(ex, ph::var<1, 2>(x, ph::keepdims)) == floats{0, 0});
  CHECK(ph::to_vector(ex, ph::standardize<1, 2>(x, 1e-12)) == zeros);
  CHECK(ph::to_vector(ex, ph::standardize<1, 2>(x)) == zeros);
  values.back() = NAN;
  const floats means = ph::to_vector(ex, ph::mean<1, 2>(ph::evaluate(ex, ph::view(values, x.shape())), ph::keepdims));
  CHECK((means[0] == values[0] && std::isnan(means[1])));
}

TEST_CASE_FIXTURE(arrays, "running sums, in one pass and in several, and in place") {
  for (const ph::shape<3>& shape : {ph::shape{2, 3, 5}, {2, 1, 9000}, {1, 4200, 2}}) {
    const auto x = draw(shape, 0, 1);
    CHECK(error_of(ex, ph::cumsum<1>(x.tensor), naive::cumsum(x.array(), -2)) < tolerance<float>);
    ph::assign(ex, x.tensor, ph::cumsum(x.tensor));
    CHECK(error_of(ex, x.tensor, naive::cumsum(x.array(), -1)) < tolerance<float>);
  }
}

// Equal terms are the worst, as their rounding errors all lean one way.
TEST_CASE_FIXTURE(arrays, "long sums of equal terms do not drift") {
  constexpr float term = 0.0275F;
  for (const index_t count : {4096, 20000}) {
    const floats terms(count, term);
    row sums(count);
    for (index_t i = 0; i < count; ++i) sums[i] = (i + 1.0L) * term;
    const auto along = ph::evaluate(ex, ph::view(terms, {1, 1, count}));
    const auto across = ph::evaluate(ex, ph::view(terms, {1, count, 1}));
    CHECK(error_of(ex, ph::cumsum(along), sums) < 4e-8);
    CHECK(error_of(ex, ph::cumsum<1>(across), sums) < 4e-8);
    CHECK(error_of(ex, ph::sum<-2>(across, ph::keepdims), row{sums.back()}) < tolerance<float>);
  }
  const auto level = ph::evaluate(ex, ph::host_view(&term, {1, 1, 1}));
  CHECK(error_of(ex, ph::smooth(level, ph::rectangular(20000)), row{term}) < tolerance<float>);
}

TEST_CASE_FIXTURE(arrays, "an infinity stays in its part of a running sum, until its opposite makes it NaN") {
  std::vector<cfloat> terms(5000, {1, 1});
  terms[300].re = INFINITY, terms[4500].re = -INFINITY;
  const auto sums = ph::to_vector(ex, ph::cumsum(tensor_of<cfloat>(ex, terms)));
  CHECK(sums[299] == cfloat{300, 300});
  CHECK(sums[4499] == cfloat{INFINITY, 4500});
  CHECK((std::isnan(sums.back().re) && sums.back().im == 5000));
}

TEST_CASE_FIXTURE(arrays, "a recurrence goes on from its final state") {
  const auto x = draw({2, 21, 300}), gain = draw({1, 1, 300});
  const array levels = naive::along(x.array(), -2, 21, [](row line) {
    for (std::size_t i = 1; i < line.size(); ++i) line[i] += 0.5L * line[i - 1];
    return line;
  });
  const auto y = ph::evaluate(ex, x.tensor), state = ph::evaluate(ex, ph::slice<1>(x.tensor, 0, 1) * 0);
  index_t start = 0;
  for (const index_t stop : {1, 1, 12, 21}) {
    const auto part = ph::slice<1>(y, std::exchange(start, stop), stop);
    const auto [values, last] = ph::recur(leak{0.5F}, state, part, gain.tensor);
    ph::assign(ex, ph::tie(part, state), ph::tie(values, last));
  }
  CHECK(error_of(ex, y, levels * gain.array()) < 3e-7);
  CHECK(error_of(ex, state, naive::slice(levels, -2, 20, 1)) < 3e-7);

  const auto [values, last] = ph::recur(leak{0.5F}, state, x.tensor, gain.tensor);
  CHECK(ph::explain(ph::tie(values, last)).kernels == 1);
  CHECK(ph::explain(last).scratch_bytes == 0);
  CHECK_REFUSED(ph::shape_error, "(2, 21, 300) does not have extent 1", ph::recur(leak{}, y, y, y));
}

TEST_CASE_FIXTURE(arrays, "a bare number becomes the state that the step takes") {
  const ph::tensor<float, 2> x;
  const auto any = [](auto& sum, auto term) { return sum += term; };
  const auto precise = [](double& sum, float term) { return sum += term; };
  const auto counts = [](int& count, float term) { return count += term > 0; };
  static_assert(std::is_same_v<decltype(ph::recur(any, 0, x).state)::value_type, float>);
  static_assert(std::is_same_v<decltype(ph::recur(precise, 0, x).state)::value_type, double>);
  static_assert(std::is_same_v<decltype(ph::recur(counts, 0, x).state)::value_type, int>);
}

TEST_CASE_FIXTURE(arrays, "a recurrence's state may be a struct") {
  const auto ages = ph::recur<0>(frames_since_peak{}, peak{-INFINITY, 0}, tensor_of(ex, {1, 3, 2, 2, 5, 4}));
  CHECK(ph::to_vector(ex, ages.values) == std::vector{0, 0, 1, 2, 0, 1});
  CHECK(ph::to_vector(ex, ages.state)[0].value == 5);
}

TEST_CASE_FIXTURE(arrays, "filters, in every mode and wider than their axis") {
  using enum ph::pad_mode;
  const auto x = draw({2, 5, 23});
  const auto by_ends = [](const row& near) { return near.back() - 2.0L * near.front(); };
  const auto by_weights = [](const row& near) {
    return (near[0] + 2.0L * near[1] + 5.0L * near[2] + 2.0L * near[3]) / 10.0L;
  };
  for (const auto& [mode, name] : {std::pair{constant, "constant"},
                                   {reflect, "reflect"},
                                   {symmetric, "symmetric"},
                                   {edge, "edge"},
                                   {wrap, "wrap"}}) {
    CAPTURE(name);
    CHECK(error_of(ex, ph::filter<1>(rise{}, x.tensor, 12, 1, mode),
                   naive::filter(x.array(), -2, 12, 1, name, by_ends)) < 1e-7);
    CHECK(error_of(ex, ph::smooth(x.tensor, ph::window{std::vector{1.0, 2.0, 5.0, 2.0}}, mode),
                   naive::filter(x.array(), -1, 2, 1, name, by_weights)) < 3e-7);
    for (const index_t width : {1, 2, 5, 31, 32, 61})
      CHECK(error_of(ex, ph::median_filter(x.tensor, width, mode),
                     naive::filter(x.array(), -1, width / 2, (width - 1) / 2, name, naive::median)) == 0);
  }
  CHECK_REFUSED(ph::shape_error, "the width must be at least 1", ph::median_filter(x.tensor, 0));
  CHECK_REFUSED(ph::shape_error, "a reach of -1", ph::filter(rise{}, x.tensor, -1, 0));
  CHECK_REFUSED(ph::argument_error, "sum to zero", ph::smooth(x.tensor, ph::window{std::vector{1.0, -1.0}}));
}

TEST_CASE_FIXTURE(arrays, "a NaN reaches exactly the medians that it is a neighbour in") {
  floats values(80, 1);
  values[40] = NAN;
  for (const index_t width : {3, 41}) {
    const floats medians = ph::to_vector(ex, ph::median_filter(ph::evaluate(ex, ph::view(values, {1, 1, 80})), width));
    for (index_t i = 0; i < 80; ++i) CHECK(std::isnan(medians[i]) == (std::abs(i - 40) <= width / 2));
  }
}

}  // namespace reductions_tests
