// Every length that fixed<N> takes, in PARTS programs of which this is number PART.
#include "support/transform_checks.hpp"

namespace {

constexpr index_t nth_length(int index) {
  index_t n = 2;
  while (n <= 16384 && (!ph::detail::is_fixed_length(n) || index-- > 0)) n += 2;
  return n;
}

// The designs for the rows and the columns of a transform over several axes.
template <class Real, index_t N>
void check_planes(const test_executor& ex, ph::fixed_length<N> n) {
  CAPTURE(N);
  dice random{N};
  const auto wide = make_sample<Real>(ex, random, ph::shape{2, N});
  const auto tall = make_sample<ph::complex<Real>>(ex, random, ph::shape{N, 2});
  CHECK(error_of(ex, ph::rfft2(wide.tensor, ph::fixed<2, N>), naive::fft(naive::rfft(wide.array(), n), -2, 2)) <
        tolerance<Real>);
  CHECK(error_of(ex, ph::fft<0>(tall.tensor, n), naive::fft(tall.array(), -2, n)) < tolerance<Real>);
}

template <int Index>
void check_from(const test_executor& ex) {
  if constexpr (constexpr index_t n = nth_length(Index); n <= 16384) {
    check_real_transforms<float>(ex, ph::fixed<n>);
    check_complex_transforms<float>(ex, ph::fixed<n>);
    check_real_transforms<double>(ex, ph::fixed<n>);
    check_complex_transforms<double>(ex, ph::fixed<n>);
    check_planes<float>(ex, ph::fixed<n>);
    check_planes<double>(ex, ph::fixed<n>);
    check_from<Index + PARTS>(ex);
  }
}

}  // namespace

TEST_CASE("every fixed length") { check_from<PART>(test_executor{}); }
