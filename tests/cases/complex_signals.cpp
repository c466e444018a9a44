// The two-sided STFT, its inverse and Welch's estimate, against the references for real signals.
#include "support/layouts.hpp"
#include "support/stft_checks.hpp"

namespace complex_signal_tests {

namespace {

constexpr reference::number unit{0, 1};

// By linearity, from the one-sided transforms of the two parts.
reference::row two_sided_stft(const reference::row& z, const reference::stft_options& options) {
  const auto of_real = reference::stft(zip(z, z, [](auto a, auto) { return a.real(); }), options),
             of_imag = reference::stft(zip(z, z, [](auto a, auto) { return a.imag(); }), options);
  const index_t n = options.n_fft;
  reference::row bins;
  for (std::size_t f = 0; f < of_real.size(); ++f)
    for (index_t k = 0; k < n; ++k)
      bins.push_back(2 * k <= n ? of_real[f][k] + unit * of_imag[f][k]
                                : conj(of_real[f][n - k]) + unit * conj(of_imag[f][n - k]));
  return bins;
}

[[maybe_unused]] reference::row two_sided_istft(const reference::row& bins, const reference::stft_options& options,
                                                index_t length) {
  const index_t n = options.n_fft;
  reference::rows of_real, of_imag;
  for (const reference::row& frame : reference::split(bins, n)) {
    reference::row mirror;
    for (index_t k = 0; k < n; ++k) mirror.push_back(conj(frame[(n - k) % n]));
    of_real.push_back(zip(frame, mirror, [](auto a, auto b) { return (a + b) / 2.0L; }));
    of_imag.push_back(zip(frame, mirror, [](auto a, auto b) { return (a - b) / (2.0L * unit); }));
  }
  return zip(reference::istft(of_real, options, length), reference::istft(of_imag, options, length),
             [](auto re, auto im) { return re + unit * im; });
}

// The transform, the inverse of any spectrum, and a mask between the two, in any convention and memory layout.
template <class Real, class Length>
void check_two_sided(const test_executor& ex, Length n_fft, unsigned seed) {
  CAPTURE(seed);
  using Sample = ph::complex<Real>;
  dice random{seed};
  const stft_problem problem = random_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const index_t channels = random.pick({1, 2, 8}), frames = framing.frames(problem.samples);
  const index_t length = framing.samples(frames) - random.between(0, framing.samples(frames) / 2);
  const std::vector<Sample> samples = random.noise<Sample>(channels * problem.samples);
  const laid_out<Sample, 2> z{ex, {channels, problem.samples}, any_order<2>(random), samples};
  const laid_out<Sample, 2> result{ex, {channels, length}, any_order<2>(random)};
  const laid_out<Sample, 3> spectrum{ex, {channels, frames, index_t{n_fft}}, any_order<3>(random)};

  const auto Z = ph::stft(z.view(), framing);
  const reference::row bins = each_row(reference::split(exact(samples), problem.samples),
                                       [&](const auto& row) { return two_sided_stft(row, problem.reference); });
  ph::assign(ex, spectrum.view(), Z);
  CHECK(reference::relative_error(spectrum.values(), bins) < tolerance<Real>);

  const auto squares = each_row(reference::split(times(bins, bins), frames * n_fft),
                                [&](const auto& item) { return two_sided_istft(item, problem.reference, length); });
  const auto masked = ph::istft(Z * spectrum.view(), framing, length, ph::two_sided);
  ph::assign(ex, result.view(), masked);
  CHECK(reference::relative_error(result.values(), squares) < 2 * tolerance<Real>);
  if constexpr (!std::is_integral_v<Length>) CHECK(ph::explain(result.view(), masked).kernels == 1);
}

}  // namespace

TEST_CASE("a spectrum with the other number of sides is refused") {
  const test_executor ex;
  const ph::framing framing{16, {.hop = 4}};
  const ph::tensor<cfloat, 2> all{ex, {5, 16}}, half{ex, {5, 9}};
  CHECK_REFUSED(ph::shape_error, "pass two_sided", ph::istft(all, framing));
  CHECK_REFUSED(ph::shape_error, "(16), as n_fft 16 needs when two_sided", ph::istft(half, framing, ph::two_sided));
  CHECK_REFUSED(ph::shape_error, "pass two_sided", ph::istft_part(all, framing, 5, {0, 16}));
  CHECK_REFUSED(ph::shape_error, "pass two_sided", ph::stft_adjoint(all, framing, 16));
  CHECK(ph::istft(all, framing, ph::two_sided).shape() == ph::istft(half, framing, {}).shape());
}

// Each formula takes seconds to compile, so the executors share them out. The emulator runs them all.
#if defined(__CUDACC__) || defined(PHASOR_TEST_EMULATOR)

TEST_CASE("a complex signal has all its bins, in every convention and layout") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 16; ++seed) check_two_sided<float>(ex, ph::fixed<64>, seed);
}

