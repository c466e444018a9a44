// Gathers, differences, running extremes and the phase vocoder, against naive loops in long double.
#include <algorithm>
#include <numbers>

#include "support/testing.hpp"

namespace gather_tests {

namespace {

using floats = std::vector<float>;
constexpr long double pi = std::numbers::pi_v<long double>;

// x along an axis, at places that broadcast against it. They are clamped, and need not be whole.
naive::array read_at(const naive::array& x, int axis, const naive::array& places) {
  naive::indices extents = x.shape;
  for (int other = -static_cast<int>(places.shape.size()); other < 0; ++other)
    if (other == axis || extents.end()[other] == 1) extents.end()[other] = places.extent(other);
  return naive::generate(extents, [&](naive::indices position) {
    const long double place = std::clamp<long double>(places.at(position).real(), 0, x.extent(axis) - 1);
    const auto element = [&](long double index) { return position.end()[axis] = std::llround(index), x.at(position); };
    const naive::number low = element(std::floor(place)), high = element(std::ceil(place));
    return low + (high - low) * (place - std::floor(place));
  });
}

// The textbook's, on [signals, frames, bins].
naive::array stretched(const naive::array& spectrum, double rate, index_t hop) {
  const index_t frames = spectrum.extent(-2), bins = spectrum.extent(-1);
  const auto count = static_cast<index_t>(std::ceil(static_cast<double>(frames) / rate));
  naive::array result{{spectrum.extent(-3), count, bins}, naive::row(spectrum.extent(-3) * count * bins)};
  for (index_t line = 0; line < spectrum.extent(-3) * bins; ++line) {
    const index_t signal = line / bins, bin = line % bins;
    const auto at = [&](index_t t) { return t < frames ? spectrum.values[(signal * frames + t) * bins + bin] : 0; };
    const long double advance = pi * hop * bin / (bins - 1);
    long double phase = std::arg(at(0));
    for (index_t t = 0; t < count; ++t) {
      const double position = static_cast<double>(t) * rate;
      const auto whole = static_cast<index_t>(position);
      const long double magnitude =
          std::lerp<long double>(std::abs(at(whole)), std::abs(at(whole + 1)), position - std::floor(position));
      result.values[(signal * count + t) * bins + bin] = std::polar(magnitude, phase);
      phase += advance + std::remainder(std::arg(at(whole + 1)) - std::arg(at(whole)) - advance, 2 * pi);
    }
  }
  return result;
}

template <class E>
naive::array array_of(const test_executor& ex, const E& e) {
  return {extents_of(e.shape()), exact(ph::to_vector(ex, e))};
}

bool same(const floats& a, const floats& b) {
  return std::ranges::equal(a, b, [](float p, float q) { return p == q || (std::isnan(p) && std::isnan(q)); });
}

}  // namespace

TEST_CASE("take wraps negative indices, and then clamps") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{5});
  const auto picks = tensor_of<index_t>(ex, {4, 0, -1, -5, 5, -6, INT64_MAX, INT64_MIN});
  CHECK(ph::to_vector(ex, ph::take(x, picks)) == floats{5, 1, 5, 1, 5, 1, 5, 1});
  const auto order = tensor_of<index_t>(ex, {4, 3, 2, 1, 0});
  ph::assign(ex, x, ph::take(x, order));
  CHECK(ph::to_vector(ex, x) == floats{5, 4, 3, 2, 1});

  const auto rows = ramp(ex, ph::shape{3, 2});
  CHECK(ph::to_vector(ex, ph::take<0>(rows, -1)) == floats{5, 6});
  CHECK(ph::to_vector(ex, ph::take(rows, 7U)) == floats{2, 4, 6});

  const ph::tensor<float, 1> nothing{ex, {0}};
  CHECK(ph::to_vector(ex, ph::take(nothing, tensor_of<index_t>(ex, {}))).empty());
  CHECK_REFUSED(ph::shape_error, "take: the shape (0) has no elements", ph::take(nothing, picks));
  CHECK_REFUSED(ph::shape_error, "take: the shape (0) has no elements", ph::take(nothing, 0));
  CHECK_REFUSED(ph::shape_error, "interpolate: the shape (0) has no elements", ph::interpolate(nothing, 0.5));
  CHECK_REFUSED(ph::shape_error, "take_along_axis: the shapes (3, 2) and (2, 2)",
                ph::take_along_axis(rows, ph::iota(ph::shape{2, 2})));
}

