// Which precision a formula is computed in. That is settled in its type, so the host alone checks it.
#include <numbers>

#include "support/testing.hpp"

namespace precision_tests {

namespace {

constexpr double turn = 2 * std::numbers::pi;

template <class E>
constexpr bool has_double = false;
template <class Op, class... Operands>
constexpr bool has_double<ph::detail::node<Op, Operands...>> =
    (std::is_same_v<ph::detail::precision_t<typename ph::detail::node<Op, Operands...>::value_type>, double> || ... ||
     has_double<Operands>);

#define ALL_FLOAT(...) static_assert(!has_double<ph::detail::node_of<decltype(__VA_ARGS__)>>)

struct carriers {
  static constexpr index_t first = (1 << 25) + 1, count = 16;  // where floats no longer hold every index
  static constexpr double step = turn * 0.1234;
  test_executor ex;
  ph::tensor<float, 1> ones = tensor_of(ex, std::vector<float>(count, 1));
  decltype(ph::iota(count) + first) t = ph::iota(count) + first;

  template <class E, class F>
  void check(const E& e, const F& at) const {
    static_assert(std::is_same_v<ph::real_t<E>, float>);
    reference::row expected;
    for (index_t i = 0; i < count; ++i) expected.emplace_back(at(static_cast<double>(first + i)));
    CHECK(error_of(ex, e, expected) < 6e-8);
  }
};

}  // namespace

TEST_CASE_FIXTURE(carriers, "a formula of an index is computed in double, and rounded where it meets float data") {
  const auto phasor_at = [](double i) { return std::polar(1.0, step * i); };
  check(ones * exp(ph::j * t * step), phasor_at);
  check(ph::polar(ones, step * t), phasor_at);
  check(ones * sin(1e-9 * t * t), [](double i) { return std::sin(1e-9 * i * i); });
  check(ones * fmod(0.3 * ph::evaluate(ex, t), 1), [](double i) { return std::fmod(0.3 * i, 1); });
  check(ones * (0.5 * t - 0.5 * first), [](double i) { return (i - first) / 2; });
  check(ones * cos(ph::linspace(first, first + count - 1, count)), [](double i) { return std::cos(i); });
  check(ones * cos(ph::rfftfreq(30, 1 / 30.0) * 1e6), [](double i) { return std::cos((i - first) * 1e6); });
  CHECK(ph::to_vector(ex, ph::j * t * 0.5)[0].im == first / 2.0);
}

TEST_CASE("float data meets no double arithmetic unless a formula of an index asks for it") {
  const ph::tensor<float, 2> x;
  const ph::tensor<cfloat, 3> z;
  const ph::tensor<std::int16_t, 2> pcm;
  const ph::tensor<int, 1> lengths;
  const ph::ragged batch{x, lengths};
  const ph::framing by{ph::fixed<16>, {.hop = 4}};

  static_assert(has_double<decltype(x * sin(0.1 * ph::iota(1)))>);
  static_assert(!has_double<decltype(z * ph::rfft(sin(0.1F * ph::iota(1))))>);
  ALL_FLOAT(x * sqrt(ph::hann(1) * 0.5 + 1) * exp(ph::broadcast_to(2.0, ph::shape{1})));
  ALL_FLOAT(z * (ph::j * 16 * ph::rfftfreq(1)) * -ph::fftfreq(1) / ph::linspace(0, 1, 1));
  ALL_FLOAT(x * (pcm * 0.5 - 1) + ph::mean<-1>(lengths) + ph::var<-1>(ph::hann(1)));
  ALL_FLOAT(ph::var<-1>(batch) + ph::mean<-1>(batch) + ph::standardize<-1>(batch).values);
  ALL_FLOAT(ph::standardize<-1>(x) + ph::softmax(x) + ph::median(x) + ph::smooth(x > 0, ph::hann(1)));
  ALL_FLOAT(ph::welch<ph::psd_average::median>(x, 1) + ph::welch(x, 1));
  ALL_FLOAT(ph::hilbert(x) + ph::resample(x, 1) + ph::convolve(x, ph::hann(1)));
  ALL_FLOAT(ph::stft_adjoint(z, by, 1) + ph::istft(ph::istft_adjoint(x, by, 1), by));
  ALL_FLOAT(ph::kaldi_fbank{}(batch).values + ph::deltas(ph::mfcc(x, 1)) + ph::decibels_to_power(x));
  ALL_FLOAT(ph::deemphasis(ph::preemphasis(x)));
  ALL_FLOAT(ph::ratio_mask(z, z) * ph::complex_ratio_mask(z, z) * ph::sigmoid_mask(x) * ph::subtraction_mask(z, 0.1));
  ALL_FLOAT(ph::wiener_mask(z, 0.1).values * ph::gate_mask(z, 0.1).values * ph::hpss_masks(z).harmonic);
}

}  // namespace precision_tests
