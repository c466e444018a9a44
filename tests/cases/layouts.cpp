// Bins-first spectra, interleaved channels and transposes: any order of axes in memory gives the same values.
#include "support/layouts.hpp"

#include "support/stft_checks.hpp"

namespace layout_tests {
namespace {

template <class T, int Rank, class E>
double error_in(const axis_order<Rank>& order, const test_executor& ex, const E& e, const reference::row& expected,
                spacing spaces = {}) {
  const laid_out<T, Rank> result{ex, e.shape(), order, {}, spaces};
  ph::assign(ex, result.view(), e);
  return reference::relative_error(result.values(), expected);
}

// Enough frames for several steps of a block, and seldom a whole number of them.
template <class Length>
void check_round_trip(Length n_fft, index_t most_frames, unsigned seed) {
  CAPTURE(seed);
  const test_executor ex;
  dice random{seed};
  stft_problem problem = random_problem(random, n_fft);
  problem.samples += random.between(most_frames / 3, most_frames) * problem.options.hop;
  const ph::framing framing{n_fft, problem.options};
  const index_t channels = 2 + seed % 2;
  const auto signal_order = seed % 4 < 2 ? interleaved : planar;
  const auto spectrum_order = seed % 5 == 1 ? frames_first : seed % 5 == 3 ? channels_last : bins_first;

  const auto samples = random.noise<float>(channels * problem.samples);
  const laid_out<float, 2> x{ex, {channels, problem.samples}, signal_order, samples};
  const auto X = ph::stft(x.view(), framing);
  const reference::row bins = each_row(reference::split(exact(samples), problem.samples), [&](const auto& row) {
    return reference::join(reference::stft(row, problem.reference));
  });
  CHECK(error_in<cfloat, 3>(spectrum_order, ex, X, bins) < 1e-6);

  const auto gains = random.noise<float>(X.size(), 0, 1);
  const laid_out<float, 3> mask{ex, X.shape(), spectrum_order, gains};
  const index_t length = framing.samples(X.extent(-2)) - random.between(0, n_fft);
  const auto expected =
      each_row(reference::split(times(bins, exact(gains)), X.size() / channels), [&](const auto& item) {
        return reference::istft(reference::split(item, framing.bins()), problem.reference, length);
      });
  CHECK(error_in<float, 2>(signal_order, ex, ph::istft(X * mask.view(), framing, length), expected) < 1e-6);
}

struct polar_form {
  PHASOR_HOST_DEVICE polar_form(float size, float angle) : radius{size}, phase{angle} {}
  const float radius, phase;
};
struct to_polar {
  PHASOR_HOST_DEVICE polar_form operator()(float x) const { return {x, 2 * x}; }
};
struct sum_of_parts {
  PHASOR_HOST_DEVICE float operator()(const polar_form& z) const { return z.radius + z.phase; }
};

}  // namespace

TEST_CASE("a masked round trip is right for bins-first masks and interleaved channels") {
  for (unsigned seed = 0; seed < 10; ++seed) check_round_trip(ph::fixed<64>, 120, seed);
  for (unsigned seed = 0; seed < 3; ++seed) check_round_trip(ph::fixed<400>, 27, seed);
  for (unsigned seed = 0; seed < 4; ++seed) check_round_trip(index_t{64}, 90, seed);
}

TEST_CASE("overlap-add of bins-first spectra is right for any hop, and in place of what it is added to") {
  const test_executor ex;
  dice random{1};
  for (const index_t hop : {1, 2, 7, 32, 64, 71}) {  // from more overlapping frames than a block has groups, to gaps
    CAPTURE(hop);
    const ph::shape shape{2, random.between(31, 100), 33};
    const auto bins = random.noise<cfloat>(shape.size());
    const laid_out<cfloat, 3> X{ex, shape, bins_first, bins};
    const auto frames =
        each_row(reference::split(exact(bins), 33), [](const auto& row) { return reference::irfft(row, 64); });
    const auto sums = each_row(reference::split(frames, shape[1] * 64), [&](const auto& item) {
      return reference::overlap_add(reference::split(item, 64), hop);
    });
    const auto added = ph::overlap_add(ph::irfft(X.view(), ph::fixed<64>), hop);
    const auto before = random.noise<float>(added.size());
    const laid_out<float, 2> y{ex, added.shape(), hop % 2 == 0 ? interleaved : planar, before};
    ph::assign(ex, y.view(), y.view() - added);
    CHECK(reference::relative_error(y.values(), zip(exact(before), sums, std::minus{})) < 1e-6);
  }
}

TEST_CASE("features that are computed from a whole frame can be stored bands first") {
  const test_executor ex;
  dice random{1};
  const auto x = make_sample<float>(ex, random, ph::shape{3, 45, 64});
  const naive::array size = naive::abs(naive::rfft(x.array(), 64));
  const auto e = ph::slice(ph::abs(ph::rfft(x.tensor, ph::fixed<64>)), 3, 22);
  for (const auto& order : {bins_first, channels_last})
    CHECK(error_in<float, 3>(order, ex, e, naive::slice(size, -1, 3, 19).values, {.gap = 1}) < 1e-6);
}

TEST_CASE("a short bins-first operand of a transform is padded with zeros") {
  const test_executor ex;
  dice random{1};
  const ph::shape shape{2, 40, 21};
  const auto values = random.noise<float>(shape.size());
  const laid_out<float, 3> x{ex, shape, bins_first, values};
  CHECK(error_of(ex, ph::rfft(x.view(), ph::fixed<64>), naive::rfft({extents_of(shape), exact(values)}, 64)) < 1e-6);
}

TEST_CASE("elementwise work is exact for any order, spacing and alignment of its arrays") {
  const test_executor ex;
  const ph::shape<3> shapes[] = {{2, 70, 65}, {1, 2, 4100}, {1, 2500, 3}, {5, 3, 257},
                                 {40, 2, 33}, {2, 3, 512},  {2, 700, 1}};
  for (unsigned seed = 0; seed < 70; ++seed) {
    CAPTURE(seed);
    dice random{seed};
    const ph::shape shape = shapes[seed % 7];
    const auto common = seed < 14 ? frames_first : any_order<3>(random);
    const auto order = [&] { return seed < 35 ? common : any_order<3>(random); };
    const auto spaces = [&] {
      return random.between(0, 3) > 0 ? spacing{} : spacing{random.between(0, 4), random.between(0, 4)};
    };
    const auto left = random.noise<float>(shape.size()), right = random.noise<float>(shape.size());
    const ph::shape other{random.coin() ? shape[0] : 1, shape[1], shape[2]};
    const std::vector<float> repeated{right.begin(), right.begin() + other.size()};
    const laid_out<float, 3> a{ex, shape, order(), left, spaces()}, b{ex, other, order(), repeated, spaces()};
    const laid_out<float, 3> larger{ex, shape, order(), {}, spaces()};
    const laid_out<double, 3> twice{ex, shape, order(), {}, spaces()};

    ph::assign(ex, larger.view(), ph::maximum(a.view(), b.view()));
    const auto greater = zip(exact(left), exact(repeated), [](auto u, auto v) { return u.real() < v.real() ? v : u; });
    CHECK(larger.values() == greater);
    ph::assign(ex, ph::tie(twice.view(), a.view()), ph::tie(larger.view() * 2, -a.view()));
    CHECK(twice.values() == times(greater, {2}));
    CHECK(a.values() == times(exact(left), {-1}));
  }
}

TEST_CASE("a value within a formula need not be default-constructible or assignable") {
  const test_executor ex;
  const auto x = ramp(ex, ph::shape{600});
  CHECK(error_of(ex, ph::map(sum_of_parts{}, ph::map(to_polar{}, x)), times(exact(ph::to_vector(ex, x)), {3})) == 0);
}

}  // namespace layout_tests