TEST_CASE("indices of rank 2 replace an axis, or broadcast along the others") {
  const test_executor ex;
  dice random{1};
  for (const index_t width : {1, 3, 300}) {
    const auto x = make_sample<float>(ex, random, ph::shape{2, 7, width});
    const std::vector<int> picks{6, 0, 3, 3, 1, 5};
    const auto taken = ph::take<1>(x.tensor, ph::evaluate(ex, ph::view(picks, {3, 2})));
    CHECK(taken.shape() == ph::shape{2, 3, 2, width});
    CHECK(error_of(ex, taken, read_at(x.array(), -2, {{6, 1}, exact(picks)}).values) == 0);

    const auto one = make_sample<float>(ex, random, ph::shape{2, 7, 1});
    std::vector<int> each(4 * width);
    for (int& index : each) index = static_cast<int>(random.between(0, 8));
    const auto indices = ph::evaluate(ex, ph::view(each, {4, width}));
    for (const auto& from : {x, one})
      CHECK(error_of(ex, ph::take_along_axis<-2>(from.tensor, indices),
                     read_at(from.array(), -2, {{4, width}, exact(each)})) == 0);
  }
}

TEST_CASE("interpolate at the ends, and beside values that are not finite") {
  const test_executor ex;
  const auto x = tensor_of(ex, {1, NAN, 3, INFINITY, INFINITY, 0.1F, 0.1F, 5});
  const auto positions =
      tensor_of<double>(ex, {-HUGE_VAL, 0, 0.5, 2, 2.5, 3, 3.5, 5 - 1e-15, 5, 5.3, 7, 1e300, std::nan("")});
  CHECK(same(ph::to_vector(ex, ph::interpolate(x, positions)),
             {1, 1, NAN, 3, INFINITY, INFINITY, INFINITY, INFINITY, 0.1F, 0.1F, 5, 5, NAN}));
}

TEST_CASE("positions in doubles keep their precision, and lazy data is not stored") {
  const test_executor ex;
  const auto zigzag = ph::cast<float>(ph::fmod(ph::iota(index_t{1} << 40), 2));
  const auto read = ph::interpolate(zigzag, 1e12 + ph::iota(4) / 4.0);
  CHECK(ph::to_vector(ex, read) == floats{0, 0.25F, 0.5F, 0.75F});
  CHECK(ph::explain(read).scratch_bytes == 0);
}

TEST_CASE("gathers along a row stay in the transform's kernel") {
  const test_executor ex;
  dice random{2};
  const auto signal = make_sample<float>(ex, random, ph::shape{2, 9, 64});
  const auto X = ph::rfft(signal.tensor, ph::fixed<64>);
  const naive::array bins = naive::rfft(signal.array(), 64), sizes = naive::abs(bins);

  const auto above_peak = ph::let(ph::abs(X), [](const auto& magnitude) {
    return ph::take_along_axis(magnitude, ph::argmax<-1>(magnitude, ph::keepdims) + 1);
  });
  const auto peaks = naive::reduce(sizes, {-1}, naive::argmax);
  CHECK(error_of(ex, above_peak, read_at(sizes, -1, peaks + naive::array{{}, {1}})) < 1e-6);
  CHECK(ph::explain(above_peak).kernels == 1);

  const auto warped = ph::interpolate(X, ph::iota(33) / 1.25);
  const auto places = naive::generate({33}, [](const naive::indices& at) { return at[0] / 1.25L; });
  CHECK(error_of(ex, warped, read_at(bins, -1, places)) < 1e-6);
  CHECK(ph::explain(warped).kernels == 1);
}

