// The operation that docs/contributing.md adds works on every executor, and fuses.
#include "rank_in_row.hpp"
#include "support/testing.hpp"

TEST_CASE("an operation from one new file fuses between two transforms") {
  const test_executor ex;
  dice random{1};
  const auto input = make_sample<float>(ex, random, ph::shape{3, 16});
  const auto x = input.tensor;

  const auto X = ph::rfft(x, ph::fixed<16>);
  const auto loudest_three = ph::irfft(ph::where(ph::rank_in_row(ph::abs(X)) >= 6, X, 0), ph::fixed<16>);

  const naive::array kept = naive::along(naive::rfft(input.array(), 16), -1, 9, [](const naive::row& bins) {
    naive::row result;
    for (const naive::number bin : bins) {
      int louder = 0;
      for (const naive::number other : bins) louder += abs(other) > abs(bin);
      result.push_back(louder < 3 ? bin : 0);
    }
    return result;
  });
  CHECK(error_of(ex, loudest_three, naive::irfft(kept, 16)) < 1e-6);
  CHECK(ph::explain(loudest_three).kernels == 1);
  CHECK(ph::explain(loudest_three).fused_transforms == 2);
  CHECK(ph::to_vector(ex, ph::rank_in_row(tensor_of(ex, {5, 1, 3}))) == std::vector{2, 0, 1});
}
