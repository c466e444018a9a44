// A part of an STFT or its inverse has the bits of the whole, and asks for no more than it needs.
#include "support/stft_checks.hpp"

namespace frame_range_tests {

namespace {

using ph::index_range;

// Most start or stop near an end, where the margins are.
index_range random_range(dice& random, index_t total) {
  const auto point = [&] {
    const index_t inset = random.between(0, random.coin() ? total : std::min<index_t>(total, 2));
    return random.coin() ? inset : total - inset;
  };
  const index_t a = point(), b = point();
  return {std::min(a, b), std::max(a, b)};
}

// Of each of two signals, whose elements are `width` values each.
template <class T>
std::vector<T> cut(const std::vector<T>& whole, index_range range, index_t width = 1) {
  std::vector<T> part;
  for (const auto signal : {whole.begin(), whole.begin() + std::ssize(whole) / 2})
    part.insert(part.end(), signal + range.begin * width, signal + range.end * width);
  return part;
}

// To the bit, except through cuFFT, whose results change with the number of rows.
template <class T>
bool same(const std::vector<T>& a, const std::vector<T>& b, bool exactly) {
  if (a.size() != b.size()) return false;
  if (a.empty() || std::memcmp(a.data(), b.data(), sizeof(T) * a.size()) == 0) return true;
  return !exactly && reference::relative_error(exact(a), exact(b)) < 1e-5;
}

// Any hop that can be inverted, every pad mode, and signals that are shorter than a margin.
stft_problem any_problem(dice& random, index_t n_fft) {
  using enum ph::pad_mode;
  stft_problem problem = random_problem(random, n_fft);
  problem.options.pad_mode = random.pick({constant, reflect, symmetric, edge, wrap});
  if (problem.reference.library == "torch") return problem;
  const index_t width = random.between(1, n_fft);
  problem.options.window = ph::kaiser(width, 2);
  problem.options.hop = random.between(1, width);
  problem.options.center = random.coin();
  problem.options.pad_end = random.coin();
  if (problem.options.pad_end == true && random.coin()) problem.samples = random.between(1, n_fft);
  return problem;
}

template <class Length>
void check_parts(const test_executor& ex, Length n_fft, unsigned seed) {
  CAPTURE(seed);
  const bool exactly = on_host || !std::is_integral_v<Length>;
  dice random{seed};
  const stft_problem problem = any_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const index_t samples = problem.samples, frames = framing.frames(samples), length = samples + 2 * n_fft;
  const auto x = make_sample<float>(ex, random, ph::shape{2, samples}).tensor;
  const auto tilt = ramp(ex, ph::shape{framing.bins()});
  const auto spectrum = [&](index_range wanted) {
    const index_range read = ph::samples_needed(framing, samples, wanted);
    return ph::stft_part(ph::slice(x, read.begin, read.end), framing, samples, wanted);
  };

  const std::vector<cfloat> all_bins = ph::to_vector(ex, ph::stft(x, framing));
  const index_t covered = problem.reference.library == "torch" ? framing.samples(frames) : length;
  const std::vector<float> all_samples = ph::to_vector(ex, ph::istft(ph::stft(x, framing) * tilt, framing, covered));
  for (int trial = 0; trial < 4; ++trial) {
    const index_range some_frames = random_range(random, frames), some_samples = random_range(random, covered);
    CHECK(same(ph::to_vector(ex, spectrum(some_frames)), cut(all_bins, some_frames, framing.bins()), exactly));
    const auto masked = spectrum(ph::frames_needed(framing, frames, some_samples)) * tilt;
    CHECK(same(ph::to_vector(ex, ph::istft_part(masked, framing, frames, some_samples)), cut(all_samples, some_samples),
               exactly));
  }
}

constexpr auto n = ph::fixed<16>;

}  // namespace

TEST_CASE("random parts in every convention and pad mode") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 100; ++seed) check_parts(ex, n, seed);
  for (unsigned seed = 100; seed < 120; ++seed) check_parts(ex, index_t{15}, seed);
}

TEST_CASE("a part needs only what reaches it") {
  using enum ph::pad_mode;
  const auto samples_for = [](ph::pad_mode mode, index_range frames) {
    return ph::samples_needed(ph::framing{n, {.hop = 4, .pad_mode = mode}}, 100, frames);
  };
  CHECK(samples_for(wrap, {5, 8}) == index_range{12, 36});
  CHECK(samples_for(reflect, {7, 7}).size() == 0);
  CHECK(samples_for(constant, {0, 1}) == index_range{0, 8});
  CHECK(samples_for(symmetric, {0, 1}) == index_range{0, 8});
  CHECK(samples_for(reflect, {0, 1}) == index_range{0, 9});
  CHECK(samples_for(edge, {25, 26}) == index_range{92, 100});
  CHECK(samples_for(reflect, {25, 26}) == index_range{91, 100});
  CHECK(samples_for(wrap, {25, 26}) == index_range{0, 100});

  const ph::framing framing{n, {.hop = 4}};
  CHECK(ph::frames_needed(framing, 26, {0, 1}) == index_range{0, 3});
  CHECK(ph::frames_needed(framing, 26, {40, 44}) == index_range{9, 13});
  CHECK(ph::frames_needed(framing, 26, {39, 45}) == index_range{8, 14});
  CHECK(ph::frames_needed(framing, 26, {107, 200}) == index_range{25, 26});
  CHECK(ph::frames_needed(framing, 26, {108, 200}).size() == 0);

  const index_t far = index_t{1} << 40;
  CHECK(ph::samples_needed(framing, 8 * far, {far, far + 1}) == index_range{4 * far - 8, 4 * far + 8});
}

TEST_CASE("a part is refused if its range or its input is wrong, or if the whole would be") {
  const test_executor ex;
  const ph::framing framing{n, {.hop = 4, .convention = ph::convention::torch}};
  const auto x = ramp(ex, ph::shape{2, 24});
  const auto X = ph::stft_part(x, framing, 100, {5, 8});
  CHECK_REFUSED(ph::shape_error, "[3, 2) is not a range of frames", ph::samples_needed(framing, 100, {3, 2}));
  CHECK_REFUSED(ph::shape_error, "[-1, 2) is not a range of samples", ph::frames_needed(framing, 26, {-1, 2}));
  CHECK_REFUSED(ph::shape_error, "26 frames, so a range cannot end at 27", ph::samples_needed(framing, 100, {0, 27}));
  CHECK_REFUSED(ph::shape_error, "8 samples is too short", ph::samples_needed(framing, 8, {0, 1}));
  CHECK_REFUSED(ph::shape_error, "needs the 28 samples [12, 40), but was given 24",
                ph::stft_part(x, framing, 100, {5, 9}));
  CHECK_REFUSED(ph::shape_error, "needs the 4 frames [9, 13), but was given 3",
                ph::istft_part(X, framing, 26, {40, 44}));
  const ph::framing uncentred{n, {.hop = 4, .convention = ph::convention::torch, .center = false}};
  CHECK_REFUSED(ph::argument_error, "no frame covers sample 0", ph::istft_part(X, uncentred, 26, {0, 12}));
}

}  // namespace frame_range_tests