TEST_CASE("diff") {
  const test_executor ex;
  const auto x = tensor_of(ex, {1e7F, 1e7F + 1, 1e7F + 8, 1e7F + 27, 1e7F + 64, 1e7F + 125});
  CHECK(ph::to_vector(ex, ph::diff(x)) == floats{1, 7, 19, 37, 61});
  CHECK(ph::to_vector(ex, ph::diff(x, 0)) == ph::to_vector(ex, x));
  CHECK(ph::to_vector(ex, ph::diff(x, 2)) == floats{6, 12, 18, 24});
  CHECK(ph::to_vector(ex, ph::diff(x, 3)) == floats{6, 6, 6});
  CHECK(ph::to_vector(ex, ph::diff(x, 100)).empty());
  CHECK(ph::diff(tensor_of(ex, {})).size() + ph::diff(tensor_of(ex, {1})).size() == 0);

  floats powers;  // which are their own differences
  for (int i = 0; i < 18; ++i) powers.push_back(std::ldexp(1.0F, i));
  CHECK(ph::to_vector(ex, ph::diff(tensor_of(ex, powers), 16)) == floats{1, 2});
  CHECK_REFUSED(ph::shape_error, "at most 16, not 17", ph::diff(tensor_of(ex, powers), 17));
  CHECK_REFUSED(ph::shape_error, "at least 0, not -1", ph::diff(x, -1));
}

TEST_CASE("unwrap") {
  const test_executor ex;
  const auto unwrapped = [&](const floats& x, const ph::unwrap_options& options) {
    return ph::to_vector(ex, ph::unwrap(tensor_of(ex, x), options));
  };
  CHECK(unwrapped({0, 2, 0, -2, 4, -2, 9}, {.period = 4}) == floats{0, 2, 0, -2, 0, -2, -3});
  CHECK(unwrapped({0, 3, 7}, {.period = 4, .discont = 3.5}) == floats{0, 3, 3});
  CHECK(same(unwrapped({1, 2, NAN, 2}, {}), {1, 2, NAN, NAN}));
  CHECK(same(unwrapped({INFINITY, 2}, {}), {INFINITY, NAN}));
  CHECK(unwrapped({}, {}).empty());
  CHECK_REFUSED(ph::argument_error, "unwrap: the period", unwrapped({1}, {.period = 0}));
  CHECK_REFUSED(ph::argument_error, "unwrap: discont", unwrapped({1}, {.discont = NAN}));

  floats wrapped;
  reference::row line;
  for (index_t i = 0; i < (on_host ? 200000 : 5000); ++i) {
    line.emplace_back(2.9L * i);
    wrapped.push_back(static_cast<float>(std::remainder(line.back().real(), 2 * pi)));
  }
  CHECK(reference::relative_error(exact(unwrapped(wrapped, {})), line) < 1e-7);
}

TEST_CASE("running maxima of any width, in every mode") {
  using enum ph::pad_mode;
  const test_executor ex;
  dice random{3};
  const std::pair<ph::pad_mode, const char*> modes[] = {
      {constant, "constant"}, {reflect, "reflect"}, {symmetric, "symmetric"}, {edge, "edge"}, {wrap, "wrap"}};
  const auto greatest = [](const naive::row& near) { return naive::max(near); };
  const auto least = [](const naive::row& near) {
    return *std::ranges::min_element(near, {}, [](naive::number x) { return x.real(); });
  };
  for (const auto& [mode, name] : modes) {
    for (const index_t width : {1, 4, 31, 32, 65, 300}) {
      CAPTURE(width);
      const auto length = random.pick<index_t>({1, 20, 90});
      const auto rows = make_sample<float>(ex, random, ph::shape{2, length}, -1, 0.05);
      const auto columns = make_sample<float>(ex, random, ph::shape{length, 9}, -0.05, 1);
      const index_t before = width / 2, after = (width - 1) / 2;
      CHECK(array_of(ex, ph::maximum_filter(rows.tensor, width, mode)).values ==
            naive::filter(rows.array(), -1, before, after, name, greatest).values);
      if constexpr (on_host)
        CHECK(array_of(ex, ph::minimum_filter<0>(columns.tensor, width, mode)).values ==
              naive::filter(columns.array(), -2, before, after, name, least).values);
    }
  }
  CHECK_REFUSED(ph::shape_error, "minimum_filter: the width", ph::minimum_filter(ramp(ex, ph::shape{3}), 0));
}

