#include <complex>
#include <numbers>

#include "support/testing.hpp"

namespace elementwise_tests {

namespace {

using floats = std::vector<float>;
using reference::number;

template <class E>
using value_of = typename E::value_type;

struct blend {
  PHASOR_HOST_DEVICE float operator()(float from, float to, float by) const { return from + (to - from) * by; }
};

template <int Times, class E>
auto incremented(const E& e) {
  if constexpr (Times == 0) return e;
  else return incremented<Times - 1>(e + 1);
}

auto formula_of_temporaries(const test_executor& ex) {
  const auto a = tensor_of(ex, {5, 7}), b = tensor_of(ex, {1, 2});
  return (a - b) * 2 + tensor_of(ex, {100, 200});
}

}  // namespace

TEST_CASE("operands broadcast as in NumPy") {
  const test_executor ex;
  const auto column = ramp(ex, ph::shape{2, 1, 1});
  const auto rows = ramp(ex, ph::shape{2, 3});
  const auto sum = 10 * column + rows;
  CHECK(sum.shape() == ph::shape{2, 2, 3});
  CHECK(ph::to_vector(ex, sum) == floats{11, 12, 13, 14, 15, 16, 21, 22, 23, 24, 25, 26});

  ph::assign(ex, rows, tensor_of(ex, {7, 8, 9}));
  CHECK(ph::to_vector(ex, rows) == floats{7, 8, 9, 7, 8, 9});
  const ph::tensor<float, 0> one{ex, {}};
  ph::assign(ex, one, 2.5);
  CHECK(ph::to_vector(ex, rows * one) == floats{17.5, 20, 22.5, 17.5, 20, 22.5});
}

TEST_CASE("rows of every length are covered exactly") {
  const test_executor ex;
  for (const index_t width : {1, 2, 5, 127, 128, 129, 257, 70001}) {
    const auto x = ramp(ex, ph::shape{3, width});
    floats expected = ph::to_vector(ex, x);
    for (float& value : expected) value = -value;
    CHECK(ph::to_vector(ex, -x) == expected);
  }
}

TEST_CASE("literals and windows take the precision of the data") {
  const ph::tensor<float, 1> f;
  const ph::tensor<double, 1> d;
  const ph::tensor<cfloat, 1> z;
  static_assert(std::is_same_v<value_of<decltype(f * 0.5)>, float>);
  static_assert(std::is_same_v<value_of<decltype(d * 0.5F)>, double>);
  static_assert(std::is_same_v<value_of<decltype(f + d)>, double>);
  static_assert(std::is_same_v<value_of<decltype(z * d)>, ph::complex<double>>);
  static_assert(std::is_same_v<value_of<decltype(z * ph::sqrt(ph::hann(1)) * 0.5)>, cfloat>);
  static_assert(std::is_same_v<value_of<decltype(z * ph::where(f > 0, 1.0, 0.1))>, cfloat>);
  static_assert(std::is_same_v<value_of<decltype(2 * 3.14 * ph::j * f)>, ph::imaginary<float>>);
  static_assert(std::is_same_v<value_of<decltype(ph::hann(1) * 2)>, double>);

  const test_executor ex;
  CHECK(ph::to_vector(ex, tensor_of<double>(ex, {1}) * 0.1) == std::vector{0.1});
  CHECK(ph::to_vector(ex, tensor_of<int>(ex, {1, 3}) / 2) == std::vector{0.5, 1.5});
}

TEST_CASE("an unsigned operand does not turn a signed one unsigned") {
  using indices = std::vector<index_t>;
  const test_executor ex;
  const auto i = tensor_of<int>(ex, {-1, 5});
  const auto u = tensor_of<unsigned>(ex, {UINT32_MAX, 0});
  const auto wide = tensor_of<std::uint64_t>(ex, {UINT64_MAX, 5});
  CHECK(ph::to_vector(ex, ph::where(i < u, i - std::size_t{4}, ph::minimum(i, 2U) - u)) == indices{-5, 2});
  CHECK(ph::to_vector(ex, ph::concat<0>(i, u)) == indices{-1, 5, UINT32_MAX, 0});
  CHECK(ph::to_vector(ex, (i == wide) + 2 * (wide > -1) + 4 * (i < SIZE_MAX)) == std::vector{6, 7});
  CHECK(ph::to_vector(ex, ph::clip(u, -1, 9) - 1) == std::vector<unsigned>{8, UINT32_MAX});
  CHECK_REFUSED(ph::argument_error, "multiply: the number -1 does not fit", u * -1);
  CHECK_REFUSED(ph::argument_error, "where: the number -1 does not fit", ph::where(i < 0, u, -1));
  CHECK_REFUSED(ph::argument_error, "does not fit the array's signed", ph::minimum(i, SIZE_MAX));
  CHECK_REFUSED(ph::argument_error, "pad: the value must be from 0", ph::pad(u, 1, 1, ph::pad_mode::constant, -1));
  const auto add = [](auto& sum, auto term) { return sum += term; };
  static_assert(std::is_same_v<value_of<decltype(ph::recur<0>(add, 0U, i).state)>, index_t>);
}

// The emulator's sanitizer stops at any overflow that C++ leaves undefined.
TEST_CASE("integers wrap as in NumPy, but not their squares or means") {
  const test_executor ex;
  const auto i = tensor_of<int>(ex, {INT32_MIN, 65537});
  const auto samples = tensor_of<std::uint16_t>(ex, {65535, 2});
  const auto large = tensor_of<index_t>(ex, {INT64_MAX, INT64_MAX});
  CHECK(ph::to_vector(ex, abs(i) + i * i - -i) == std::vector{0, 262147});
  CHECK(ph::to_vector(ex, abs2(i) + samples * samples) == std::vector<index_t>{0x40000000FFFE0001, 0x100020005});
  CHECK(ph::to_vector(ex, ph::sum(large))[0] == -2);
  CHECK(ph::to_vector(ex, ph::mean(large))[0] == 0x1p63);
}

TEST_CASE("comparisons, logic and where") {
  const test_executor ex;
  const auto x = tensor_of(ex, {-1, 0, 2, NAN});
  const auto flags = 1 * (x < 0) + 2 * (x <= 0) + 4 * (x > 0) + 8 * (x >= 0) + 16 * (x == 0) + 32 * (x != 0);
  CHECK(ph::to_vector(ex, flags) == std::vector{35, 26, 44, 32});
  CHECK(ph::to_vector(ex, (x > -1 && !(x > 1)) || ph::isnan(x)) == std::vector{false, true, false, true});
  CHECK(ph::to_vector(ex, ph::where(ph::isfinite(x), x, ph::j)) == std::vector<cfloat>{-1, 0, 2, {0, 1}});
  const floats clipped = ph::to_vector(ex, ph::clip(x, -0.5, 1));
  CHECK(floats{clipped.begin(), clipped.end() - 1} == floats{-0.5, 0, 1});
  CHECK(std::isnan(clipped.back()));
}

// Each function has its own weight, so that no two can be mixed up unnoticed.
TEST_CASE("the real functions match the standard library's") {
  const test_executor ex;
  dice random{1};
  const auto sample = make_sample<double>(ex, random, ph::shape{200}, 0.05, 0.95);
  const auto mixture = [](const auto& x) {
    using namespace std;
    const auto powers = sqrt(x) + 2 * exp(x) + 3 * exp2(x) + 4 * expm1(x) + 5 * pow(x, 1.5) + 6 * hypot(x, 2);
    const auto logs = log(x) + 2 * log2(x) + 3 * log10(x) + 4 * log1p(x);
    const auto circular = sin(x) + 2 * cos(x) + 3 * tan(x) + 4 * asin(x) + 5 * acos(x) + 6 * atan(x) + 7 * atan2(x, -2);
    const auto rest =
        sinh(x) + 2 * cosh(x) + 3 * tanh(x) + 4 * floor(9 * x) + 5 * ceil(7 * x) + 6 * fmod(x, 0.25) + abs(-x);
    return powers + logs + circular + rest;
  };
  reference::row expected;
  for (const number& x : sample.flat) expected.emplace_back(mixture(x.real()));
  CHECK(error_of(ex, mixture(sample.tensor), expected) < 1e-15);

  const auto x = tensor_of(ex, {-1.5, 0, 2.5});
  CHECK(ph::to_vector(ex, ph::round(x) + 10 * ph::sign(x) + ph::sigmoid(0 * x)) == floats{-11.5, 0.5, 12.5});
}

TEST_CASE("the complex functions match the standard library's") {
  const test_executor ex;
  dice random{2};
  const auto a = make_sample<cfloat>(ex, random, ph::shape{200}), b = make_sample<cfloat>(ex, random, ph::shape{200});
  const auto z = a.tensor, w = b.tensor;
  const auto matches = [&](const auto& e, const auto& f) { return error_of(ex, e, zip(a.flat, b.flat, f)) < 1e-6; };
  CHECK(matches(z * w - conj(z) / w, [](number x, number y) { return x * y - conj(x) / y; }));
  CHECK(matches(exp(z) + 2 * log(w) + 3 * sqrt(z) + pow(w, 2.5),
                [](number x, number y) { return exp(x) + 2.0L * log(y) + 3.0L * sqrt(x) + pow(y, 2.5L); }));
  CHECK(matches(ph::polar(abs(z), angle(w)) + abs2(w) + ph::j * real(z) - imag(w) / ph::j, [](number x, number y) {
    return std::polar(abs(x), arg(y)) + norm(y) + number{0, x.real() + y.imag()};
  }));
}

TEST_CASE("the complex functions at exact, zero, huge, tiny and infinite arguments") {
  const test_executor ex;
  const auto of = [&](const auto& f, cfloat z, cfloat w = {}) {
    return ph::to_vector(ex, f(tensor_of<cfloat>(ex, {z}), tensor_of<cfloat>(ex, {w})))[0];
  };
  const auto close = [](cfloat got, std::complex<double> wanted) {
    return std::abs(got.re / wanted.real() - 1) < 1e-5 && std::abs(got.im / wanted.imag() - 1) < 1e-5;
  };
  constexpr float huge = 3e38F, tiny = 0x1p-149F;

  const auto divide = [](const auto& z, const auto& w) { return z / w; };
  CHECK(of(divide, {1, -2}, {-0.0F, 0}) == cfloat{INFINITY, -INFINITY});
  CHECK(of(divide, {1, 2}, {3, INFINITY}) == 0);
  CHECK(of(divide, {huge, huge}, {huge, -huge}) == cfloat{0, 1});
  CHECK(of(divide, {2 * tiny, 0}, {tiny, tiny}) == cfloat{1, -1});

  const auto power = [](const auto& z, const auto& w) { return pow(z, w); };
  CHECK(of(power, {3, 4}, 5) == cfloat{-237, -3116});
  CHECK(of(power, {1, 1}, -2) == cfloat{0, -0.5});
  CHECK(of(power, -4, 0.5) == cfloat{0, 2});
  CHECK((of(power, {NAN, 1}, 0) == 1 && of(power, 0, {2, 1}) == 0 && std::isnan(of(power, 0, -1).im)));

  const auto root = [](const auto& z, const auto& /*w*/) { return sqrt(z); };
  const auto logarithm = [](const auto& z, const auto& /*w*/) { return log(z); };
  for (const cfloat z : {cfloat{-huge, huge}, cfloat{tiny, -tiny}, cfloat{1, 1e-5F}}) {
    CHECK(close(of(root, z), std::sqrt(std::complex<double>{z.re, z.im})));
    CHECK(close(of(logarithm, z), std::log(std::complex<double>{z.re, z.im})));
  }
  CHECK(of(root, {NAN, -INFINITY}) == cfloat{INFINITY, -INFINITY});
  CHECK(of(logarithm, 0) == cfloat{-INFINITY});

  const auto exponential = [](const auto& z, const auto& /*w*/) { return exp(z); };
  CHECK((of(exponential, 100) == cfloat{INFINITY} && of(exponential, {-INFINITY, NAN}) == 0));
  for (const cfloat z : {cfloat{89, 0.8F}, cfloat{1, 1e-20F}})
    CHECK(close(of(exponential, z), std::exp(std::complex<double>{z.re, z.im})));
}

TEST_CASE("exp(j * phase) stays accurate for large phases") {
  const test_executor ex;
  dice random{3};
  for (const double largest : {3.0, 1e3, 7e6}) {
    const auto phase = make_sample<float>(ex, random, ph::shape{2000}, -largest, largest);
    const auto expected = zip(phase.flat, {number{0, 1}}, [](number x, number j) { return exp(j * x); });
    CHECK(error_of(ex, ph::exp(ph::j * phase.tensor), expected) < 1e-6);
  }
  // 1,800 Hz after 600 s, where floats are half a radian apart: a phase held in double is right.
  const auto seconds = tensor_of<double>(ex, {600 + 1 / 7200.0});
  CHECK(error_of(ex, ph::exp(ph::j * 2 * std::numbers::pi * 1800 * seconds), {number{0, 1}}) < 1e-8);
}

TEST_CASE("map takes any number of operands") {
  const test_executor ex;
  CHECK(ph::to_vector(ex, ph::map(blend{}, tensor_of(ex, {0, 10}), tensor_of(ex, {4}), 0.25)) == floats{1, 8.5});
}

// Compilers take exponential time over some ways of nesting types: see pack and mapped_run.
TEST_CASE("a deep expression compiles") {
  const test_executor ex;
  CHECK(ph::to_vector(ex, incremented<24>(tensor_of(ex, {1}))) == floats{25});
}

TEST_CASE("an expression keeps its operands alive") {
  const test_executor ex;
  CHECK(ph::to_vector(ex, formula_of_temporaries(ex)) == floats{108, 210});
}

TEST_CASE("copies of a tensor alias, and clones do not") {
  const test_executor ex;
  const auto original = tensor_of(test_executor{}, {1, 2});  // outlives its executor
  const std::vector others{original, original.clone(ex)};
  ph::assign(ex, original, 0);
  CHECK(ph::to_vector(ex, others[0]) == floats{0, 0});
  CHECK(ph::to_vector(ex, others[1]) == floats{1, 2});
}

TEST_CASE("host data arrives whatever its strides and type") {
  const test_executor ex;
  const floats values{1, 2, 3, 4, 5, 6};
  const auto transposed = ph::host_view(values.data(), {3, 2}, {1, 3});
  CHECK(ph::to_vector(ex, transposed) == floats{1, 4, 2, 5, 3, 6});
  const ph::tensor<double, 2> wide{ex, {2, 6}};
  ph::assign(ex, wide, ph::host_view(values.data() + 5, {6}, {-1}));
  CHECK(ph::to_vector(ex, wide) == std::vector<double>{6, 5, 4, 3, 2, 1, 6, 5, 4, 3, 2, 1});
  const std::vector<std::complex<float>> standard{{1, 2}, {3, 4}};
  CHECK(ph::to_vector(ex, ph::view(standard)) == std::vector<cfloat>{{1, 2}, {3, 4}});
}

TEST_CASE("16-bit types are stored, and computed in float") {
  const test_executor ex;
  const auto x = tensor_of(ex, {0.1F, -2049, 1e6F});
  const ph::tensor<ph::half, 1> half{ex, {3}};
  const ph::tensor<ph::bfloat16, 1> brain{ex, {3}};
  const ph::tensor<ph::pcm16, 1> pcm{ex, {3}};
  ph::assign(ex, ph::tie(half, brain, pcm), ph::tie(x, x, x));
  CHECK(ph::to_vector(ex, half * 1) == floats{0.0999755859375F, -2048, INFINITY});
  CHECK(ph::to_vector(ex, brain * 1) == floats{0.10009765625F, -2048, 999424});
  CHECK(ph::to_vector(ex, pcm * 32768) == floats{3277, -32768, 32767});
  const std::vector<std::int16_t> samples{-16384};
  CHECK(ph::to_vector(ex, ph::evaluate(ex, ph::as_pcm16(ph::view(samples))) * 1) == floats{-0.5});
}

}  // namespace elementwise_tests