TEST_CASE("two-sided transforms of run-time lengths, odd ones too, in double") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 12; ++seed) check_two_sided<double>(ex, index_t{15 + seed}, seed);
}

TEST_CASE("each complex item of a ragged batch comes back") {
  const test_executor ex;
  dice random{4};
  const ph::framing framing{ph::fixed<64>, {.hop = 16}};
  auto z = make_sample<cfloat>(ex, random, ph::shape{2, 200});
  const auto lengths = tensor_of<int>(ex, {200, 131});
  std::fill(z.flat.begin() + 200 + 131, z.flat.end(), 0);
  const auto Z = ph::stft(ph::ragged{z.tensor, lengths}, framing);
  CHECK(Z.values.extent(-1) == 64);
  CHECK(error_of(ex, ph::istft(Z, framing, lengths, 200, ph::two_sided).values, z.flat) < tolerance<float>);
}

TEST_CASE("the two-sided adjoints move a transform across an inner product") {
  const test_executor ex;
  dice random{5};
  const ph::framing framing{ph::fixed<64>, {.hop = 24, .pad_mode = ph::pad_mode::reflect}};
  const auto z = make_sample<cfloat>(ex, random, ph::shape{300});
  const auto Z = make_sample<cfloat>(ex, random, ph::shape{13, 64});
  const auto inner = [&](const auto& e, const reference::row& with) {
    const auto terms = zip(exact(ph::to_vector(ex, e)), with, [](auto a, auto b) { return a * conj(b); });
    return std::reduce(terms.begin(), terms.end());
  };
  CHECK(reference::relative_error({inner(ph::stft(z.tensor, framing), Z.flat)},
                                  {conj(inner(ph::stft_adjoint(Z.tensor, framing, 300, ph::two_sided), z.flat))}) <
        1e-5);
  CHECK(reference::relative_error({inner(ph::istft(Z.tensor, framing, 300, ph::two_sided), z.flat)},
                                  {conj(inner(ph::istft_adjoint(z.tensor, framing, 13), Z.flat))}) < 1e-5);
}

#endif
#ifndef __CUDACC__

TEST_CASE("the example of complex signals: a filter that keeps the upper sideband") {
  const test_executor ex;
  const auto tone = [](int phase) { return ph::polar(1.0F, static_cast<float>(phase)); };
  std::vector<cfloat> samples(4000);
  for (int i = 0; i < 4000; ++i) samples[i] = tone(i) + tone(-2 * i);
  const auto iq = tensor_of<cfloat>(ex, samples);

  const ph::framing framing{ph::fixed<512>, {.hop = 128}};
  const auto Z = ph::stft(iq, framing);  // [frames, 512]
  const auto upper = ph::istft(Z * (ph::fftfreq(512) > 0), framing, iq.extent(-1), ph::two_sided);

  const std::vector<cfloat> found = ph::to_vector(ex, upper);
  for (const int i : {512, 2001, 3400}) CHECK(ph::abs(found[i] - tone(i)) < 1e-5);
}

