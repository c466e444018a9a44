// cuFFT's complex types need no header of phasor's.
#include <cufft.h>

#include "support/testing.hpp"

namespace cufft_type_tests {
namespace {

TEST_CASE("an array of cufftComplex is an operand and a destination") {
  const test_executor ex;
  const std::vector<cufftComplex> values{{1, 2}, {3, -4}};
  const ph::tensor<cfloat, 1> memory = ph::evaluate(ex, ph::view(values));

  const auto z = strided_view(reinterpret_cast<cufftComplex*>(memory.data()), {2}, {});
  const cufftComplex gain{0, 2};
  ph::assign(ex, z, z * gain);

  const cufftComplex last = ph::to_vector(ex, memory)[1];
  CHECK(last.x == 8);
  CHECK(last.y == 6);
}

TEST_CASE("cufftDoubleComplex is complex<double>") {
  cufftDoubleComplex value{1, -2};
  const ph::complex<double>* const viewed = ph::host_view(&value, {1}).data();
  CHECK(static_cast<const void*>(viewed) == &value);

  value = ph::conj(ph::complex<double>{value});
  CHECK(value.x == 1);
  CHECK(value.y == 2);
}

}  // namespace
}  // namespace cufft_type_tests
