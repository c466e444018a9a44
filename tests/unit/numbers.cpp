// Shapes, scalars and windows, which need no executor; and the host's own arithmetic.
#include <algorithm>
#include <complex>
#include <map>
#include <numbers>
#include <phasor/core/host_math.hpp>
#include <set>
#include <span>

#include "support/testing.hpp"

TEST_CASE("shapes take any integers, and refuse impossible ones at once") {
  const ph::shape shape{std::size_t{2}, short{3}, 4};
  CHECK((shape.size() == 24 && shape[-1] == 4 && to_string(shape) == "(2, 3, 4)"));
  CHECK_REFUSED(ph::shape_error, "no axis 3", shape[3]);
  CHECK_REFUSED(ph::shape_error, "(2, -1) has a negative extent", ph::shape{2, -1});
  const index_t big = index_t{1} << 32;
  CHECK_REFUSED(ph::shape_error, "overflows", ph::shape{big, big});
  const float one = 1;
  CHECK_REFUSED(ph::shape_error, "overflows", ph::host_view(&one, {big, 1}, {0, 0}) * ph::host_view(&one, {big}, {0}));
  CHECK_REFUSED(ph::shape_error, "overflows", ph::overlap_add(ph::host_view(&one, {big, 1}, {0, 0}), big));
  CHECK_REFUSED(ph::shape_error, "overflows", ph::pad(ph::host_view(&one, {1}), INT64_MAX, 1));
  CHECK_REFUSED(ph::shape_error, "overflow", ph::host_view(&one, {big}, {big}));
}

TEST_CASE("views check what they are given") {
  std::vector<float> values(6);
  CHECK(ph::view(std::span{values}, {2, values.size() / 2}).stride(0) == 3);
  CHECK_REFUSED(ph::shape_error, "shape (6) cannot take the shape (2, 4)", ph::view(values, {2, 4}));
  CHECK_REFUSED(ph::argument_error, "null", ph::host_view(static_cast<float*>(nullptr), {1}));
  CHECK_REFUSED(ph::argument_error, "aligned", ph::host_view(reinterpret_cast<std::complex<float>*>(&values[1]), {1}));
}

TEST_CASE("complex numbers mix with literals, j and the standard type") {
  const cfloat z = std::complex<float>{3, 4};
  static_assert(std::is_same_v<decltype(z * 0.5), cfloat>);
  static_assert(std::is_same_v<decltype(ph::j * 2.0), ph::imaginary<double>>);
  static_assert(ph::j * ph::j == -1);
  CHECK((1 + z * ph::j) == cfloat{-3, 3});
  CHECK((z * 1e30F) / (z * 1e30F) == cfloat{1});
  CHECK(abs(z * 1e30F) == doctest::Approx(5e30));
  const std::complex<float> back = conj(z);
  CHECK(back == std::complex<float>{3, -4});
}

// The host has a range reduction of its own, so this is the test of the GPU's.
TEST_CASE("wrap_phase is accurate up to 2^24") {
  dice random{1};
  for (const double largest : {4.0, 1e3, 1e5, 0x1p24}) {
    long double worst = 0, widest = 0;
    for (const float phase : random.noise<float>(20000, -largest, largest)) {
      const long double wrapped = ph::detail::wrap_phase(phase);
      worst = std::max(worst, abs(std::polar(1.0L, wrapped) - std::polar<long double>(1, phase)));
      widest = std::max(widest, std::abs(wrapped));
    }
    CHECK(worst < 3e-7);
    CHECK(widest < std::numbers::pi + 1e-7 * largest);
  }
}

TEST_CASE("the host's unit phasor is accurate up to 2^31, and a unit beyond") {
  using ph::detail::host_unit_phasor;
  dice random{1};
  for (const double largest : {1e-3, 4.0, 1e3, 0x1p24, 0x1.fffp30}) {
    long double worst = 0;
    for (const float phase : random.noise<float>(20000, -largest, largest)) {
      const cfloat unit = host_unit_phasor(phase);
      worst = std::max(worst, abs(reference::number{unit.re, unit.im} - std::polar<long double>(1, phase)));
    }
    CHECK(worst < (largest <= 0x1p24 ? 1.2e-7 : 1e-6));
  }
  CHECK(abs(host_unit_phasor(-3e38F)) == 1);
  for (const float phase : {NAN, INFINITY, -INFINITY})
    CHECK((std::isnan(host_unit_phasor(phase).re) && std::isnan(host_unit_phasor(phase).im)));
}

