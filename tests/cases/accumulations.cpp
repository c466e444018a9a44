// Statistics over the frames of a transform, which store no spectrogram.
#include <array>

#include "support/over_time.hpp"

namespace accumulation_tests {
namespace {

using naive::array;

constexpr auto n = short_transform;

template <class Length>
void check_standardised(const test_executor& ex, Length length) {
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const auto X = ph::rfft(x, length);
    CHECK(error_of(ex, X * ph::standardize<-2>(abs(X), 0.1), bins * naive::standardize(abs(bins), {-2}, 0.1)) < 2e-6);
  });
}

template <class Length>
void check_channels(const test_executor& ex, Length length) {
  dice random{3};
  const registry_limit small_tiles{64 << 10};
  for (const auto& [items, channels, frames] : {std::array<index_t, 3>{5, 3, 4}, {2, 3, 900}, {2, 1, 9}, {2, 0, 9}}) {
    const auto x = make_sample<float>(ex, random, ph::shape{items, channels, frames, 8});
    const auto level = ph::recur(fading_mean{0.25F}, 0.0, abs(ph::rfft(x.tensor, length))).values;
    const auto total = ph::sum<1>(level, ph::keepdims);
    if (channels == 0) {
      CHECK(ph::to_vector(ex, total) == std::vector<float>(static_cast<std::size_t>(items * frames * 5)));
      continue;
    }
    const array levels = faded(abs(naive::rfft(x.array(), n)), 0.25, 0), sums = naive::reduce(levels, {-3}, naive::sum);
    CHECK(error_of(ex, total, sums) < 1e-6);
    CHECK(error_of(ex, level * total, levels * sums) < 1e-6);
    const auto change = ph::let(ph::sum<1>(level), [](const auto& all) { return all + ph::median_filter<-2>(all, 5); });
    CHECK(error_of(ex, change, (sums + naive::filter(sums, -2, 2, 2, "symmetric", naive::median)).values) < 1e-6);
  }
}

}  // namespace

TEST_CASE("a statistic that the formula uses again, with a fused transform") { check_standardised(test_executor{}, n); }
TEST_CASE("a statistic that the formula uses again, with a run-time length") {
  check_standardised(test_executor{}, index_t{n});
}

TEST_CASE("reductions over the frames alone, with the bins, and with everything") {
  const test_executor ex;
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const auto X = ph::rfft(x, n);
    CHECK(error_of(ex, ph::sum<-2>(X), naive::reduce(bins, {-2}, naive::sum).values) < 1e-6);
    CHECK(error_of(ex, ph::argmax<-2>(abs(X)), naive::reduce(abs(bins), {-2}, naive::argmax).values) == 0);
    CHECK(error_of(ex, ph::max<-2, -1>(abs(X)), naive::reduce(abs(bins), {-2, -1}, naive::max).values) < 1e-6);
    CHECK(error_of(ex, ph::mean(abs(X)), naive::reduce(abs(bins), {-3, -2, -1}, naive::mean).values) < 1e-6);
  });
  const ph::tensor<float, 3> no_frames{ex, {2, 0, 8}};
  CHECK(ph::to_vector(ex, ph::sum<-2>(ph::rfft(no_frames, n))) == std::vector<cfloat>(10));
  const ph::tensor<float, 3> no_signals{ex, {0, 5, 8}};
  CHECK(ph::to_vector(ex, ph::sum<0, 1>(ph::rfft(no_signals, n))) == std::vector<cfloat>(5));
}

TEST_CASE("a sum of a recurrence's values, whose segments straddle the tiles") {
  const test_executor ex;
  const auto check = [&](auto length) {
    for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
      const auto level = ph::recur(fading_mean{0.25F}, 0.0, abs(ph::rfft(x, length))).values;
      CHECK(error_of(ex, ph::sum<0, 1>(level), naive::reduce(faded(abs(bins), 0.25, 0), {-3, -2}, naive::sum).values) <
            1e-6);
    });
  };
  check(n);
  if constexpr (!on_host) check(index_t{n});
}

TEST_CASE("a variance over channels, and a sum over them and the bins, are one kernel") {
  const test_executor ex;
  dice random{2};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 3, 70, 8});
  const auto magnitudes = abs(ph::rfft(x.tensor, n));
  const array expected = abs(naive::rfft(x.array(), n));
  CHECK(error_of(ex, ph::var<1>(magnitudes), naive::reduce(expected, {-3}, naive::var).values) < 1e-6);
  CHECK(error_of(ex, ph::sum<1, 3>(magnitudes), naive::reduce(expected, {-3, -1}, naive::sum).values) < 1e-6);
  CHECK(ph::explain(ph::var<1>(magnitudes)).kernels == 1);
  CHECK(ph::explain(ph::sum<1, 3>(magnitudes)).kernels == 1);
}

TEST_CASE("a sum over channels that each have a recurrence, with a fused transform") {
  check_channels(test_executor{}, n);
}
TEST_CASE("a sum over channels that each have a recurrence, with a run-time length") {
  check_channels(test_executor{}, index_t{n});
}

TEST_CASE("a long segment of equal terms does not drift") {
  if (!on_host && repeats(10) < 10) return;
  const test_executor ex;
  const index_t signals = 2048, frames = on_host ? 4096 : 512;
  const auto total = ph::sum<-2>(ph::real(ph::rfft(ph::broadcast_to(0.1F, ph::shape{signals, frames, 1}), index_t{1})));
  CHECK(error_of(ex, total, naive::row(signals, 0.1F * static_cast<long double>(frames))) < 2e-6);
}

TEST_CASE("a signal with more frames than a fused kernel counts is refused") {
  const auto x = ph::broadcast_to(0.1F, ph::shape{600'000'000, 8});
  CHECK_REFUSED(ph::shape_error, "frames of a signal and not 600000000", ph::explain(ph::sum<-2>(ph::rfft(x, n))));
}

TEST_CASE("scratch does not grow with the audio") {
  const ph::framing framing{ph::fixed<400>, {.hop = 160}};
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 40});
  const ph::tensor<float, 2> one{test_executor{}, {1, 1}};
  const auto check = [&](const auto& formula, std::size_t most) {
    for (const index_t samples : {160'000, 1'600'000, 57'600'000})
      CHECK(ph::explain(formula(ph::broadcast_to(one, ph::shape{64, samples}))).scratch_bytes <= most);
  };
  check([&](const auto& x) { return ph::mfcc(mel(abs2(ph::stft(x, framing))), 13); }, 9 << 10);
  check(ph::whisper_log_mel{}, 9 << 10);
  check([&](const auto& x) { return ph::sum<0>(ph::wiener_mask(ph::stft(x, framing), 1.0).values); }, 64 << 20);
  check([](const auto& x) { return ph::sum<0>(ph::stft(x, ph::framing{400, {.hop = 160}})); }, 128 << 20);
  check([&](const auto& x) { return ph::hpss_masks(ph::stft(x, framing)).harmonic; }, 64 << 20);
}

}  // namespace accumulation_tests
