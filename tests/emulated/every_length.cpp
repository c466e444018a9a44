// Every length that fixed<N> takes, in PARTS programs of which this is number PART.
#include "support/transform_checks.hpp"

namespace {

constexpr index_t nth_length(int index) {
  index_t n = 2;
  while (n <= 8192 && (!ph::detail::is_fixed_length(n) || index-- > 0)) n += 2;
  return n;
}

template <int Index>
void check_from(const test_executor& ex) {
  if constexpr (constexpr index_t n = nth_length(Index); n <= 8192) {
    check_real_transforms<float>(ex, ph::fixed<n>);
    check_complex_transforms<float>(ex, ph::fixed<n>);
    check_real_transforms<double>(ex, ph::fixed<n>);
    check_complex_transforms<double>(ex, ph::fixed<n>);
    check_from<Index + PARTS>(ex);
  }
}

}  // namespace

TEST_CASE("every fixed length") { check_from<PART>(test_executor{}); }