TEST_CASE("the host's log10 is accurate over the whole range, and treats special values as C's does") {
  using ph::detail::host_log10;
  int wrong = 0;
  for (std::uint32_t bits = 1; bits < 0x7F800000; bits += bits < 100 ? 1 : 9973) {
    const auto x = std::bit_cast<float>(bits);
    const double expected = std::log10(double{x}), unit = expected == 0 ? 0 : std::ldexp(1, std::ilogb(expected) - 23);
    wrong += !(std::abs(host_log10(x) - expected) <= 2 * unit);
  }
  CHECK(wrong == 0);
  for (int power = -30; power <= 30; ++power) CHECK(host_log10(static_cast<float>(std::pow(10.0, power))) == power);
  CHECK((host_log10(0) == -INFINITY && host_log10(-0.0F) == -INFINITY && host_log10(INFINITY) == INFINITY));
  for (const float x : {NAN, -NAN, -INFINITY, -1.0F, -1e-45F}) CHECK(std::isnan(host_log10(x)));
}

TEST_CASE("every half converts to float and back, and halfway cases go to even") {
  for (int bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = bits >> 10;
    const float value = std::ldexp(static_cast<float>(bits % 1024 + (exponent ? 1024 : 0)), std::max(exponent, 1) - 25);
    const float halfway = value + std::ldexp(1.0F, std::max(exponent, 1) - 26);
    REQUIRE(ph::half{value}.bits == bits);
    REQUIRE(static_cast<float>(ph::half{-value}) == -value);
    REQUIRE(ph::half{halfway}.bits == bits + bits % 2);
  }
  CHECK(std::isnan(static_cast<float>(ph::half{NAN})));
  CHECK(std::isnan(static_cast<float>(ph::bfloat16{NAN})));
  CHECK(ph::pcm16{NAN}.sample == 0);
}

// The named windows' values are in the conformance cases.
TEST_CASE("a user's own window") {
  const std::vector<float> samples{1, 4, 9};
  CHECK(ph::window{ph::sqrt(ph::view(samples))}.samples() == std::vector<double>{1, 2, 3});
  CHECK(ph::rectangular(2).samples() == std::vector<double>{1, 1});
  CHECK_REFUSED(ph::argument_error, "sample 0 is not finite", ph::window{1 / ph::hann(4)});
  CHECK_REFUSED(ph::shape_error, "hann: the length must be at least 1", ph::hann(0));
  CHECK_REFUSED(ph::shape_error, "(600) does not fit frames of shape (512)",
                ph::framing{512, {.hop = 1, .window = ph::hann(600)}});
}

TEST_CASE("whether a frame spans the FFT or the window is the convention's choice") {
  const auto frames = [](ph::convention rules) {
    return ph::framing{512, {.hop = 160, .window = ph::hann(400), .convention = rules, .center = false}}.frames(10000);
  };
  CHECK(frames(ph::convention::librosa) == 60);
  CHECK(frames({.span = ph::frame_span::window}) == 61);
}

TEST_CASE("istft does not guess n_fft from the bins") {
  const cfloat bin{};
  CHECK_REFUSED(ph::shape_error, "shape (3, 4) does not have rows of shape (5)",
                ph::istft(ph::host_view(&bin, {3, 4}, {0, 0}), ph::framing{8, {.hop = 2}}));
}

TEST_CASE("every fixed length has designs that a block can hold") {
  using namespace phasor::detail;
  for (int n = 2; n <= 16384; n += 2) {
    if (!is_fixed_length(n)) continue;
    for (const int points : {n / 2, n}) {
      for (const int axis : {0, -1, -2}) {
        for (const factorisation& design : {choose_design<float>(points, axis), choose_design<double>(points, axis)}) {
          REQUIRE(design.points() == points);
          REQUIRE(design.threads * columns_per_block(design.threads, 8 * points) <= 512);
        }
      }
    }
  }
}