#ifndef __CUDACC__  // its passes are the kernels of the test above
TEST_CASE("wide running maxima of spectra are built up within each tile") {
  const test_executor ex;
  dice random{6};
  const index_t rows = on_host ? 300 : 3;  // which on the host is several tiles
  const auto level = ph::abs(ph::rfft(make_sample<float>(ex, random, ph::shape{rows, 400}).tensor));
  const auto stored = ph::evaluate(ex, ph::maximum_filter(level, 1));
  for (const index_t width : {31, 32, 500})
    CHECK(ph::to_vector(ex, ph::maximum_filter(level, width)) == ph::to_vector(ex, ph::maximum_filter(stored, width)));
  CHECK(ph::explain(ph::maximum_filter(level, 32)).kernels > ph::explain(ph::maximum_filter(level, 31)).kernels);
}
#endif

// On the host the ramp is several slabs long, and trying each neighbour would take minutes.
TEST_CASE("a NaN spoils only the running maxima that reach it") {
  const test_executor ex;
  const index_t length = on_host ? 2200000 : 3000, spoilt = length / 2;
  floats values(length);
  std::iota(values.begin(), values.end(), 0.0F);
  values[spoilt] = NAN;
  const auto x = ph::evaluate(ex, ph::view(values, {1, length}));
  for (const index_t reach : {index_t{2}, length / 40}) {
    for (index_t i = 0; i < length; ++i)
      values[i] = std::abs(i - spoilt) <= reach ? NAN : static_cast<float>(std::min(i + reach, length - 1));
    CHECK(same(ph::to_vector(ex, ph::maximum_filter(x, 2 * reach + 1)), values));
  }
}

TEST_CASE("the phase vocoder keeps its phase over thousands of frames") {
  const test_executor ex;
  dice random{4};
  const ph::framing framing{4, {.hop = 1}};
  for (const index_t frames : {1, 2, 3000}) {
    const auto spectrum = make_sample<cfloat>(ex, random, ph::shape{2, frames, 3});
    for (const double rate : {0.7, 1.0, 2.5})
      CHECK(error_of(ex, ph::phase_vocoder(spectrum.tensor, rate, framing), stretched(spectrum.array(), rate, 1)) <
            1e-5);
  }

  // Silence, and values whose squares a float cannot hold.
  const std::vector<cfloat> awkward{{0, 0}, {1e-30F, 1e-30F}, {0, 1}, {1, 2}, {0, 1}, {0, 0}, {3, 1}, {1, 1}, {-1, 1}};
  const auto spectrum = ph::evaluate(ex, ph::view(awkward, {1, 3, 3}));
  CHECK(error_of(ex, ph::phase_vocoder(spectrum, 0.4, framing), stretched({{1, 3, 3}, exact(awkward)}, 0.4, 1)) < 1e-6);

  CHECK(ph::phase_vocoder(ph::slice<1>(spectrum, 0, 0), 2, framing).shape() == ph::shape{1, 0, 3});
  for (const double rate : {0.0, -1.0, double{NAN}, double{INFINITY}})
    CHECK_REFUSED(ph::argument_error, "phase_vocoder: the rate", ph::phase_vocoder(spectrum, rate, framing));
  CHECK_REFUSED(ph::shape_error, "too many frames", ph::phase_vocoder(spectrum, 1e-300, framing));
  CHECK_REFUSED(ph::shape_error, "phase_vocoder: a spectrum", ph::phase_vocoder(ph::slice(spectrum, 0, 2), 2, framing));
}

TEST_CASE("the phase vocoder transforms the frames that it needs, and stores none") {
  const test_executor ex;
  dice random{5};
  const auto signal = make_sample<float>(ex, random, ph::shape{2, 40, 64});
  const ph::framing framing{ph::fixed<64>, {.hop = 16}};
  const auto spectrum = ph::phase_vocoder(ph::rfft(signal.tensor, ph::fixed<64>), 0.8, framing);
  CHECK(error_of(ex, spectrum, stretched(naive::rfft(signal.array(), 64), 0.8, 16)) < 1e-5);
  CHECK(ph::explain(spectrum).kernels == 1);

  const auto x = ramp(ex, ph::shape{624});  // 40 frames
  const auto slower = ph::istft(ph::phase_vocoder(ph::stft(x, framing), 0.8, framing), framing);
  CHECK(slower.size() == framing.samples(50));
}

}  // namespace gather_tests
