// Transforms over several axes, their shifts, and what fuses along columns.
#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace transforms_nd_tests {

namespace {

using naive::array;
using naive::number;
using floats = std::vector<float>;

constexpr auto size = ph::fixed<16, 16>;

array shift2(const array& x, index_t direction) {
  return naive::roll(naive::roll(x, -1, direction * (x.extent(-1) / 2)), -2, direction * (x.extent(-2) / 2));
}
array fft2(const array& x) { return naive::fft(naive::fft(x, -1, 16), -2, 16); }
array ifft2(const array& x) { return naive::ifft(naive::ifft(x, -1, 16), -2, 16); }

struct images {
  test_executor ex;
  dice random{1};
  sample<float, 3> v = make_sample<float>(ex, random, ph::shape{2, 16, 16});

  template <class E>
  void check(const E& e, const array& expected, index_t kernels) const {
    const ph::schedule schedule = ph::explain(e);
    CAPTURE(schedule);
    CHECK(error_of(ex, e, expected) < 1e-6);
    CHECK((schedule.kernels == kernels && schedule.cufft_calls == 0));
  }
};

}  // namespace

TEST_CASE_FIXTURE(images, "shifts of even and odd extents, in place too") {
  const auto a = tensor_of(ex, {0, 1, 2, 3}), b = tensor_of(ex, {0, 1, 2, 3, 4});
  ph::assign(ex, a, ph::fftshift(a));
  CHECK(ph::to_vector(ex, a) == floats{2, 3, 0, 1});
  CHECK(ph::to_vector(ex, ph::fftshift(b)) == floats{3, 4, 0, 1, 2});
  CHECK(ph::to_vector(ex, ph::ifftshift(b)) == floats{2, 3, 4, 0, 1});
}

TEST_CASE_FIXTURE(images, "shifts before and after a transform add no kernel, for odd extents too") {
  const auto x = make_sample<float>(ex, random, ph::shape{2, 13, 15});
  const array spectrum = naive::fft(naive::rfft(shift2(x.array(), -1), 16), -2, 16);
  check(ph::fftshift<1, 2>(abs(ph::rfft2(ph::ifftshift<1, 2>(x.tensor), size))), shift2(abs(spectrum), 1), 2);
  CHECK(ph::explain(ph::rfft2(x.tensor, size)).kernels == 2);
}

TEST_CASE_FIXTURE(images, "a formula between the transforms is three kernels") {
  const auto ky = ph::unsqueeze<-1>(ph::fftfreq(16));
  const auto damping = 1 + abs2(ky) + abs2(ph::rfftfreq(16));
  const array spectrum = naive::fft(naive::rfft(v.array(), 16), -2, 16);
  const array damped = naive::generate(spectrum.shape, [&](const naive::indices& at) {
    const index_t k = std::min(at[1], 16 - at[1]);
    return spectrum.at(at) / (1 + static_cast<long double>(k * k + at[2] * at[2]) / 256);
  });
  check(ph::irfft2(ph::rfft2(v.tensor, size) / damping, size), naive::irfft(naive::ifft(damped, -2, 16), 16), 3);
}

TEST_CASE_FIXTURE(images, "a field steps in place, with its shifts, in three kernels and without allocating") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor counted = executor_with(memory);
  const auto K = make_sample<cfloat>(ex, random, ph::shape{16, 16});
  const auto input =
      real(ph::ifftshift<1, 2>(ph::ifft2(K.tensor * ph::fft2(ph::fftshift<1, 2>(tanh(v.tensor)), size), size)));
  const auto next = v.tensor + 0.25 * (input - v.tensor);
  CHECK(ph::explain(v.tensor, next).kernels == 3);

  array expected = v.array();
  for (int step = 0; step < 3; ++step) {
    ph::assign(counted, v.tensor, next);
    const array rate = naive::map(expected, [](number x) { return tanh(x); });
    expected = naive::zip(expected, shift2(ifft2(K.array() * fft2(shift2(rate, 1))), -1),
                          [](number old, number drive) { return old + 0.25L * (drive.real() - old); });
  }
  CHECK(error_of(ex, v.tensor, expected) < 1e-6);

  const std::size_t allocations = memory->allocations;
  const index_t misses = ph::registry::stats().misses;
  for (int step = 0; step < 20000; ++step) {
#ifdef PHASOR_TEST_EMULATOR
    counted.stream().idle = step >= 20;  // its kernels are a thousand times slower
#endif
    ph::assign(counted, v.tensor, next);
  }
  CHECK(memory->allocations == allocations);
  CHECK(ph::registry::stats().misses == misses);
}

TEST_CASE_FIXTURE(images, "any axes in any order, cut and padded, with fixed and run-time sizes") {
  const auto x = make_sample<double>(ex, random, ph::shape{7, 3, 11});
  const array along_first = naive::swap(naive::rfft(naive::swap(x.array(), -3, -1), 10), -3, -1);
  const array spectrum = naive::map(naive::fft(along_first, -1, 6), [](number z) { return z / std::sqrt(60.0L); });
  CHECK(error_of(ex, ph::rfftn<2, 0>(x.tensor, ph::fixed<6, 10>, ph::fft_norm::ortho), spectrum) < tolerance<double>);
  CHECK(error_of(ex, ph::rfft2<2, 0>(x.tensor, {6, 10}, ph::fft_norm::ortho), spectrum) < tolerance<double>);
  CHECK(ph::irfftn(ph::rfftn(x.tensor)).shape() == ph::shape{7, 3, 10});
  CHECK_REFUSED(ph::shape_error, "at least 1", ph::fft2(x.tensor, {0, 4}));
}

TEST_CASE_FIXTURE(images, "columns can combine values that are wider than their points") {
  const auto columns = ph::permute<0, 2, 1>(ph::fft<1>(v.tensor, ph::fixed<32>));
  const array sums = naive::reduce(naive::swap(naive::fft(v.array(), -2, 32), -2, -1), {-1}, naive::sum);
  check(ph::sum<-1>(ph::cast<ph::complex<double>>(columns), ph::keepdims), sums, 1);
}

TEST_CASE_FIXTURE(images, "long columns, and a reduction down them") {
  const auto x = make_sample<cfloat>(ex, random, ph::shape{480, 7});
  const array spectrum = naive::fft(x.array(), -2, 480);
  const auto X = ph::fft<0>(x.tensor, ph::fixed<480>);
  check(ph::permute<1, 0>(ph::softmax(ph::permute<1, 0>(abs(X) / 16))),
        naive::softmax(naive::map(abs(spectrum), [](number z) { return z / 16.0L; }), -2), 1);
}

}  // namespace transforms_nd_tests
