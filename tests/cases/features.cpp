// Filterbanks and the features made from them. The presets' numbers are in the conformance cases.
#include "support/testing.hpp"

namespace features_tests {
namespace {

using reference::row;

// Bands of any width and place, empty ones too.
ph::filterbank random_bank(dice& random, index_t bands, index_t bins) {
  std::vector<double> weights(static_cast<std::size_t>(bands * bins));
  for (index_t band = 0; band < bands; ++band) {
    const index_t first = band == 0 ? 0 : random.between(0, bins), end = band == 0 ? bins : random.between(first, bins);
    for (index_t bin = first; bin < end; ++bin) weights[band * bins + bin] = random.noise<double>(1, 0.1, 1)[0];
  }
  return {bands, bins, weights};
}

naive::array through(const ph::filterbank& bank, const naive::array& x) {
  return naive::product(x, bank.bands(),
                        [&](index_t band, index_t bin) { return bank.weights()[band * bank.bins() + bin]; });
}

naive::array back_through(const ph::filterbank& bank, const naive::array& x) {
  return naive::product(x, bank.bins(),
                        [&](index_t bin, index_t band) { return bank.weights()[band * bank.bins() + bin]; });
}

naive::array power(const naive::array& x) {
  return naive::map(x, [](auto bin) { return std::norm(bin); });
}

naive::array decibels(const naive::array& x) {
  return naive::map(x, [](auto value) { return 10 * std::log10(std::max(value.real(), 1e-10L)); });
}

}  // namespace

TEST_CASE("a filterbank of any shape, its logarithm and a DCT share the kernel of their transform") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    dice random{seed};
    const auto x = make_sample<float>(ex, random, ph::shape{2, random.between(1, 9), 40});
    const ph::filterbank bank = random_bank(random, seed < 3 ? 1 + 10 * seed : random.between(1, 21), 21);
    const index_t count = random.between(1, bank.bands());
    const auto cepstrum = ph::dct(ph::power_to_decibels(bank(ph::abs2(ph::rfft(x.tensor, ph::fixed<40>)))), count);
    const naive::array expected = dct(decibels(through(bank, power(naive::rfft(x.array(), 40)))), count);
    CHECK(error_of(ex, cepstrum, expected) < 2e-6);
    CHECK(ph::explain(cepstrum).kernels == 1);
  }
}

TEST_CASE("a filterbank may have more bands than bins") {
  const test_executor ex;
  dice random{5};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 5, 40});
  const naive::array bins = naive::rfft(x.array(), 40);
  for (const index_t bands : {22, 42, 43, 100}) {
    CAPTURE(bands);
    const ph::filterbank bank = random_bank(random, bands, 21);
    const naive::array levels = decibels(through(bank, power(bins)));
    const auto fused = ph::power_to_decibels(bank(ph::abs2(ph::rfft(x.tensor, ph::fixed<40>))));
    CHECK(error_of(ex, fused, levels) < 1e-6);
    CHECK(ph::explain(fused).kernels == 1);
    CHECK(ph::explain(fused).scratch_bytes == 0);
    CHECK(error_of(ex, ph::dct(fused, 13), dct(levels, 13)) < 2e-6);
    CHECK(error_of(ex, ph::power_to_decibels(bank(ph::abs2(ph::rfft(x.tensor, 40)))), levels) < 1e-6);
  }
}

TEST_CASE("gains for bands are spread over their bins without leaving the kernel") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 5, 40});
  const naive::array bins = naive::rfft(x.array(), 40);
  for (const index_t bands : {1, 3, 8, 30}) {
    const ph::filterbank bank = random_bank(random, bands, 21);
    const auto masked = ph::let(ph::rfft(x.tensor, ph::fixed<40>), [&](const auto& X) {
      return ph::irfft(X * bank.adjoint(bank(ph::abs2(X))), ph::fixed<40>);
    });
    CHECK(error_of(ex, masked, naive::irfft(bins * back_through(bank, through(bank, power(bins))), 40)) < 1e-6);
    CHECK(ph::explain(masked).kernels == 1);
  }
}

