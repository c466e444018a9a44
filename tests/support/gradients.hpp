// vjp against central differences, in double.
#pragma once
#include <tuple>

#include "testing.hpp"

// Re <a, b>.
inline long double inner_product(const reference::row& a, const reference::row& b) {
  return b.empty() ? 0 : naive::sum(zip(a, b, [](auto x, auto y) { return x * conj(y); })).real();
}

// The largest error, relative to the norms, in the slope of <formula(inputs...), g> for a random g, along a few random
// directions in each input. The inputs are tensors of double or complex<double>. A wrong shape gives infinity.
template <class Formula, class... T, int... Ranks>
double gradient_error(const test_executor& ex, dice& random, const Formula& formula,
                      const ph::tensor<T, Ranks>&... inputs) {
  constexpr double step = 1e-6;
  const auto result = formula(inputs...);
  const auto g = make_sample<ph::detail::element_t<std::remove_const_t<decltype(result)>>>(ex, random, result.shape());
  const auto gradients = ph::vjp(formula, g.tensor, inputs...);

  double worst = 0;
  const auto check = [&]<int Nth>(ph::detail::constant<Nth> /*input*/) {
    auto moved = std::make_tuple(inputs...);
    auto& input = std::get<Nth>(moved);
    using V = typename std::remove_reference_t<decltype(input)>::value_type;
    if (std::get<Nth>(gradients).shape() != input.shape()) return void(worst = INFINITY);
    const reference::row gradient = exact(ph::to_vector(ex, std::get<Nth>(gradients)));
    const std::vector<V> start = ph::to_vector(ex, input);
    for (int trial = 0; trial < 3; ++trial) {
      const std::vector<V> direction = random.noise<V>(input.size());
      const auto at = [&](double distance) {
        std::vector<V> values = start;
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += distance * direction[i];
        input = ph::evaluate(ex, ph::view(values, input.shape()));
        return inner_product(exact(ph::to_vector(ex, std::apply(formula, moved))), g.flat);
      };
      const long double slope = (at(step) - at(-step)) / (2 * step);
      const auto error = static_cast<double>(std::abs(slope - inner_product(gradient, exact(direction))) /
                                             (1 + std::sqrt(inner_product(gradient, gradient))));
      worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    }
  };
  ph::detail::unrolled<sizeof...(T)>(check);
  return worst;
}

// What central differences with that step are good for.
inline constexpr double difference_tolerance = 1e-7;