TEST_CASE("a real signal gives all its bins when asked") {
  const test_executor ex;
  dice random{1};
  const stft_problem problem = random_problem(random, 64);
  const auto x = make_sample<float>(ex, random, ph::shape{problem.samples});
  const auto X = ph::stft(x.tensor, ph::framing{ph::fixed<64>, problem.options}, ph::two_sided);
  CHECK(error_of(ex, X, two_sided_stft(x.flat, problem.reference)) < tolerance<float>);
}

TEST_CASE("welch of a complex signal doubles no bin, and removes a complex trend") {
  const test_executor ex;
  dice random{2};
  constexpr index_t width = 12, hop = 5, frames = 7;
  const auto z = make_sample<cfloat>(ex, random, ph::shape{(frames - 1) * hop + width}, 0, 1);
  const ph::window taper = ph::hamming(width);
  const reference::row weights = exact(taper.samples()), squares = times(weights, weights);
  const auto total = [](const reference::row& terms) { return std::reduce(terms.begin(), terms.end()); };
  reference::row time;
  for (index_t i = 0; i < width; ++i) time.emplace_back(i - (width - 1) / 2.0L);

  for (const auto detrend : {ph::detrend_mode::none, ph::detrend_mode::constant, ph::detrend_mode::linear}) {
    reference::row expected(16);
    for (index_t f = 0; f < frames; ++f) {
      reference::row frame(z.flat.begin() + f * hop, z.flat.begin() + f * hop + width);
      const auto level = detrend == ph::detrend_mode::none ? 0 : total(frame) / reference::number{width};
      const auto slope = detrend == ph::detrend_mode::linear ? total(times(frame, time)) / total(times(time, time)) : 0;
      frame = zip(frame, time, [&](auto value, auto t) { return value - level - slope * t; });
      expected = zip(expected, reference::dft(times(frame, weights), 16, -1),
                     [&](auto sum, auto bin) { return sum + norm(bin) / (8.0L * frames * total(squares)); });
    }
    const ph::welch_options options{.hop = hop, .window = taper, .sample_rate = 8, .detrend = detrend};
    CHECK(error_of(ex, ph::welch(z.tensor, ph::fixed<16>, options), expected) < tolerance<float>);
  }
}

TEST_CASE("parts and streams of a complex signal have the bits of the whole") {
  const test_executor ex;
  dice random{3};
  const ph::framing framing{ph::fixed<64>, {.hop = 24, .pad_mode = ph::pad_mode::reflect}};
  const auto z = make_sample<cfloat>(ex, random, ph::shape{300}).tensor;
  const auto Z = ph::evaluate(ex, ph::stft(z, framing));
  const std::vector<cfloat> whole = ph::to_vector(ex, ph::istft(Z, framing, ph::two_sided));

  const auto samples = ph::samples_needed(framing, 300, {2, 6}), frames = ph::frames_needed(framing, 13, {90, 170});
  CHECK(ph::to_vector(ex, ph::stft_part(ph::slice(z, samples.begin, samples.end), framing, 300, {2, 6})) ==
        ph::to_vector(ex, ph::slice<0>(Z, 2, 6)));
  const auto part = ph::istft_part(ph::slice<0>(Z, frames.begin, frames.end), framing, 13, {90, 170}, ph::two_sided);
  CHECK(ph::to_vector(ex, part) == std::vector(whole.begin() + 90, whole.begin() + 170));

  using executor = test_executor;
  ph::stft_stream<executor, 64, 0, ph::complex<float>> analysis{ex, framing};
  ph::istft_stream<executor, 64, 0, ph::complex<float>> synthesis{ex, framing};
  std::vector<cfloat> streamed;
  const auto play = [&](const auto& chunk) {
    for (const cfloat sample : ph::to_vector(ex, chunk)) streamed.push_back(sample);
  };
  for (index_t start = 0, size = 0; start < 300; start += size, size += 13)
    play(synthesis.push(ph::evaluate(ex, analysis.push(ph::slice(z, start, start + size)))));
  play(synthesis.push(ph::evaluate(ex, analysis.flush())));
  play(synthesis.flush());
  CHECK(streamed == whole);
}

#endif

}  // namespace complex_signal_tests
