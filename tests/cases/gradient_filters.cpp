// The gradients of filterbanks and filters, inside the kernels that they fuse with.
#include "support/gradients.hpp"

namespace {

template <class Formula, class X>
auto plan_of_gradient(const test_executor& ex, const Formula& formula, const X& x) {
  return ph::explain(std::get<0>(ph::vjp(formula, ph::evaluate(ex, formula(x)), x)));
}

TEST_CASE("the gradient of log-mel is one kernel with no scratch") {
  const test_executor ex;
  dice random{1};
  const auto mel = ph::mel_filterbank(64, {.sample_rate = 8000, .bands = 10});
  const ph::framing framing{ph::fixed<64>, {.hop = 16}};
  const auto log_mel = [&](const auto& x) { return ph::log(mel(ph::abs2(ph::stft(x, framing))) + 1e-3); };
  const auto x = make_sample<double>(ex, random, ph::shape{2, 500}).tensor;
  CHECK(gradient_error(ex, random, log_mel, x) < difference_tolerance);

  const auto plan = plan_of_gradient(ex, log_mel, x);
  INFO(plan);
  CHECK(plan.kernels == 1);
  CHECK(plan.scratch_bytes == 0);
}

TEST_CASE("the gradients of filters along bins and across frames stay in the transform's kernel") {
  const test_executor ex;
  dice random{2};
  const ph::framing framing{ph::fixed<32>, {.hop = 8, .convention = ph::convention::tensorflow}};
  for (const ph::pad_mode mode : {ph::pad_mode::reflect, ph::pad_mode::edge}) {
    const ph::window weights{{1.0, 3.0, 2.0, 0.5}};
    const auto peaks = [&](const auto& x) {
      return ph::maximum_filter(ph::smooth<-2>(ph::abs2(ph::stft(x, framing)), weights, mode), 3, mode);
    };
    const auto x = make_sample<double>(ex, random, ph::shape{2, 700}).tensor;
    CHECK(gradient_error(ex, random, peaks, x) < difference_tolerance);
    const auto plan = plan_of_gradient(ex, peaks, x);
    INFO(plan);
    CHECK(plan.kernels == 1);
  }
}

TEST_CASE("the gradient goes back through the state that one chunk of a recursive filter leaves the next") {
  const test_executor ex;
  dice random{3};
  const auto filter = ph::butterworth(3, {.high = 0.1});
  const auto next = make_sample<double>(ex, random, ph::shape{35, 9}).tensor;
  const auto continued = [&](const auto& x) { return filter(next, filter(x, 0).state).values; };
  CHECK(gradient_error(ex, random, continued, make_sample<double>(ex, random, ph::shape{35, 20}).tensor) <
        difference_tolerance);
}

}  // namespace
