// Medians of data in the orders that defeat a search by pivots, against a sort.
#include <algorithm>

#include "support/testing.hpp"

namespace median_tests {

namespace {

template <class T>
std::vector<std::vector<T>> awkward_rows(index_t count) {
  using limits = std::numeric_limits<T>;
  dice random{1};
  const T extremes[] = {limits::lowest(), limits::denorm_min(), limits::infinity(), static_cast<T>(-0.0),
                        limits::max()};
  std::vector<std::vector<T>> rows(9);
  for (index_t i = 0; i < count; ++i) {
    const index_t values[] = {i, -i, std::min(i, count - i), 7, i % 2, i % 5 - 2, random.between(-1000, 1000)};
    for (int row = 0; row < 7; ++row) rows[row].push_back(static_cast<T>(values[row]));
    rows[7].push_back(
        static_cast<T>(std::ldexp(static_cast<double>(i % 3) - 0.5, static_cast<int>(i % (limits::digits - 2)))));
    rows[8].push_back(extremes[random.between(0, 4)]);
  }
  return rows;
}

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

TEST_CASE_TEMPLATE("medians in every order", T, float, double, int) {
  const test_executor ex;
  using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;
  for (const index_t count : {1, 2, 30, 31, 32, 33, 200}) {
    CAPTURE(count);
    for (const std::vector<T>& row : awkward_rows<T>(count)) {
      const auto x = tensor_of<T>(ex, row);
      const std::vector<T> order = sorted(row);
      const Real lower = order[(count - 1) / 2], upper = order[count / 2];
      const ph::tensor<Real, 1> median{ex, {1}};
      ph::assign(ex, median, ph::median(x, ph::keepdims));
      CHECK(ph::to_vector(ex, median)[0] == (lower == upper ? upper : lower / 2 + upper / 2));

      for (const index_t width : {4, 31, 40}) {  // the host takes up to 31 in vectors
        std::vector<T> expected;
        for (index_t centre = 0; centre < count; ++centre) {
          std::vector<T> near;
          for (index_t i = centre - width / 2; i <= centre + (width - 1) / 2; ++i)
            near.push_back(row[std::clamp<index_t>(i, 0, count - 1)]);
          expected.push_back(sorted(near)[width / 2]);
        }
        CHECK(ph::to_vector(ex, ph::median_filter(x, width, ph::pad_mode::edge)) == expected);
      }
    }
  }
}

// A block of a GPU shares each of these lines. The longer ones do not fit its registers, and no block is full of lines.
// Several blocks share the longest.
TEST_CASE("medians of long columns, of which one has a NaN") {
  const test_executor ex;
  for (const index_t count : {129, 600, 1031, 4200}) {
    CAPTURE(count);
    std::vector<std::vector<float>> columns = awkward_rows<float>(count);
    columns.push_back(dice{2}.noise<float>(count));
    columns.push_back(columns.back());
    columns.back()[count - 1] = NAN;
    std::vector<float> values;
    for (index_t i = 0; i < count; ++i)
      for (const std::vector<float>& column : columns) values.push_back(column[i]);
    const auto x = ph::evaluate(ex, ph::view(values, {count, 11}));
    const std::vector<float> medians = ph::to_vector(ex, ph::median<-2>(x));
    const std::vector<float> negated = ph::to_vector(ex, -ph::median<-2>(x));
    CHECK((std::isnan(medians[10]) && std::isnan(negated[10])));
    for (int column = 0; column < 10; ++column) {
      const std::vector<float> order = sorted(columns[column]);
      const float lower = order[(count - 1) / 2], upper = order[count / 2];
      CHECK(medians[column] == (lower == upper ? upper : lower / 2 + upper / 2));
      CHECK(negated[column] == -medians[column]);
    }
    const ph::schedule plan = ph::explain(-ph::median<-2>(x));
    if (count < 4200) CHECK(plan.stages[0] == "median of " + std::to_string(count) + " values for (1, 11)");
    else CHECK((plan.stages[1] == "histogram of 4200 values for (1, 11)" && plan.kernels == 9));
  }
}

TEST_CASE("a NaN spoils only the running medians that reach it") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{7, 11});
  const auto spoilt = ph::evaluate(ex, ph::where(x == 39, NAN, x));
  const std::vector<float> medians = ph::to_vector(ex, ph::median_filter<-2>(spoilt, 3, ph::pad_mode::constant));
  for (int i = 0; i < 77; ++i) {
    if (i == 27 || i == 38 || i == 49) CHECK(std::isnan(medians[i]));
    else CHECK(medians[i] == static_cast<float>(i < 66 ? i + 1 : i - 10));
  }
}

TEST_CASE("a median of zero is positive, whichever search finds it") {
  const test_executor ex;
  for (const index_t count : {3, 100, 200, 17000}) {
    const auto zeros = tensor_of(ex, std::vector<float>(count, -0.0F));
    CHECK(!std::signbit(ph::to_vector(ex, ph::median(zeros, ph::keepdims))[0]));
  }
}

// A search that tried the values in turn would take hours.
TEST_CASE("the median of a long sorted row") {
  const test_executor ex;
  const index_t count = on_host ? 1000000 : 17000;
  CHECK(ph::to_vector(ex, ph::median(ramp(ex, ph::shape{count}), ph::keepdims))[0] == (count + 1) / 2.0);
}

TEST_CASE("medians of long spectra are selected within each tile") {
  const test_executor ex;
  dice random{3};
  const registry_limit small{2 << 20};  // so that the longer ones take more than one tile
  for (const index_t length : {300, 32768}) {
    const auto level = ph::abs(ph::rfft(make_sample<double>(ex, random, ph::shape{2, length}).tensor));
    const std::vector<double> levels = ph::to_vector(ex, level), medians = ph::to_vector(ex, ph::median(level));
    const index_t bins = length / 2 + 1;
    for (int row = 0; row < 2; ++row) {
      const std::vector<double> order = sorted<double>({levels.data() + row * bins, levels.data() + (row + 1) * bins});
      CHECK(medians[row] == doctest::Approx(order[bins / 2]).epsilon(1e-13));
    }
    CHECK(ph::explain(ph::median(level)).stages[0].find(length == 300 ? "median" : "histogram") != std::string::npos);
  }
}

TEST_CASE("a tile finds the median of a row once, and not for each element that it scales") {
  const ph::tensor<float, 2> x{test_executor{}, {2, 3000}};
  const ph::schedule plan = ph::explain(ph::rfft(x / ph::median(ph::abs(x), ph::keepdims)));
  CHECK(plan.stages[0].starts_with("tiled: pointwise, median, pointwise, cuFFT"));
}

}  // namespace median_tests
