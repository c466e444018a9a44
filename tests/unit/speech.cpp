// What speech pipelines cost on a GPU, formulas that need only the host, and the code of docs/speech.md.
#include <algorithm>
#include <iostream>

#include "support/testing.hpp"

namespace speech_tests {
namespace {

const ph::host_executor host;

// Only its shape is looked at.
auto audio_of(index_t seconds) {
  static const float sample = 0;
  return ph::host_view(&sample, {1, 16000 * seconds}, {0, 0});
}

bool is_one_kernel(const ph::schedule& plan) { return plan.kernels == 1 && plan.scratch_bytes == 0; }

}  // namespace

TEST_CASE("speech features need no more memory for ten hours than for a minute") {
  const ph::framing framing{ph::fixed<400>, {.hop = 160}};
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80});
  const std::vector<int> lengths{1000};
  for (const index_t seconds : {60, 36000}) {
    const auto x = audio_of(seconds);
    CHECK(is_one_kernel(ph::explain(ph::power_to_decibels(mel(ph::abs2(ph::stft(x, framing)))))));
    CHECK(is_one_kernel(ph::explain(ph::keras_ctc_features{}(ph::ragged{x, ph::view(lengths)}).values)));

    const ph::schedule whisper = ph::explain(ph::whisper_log_mel{}(x));
    CHECK(whisper.fused_transforms == 1);
    CHECK(whisper.scratch_bytes < 17 << 10);
    const auto [features, frames] = ph::whisper_log_mel{}(ph::ragged{x, ph::view(lengths)});
    CHECK(ph::explain(ph::tie(features, frames)).scratch_bytes < 17 << 10);
  }
}

TEST_CASE("a ragged round trip and a step of Griffin-Lim are one kernel each") {
  const ph::framing framing{ph::fixed<400>, {.hop = 160}};
  const auto x = audio_of(1);
  const std::vector<int> lengths{1000};
  const auto [X, frames] = ph::stft(ph::ragged{x, ph::view(lengths)}, framing);
  CHECK(is_one_kernel(ph::explain(ph::istft(ph::ragged{X * ph::abs(X), frames}, framing).values)));
  CHECK(ph::explain(ph::istft(ph::ragged{X * ph::abs(X), frames}, framing).values).fused_transforms == 2);

  const ph::tensor<float, 3> magnitude{host, X.shape()};
  CHECK(is_one_kernel(ph::explain(ph::griffin_lim_step(magnitude, x, x, framing))));
}

TEST_CASE("the presets give each item of a ragged batch what it gets alone") {
  dice random{1};
  const std::vector<int> lengths{700, 1500, 1039};
  const auto x = make_sample<float>(host, random, ph::shape{3, 1500}).tensor;
  const ph::ragged batch{x, ph::view(lengths)};
  const auto check = [&](const auto& preset) {
    const auto [all, frames] = preset(batch);
    const auto features = ph::evaluate(host, all);
    for (int i = 0; i < 3; ++i) {
      const auto alone = preset(ph::slice(ph::slice<0>(x, i, i + 1), 0, lengths[i]));
      CHECK(ph::to_vector(host, frames)[i] == alone.extent(1));
      reference::row expected = exact(ph::to_vector(host, alone));
      expected.resize(static_cast<std::size_t>(features.size() / 3));
      CHECK(error_of(host, ph::slice<0>(features, i, i + 1), expected) < 1e-6);
    }
  };
  check(ph::whisper_log_mel{});
  check(ph::kaldi_fbank{{.snip_edges = false}});
}

