// Bessel functions and exponential integrals against their series in long double, and the remainder operator.
#include <numbers>
#include <phasor/ops/special_functions.hpp>

#include "support/testing.hpp"

namespace special_function_tests {

namespace {

using wide = long double;
constexpr wide euler = std::numbers::egamma_v<wide>, pi = std::numbers::pi_v<wide>;

wide scaled_bessel(int order, wide x) {
  const wide size = std::abs(x), sign = order == 1 && x < 0 ? -1 : 1;
  if (size > 1e18L) return sign / std::sqrt(2 * pi) / std::sqrt(size);
  wide sum = 0, term = std::exp(-size / 2) * (order == 0 ? 1 : size / 2);
  for (int k = 1; term > sum * 1e-22L; ++k) sum += std::exchange(term, term * x * x / (4 * k * (k + order)));
  return sign * sum * std::exp(-size / 2);
}

// Ei(x), which for a negative x cancels unless it is small.
wide integral_series(wide x) {
  wide sum = 0, term = 1;
  for (int k = 1; k < 40 + 3 * std::abs(x); ++k) sum += (term *= x / k) / k;
  return euler + std::log(std::abs(x)) + sum;
}

wide scaled_e1(wide x) {
  if (x <= 1) return -integral_series(-x) * std::exp(x);
  wide fraction = x;
  for (int k = 300; k > 0; --k) fraction = x + k / (1 + k / fraction);
  return 1 / fraction;
}

// The worst error, in units of the last place. What overflows must be the same infinity.
template <class Real, class Reference>
double worst_error(const std::vector<Real>& arguments, const std::vector<Real>& found, const Reference& reference) {
  using limits = std::numeric_limits<Real>;
  double worst = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const wide expected = reference(wide{arguments[i]});
    if (found[i] == static_cast<Real>(expected)) continue;
    const wide unit = std::max<wide>(std::ldexp(wide{limits::epsilon()}, std::ilogb(expected)), limits::denorm_min());
    const auto error = static_cast<double>(std::abs(found[i] - expected) / unit);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

// Zeros must have one sign, and NaN matches NaN.
template <class T>
bool same(const std::vector<T>& found, const std::vector<std::type_identity_t<T>>& expected) {
  return std::equal(found.begin(), found.end(), expected.begin(), expected.end(), [](T a, T b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  });
}

struct log_mmse {
  float noise;
  PHASOR_HOST_DEVICE float operator()(float& clean, float power) const {
    const float gamma = power / noise + 1e-6F;
    const float xi = 0.98F * clean / noise + 0.02F * (gamma > 1 ? gamma - 1 : 0) + 1e-3F;
    const float gain = xi / (1 + xi) * std::exp(ph::exp1(gamma * xi / (1 + xi)) / 2);
    clean = gain * gain * power;
    return gain;
  }
};

}  // namespace

TEST_CASE_TEMPLATE("special functions are right to a few units in the last place", Real, float, double) {
  using limits = std::numeric_limits<Real>;
  const test_executor ex;
  dice random{1};
  // Either side of where the pieces meet, and of where a plain exponential and then the results overflow.
  std::vector<Real> arguments{1, 1 + limits::epsilon(), 8, 8 + 8 * limits::epsilon(), 64, 89, 91, 91.875, 92, 93, 94};
  arguments.insert(arguments.end(), {710, 713.875, 714, 716, 717, 750, limits::denorm_min(), limits::min(), 1e-10F});
  for (const double high : {0.35, 2.0, 12.0, 100.0, 720.0})
    for (const Real x : random.noise<Real>(100, high < 1 ? 0 : 0.4, high)) arguments.push_back(x);
  const auto check = [&](const auto& e, const auto& reference) {
    CHECK(worst_error(arguments, ph::to_vector(ex, e), reference) < 7);
  };
  const auto x = tensor_of<Real>(ex, arguments);
  check(ph::i0(x), [](wide v) { return scaled_bessel(0, v) * std::exp(v); });
  check(ph::i1(x), [](wide v) { return scaled_bessel(1, v) * std::exp(v); });
  check(ph::exp1(x), [](wide v) { return scaled_e1(v) * std::exp(-v); });
  check(ph::expi(x), integral_series);

  arguments.insert(arguments.end(), {1e20F, 1e30F, limits::max()});
  check(ph::exp1e(tensor_of<Real>(ex, arguments)), scaled_e1);
  for (Real& argument : arguments) argument = -argument;
  const auto negative = tensor_of<Real>(ex, arguments);
  check(ph::i0e(negative), [](wide v) { return scaled_bessel(0, v); });
  check(ph::i1e(negative), [](wide v) { return scaled_bessel(1, v); });
  check(ph::expi(negative), [](wide v) { return -scaled_e1(-v) * std::exp(v); });

  // The series cancels at the root of Ei, so these values are mpmath's.
  arguments = {0x1.7d7294p-2F, 0x1.7d7296p-2F};
  check(ph::expi(tensor_of<Real>(ex, arguments)),
        [](wide v) { return v < 0x1.7d7295p-2L ? -6.787686634145400182e-8L : 4.823941154538120236e-8L; });
}

TEST_CASE_TEMPLATE("special functions have SciPy's values at the ends of their domains", Real, float, double) {
  const test_executor ex;
  constexpr Real inf = INFINITY, nan = NAN, most = std::numeric_limits<Real>::max();
  const auto x = tensor_of<Real>(ex, {0, inf, -inf, nan}), huge = tensor_of<Real>(ex, {most, -most});
  CHECK(same(ph::to_vector(ex, ph::i0(x)), {1, nan, nan, nan}));
  CHECK(same(ph::to_vector(ex, ph::i1(x)), {0, nan, nan, nan}));
  CHECK(same(ph::to_vector(ex, ph::i0e(x)), {1, 0, 0, nan}));
  CHECK(same(ph::to_vector(ex, ph::i1e(x)), {0, 0, -0.0, nan}));
  CHECK(same(ph::to_vector(ex, ph::exp1(x)), {inf, 0, nan, nan}));
  CHECK(same(ph::to_vector(ex, ph::exp1e(x)), {inf, 0, nan, nan}));
  CHECK(same(ph::to_vector(ex, ph::expi(x)), {-inf, inf, -0.0, nan}));
  CHECK(same(ph::to_vector(ex, ph::i0(huge)), {inf, inf}));
  CHECK(same(ph::to_vector(ex, ph::i1(huge)), {inf, -inf}));
  CHECK(same(ph::to_vector(ex, ph::exp1(huge)), {0, nan}));
  CHECK(same(ph::to_vector(ex, ph::expi(huge)), {inf, -0.0}));
  static_assert(std::is_same_v<decltype(ph::i0(Real{})), Real> && std::is_same_v<decltype(ph::i0(1)), double>);
}

TEST_CASE("the MMSE gains") {
  const test_executor ex;
  const auto xi = tensor_of(ex, {0.01F, 1, 1000}), gamma = tensor_of(ex, {0.5F, 2, 5000});

  const auto wiener = xi / (1 + xi);
  const auto v = wiener * gamma;
  const auto stsa = sqrt(std::numbers::pi * v) / (2 * gamma) * ((1 + v) * ph::i0e(v / 2) + v * ph::i1e(v / 2));
  const auto log_spectral = wiener * exp(ph::exp1(v) / 2);

  // From mpmath, with the unscaled functions.
  CHECK(error_of(ex, stsa, reference::row{0.125017912, 0.640959788, 0.999051}) < tolerance<float>);
  CHECK(error_of(ex, log_spectral, reference::row{0.105702966, 0.557967137, 0.999000999}) < tolerance<float>);
}

TEST_CASE("a log-MMSE mask takes noise away from a burst") {
  const test_executor ex;
  std::vector<float> samples = dice{2}.noise<float>(2048, -0.1, 0.1);
  reference::row burst(2048);
  for (int i = 1024; i < 2048; ++i) burst[i] = std::sin(0.7 * i), samples[i] += static_cast<float>(burst[i].real());
  const auto x = tensor_of(ex, samples);
  const ph::framing framing{ph::fixed<64>, {.hop = 32}};
  const float noise_power = 24 * 0.01F / 3;
  const auto X = ph::stft(x, framing);

  const auto enhanced = ph::istft(X * ph::recur(log_mmse{noise_power}, 0.0, ph::abs2(X)).values, framing);

  CHECK(error_of(ex, enhanced, burst) < 0.6 * reference::relative_error(exact(samples), burst));
}

TEST_CASE("the remainder of reals has the sign of the divisor") {
  const test_executor ex;
  constexpr float inf = INFINITY;
  const auto a = tensor_of(ex, {5.5, -5.5, 5.5, -5.5, 4, -4, -1e-30F, 1, 1, -1, inf, NAN, 1e30F});
  const auto b = tensor_of(ex, {2, 2, -2, -2, -2, 2, 1, 0, inf, inf, 1, 1, 7});
  CHECK(same(ph::to_vector(ex, a % b), {1.5, 0.5, -0.5, -1.5, -0.0, 0, 1, NAN, 1, inf, NAN, NAN, 1}));

  // A formula of an index stays in double until it meets the data.
  const auto phase =
      tensor_of(ex, {1}) * ((0.1 * ph::slice(ph::iota(1LL << 31), -1, ph::end)) % (2 * std::numbers::pi));
  CHECK(ph::to_vector(ex, phase) == std::vector{static_cast<float>(std::fmod(0.1 * INT32_MAX, 2 * std::numbers::pi))});
}

TEST_CASE("the remainder of integers is defined for every pair") {
  const test_executor ex;
  const auto a = tensor_of<int>(ex, {7, -7, 7, -7, 7, INT32_MIN, INT32_MIN, -1});
  const auto b = tensor_of<int>(ex, {3, 3, -3, -3, 0, -1, INT32_MAX, INT32_MIN});
  CHECK(ph::to_vector(ex, a % b) == std::vector{1, 2, -2, -1, 0, 0, INT32_MAX - 1, -1});
  CHECK(ph::to_vector(ex, (ph::iota(4) - 2) % std::size_t{3}) == std::vector<index_t>{1, 2, 0, 1});

  const auto natural = tensor_of<unsigned>(ex, {UINT32_MAX, 0});
  CHECK(ph::to_vector(ex, natural % 10) == std::vector{5U, 0U});
  CHECK(ph::to_vector(ex, natural % 0) == std::vector{0U, 0U});
  CHECK(ph::to_vector(ex, tensor_of<int>(ex, {-1}) % natural) == std::vector<index_t>{UINT32_MAX - 1, 0});
  CHECK_REFUSED(ph::argument_error, "remainder: the number -3 does not fit", natural % -3);
}

}  // namespace special_function_tests
