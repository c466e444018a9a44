// One length for each way through the group FFT. `make test-lengths` runs all of them.
#include "support/stft_checks.hpp"
#include "support/transform_checks.hpp"

namespace fixed_lengths_tests {

TEST_CASE("the warp design, mirroring within each thread") {
  const test_executor ex;
  check_real_transforms<float>(ex, ph::fixed<16>);
  check_complex_transforms<float>(ex, ph::fixed<256>);
}

TEST_CASE("the warp design, mirroring by shuffle, where a pass leaves threads idle") {
  check_real_transforms<float>(test_executor{}, ph::fixed<480>);
}

TEST_CASE("the block design") {
  const test_executor ex;
  check_real_transforms<float>(ex, ph::fixed<8192>);
  check_real_transforms<double>(ex, ph::fixed<630>);  // an odd number of points, so no middle bin
  check_complex_transforms<float>(ex, ph::fixed<1050>);
}

TEST_CASE("the lengths of music separation are fused") {
  const test_executor ex;
  check_masking<float>(ex, ph::fixed<6144>, 1);
  check_masking<float>(ex, ph::fixed<7680>, 2);
  check_masking<float>(ex, ph::fixed<16384>, 3);
}

}  // namespace fixed_lengths_tests
