// Thrust. Under a host compiler its device system is the CPU, so the same lines run with or without a GPU.
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/universal_vector.h>

#include <phasor/interop/thrust.hpp>

#include "support/testing.hpp"

#ifdef __CUDACC__
#include <cub/device/device_reduce.cuh>
#endif

namespace thrust_tests {
namespace {

template <class Range>
std::vector<float> values_of(const Range& range) {
  const thrust::host_vector<float> values(range.begin(), range.end());
  return {values.begin(), values.end()};
}

TEST_CASE("Thrust's vectors are operands and destinations") {
  const test_executor ex;
  const thrust::host_vector<thrust::complex<float>> given{{3, 4}, {0, -2}, {-5, 12}, {1, 0}};
  static_assert(decltype(ph::view(given))::space() == ph::memory_space::host);

  const thrust::device_vector<thrust::complex<float>> bins = given;
  thrust::device_vector<float> power(bins.size());
  ph::assign(ex, ph::view(power, {2, 2}), ph::abs2(ph::view(bins, {2, 2})));

  CHECK(values_of(power) == std::vector<float>{25, 4, 169, 1});
  static_assert(std::is_same_v<decltype(ph::view(bins).data()), const cfloat*>);
  static_assert(decltype(ph::view(std::declval<thrust::universal_vector<int>&>()))::space() == test_executor::space);
  CHECK(ph::view(power).data() == thrust::raw_pointer_cast(power.data()));
  CHECK_REFUSED(ph::shape_error, "cannot take the shape (3)", ph::view(power, {3}));
}

TEST_CASE("an expression is a range for Thrust's algorithms, and owns what it reads") {
  const test_executor ex;
  auto x = ramp(ex, ph::shape{8});
  const auto windowed = ph::elements(ex, ph::frame(x, 4, 2) * ph::hann(4));
  const auto peak = thrust::max_element(windowed.begin(), windowed.end()) - windowed.begin();
  CHECK(peak == 10);

  x = {};
  ph::registry::clear();
  CHECK(windowed.size() == 12);
  const reference::row expected{0, 1, 3, 2, 0, 2, 5, 3, 0, 3, 7, 4};
  CHECK(reference::relative_error(exact(values_of(windowed)), expected) < tolerance<float>);

#ifdef __CUDACC__
  const ph::tensor<float, 1> total{ex, {1}};
  std::size_t bytes = 0;
  REQUIRE(cub::DeviceReduce::Sum(nullptr, bytes, windowed.begin(), total.data(), 12) == cudaSuccess);
  const ph::tensor<char, 1> work{ex, {bytes}};
  REQUIRE(cub::DeviceReduce::Sum(work.data(), bytes, windowed.begin(), total.data(), 12) == cudaSuccess);
  CHECK(ph::to_vector(ex, total)[0] == doctest::Approx(30));
#endif
}

TEST_CASE("a range may be empty, or have one element and no axis") {
  const ph::host_executor host;
  const ph::half one{1.5F};
  CHECK(values_of(ph::elements(host, ph::host_view(&one, ph::shape<0>{}))) == std::vector<float>{1.5});
  const auto none = ph::elements(host, ph::host_view(&one, {2, 0}));
  CHECK(none.end() - none.begin() == 0);
}

}  // namespace
}  // namespace thrust_tests