TEST_CASE("the inverse of a filterbank gives back any spectrum that its bands span") {
  const test_executor ex;
  dice random{2};
  // The later ones have bands that are empty, and others that depend on each other.
  for (const index_t bands : {12, 50, 200}) {
    const ph::filterbank bank =
        ph::mel_filterbank(128, {.sample_rate = 48000, .bands = bands, .allow_empty_bands = true});
    const naive::array spectrum = back_through(bank, {{3, bands}, exact(random.noise<double>(3 * bands, 0, 1))});
    std::vector<float> levels;
    for (const auto& level : through(bank, spectrum).values) levels.push_back(static_cast<float>(level.real()));
    CHECK(error_of(ex, ph::inverse_filterbank{bank}(ph::evaluate(ex, ph::view(levels, {3, bands}))), spectrum) < 1e-5);
  }
}

TEST_CASE("a floor below each item's peak works in its destination, unless that is also read") {
  const test_executor ex;
  dice random{3};
  const ph::filterbank bank = random_bank(random, 10, 21);
  const auto x = make_sample<float>(ex, random, ph::shape{2, 30, 40});
  const auto clipped = ph::clip_below_peak(ph::power_to_decibels(bank(ph::abs2(ph::rfft(x.tensor, ph::fixed<40>)))), 6);

  const naive::array expected =
      naive::clip_below_peak(decibels(through(bank, power(naive::rfft(x.array(), 40)))), {-2, -1}, 6);
  CHECK(error_of(ex, clipped, expected) < 1e-6);
  CHECK(ph::explain(clipped).scratch_bytes == 2 * sizeof(float));

  const auto over_input = ph::slice(x.tensor, 5, 15);
  ph::assign(ex, over_input, clipped);
  CHECK(error_of(ex, over_input, expected) < 1e-6);
}

TEST_CASE("de-emphasis undoes pre-emphasis at any length") {
  const test_executor ex;
  dice random{4};
  for (const index_t samples : {1, 2, 17, 64, 3001}) {
    CAPTURE(samples);
    const auto x = make_sample<float>(ex, random, ph::shape{2, samples});
    const auto lifted = ph::evaluate(ex, ph::preemphasis(x.tensor, 0.9));
    CHECK(error_of(ex, lifted, naive::filter(x.array(), -1, 1, 0, "constant", [](const row& near) {
                     return near[1] - 0.9L * near[0];
                   })) < 1e-6);
    CHECK(error_of(ex, ph::deemphasis(lifted, 0.9), x.flat) < 1e-6);
  }
}

TEST_CASE("Griffin-Lim from a seed converges, sooner with momentum, and repeats itself") {
  const test_executor ex;
  const ph::framing framing{ph::fixed<40>, {.hop = 10}};
  const reference::stft_options same{"librosa", 40, 10, framing.window().samples(), true, false, "constant", false};
  const auto magnitudes = [&](const row& signal) {
    return naive::abs({{31, 21}, reference::join(reference::stft(signal, same))}).values;
  };
  row chirp;
  for (int i = 0; i < 300; ++i) chirp.emplace_back(std::sin(0.3 * i + 0.003 * i * i));
  const row wanted = magnitudes(chirp);
  std::vector<float> stored;
  for (const auto& magnitude : wanted) stored.push_back(static_cast<float>(magnitude.real()));
  const auto target = ph::evaluate(ex, ph::view(stored, {31, 21}));

  const auto run = [&](const ph::griffin_lim_options& options) {
    return exact(ph::to_vector(ex, ph::griffin_lim(ex, target, framing, options)));
  };
  const auto distance = [&](const row& signal) { return reference::relative_error(magnitudes(signal), wanted); };
  const row fast = run({.iterations = 16}), slow = run({.iterations = 16, .momentum = 0});
  CHECK(distance(slow) < distance(run({.iterations = 0})) / 2);
  CHECK(distance(fast) < distance(slow));
  CHECK(run({.iterations = 2}) == run({.iterations = 2}));
  CHECK(run({.iterations = 2}) != run({.iterations = 2, .seed = 1}));

  const ph::framing to_last_hop{ph::fixed<40>, {.hop = 10, .convention = ph::convention::tensorflow, .pad_end = true}};
  CHECK(ph::griffin_lim(ex, target, to_last_hop, {.iterations = 1}).size() == 310);

  CHECK_REFUSED(ph::shape_error, "a signal of 400 samples has 41 frames", run({.length = 400}));
  CHECK_REFUSED(ph::argument_error, "the momentum must be from 0 to 1", run({.iterations = 0, .momentum = -1}));
}

}  // namespace features_tests
