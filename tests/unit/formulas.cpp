// Compositions whose kernels other tests cover, so that the host alone checks their formulas.
#include <numbers>

#include "support/testing.hpp"

namespace {

constexpr double turn = 2 * std::numbers::pi;

struct tones {
  test_executor ex;

  template <class A, class B>
  double distance(const A& a, const B& b) const {
    return error_of(ex, a, exact(ph::to_vector(ex, b)));
  }

  // Three periods.
  ph::tensor<ph::complex<double>, 1> tone(index_t samples) const {
    return ph::evaluate(ex, exp(ph::j * ph::linspace(0, 3 * turn, samples, false)));
  }
};

}  // namespace

TEST_CASE_FIXTURE(tones, "the analytic signal of a cosine is its phasor, in one kernel") {
  const auto analytic = ph::hilbert(real(tone(16)), ph::fixed<16>);
  CHECK(distance(analytic, tone(16)) < 1e-14);
  CHECK(ph::explain(analytic).kernels == 1);
}

TEST_CASE_FIXTURE(tones, "a complex tone is resampled") {
  CHECK(distance(ph::resample(tone(10), 25), tone(25)) < 1e-14);
  CHECK_REFUSED(ph::shape_error, "does not have 16 samples", ph::resample(tone(10), ph::fixed<16>, 4));
}

TEST_CASE_FIXTURE(tones, "welch finds a tone's power under a linear trend") {
  const auto x = ph::evaluate(ex, 2 * cos(ph::iota(400) * (turn / 4)) + 0.5 * ph::iota(400));
  const auto power =
      ph::to_vector(ex, ph::welch(x, 100, {.scaling = ph::psd_scaling::spectrum, .detrend = ph::detrend_mode::linear}));
  CHECK(power[25] == doctest::Approx(2).epsilon(1e-4));
  CHECK(power[1] < 0.01);
  CHECK_REFUSED(ph::shape_error, "to fill the window, must be at least 512, not 400", ph::welch(x, 512));
  CHECK_REFUSED(ph::argument_error, "sample rate", ph::welch(x, 16, {.sample_rate = 0}));
}

TEST_CASE_FIXTURE(tones,
                  "a constant is centred exactly: in a ragged batch, in one part of a complex number, by welch") {
  const auto x = ph::evaluate(ex, ph::where(ph::iota(400) < 333, -13.8155106, 7.0));
  const ph::ragged batch{ph::unsqueeze<0>(x), tensor_of<int>(ex, {333})};
  CHECK(ph::to_vector(ex, ph::standardize<-1>(batch, 1e-12).values) == std::vector<double>(400));
  const auto constant = ph::evaluate(ex, ph::slice(x, 0, 333));
  CHECK(ph::to_vector(ex, real(ph::standardize<0>(constant + ph::j * ph::iota(333)))) == std::vector<double>(333));
  CHECK(ph::to_vector(ex, ph::welch(constant, 100)) == std::vector<double>(51));
}

TEST_CASE_FIXTURE(tones, "circular convolvers of one and three axes, with complex data or a complex kernel") {
  const auto impulse = ph::evaluate(ex, ph::cast<double>(ph::iota(ph::shape{2, 2, 3}) == 11));
  const auto z = ph::evaluate(ex, ph::reshape(tone(60), {3, 4, 5}));
  const ph::circular_convolver moves{ex, impulse, z.shape()};
  CHECK(distance(moves(z), ph::roll<0>(ph::roll<1>(ph::roll<2>(z, 2), 1), 1)) < 1e-14);

  const ph::circular_convolver picks{ex, tone(15), 15};
  CHECK(distance(picks(ph::evaluate(ex, real(tone(15)))), 7.5 * tone(15)) < 1e-14);
}

TEST_CASE_FIXTURE(tones, "explain tells two stored values apart, and the parts of a spectrum take one transform") {
  const ph::tensor<float, 2> a{ex, {4, 9}}, b{ex, {4, 9}};
  const auto inverse = [](const auto& x) { return ph::irfft(ph::cumsum<0>(x), ph::fixed<16>); };
  CHECK(ph::explain(inverse(a) + inverse(b)).fused_transforms == 2);
  CHECK(ph::explain(ph::view_as_real(ph::rfft(a, ph::fixed<16>))).fused_transforms == 1);
}

TEST_CASE_FIXTURE(tones, "a filter is one kernel in its own precision, for a complex signal too") {
  const ph::fir_filter pairs{ex, ph::cast<double>(ph::rectangular(2)), ph::fixed<16>};
  const auto z = tone(40);
  CHECK(distance(pairs(z, ph::convolve_mode::valid), ph::slice(z, 1, 40) + ph::slice(z, 0, 39)) < 1e-14);
  CHECK(ph::explain(pairs(z)).kernels == 1);
  CHECK(ph::explain(pairs(ph::tensor<float, 1>{ex, {40}})).kernels == 1);
  static_assert(std::is_same_v<decltype(ph::fir_filter{ex, ph::hann(5)}(ph::iota(9)))::value_type, float>);
  CHECK_REFUSED(ph::shape_error, "2049 taps need a block length of their own",
                ph::fir_filter{ex, ph::cast<double>(ph::rectangular(2049))});
  CHECK(ph::fftn(ph::tensor<float, 3>{ex, {2, 3, 4}}, {10, 6}).shape() == ph::shape{2, 10, 6});
}

TEST_CASE_FIXTURE(tones, "a window as the kernel, along another axis, takes the signal's precision") {
  const auto x = ramp(ex, ph::shape{3, 2});
  const auto y = ph::convolve<0>(x, ph::unsqueeze<1>(ph::rectangular(2)), ph::convolve_mode::valid);
  static_assert(std::is_same_v<decltype(y)::value_type, float>);
  CHECK(error_of(ex, y, reference::row{4, 6, 8, 10}) < 1e-6);
}

TEST_CASE("tiles hand on the sums of their own overlap-add, and not of one inside its frames") {
  const ph::host_executor ex;
  const auto x = ph::evaluate(ex, ph::random_normal(ph::shape{600, 512}, 1));
  const auto y = ph::evaluate(ex, ph::random_normal(ph::shape{600, 4, 128}, 2));
  const auto frames = ph::irfft(ph::rfft(x), 512) + ph::overlap_add(ph::cumsum(y), 128);
  CHECK(error_of(ex, ph::overlap_add(frames, 2),
                 exact(ph::to_vector(ex, ph::overlap_add(ph::evaluate(ex, frames), 2)))) < 1e-6);
}
