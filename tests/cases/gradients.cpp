// The gradients that users train with: their values, their kernels, and the code of docs/gradients.md.
#include "support/gradients.hpp"

namespace gradients_tests {

namespace {

struct soft_gate {
  template <class T>
  PHASOR_HOST_DEVICE T operator()(T power) const {
    return power / (power + 50);
  }
};

bool is_one_kernel(const ph::schedule& plan) { return plan.kernels == 1 && plan.scratch_bytes == 0; }

}  // namespace

TEST_CASE("the gradients of a masked round trip are its adjoints, and one kernel each") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 700}).tensor;
  const auto g = make_sample<float>(ex, random, x.shape()).tensor;
  for (const ph::convention& convention : {ph::convention::librosa, ph::convention::torch, ph::convention::scipy}) {
    const ph::framing framing{ph::fixed<64>, {.hop = 16, .window = ph::hann(48), .convention = convention}};
    const auto mask = make_sample<float>(ex, random, ph::stft(x, framing).shape()).tensor;

    const auto masked = [&](const auto& signal, const auto& gain) {
      return ph::istft(ph::stft(signal, framing) * gain, framing, signal.extent(-1));
    };
    const auto [grad_x, grad_mask] = ph::vjp(masked, g, x, mask);

    CHECK(is_one_kernel(ph::explain(grad_x)));
    CHECK(is_one_kernel(ph::explain(grad_mask)));

    // The result is linear in each input, so <gradient, input> = <g, result> for any value of that input.
    const auto values = [&](const auto& e) { return exact(ph::to_vector(ex, e)); };
    const auto other_x = make_sample<float>(ex, random, x.shape());
    const auto other_mask = make_sample<float>(ex, random, mask.shape());
    CHECK(std::abs(inner_product(values(grad_x), other_x.flat) -
                   inner_product(values(masked(other_x.tensor, mask)), values(g))) < 1e-4);
    CHECK(std::abs(inner_product(values(grad_mask), other_mask.flat) -
                   inner_product(values(masked(x, other_mask.tensor)), values(g))) < 1e-4);
    CHECK(values(grad_x) == values(grad_x));
  }
}

TEST_CASE("the gradient of a loss with a functor is one kernel") {
  const test_executor ex;
  dice random{1};
  const ph::framing framing{ph::fixed<64>, {.hop = 16}};
  const auto x = make_sample<double>(ex, random, ph::shape{2, 300}, -3, 3).tensor;

  const auto loss = [&](const auto& signal) {
    return ph::mean(ph::let(ph::abs2(ph::stft(signal, framing)),
                            [](const auto& power) { return ph::log(1 + power) * ph::map(soft_gate{}, power); }));
  };
  const auto [slope] = ph::grad(loss, x);

  CHECK(is_one_kernel(ph::explain(slope)));
  CHECK(ph::explain(slope).fused_transforms == 2);
  const double before = ph::to_vector(ex, loss(x))[0], steepness = ph::to_vector(ex, ph::sum(slope * slope))[0];
  ph::assign(ex, x, x - 0.01 * slope);
  CHECK((before - ph::to_vector(ex, loss(x))[0]) / (0.01 * steepness) == doctest::Approx(1).epsilon(1e-3));
}

}  // namespace gradients_tests