TEST_CASE("the guide to speech") {
  const ph::host_executor gpu;
  const auto x = ph::evaluate(gpu, ph::cast<float>(ph::sin(ph::iota(ph::shape{2, 16000}) * 0.2)));
  const ph::framing framing{ph::fixed<400>, {.hop = 160}};
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80});
  const auto log_mel = ph::power_to_decibels(mel(ph::abs2(ph::stft(x, framing))));
  std::cout << ph::explain(log_mel) << '\n';
  CHECK(ph::explain(log_mel).stages[0] == "fused: rfft 400, filterbank, store; 202 rows, 10 threads each");

  const ph::whisper_log_mel whisper{80};
  const auto input_features = ph::permute<0, 2, 1>(whisper(ph::pad(x, 0, 480000 - x.extent(-1))));
  CHECK(input_features.shape() == ph::shape{2, 80, 3000});
  CHECK(ph::explain(input_features).scratch_bytes < 1000);

  const auto lengths = tensor_of<int>(gpu, {16000, 1600});
  const ph::tensor<float, 3> features{gpu, log_mel.shape()};
  const ph::tensor<index_t, 1> counts{gpu, {2}};
  const auto [X, frames] = ph::stft(ph::ragged{x, lengths}, framing);
  const auto normalised = ph::standardize<-2>(ph::ragged{ph::power_to_decibels(mel(ph::abs2(X))), frames});
  ph::assign(gpu, ph::tie(features, counts), ph::tie(normalised.values, normalised.lengths));
  CHECK(ph::explain(normalised.values).fused_transforms == 1);
  CHECK(ph::to_vector(gpu, counts) == std::vector<index_t>{101, 11});

  const ph::inverse_filterbank unmel{mel};
  const auto magnitude = ph::sqrt(unmel(ph::decibels_to_power(log_mel)));
  const auto restored = ph::griffin_lim(gpu, magnitude, framing, {.iterations = 60});
  CHECK(std::abs(naive::var(exact(ph::to_vector(gpu, restored))) - 0.5L) < 0.1);  // the power of a sine
}

TEST_CASE("a filterbank's operand may have parts that no transform gave") {
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80});
  const auto frames = ph::frame(audio_of(1), 400, 160);
  const auto shares = mel(ph::abs2(ph::rfft(frames, ph::fixed<400>))) / ph::sum<-1>(ph::abs2(frames), ph::keepdims);
  CHECK(ph::explain(ph::dct(shares, 13)).kernels == 1);
}

TEST_CASE("a ragged floor looks at no other item") {
  const std::vector<float> levels{0, -10, -20, -100, -110, 0};
  const std::vector<int> lengths{3, 2};
  const auto clipped = ph::clip_below_peak(ph::ragged{ph::view(levels, {2, 3}), ph::view(lengths)}, 15);
  CHECK(ph::to_vector(host, clipped.values) == std::vector<float>{0, -10, -15, -100, -110, 0});
}

TEST_CASE("Kaldi's features of a constant are its floor") {
  const auto level = ph::evaluate(host, ph::broadcast_to(1000.0F, {1, 400}));
  CHECK(error_of(host, ph::kaldi_fbank{}(ph::slice(level, 0, 400)), reference::row(23, std::log(0x1p-23L))) < 1e-6);
}

TEST_CASE("decibels convert both ways") {
  const auto power = tensor_of<double>(host, {100, 0.5, 0});
  CHECK(error_of(host, ph::power_to_decibels(power, 1e-3), exact<long double>({20, -3.01029995663981195214L, -30})) <
        1e-15);
  CHECK(error_of(host, ph::decibels_to_power(ph::power_to_decibels(power)), exact<double>({100, 0.5, 1e-10})) < 2e-15);
}

TEST_CASE("mel bands that hold no bin are zeros") {
  // torchaudio's melscale_fbanks, with every bin in every band.
  const auto dense = [](index_t n_fft, const ph::mel_options& options) {
    const auto mel = [](long double hertz) { return std::log(1 + hertz / 700); };
    const auto corner = [&](index_t i) {
      return 700 * std::expm1(std::lerp(mel(options.low), mel(options.high.value_or(0)), i / (options.bands + 1.0L)));
    };
    reference::row weights;
    for (index_t band = 0; band < options.bands; ++band) {
      for (index_t bin = 0; bin <= n_fft / 2; ++bin) {
        const long double hertz = 16000.0L * bin / n_fft, peak = corner(band + 1);
        const long double foot = corner(hertz < peak ? band : band + 2);
        weights.emplace_back(std::max(0.0L, (hertz - foot) / (peak - foot)));
      }
    }
    return weights;
  };
  const auto check = [&](index_t n_fft, index_t bands, double low, double high) {
    const ph::mel_options options{16000, bands, low, high, ph::mel_convention::torchaudio, true};
    const std::vector<double> weights = ph::mel_filterbank(n_fft, options).weights();
    CHECK(reference::relative_error(exact(weights), dense(n_fft, options)) < 1e-13);
    return weights;
  };
  const std::vector<double> past_nyquist = check(1024, 64, 0, 14000);
  CHECK(std::count(past_nyquist.end() - 513, past_nyquist.end(), 0) == 513);
  check(128, 80, 0, 8000);
  check(16, 300, -100, 9000);
  CHECK(ph::kaldi_fbank{{.bands = 300}}(audio_of(1)).extent(-1) == 300);
}

