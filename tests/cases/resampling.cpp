// Polyphase resampling against the definition: zeros between the samples, a filter, and every so many results.
#include "support/counting_memory.hpp"
#include "support/testing.hpp"

namespace resampling_tests {

namespace {

using naive::array;
using long_taps = std::vector<long double>;

// SciPy's default filter.
long_taps kaiser_sinc(index_t factor) {
  const auto bessel = [](long double x) {
    long double sum = 1, term = 1;
    for (int k = 1; k < 25; ++k) sum += term *= x * x / (4 * k * k);
    return sum;
  };
  long_taps taps;
  for (index_t i = -10 * factor; i <= 10 * factor; ++i) {
    const long double at = static_cast<long double>(i) / factor, angle = std::acos(-1.0L) * at;
    taps.push_back((i == 0 ? 1 : std::sin(angle) / angle) * bessel(5 * std::sqrt(1 - at * at / 100)));
  }
  const long double gain = std::accumulate(taps.begin(), taps.end(), 0.0L);
  for (long double& tap : taps) tap /= gain;
  return taps;
}

array direct(const array& x, index_t up, index_t down, const long_taps& taps, int axis = -1) {
  const index_t length = (x.extent(axis) * up + down - 1) / down, count = std::ssize(taps);
  return naive::along(x, axis, length, [&](const reference::row& line) {
    reference::row y(length);
    for (index_t m = 0; m < length; ++m) {
      const index_t tick = m * down + (count - 1) / 2;
      for (index_t n = std::min(tick / up, std::ssize(line) - 1); n >= 0 && tick - n * up < count; --n)
        y[m] += line[n] * (taps[tick - n * up] * up);
    }
    return y;
  });
}

array direct(const array& x, const ph::resampler& r, int axis = -1) {
  return direct(x, r.up(), r.down(), kaiser_sinc(std::max(r.up(), r.down())), axis);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), sizeof(T) * a.size()) == 0;
}

struct signals {
  test_executor ex;
  dice random{1};

  template <class T = float>
  sample<T, 2> draw(index_t rows, index_t samples) {
    return make_sample<T>(ex, random, ph::shape{rows, samples});
  }
};

}  // namespace

TEST_CASE_FIXTURE(signals, "a resampler gives SciPy's numbers") {
  const auto y = ph::resampler{32000, 48000}(ramp(ex, ph::shape{1, 8}));
  CHECK(error_of(ex, y,
                 exact<double>({1.000606, 1.753789, 2.236818, 3.001819, 3.820466, 4.14027, 5.003031, 6.012771, 5.864013,
                                7.004243, 8.832614, 5.627033})) < 1e-6);
}

TEST_CASE_FIXTURE(signals, "rates up and down, with filters that fit a tile and that do not") {
  for (const auto& [from, to, rows, samples] : {std::tuple{44100, 16000, 3, 5000},
                                                {48000, 16000, 2, 4001},
                                                {16000, 48000, 40, 33},
                                                {16000, 44100, 1, 700},
                                                {1000, 1001, 1, 1100},
                                                {1, 183, 3, 17},
                                                {12, 1, 1, 600},
                                                {50, 1, 2, 1500},
                                                {500, 2, 1, 6000},
                                                {500, 2, 2, 40},
                                                {3, 2, 2, 1}}) {
    CAPTURE(from);
    CAPTURE(to);
    const ph::resampler r{from, to};
    const auto x = draw(rows, samples);
    CHECK(r.up() * from == r.down() * to);
    CHECK(r(x.tensor).extent(-1) == r.length(samples));
    CHECK(error_of(ex, r(x.tensor), direct(x.array(), r)) < 1e-6);
    CHECK(ph::explain(r(x.tensor)).kernels == 1);
    CHECK(ph::explain(r(x.tensor)).scratch_bytes == 0);
  }
}

#if !defined(__CUDACC__) && !defined(PHASOR_TEST_EMULATOR)
TEST_CASE_FIXTURE(signals, "a resampler's bits do not depend on the threads, and every vector width is right") {
  const ph::resampler r{3, 2};
  const auto x = draw(3, 300000).tensor;
  CHECK(same_bits(ph::to_vector(ph::host_executor{1}, r(x)), ph::to_vector(ph::host_executor{2}, r(x))));
  const auto y = draw(3, 700);
  const int widest = ph::detail::widest_vectors();
  for (int bytes = 16; bytes <= widest; bytes *= 2) {
    ph::detail::chosen_vectors = bytes;
    CHECK(error_of(ex, r(y.tensor), direct(y.array(), r)) < 1e-6);
  }
}
#endif

TEST_CASE_FIXTURE(signals, "a resampler takes taps of any length, and equal rates copy") {
  const auto x = draw(2, 90);
  for (const index_t count : {1, 2, 7, 40}) {
    const std::vector<double> taps = random.noise<double>(count);
    for (const auto& [up, down] : {std::pair{5, 3}, {2, 9}})
      CHECK(error_of(ex, ph::resampler{down, up, ph::window{taps}}(x.tensor),
                     direct(x.array(), up, down, {taps.begin(), taps.end()})) < 1e-6);
  }
  CHECK(same_bits(ph::to_vector(ex, ph::resampler{8000, 8000}(x.tensor)), ph::to_vector(ex, x.tensor)));
  CHECK(ph::to_vector(ex, ph::resampler{3, 2}(draw(2, 0).tensor)).empty());
  CHECK(ph::to_vector(ex, ph::resampler{3, 2}(draw(0, 9).tensor)).empty());
}