// Nineteen rows fill the lanes at least once and then in part. Among the longer rows are those that divide into a part
// for each lane, into fewer and into one, and those with a large prime factor.
TEST_CASE_TEMPLATE("the host's FFT gives a row the same accurate bits in any lane, beside a NaN", Real, float, double) {
  using namespace phasor::detail;
  using point = ph::complex<Real>;
  const auto as_row = [](const Real* numbers, index_t count, int parts) {
    reference::row row;
    for (index_t i = 0; i < count; i += parts) row.emplace_back(numbers[i], parts == 2 ? numbers[i + 1] : 0);
    return row;
  };
  for (const index_t n :
       {1, 2, 3, 5, 8, 9, 14, 16, 22, 26, 56, 64, 74, 131, 256, 400, 512, 960, 1024, 2401, 4096, 4374, 4400, 8192}) {
    for (const fft_kind kind : {fft_kind::fft, fft_kind::ifft, fft_kind::rfft, fft_kind::irfft}) {
      const index_t rows = n <= 400 ? 19 : 2;
      const int in_parts = kind == fft_kind::rfft ? 1 : 2, out_parts = kind == fft_kind::irfft ? 1 : 2;
      const index_t in_width = input_extent(kind, n) * in_parts, out_width = output_extent(kind, n) * out_parts;
      std::vector<Real> in = dice{static_cast<unsigned>(n)}.noise<Real>(rows * in_width);
      in[0] = NAN;
      const reference::row last = as_row(&in[(rows - 1) * in_width], in_width, in_parts);
      reference::row expected = kind == fft_kind::irfft ? times(reference::irfft(last, n), reference::row(1, n))
                                                        : reference::dft(last, n, sign_of(kind));
      expected.resize(output_extent(kind, n));

      for (int vector_bytes = widest_vectors(); vector_bytes >= 16; vector_bytes /= 2) {
        CAPTURE(n);
        CAPTURE(static_cast<int>(kind));
        CAPTURE(vector_bytes);
        const host_fft_plan<Real> plan{n, is_real(kind), vector_bytes};
        std::vector<point> work(plan.work_bytes() / sizeof(point), point{NAN, NAN});
        std::vector<Real> out(rows * out_width), alone(out_width);
        plan.run(kind, in.data(), out.data(), rows, work.data());
        CHECK(std::isnan(out[0]));
        for (index_t row = 1; row < rows; ++row) {
          plan.run(kind, &in[row * in_width], alone.data(), 1, work.data());
          CHECK(std::equal(alone.begin(), alone.end(), &out[row * out_width]));
        }
        CHECK(reference::relative_error(as_row(alone.data(), out_width, out_parts), expected) < tolerance<Real>);
      }
    }
  }
}

// Ten threads take adjacent bands, for three rows at once. A read takes a cycle for each word in its deepest bank.
TEST_CASE("the orders of a mel bank's terms keep a warp nearly clear of bank conflicts") {
  using namespace phasor::detail;
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80});
  const auto weight = [&](index_t band, index_t bin) { return mel.weights()[band * 201 + bin]; };
  const banded_matrix matrix = make_banded("test", 80, 201, weight);
  int reads = 0, cycles = 0;
  for (int first = 0; first < 80; first += 10)
    for (int term = 0; term < 201; ++term) {
      std::map<int, std::set<int>> words_in_bank;
      for (int i = first; i < first + 10; ++i)
        if (const band own = band_in(matrix.bands.values(), i); term < own.count)
          for (const int row : {0, 683, 1334})
            words_in_bank[(row + own.input(term)) % 32].insert(row + own.input(term));
      int deepest = 0;
      for (const auto& [bank, words] : words_in_bank) deepest = std::max(deepest, static_cast<int>(words.size()));
      reads += deepest > 0, cycles += deepest;
    }
  CHECK(cycles <= reads * 4 / 3);  // summed upwards, they take more than two each
}

TEST_CASE("a NaN in one bin reaches the bands that weigh it, and no band that is four bins away") {
  const ph::host_executor ex;
  const ph::filterbank mel = ph::mel_filterbank(400, {.sample_rate = 16000, .bands = 80});
  std::vector<float> power(201 * 201, 1);
  for (index_t bin = 0; bin < 201; ++bin) power[bin * 202] = NAN;
  const std::vector<float> bands = ph::to_vector(ex, mel(ph::view(power, {201, 201})));
  for (index_t band = 0; band < 80; ++band)
    for (index_t bin = 0; bin < 201; ++bin) {
      const double* const weights = &mel.weights()[band * 201];
      const bool is_near =
          std::any_of(weights + std::max<index_t>(bin - 3, 0), weights + std::min<index_t>(bin + 4, 201),
                      [](double weight) { return weight != 0; });
      if (weights[bin] != 0 || !is_near) REQUIRE(std::isnan(bands[bin * 80 + band]) == is_near);
    }
}

TEST_CASE("a filterbank on the host gives a row the same bits alone, in any lane and on any thread") {
  const ph::host_executor ex{3};
  const ph::filterbank mel = ph::mel_filterbank(100, {.sample_rate = 8000, .bands = 13});
  constexpr index_t frames = 5003, bins = 51, pitch = 53;
  std::vector<float> power = dice{4}.noise<float>(2 * frames * pitch, 0, 1);
  power[3 * pitch + 9] = NAN;
  const auto bands_of = [&](index_t first, index_t items, index_t rows) {
    return ph::to_vector(
        ex, mel(ph::host_view(&power[first * pitch], {items, rows, bins}, {frames * pitch, pitch, 1})) * 2);
  };
  const std::vector<float> all = bands_of(0, 2, frames);
  for (index_t row = 0; row < 2 * frames; row += row < 20 ? 1 : 41) {
    const std::vector<float> alone = bands_of(row, 1, 1);
    CHECK(std::equal(alone.begin(), alone.end(), &all[row * 13]) == (row != 3));
    reference::row expected(13);
    for (index_t i = 0; i < 13 * bins; ++i) expected[i / bins] += 2 * mel.weights()[i] * power[row * pitch + i % bins];
    if (row != 3) CHECK(reference::relative_error(exact(alone), expected) < 1e-6);
  }
}
