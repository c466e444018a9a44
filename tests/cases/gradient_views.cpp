// The kernels of the gradients of gathers, extremes and ragged padding, and how those of views fuse.
#include <algorithm>

#include "support/gradients.hpp"

namespace gradient_view_tests {

TEST_CASE("a gather's gradient adds up repeated indices, however long the list") {
  const test_executor ex;
  dice random{1};
  // Small whole gradients have exact sums. The longer lists need merges, and one of them is shared among threads.
  for (const auto& sizes : {ph::shape{5, 7}, ph::shape{1, 3}, ph::shape{3, 1200}, ph::shape{3000, 2400}}) {
    const index_t extent = sizes[0], count = sizes[1];
    INFO(count, " indices into ", extent);
    std::vector<int> indices;
    std::vector<float> g, expected(extent);
    for (index_t i = 0; i < 2 * count; ++i) {
      const index_t index = random.between(-extent - 2, extent + 2);
      indices.push_back(static_cast<int>(index));
      g.push_back(static_cast<float>(random.between(-9, 9)));
      expected[std::clamp<index_t>(index < 0 ? index + extent : index, 0, extent - 1)] += g.back();
    }
    const auto grid = ph::evaluate(ex, ph::view(indices, ph::shape{2, count}));
    const auto [gradient] = ph::vjp([&](const auto& table) { return ph::take(table, grid); },
                                    ph::evaluate(ex, ph::view(g, grid.shape())), ramp(ex, ph::shape{extent}));
    CHECK(ph::to_vector(ex, gradient) == expected);
  }
}

TEST_CASE("the gradient of work within a frame is one kernel, after those that sort any indices") {
  const test_executor ex;
  dice random{2};
  const auto x = make_sample<double>(ex, random, ph::shape{3, 16}).tensor;
  const auto places = make_sample<double>(ex, random, ph::shape{9}, -1, 10).tensor;
  const auto formula = [&](const auto& samples) {
    const auto warped = ph::interpolate(ph::flip(ph::rfft(samples, ph::fixed<16>)), places);
    const auto normalised = [](const auto& bins) { return bins / ph::max<-1>(ph::abs2(bins), ph::keepdims); };
    return ph::irfft(ph::let(ph::cumsum(warped), normalised), ph::fixed<16>);
  };
  CHECK(gradient_error(ex, random, formula, x) < difference_tolerance);
  CHECK(ph::explain(std::get<0>(ph::vjp(formula, x, x))).kernels == 3);
}

TEST_CASE("equal maxima share a gradient across the segments of a long reduction") {
  const test_executor ex;
  std::vector<float> values(9000, 1), expected(9000);
  for (const int index : {0, 31, 4097, 8999}) values[index] = 2, expected[index] = 0.25;
  const auto [gradient] = ph::grad([](const auto& x) { return ph::max(x); }, tensor_of(ex, values));
  CHECK(ph::to_vector(ex, gradient) == expected);
}

TEST_CASE("each item of a ragged batch gathers the gradient of its own padding") {
  const test_executor ex;
  const auto lengths = tensor_of<int>(ex, {4, 0, 2});
  const auto padded = [&](const auto& x) {
    return ph::pad_to(ph::ragged{x, lengths}, 6, {.before = 1, .after = 1, .mode = ph::pad_mode::reflect});
  };
  const auto [gradient] = ph::vjp(padded, ramp(ex, ph::shape{3, 6}), ramp(ex, ph::shape{3, 4}));
  CHECK(ph::to_vector(ex, gradient) == std::vector<float>{2, 1 + 3, 4 + 6, 5, 0, 0, 0, 0, 14 + 16, 13 + 15, 0, 0});
}

}  // namespace gradient_view_tests