TEST_CASE_FIXTURE(signals, "a resampler reads and writes any layout, in place too") {
  const ph::resampler r{7, 5};
  const auto x = draw(70, 35);
  CHECK(error_of(ex, r(ph::flip(x.tensor)), direct(naive::slice(x.array(), -1, 34, 35, -1), r)) < 1e-6);
  const ph::tensor<float, 2> columns{ex, {50, 35}};
  ph::assign(ex, columns, r.along<0>(x.tensor));
  CHECK(error_of(ex, columns, direct(x.array(), r, -2)) < 1e-6);
  ph::assign(ex, ph::slice(x.tensor, 3, 28), r(x.tensor));
  CHECK(error_of(ex, ph::slice(x.tensor, 3, 28), direct(x.array(), r)) < 1e-6);
}

TEST_CASE_FIXTURE(signals, "complex double signals, and integers") {
  const auto z = draw<ph::complex<double>>(3, 400);
  for (const ph::resampler& r : {ph::resampler{5, 3}, ph::resampler{210, 1}})
    CHECK(error_of(ex, r(z.tensor), direct(z.array(), r)) < 2e-15);
  const ph::resampler r{2, 3};
  CHECK(error_of(ex, r(ph::iota(4)), direct({{4}, {0, 1, 2, 3}}, r)) < 2e-15);
}

TEST_CASE_FIXTURE(signals, "a NaN reaches the outputs that it does in SciPy, and no others") {
  for (const auto& [from, to, first, last] : {std::tuple{441, 160, 1078, 1098}, {1, 3, 119, 181}, {250, 1, 1, 22}}) {
    const auto x = draw(2, from == 1 ? 100 : 6000).tensor;
    ph::assign(ex, ph::slice(ph::slice<0>(x, 0, 1), x.extent(-1) / 2, x.extent(-1) / 2 + 1), NAN);
    const auto y = ph::to_vector(ex, ph::resampler{from, to}(x));
    index_t wrong = 0;
    for (index_t i = 0; i < std::ssize(y); ++i) wrong += std::isnan(y[i]) != (first <= i && i <= last);
    CHECK(wrong == 0);
  }
}

TEST_CASE_FIXTURE(signals, "a formula is computed as it is resampled") {
  const auto stereo = draw(2, 900);
  const auto left = ph::slice<0>(stereo.tensor, 0, 1), right = ph::slice<0>(stereo.tensor, 1, 2);
  const ph::framing framing{ph::fixed<16>, {.hop = 4}};

  const ph::resampler to_16k{44100, 16000};
  const auto mono = to_16k((left + right) / 2);
  const auto power = ph::abs2(ph::stft(mono, framing));

  CHECK(error_of(ex, mono, direct(naive::reduce(stereo.array(), {-2}, naive::mean), to_16k)) < 1e-6);
  CHECK(ph::explain(mono).kernels == 1);
  CHECK(ph::explain(power).kernels == 2);
}

TEST_CASE("a stream gives the same bits as one call, and allocates nothing") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory), reader;
  dice random{1};
  for (const auto& [from, to, samples] :
       {std::tuple{441, 160, 700}, {2, 7, 60}, {250, 1, 3000}, {5, 5, 20}, {3, 2, 1}}) {
    CAPTURE(from);
    const ph::resampler r{from, to};
    const auto x = make_sample<float>(reader, random, ph::shape{2, samples}).tensor;
    const ph::tensor<float, 2> y{reader, {2, r.length(samples)}};
    const index_t largest = samples / 3 + 1;
    ph::resample_stream stream{ex, r, ph::shape{2}, largest};
    stream.push(ph::slice(x, 0, largest));
    stream.reset();
    for (int signal = 0; signal < 2; ++signal) {
      index_t done = 0;
      const auto keep = [&](const auto& part) {
        ph::assign(ex, ph::slice(y, done, done + part.extent(-1)), part);
        done += part.extent(-1);
      };
      const std::size_t allocations = memory->allocations;
      for (index_t start = 0, size = 0; start < samples; start += size) {
        size = random.pick<index_t>({0, 1, random.between(0, largest), largest});
        keep(stream.push(ph::slice(x, start, start + size)));
      }
      keep(stream.flush());
      ex.synchronize();
      CHECK(done == y.extent(-1));
      CHECK(same_bits(ph::to_vector(reader, y), ph::to_vector(reader, r(x))));
      if (signal == 1) CHECK(memory->allocations == allocations);
    }
    CHECK(stream.flush().size() == 0);
  }
}

TEST_CASE_FIXTURE(signals, "a stream of samples for a speech model") {
  const test_executor& gpu = ex;
  const ph::resampler to_16k{48000, 16000};
  const auto chunk = draw(2, 480).tensor;

  ph::resample_stream stream{gpu, to_16k, ph::shape{2}};
  const auto ready = ph::evaluate(gpu, stream.push(chunk));
  const auto rest = ph::evaluate(gpu, stream.flush());

  CHECK(ready.extent(-1) == 149);
  CHECK(rest.extent(-1) == 11);
  CHECK_REFUSED(ph::shape_error, "resample_stream: a chunk of shape (1, 480)", stream.push(ph::slice<0>(chunk, 0, 1)));
}

TEST_CASE("a resampler refuses what it cannot convert") {
  CHECK_REFUSED(ph::argument_error, "the rate to convert from must be at least 1, not 0", ph::resampler{0, 16000});
  CHECK_REFUSED(ph::argument_error, "the rate to convert to must be at least 1, not -8", ph::resampler{16000, -8});
  CHECK_REFUSED(ph::argument_error, "the ratio 2000001 to 1000000", ph::resampler{4000002, 2000000});
  CHECK_REFUSED(ph::shape_error, "overflows 64 bits", ph::resampler{2, 3}.length(INT64_MAX / 2));
}

}  // namespace resampling_tests