TEST_CASE("a mel bank is not built densely") {
  const ph::filterbank mel = ph::mel_filterbank(1 << 17, {.sample_rate = 16000, .bands = 1 << 15});
  CHECK(mel.bands() == 1 << 15);
  CHECK_REFUSED(ph::shape_error, "32768 * 65537 values is over the limit", mel.weights());
  CHECK_REFUSED(ph::shape_error, "over the limit", ph::inverse_filterbank{mel});
}

TEST_CASE("an absurd size is refused before any work") {
  const char* const limit = "over the limit of 1073741824";
  const ph::tensor<float, 2> x{host, {4, 10}};
  for (const index_t n : {(index_t{1} << 30) + 1, index_t{1} << 40, index_t{INT64_MAX}}) {
    CAPTURE(n);
    for (const auto make : {ph::hann, ph::hamming, ph::blackman, ph::bartlett})
      CHECK_REFUSED(ph::shape_error, limit, make(n, ph::symmetry::periodic));
    for (const auto make : {ph::povey, ph::vorbis, ph::rectangular}) CHECK_REFUSED(ph::shape_error, limit, make(n));
    CHECK_REFUSED(ph::shape_error, limit, ph::kaiser(n, 8));
    CHECK_REFUSED(ph::shape_error, limit, ph::framing{n, {.hop = 4, .window = ph::hann(16)}});
    CHECK_REFUSED(ph::shape_error, limit, ph::mel_filterbank(n, {.sample_rate = 16000, .bands = 80}));
    CHECK_REFUSED(ph::shape_error, limit, ph::whisper_log_mel{n});
  }
  const index_t huge = (index_t{1} << 40) + 1;
  CHECK_REFUSED(ph::shape_error, limit, ph::window{ph::iota(huge)});
  CHECK_REFUSED(ph::shape_error, limit, ph::dct(audio_of(3)));
  CHECK_REFUSED(ph::shape_error, limit, ph::assign(host, x, ph::slice(ph::irfft(x, huge), 0, 10)));
  CHECK_REFUSED(ph::out_of_memory, "to_vector: out of host memory",
                ph::detail::allocating("to_vector", 1, []() -> int { throw std::bad_alloc{}; }));
}

TEST_CASE("bad speech options are refused") {
  const ph::tensor<float, 2> x{host, {4, 10}};
  const ph::mel_options mel{.sample_rate = 16000, .bands = 8};
  CHECK_REFUSED(ph::shape_error, "the shape (4, 10) does not end in 201", ph::mel_filterbank(400, mel)(x));
  CHECK_REFUSED(ph::shape_error, "8 bands are more than the 5 bins", ph::mel_filterbank(8, mel));
  CHECK_REFUSED(ph::argument_error, "sample rate must be positive", ph::mel_filterbank(400, {.bands = 8}));
  CHECK_REFUSED(ph::argument_error, "from 0 to 8000, not 9000", ph::mel_filterbank(400, {16000, 8, 0, 9000}));
  CHECK_REFUSED(ph::shape_error, "unless allow_empty_bands is set", ph::mel_filterbank(8, mel));
  CHECK_REFUSED(ph::argument_error, "unless allow_empty_bands is set", ph::mel_filterbank(400, {16000, 8, 0, 9000}));
  CHECK_REFUSED(ph::argument_error, "inf is not on the mel scale",
                ph::mel_filterbank(400, {16000, 8, 0, INFINITY, {}, true}));
  CHECK_REFUSED(ph::argument_error, "below 100, not 100", ph::mel_filterbank(400, {16000, 8, 100, 100}));
  CHECK_REFUSED(ph::shape_error, "3 weights do not have the shape (2, 2)", ph::filterbank(2, 2, {1, 2, 3}));
  CHECK_REFUSED(ph::argument_error, "weight 1 is not finite", ph::filterbank(1, 2, {1, NAN}));
  CHECK_REFUSED(ph::shape_error, "cannot take 11 coefficients of 10 values", ph::dct(x, 11));
  CHECK_REFUSED(ph::shape_error, "odd and at least 3, not 4", ph::deltas(x, 4));
  CHECK_REFUSED(ph::argument_error, "the range must be from 0", ph::clip_below_peak(x, -1));
  CHECK_REFUSED(ph::shape_error, "frames of 200 samples need n_fft 256", ph::kaldi_fbank{{.sample_rate = 8000}});
}

}  // namespace speech_tests
