// Masks with context: their values, and how many kernels they take.
#include "support/testing.hpp"

namespace masks_tests {

namespace {

using naive::array;
using naive::number;
using naive::row;

constexpr auto n = ph::fixed<16>;

struct spectra {
  test_executor ex;
  dice random{1};
  sample<float, 3> x = make_sample<float>(ex, random, ph::shape{3, 6, 16});
  decltype(ph::rfft(x.tensor, n)) X = ph::rfft(x.tensor, n);
  array bins = naive::rfft(x.array(), 16);

  template <class E>
  void check(const E& e, const array& expected, index_t kernels, index_t fused_transforms) const {
    const ph::schedule schedule = ph::explain(e);
    CAPTURE(schedule);
    CHECK(error_of(ex, e, expected) < 1e-6);
    CHECK(schedule.kernels == kernels);
    CHECK(schedule.fused_transforms == fused_transforms);
  }
};

array above(const array& values, const array& threshold) {
  return naive::zip(values, threshold, [](number a, number b) { return a.real() > b.real() ? 1 : 0; });
}

// Calls step(state, value) along the frames.
template <class Step>
array stepped(const array& values, const Step& step) {
  return naive::along(values, -2, values.extent(-2), [&](row line) {
    long double state = 0;
    for (number& value : line) value = step(state, value.real());
    return line;
  });
}

}  // namespace

TEST_CASE_FIXTURE(spectra, "a threshold at twice the mean over bins is one kernel") {
  const ph::framing framing{n, {.hop = 5}};
  const auto signal = make_sample<float>(ex, random, ph::shape{2, 61});
  const reference::stft_options options{"librosa", 16, 5, framing.window().samples(), true, false, "constant", false};
  const array S = {{2, 13, 9},
                   each_row(signal.rows(), [&](const row& r) { return reference::join(reference::stft(r, options)); })};
  const array mean = naive::reduce(abs(S), {-1}, naive::mean);
  const row kept = each_row(reference::split((S * above(abs(S), mean + mean)).values, 13 * 9),
                            [&](const row& r) { return reference::istft(reference::split(r, 9), options, 60); });

  const auto Y = ph::stft(signal.tensor, framing);
  const auto gated = ph::istft(Y * (abs(Y) > 2 * ph::mean<-1>(abs(Y), ph::keepdims)), framing);
  check(gated, {{2, 60}, kept}, 1, 2);
  CHECK(ph::explain(gated).scratch_bytes == 0);
  CHECK(ph::explain(ph::istft(Y * ph::wiener_mask(Y, 0.5).values, framing)).kernels == 1);
}

TEST_CASE_FIXTURE(spectra, "softmax, standardisation, running sums and filters along the bins stay in the kernel") {
  const auto by_triangle = [](const row& near) { return (near[0] + 2.0L * near[1] + near[2]) / 4.0L; };
  const array medians = naive::filter(abs(bins), -1, 2, 2, "symmetric", naive::median);
  const array shares = naive::softmax(naive::standardize(medians, {-1}, 1), -1);
  check(ph::smooth(ph::cumsum(ph::softmax(ph::standardize<-1>(ph::median_filter(abs(X), 5), 1))),
                   ph::window{std::vector{1.0, 2.0, 1.0}}),
        naive::filter(naive::cumsum(shares, -1), -1, 1, 1, "symmetric", by_triangle), 1, 1);
}

TEST_CASE_FIXTURE(spectra, "a reduction takes part of a row, or more than the group holds") {
  for (const index_t after : {0, 30}) {
    const array padded = naive::along(naive::slice(abs(bins), -1, 2, 5), -1, 5 + after,
                                      [&](const row& r) { return reference::pad(r, 0, after, "wrap"); });
    check(ph::sum<-1>(ph::pad(ph::slice(abs(X), 2, 7), 0, after, ph::pad_mode::wrap)),
          {{3, 6}, naive::reduce(padded, {-1}, naive::sum).values}, 1, 1);
  }
}

TEST_CASE_FIXTURE(spectra, "reductions by a part of a warp that is no power of two, by a block, and around cuFFT") {
  const auto peaks = [&](auto length) {
    const auto frames = make_sample<float>(ex, random, ph::shape{5, index_t{length}});
    const array expected = naive::reduce(abs(naive::rfft(frames.array(), length)), {-1}, naive::argmax);
    CHECK(error_of(ex, ph::argmax<-1>(abs2(ph::rfft(frames.tensor, length)), ph::keepdims), expected) == 0);
  };
  peaks(ph::fixed<400>);
  peaks(ph::fixed<1080>);
  peaks(index_t{601});
}

TEST_CASE_FIXTURE(spectra, "a reduction of a very long transform is as accurate as one of memory") {
  const auto power = abs2(ph::rfft(ph::slice(ph::reshape(x.tensor, {-1}), 0, 1), 1 << 19));
  CHECK(error_of(ex, ph::mean<-1>(power, ph::keepdims), row{std::norm(x.flat[0])}) < 2e-6);
}

TEST_CASE_FIXTURE(spectra, "a smoothed or averaged comparison takes the spectrum's precision") {
  const auto loud = abs(X) > 1;
  using softened = decltype(X * ph::smooth(loud, ph::rectangular(3)) * ph::mean<-1>(loud, ph::keepdims));
  static_assert(std::is_same_v<softened::value_type, cfloat>);
  static_assert(std::is_same_v<decltype(ph::wiener_mask(X, ph::tensor<double, 1>{}, {}, 0).values)::value_type, float>);
}

TEST_CASE_FIXTURE(spectra, "one mixture gives several sources, and several microphones give one") {
  const auto masks = make_sample<float>(ex, random, ph::shape{3, 2, 6, 9});
  check(ph::irfft(ph::separate(X, masks.tensor), n), naive::irfft(array{{3, 1, 6, 9}, bins.values} * masks.array(), 16),
        1, 2);

  for (const index_t microphones : {3, 65}) {
    const auto heard = make_sample<float>(ex, random, ph::shape{microphones, 2, 16});
    const auto weights = make_sample<cfloat>(ex, random, ph::shape{microphones, 1, 9});
    const array weighted =
        naive::map(weights.array(), [](number w) { return conj(w); }) * naive::rfft(heard.array(), 16);
    const array beam{{2, 9}, naive::reduce(weighted, {-3}, naive::sum).values};
    check(ph::irfft(ph::beamform(ph::rfft(heard.tensor, n), weights.tensor), n), naive::irfft(beam, 16),
          microphones == 3 ? 1 : 4, 2);
  }
}

TEST_CASE_FIXTURE(spectra, "the pointwise masks") {
  using floats = std::vector<float>;
  const auto a = tensor_of(ex, {3, 0, 0, -1e-30F}), b = tensor_of(ex, {-1, 2, 0, 1e-30F});
  CHECK(error_of(ex, ph::ratio_mask(a, b), row{0.9L, 0, 0.5, 0.5}) < 1e-6);
  CHECK(error_of(ex, ph::ratio_mask(a, b, 1), row{0.75, 0, 0.5, 0.5}) < 1e-6);
  CHECK(ph::to_vector(ex, ph::ratio_mask(a, b, INFINITY)) == floats{1, 0, 0, 0});
  CHECK(error_of(ex, ph::complex_ratio_mask(a, ph::j * b), row{{0, 3}, 0, 0, 0}) < 1e-6);
  CHECK(error_of(ex, ph::sigmoid_mask(tensor_of(ex, {-200, 0, 200}), 0.2), row{0.2L, 0.6L, 1}) < 1e-6);
  CHECK(error_of(ex, ph::subtraction_mask(a, 2.5, {.strength = 2, .floor = 0.1}), row{2 / 3.0L, 0.1L, 0.1L, 0.1L}) <
        1e-6);
  CHECK(ph::to_vector(ex, ph::subtraction_mask(a, 0.0)) == floats{1, 1, 1, 1});
  CHECK_REFUSED(ph::argument_error, "sigmoid_mask: the floor must be from 0 to 1, not 1.5", ph::sigmoid_mask(a, 1.5));
  CHECK_REFUSED(ph::argument_error, "harmonic margin", ph::hpss_masks(X, {.harmonic_margin = 0.5}));
}

TEST_CASE_FIXTURE(spectra, "the masks with state") {
  const array power = abs(bins) * abs(bins);
  const array gains = stepped(power, [](long double& clean, long double noisy) {
    const long double prior = 0.9L * clean / 2 + 0.1L * std::max(noisy / 2 - 1, 0.0L);
    const long double gain = std::max(prior / (1 + prior), 0.05L);
    clean = gain * gain * noisy;
    return gain;
  });
  check(ph::wiener_mask(X, 2.0, {.smoothing = 0.9, .floor = 0.05}).values, gains, 1, 1);

  const array open = naive::filter(above(power, {{}, {4}}), -1, 1, 1, "symmetric", naive::mean);
  const array gate = stepped(open, [](long double& level, long double target) {
    level += (target > level ? 0.75L : 0.25L) * (target - level);
    return 0.5L + level / 2;
  });
  check(ph::gate_mask(X, 4.0, {ph::rectangular(3), 0.25, 0.75, 0.5}).values, gate, 1, 1);
}

}  // namespace masks_tests
