// The multi-resolution STFT loss and its gradients, against the values that support/stft_loss_values.py prints.
#include "support/testing.hpp"

namespace stft_loss_tests {
namespace {

// Two signals with energy in every bin, which end in silence.
template <class Real>
ph::tensor<Real, 2> chirps(const test_executor& ex, double rate, index_t samples) {
  std::vector<Real> values(2 * samples);
  for (index_t n = 0; n < 2 * samples; ++n)
    if (const auto square = static_cast<double>(n * n); n % samples < samples * 2 / 3)
      values[n] = static_cast<Real>(std::sin(rate * square) + std::fmod(square, 101) / 400);
  return ph::evaluate(ex, ph::view(values, {2, samples}));
}

// Three of its samples, its norm, and its product with a cosine.
template <class Real>
double error_of_summary(const test_executor& ex, const ph::tensor<Real, 2>& gradient, const reference::row& expected) {
  const reference::row g = exact(ph::to_vector(ex, gradient));
  long double squares = 0, product = 0;
  for (std::size_t n = 0; n < g.size(); ++n) squares += norm(g[n]), product += g[n].real() * std::cos(n);
  return reference::relative_error({g[0], g[1], g[g.size() / 2 + 7], std::sqrt(squares), product}, expected);
}

auto two_small_resolutions() {
  const ph::framing fused{ph::fixed<64>, {.hop = 11, .window = ph::hann(40), .convention = ph::convention::torch}};
  const ph::framing tiled{30, {.hop = 7, .convention = ph::convention::torch}};
  return ph::multi_resolution_stft_loss{
      {.spectral_convergence = 0.5, .log_magnitude = 2, .linear_magnitude = 3, .epsilon = 0.01}, fused, tiled};
}

template <class Distance, class Signal>
auto loss_and_gradient(const Distance& distance, const Signal& x, const Signal& y) {
  return ph::tie(distance(x, y), std::get<0>(ph::grad([&](const auto& p) { return distance(p, y); }, x)));
}

// Their kernels are too large to be compiled for every executor.
template <bool OnHost>
void check_on_the_host_alone() {
  if constexpr (OnHost) {
    using Real = std::conditional_t<OnHost, double, void>;
    using Single = std::conditional_t<OnHost, float, void>;
    const test_executor ex;
    const auto prediction = chirps<Real>(ex, 0.001, 2500), target = chirps<Real>(ex, 0.0007, 2500);
    const ph::tensor<Real, 0> loss{ex, {}};
    const ph::tensor<Real, 2> gradient{ex, prediction.shape()};
    const ph::multi_resolution_stft_loss distance{};
    const auto [toward] = ph::grad([&](const auto& y) { return distance(y, target); }, prediction);
    ph::assign(ex, ph::tie(loss, gradient), ph::tie(distance(prediction, target), toward));
    CHECK(error_of(ex, loss, {2.384960447405}) < 1e-11);
    CHECK(error_of_summary(ex, gradient,
                           {0.3406863601969, -0.3554567113479, -0.02948792543369, 7.242679262884, 0.00937013449844}) <
          1e-8);

    for (const auto& shape : {ph::shape{1, 1025}, ph::shape{16, 24000}, ph::shape{1, 1 << 28}, ph::shape{4096, 8192}}) {
      const ph::tensor_view<Real, 2, test_executor::space> signal{prediction.data(), shape, {}};
      const ph::schedule plan = ph::explain(loss_and_gradient(distance, signal, signal));
      CAPTURE(plan);
      CHECK((plan.kernels <= 12 && plan.scratch_bytes <= sizeof(Real) * shape.size() / 4));
    }

    const auto small = two_small_resolutions();
    const auto a = chirps<Single>(ex, 0.001, 300), b = chirps<Single>(ex, 0.0007, 300);
    CHECK(error_of(ex, small(a, b), {2.492757132358}) < tolerance<float>);
    const auto [at_target] = ph::grad([&](const auto& y) { return small(a, y); }, b);
    CHECK(error_of_summary(ex, ph::evaluate(ex, at_target),
                           {0.01721805172425, -0.03264471411364, 0.01812118231713, 0.4828462598891, 0.3121205702413}) <
          1e-5);
  }
}

}  // namespace

TEST_CASE("the loss and its gradient are auraloss's, with resolutions and weights of the user's own") {
  const test_executor ex;
  const auto distance = two_small_resolutions();
  const auto x = chirps<double>(ex, 0.001, 300), y = chirps<double>(ex, 0.0007, 300);
  const ph::tensor<double, 0> loss{ex, {}};
  const ph::tensor<double, 2> gradient{ex, x.shape()};
  const auto compare = [&](const ph::tensor<double, 2>& prediction, const ph::tensor<double, 2>& target) {
    ph::assign(ex, ph::tie(loss, gradient), loss_and_gradient(distance, prediction, target));
    return ph::to_vector(ex, loss)[0];
  };
  CHECK(std::abs(compare(x, y) - 2.492757132358) < 1e-11);
  CHECK(error_of_summary(ex, gradient,
                         {-0.0170252072641, 0.03315358474384, 0.00542723981378, 0.4284078895561, 0.01323342801911}) <
        1e-11);

  // A norm of 0 and a bin below epsilon have a gradient of 0.
  const std::vector<double> zeros(600);
  const auto silence = ph::evaluate(ex, ph::view(zeros, {2, 300}));
  for (const auto& target : {y, silence}) {
    CHECK(compare(target, target) == 0);
    CHECK(ph::to_vector(ex, gradient) == zeros);
  }
  CHECK(compare(silence, y) > 1);
  CHECK(ph::to_vector(ex, gradient) == zeros);

  const std::vector<double> nans(600, NAN);
  CHECK(std::isnan(compare(ph::evaluate(ex, ph::view(nans, {2, 300})), y)));
}

TEST_CASE("Parallel WaveGAN's resolutions take few kernels and little scratch, and a target has a gradient too") {
  check_on_the_host_alone<on_host>();
}

TEST_CASE("the loss refuses signals that it cannot compare, and options that make no sense") {
  const test_executor ex;
  const auto distance = two_small_resolutions();
  const auto signal = [&](index_t batch, index_t samples) { return ph::tensor<double, 2>{ex, {batch, samples}}; };
  CHECK_REFUSED(ph::shape_error, "(2, 300) does not fit a target of shape (1, 300)",
                distance(signal(2, 300), signal(1, 300)));
  CHECK_REFUSED(ph::shape_error, "32 samples is too short", distance(signal(2, 32), signal(2, 32)));
  CHECK_REFUSED(ph::shape_error, "no bins to compare", distance(signal(0, 300), signal(0, 300)));
  CHECK_REFUSED(ph::argument_error, "epsilon must be from", ph::multi_resolution_stft_loss{{.epsilon = 0}});
  CHECK_REFUSED(ph::argument_error, "a weight must be from", ph::multi_resolution_stft_loss{{.log_magnitude = NAN}});
}

}  // namespace stft_loss_tests
