// Compiled by nvcc where there is one, and otherwise as plain C++.
#include "training.hpp"

#include <chrono>
#include <cmath>
#include <phasor/phasor.hpp>
#include <random>

#include "common/executor_choice.hpp"
#include "common/progress_bar.hpp"

namespace {

namespace ph = phasor;

constexpr ph::index_t longest_excerpt = 1 << 14;

// The model has two weights for each frequency, which turn a bin's level into its gain.
struct gated {
  ph::framing<512> framing{ph::fixed<512>, {.hop = 128}};
  float typical_power;  // of a bin

  auto operator()(const auto& noisy, const auto& slope, const auto& bias) const {
    const auto masked = ph::let(ph::stft(noisy, framing), [&](const auto& X) {
      return X * ph::sigmoid(slope * ph::log(ph::abs2(X) / typical_power + 1e-6F) + bias);
    });
    return ph::istft(masked, framing, noisy.extent(-1));
  }
};

template <class Executor>
class adam {
 public:
  adam(const Executor& ex, const ph::shape<2>& shape, double rate)
      : ex_{ex}, mean_{ex, shape}, square_{ex, shape}, rate_{rate} {
    ph::assign(ex, ph::tie(mean_, square_), ph::tie(0.0F, 0.0F));
  }

  void step(const ph::tensor<float, 2>& weights, const ph::tensor<float, 2>& gradient) {
    ++steps_;
    const auto mean = 0.9 * mean_ + 0.1 * gradient;
    const auto square = 0.99 * square_ + 0.01 * gradient * gradient;
    const double size = rate_ * std::sqrt(1 - std::pow(0.99, steps_)) / (1 - std::pow(0.9, steps_));
    ph::assign(ex_, ph::tie(weights, mean_, square_),
               ph::tie(weights - size * mean / (ph::sqrt(square) + 1e-12), mean, square));
  }

 private:
  Executor ex_;
  ph::tensor<float, 2> mean_, square_;
  double rate_, steps_ = 0;
};

template <class Executor>
training_result train_on(const Executor& ex, const std::vector<float>& clean_samples,
                         const std::vector<float>& noise_samples, ph::index_t seen, const training_settings& settings) {
  const auto clean = ph::evaluate(ex, ph::view(clean_samples)), noise = ph::evaluate(ex, ph::view(noise_samples));
  const float noise_power = ph::to_vector(ex, ph::mean(noise * noise))[0];
  const gated model{.typical_power = 192 * noise_power};  // the sum of the window's squares

  const ph::shape shape{2, model.framing.bins()};
  const ph::tensor<float, 2> weights{ex, shape}, gradient{ex, shape};
  ph::assign(ex, weights, 0.0F);
  const auto slope = ph::take<0>(weights, 0), bias = ph::take<0>(weights, 1);
  adam optimiser{ex, shape, settings.learning_rate};

  // The loss and its gradients are expressions, so they are made once and read each new excerpt.
  const ph::index_t length = std::min(longest_excerpt, seen);
  const ph::tensor<float, 1> target{ex, {length}}, noisy{ex, {length}}, losses{ex, {settings.steps}};
  const auto loss = [&](const auto& a, const auto& b) {
    return ph::mean(ph::abs2(model(noisy, a, b) - target)) / noise_power;
  };
  const auto [by_slope, by_bias] = ph::grad(loss, slope, bias);
  const auto results = ph::tie(by_slope, by_bias, 10 * ph::log10(loss(slope, bias)));

  training_result result;
  std::mt19937 engine{1};
  std::uniform_int_distribution<ph::index_t> starts{0, seen - length};
  progress_bar bar{"Training", static_cast<double>(settings.steps), settings.progress};
  const auto start = std::chrono::steady_clock::now();
  for (ph::index_t step = 0; step < settings.steps; ++step) {
    const ph::index_t in_clean = starts(engine), in_noise = starts(engine);
    const auto excerpt = ph::slice(clean, in_clean, in_clean + length);
    ph::assign(ex, ph::tie(target, noisy), ph::tie(excerpt, excerpt + ph::slice(noise, in_noise, in_noise + length)));
    ph::assign(ex, ph::tie(ph::take<0>(gradient, 0), ph::take<0>(gradient, 1), ph::take(losses, step)), results);
    optimiser.step(weights, gradient);
    if (step % 64 == 0) ex.synchronize();  // keeps the bar honest
    bar.advance(1);
  }
  result.losses = ph::to_vector(ex, losses);
  result.seconds = std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  result.schedule = to_string(ph::explain(by_bias));
  result.cleaned = ph::to_vector(ex, model(ph::evaluate(ex, clean + noise), slope, bias));
  return result;
}

}  // namespace

training_result train(const std::vector<float>& clean, const std::vector<float>& noise, std::int64_t seen,
                      const training_settings& settings) {
  return on_best_executor(settings.host_only, [&](const auto& ex, const std::string& name) {
    training_result result = train_on(ex, clean, noise, seen, settings);
    result.executor = name;
    return result;
  });
}
