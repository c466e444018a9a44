// Streams give what one call gives, however the signal is cut.
#include <thread>

#include "support/counting_memory.hpp"
#include "support/graph.hpp"
#include "support/stft_checks.hpp"

namespace streaming_tests {

namespace {

// Chunks of rows, joined again.
template <class T>
class collected {
 public:
  template <class E>
  void add(const test_executor& ex, const E& chunk) {
    const std::vector<T> values = ph::to_vector(ex, chunk);
    const auto half = values.begin() + std::ssize(values) / 2;
    first_.insert(first_.end(), values.begin(), half);
    second_.insert(second_.end(), half, values.end());
  }

  index_t length() const { return std::ssize(first_); }

  // To the bit, except through cuFFT, whose results change with the number of rows.
  bool equals(const std::vector<T>& whole, bool exactly = true) const {
    std::vector<T> all = first_;
    all.insert(all.end(), second_.begin(), second_.end());
    if (!exactly) return reference::relative_error(exact(all), exact(whole)) < 1e-6;
    return all.size() == whole.size() &&
           (all.empty() || std::memcmp(all.data(), whole.data(), sizeof(T) * all.size()) == 0);
  }

 private:
  std::vector<T> first_, second_;
};

template <index_t N, class NextSize>
void check_streams(const test_executor& ex, const ph::framing<N>& framing, const ph::tensor<float, 2>& x,
                   const NextSize& next_size) {
  const bool exactly = on_host || N != ph::runtime_length;
  ph::stft_stream analysis{ex, framing, ph::shape{2}};
  ph::istft_stream synthesis{ex, framing, ph::shape{2}};
  const auto tilt = ramp(ex, ph::shape{framing.bins()});
  const auto X = ph::stft(x, framing);

  for (const bool to_length : {false, true}) {  // the second time round, the streams have been used
    collected<cfloat> frames;
    collected<float> samples;
    const auto pass_on = [&](const auto& chunk) {
      frames.add(ex, chunk);
      samples.add(ex, synthesis.push(chunk * tilt));
    };
    for (index_t start = 0; start < x.extent(-1);) {
      const auto chunk = ph::slice(x, start, start + next_size());
      pass_on(analysis.push(chunk));
      start += chunk.extent(-1);
      CHECK(start - samples.length() <= analysis.latency() + synthesis.latency());
    }
    pass_on(analysis.flush());
    const std::optional<index_t> length = to_length ? std::optional{samples.length() + 3} : std::nullopt;
    samples.add(ex, synthesis.flush(to_length ? std::optional<index_t>{3} : std::nullopt));
    CHECK(frames.equals(ph::to_vector(ex, X), exactly));
    CHECK(samples.equals(ph::to_vector(ex, ph::istft(X * tilt, framing, length)), exactly));
  }
}

// Any hop that can be inverted, every pad mode that can be streamed, and signals from one sample up.
template <class Length>
void check_random_streams(const test_executor& ex, Length n_fft, unsigned seed) {
  CAPTURE(seed);
  dice random{seed};
  stft_problem problem = random_problem(random, n_fft);
  if (seed % 2 == 1) {
    using enum ph::pad_mode;
    const index_t width = random.between(1, n_fft);
    problem.options.window = ph::kaiser(width, 2);
    problem.options.hop = random.between(1, width);
    problem.options.pad_mode = random.pick({constant, reflect, symmetric, edge});
    if (problem.reference.library == "torch")
      problem.options.window = ph::kaiser(n_fft, 2), problem.options.hop = n_fft / 2;
    else if (problem.reference.center && problem.reference.library == "scipy")
      problem.samples = random.between(1, 3 * n_fft);
  }
  const ph::framing framing{n_fft, problem.options};
  const auto longest = random.pick<index_t>({3, n_fft, 4 * n_fft});
  check_streams(ex, framing, make_sample<float>(ex, random, ph::shape{2, problem.samples}).tensor,
                [&] { return random.between(0, longest); });
}

constexpr auto n = ph::fixed<16>;

}  // namespace

TEST_CASE("random chunks in every convention") {
  const test_executor ex;
  for (unsigned seed = 0; seed < 80; ++seed) check_random_streams(ex, n, seed);
  for (unsigned seed = 80; seed < 100; ++seed) check_random_streams(ex, index_t{15}, seed);
}

TEST_CASE("4,000 samples in chunks of 1, 0, 159, 841 and 2,999") {
  const test_executor ex;
  dice random{1};
  const index_t sizes[] = {1, 0, 159, 841, 2999};
  int chunk = 0;
  check_streams(ex, ph::framing{n, {.hop = 6, .convention = ph::convention::torch}},
                make_sample<float>(ex, random, ph::shape{2, 4000}).tensor, [&] { return sizes[chunk++ % 5]; });
}

TEST_CASE("a long window with a short hop takes the scratch of a few frames") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory);
  dice random{1};
  const index_t n_fft = on_host ? 8192 : 256;
  const std::size_t allowed = 32 * sizeof(float) * n_fft;  // for each thread, with the FFT's work area
  const auto x = make_sample<float>(ex, random, ph::shape{2, 3 * n_fft});
  const registry_limit small_tiles{on_host ? ph::registry::stats().limit : allowed};
  for (const index_t hop : {n_fft / 16 + 1, n_fft - 1}) {
    CAPTURE(hop);
    const ph::framing framing{n_fft, {.hop = hop, .window = ph::hamming(n_fft)}};
    const auto y = ph::evaluate(ex, x.tensor);
    ph::assign(ex, y, 0);
    ph::registry::clear();
    const std::size_t tensors = memory->bytes;
    const auto round_trip = ph::istft(ph::stft(x.tensor, framing), framing, y.extent(-1));
    ph::prepare(ex, y, round_trip);
    CHECK(memory->bytes - tensors <= allowed * (on_host ? std::thread::hardware_concurrency() : 1));
    ph::assign(ex, y, round_trip);
    CHECK(error_of(ex, y, x.flat) < 1e-5);
    check_streams(ex, framing, x.tensor, [&] { return random.between(0, 2 * n_fft); });
  }
}

TEST_CASE("a mask keeps its state from chunk to chunk, and nothing is allocated") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory), reader;
  dice random{1};
  const ph::framing framing{n, {.hop = 4}};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 400}).tensor;
  const auto state = ph::evaluate(ex, ramp(ex, ph::shape{2, 1, 9}) * 0), fresh = state.clone(ex);
  ph::stft_stream analysis{ex, framing, ph::shape{2}, 40};
  ph::istft_stream synthesis{ex, framing, ph::shape{2}, 10};

  collected<float> samples;
  const auto clean = [&](const auto& X) {
    const auto [gain, last] = ph::wiener_mask(X, 0.5, {}, state);
    samples.add(reader, synthesis.push(X * gain, state, last));
  };
  for (const index_t start : {0, 40}) clean(analysis.push(ph::slice(x, start, start + 40)));
  const std::size_t allocations = memory->allocations;
  for (index_t start = 80, size = 0; start < 400; start += size) {
    size = random.between(0, 40);
    clean(analysis.push(ph::slice(x, start, start + size)));
  }
  clean(analysis.flush());
  samples.add(reader, synthesis.flush());
  CHECK(memory->allocations == allocations);

  const auto X = ph::stft(x, framing);
  CHECK(samples.equals(ph::to_vector(ex, ph::istft(X * ph::wiener_mask(X, 0.5, {}, fresh).values, framing))));
}

TEST_CASE("a chunk may be in host memory") {
  const test_executor ex;
  const ph::framing framing{n, {.hop = 4, .center = false}};
  const auto x = ramp(ex, ph::shape{2, 20});
  const std::vector<float> samples = ph::to_vector(ex, x);
  ph::stft_stream analysis{ex, framing, ph::shape{2}};
  analysis.push(ph::host_view(samples.data(), {2, 7}, {20, 1}));
  CHECK(ph::to_vector(ex, analysis.push(ph::host_view(samples.data() + 7, {2, 13}, {20, 1}))) ==
        ph::to_vector(ex, ph::stft(x, framing)));
}

TEST_CASE("what a stream refuses leaves it as it was") {
  const test_executor ex;
  const ph::framing framing{n, {.hop = 4, .convention = ph::convention::torch}};
  const auto x = ramp(ex, ph::shape{3, 5});
  ph::stft_stream analysis{ex, framing, ph::shape{2}};
  ph::istft_stream synthesis{ex, framing, ph::shape{3}};
  CHECK_REFUSED(ph::shape_error, "(3, 5) does not start with the stream's batch shape (2)",
                analysis.push(ph::slice(x, 0, 5)));
  const auto none = analysis.push(ph::slice<0>(x, 0, 2));
  CHECK_REFUSED(ph::shape_error, "batch shape (3)", synthesis.push(none * ph::tensor<float, 1>{ex, {9}}));
  CHECK_REFUSED(ph::shape_error, "5 samples is too short", analysis.flush());
  CHECK(analysis.push(ph::slice<0>(x, 0, 2)).extent(1) == 1);
  CHECK_REFUSED(ph::argument_error, "cannot be streamed",
                ph::stft_stream{ex, ph::framing{n, {.hop = 4, .pad_mode = ph::pad_mode::wrap}}});
  CHECK_REFUSED(ph::argument_error, "cannot be inverted", ph::istft_stream{ex, ph::framing{n, {.hop = 16}}});
}

#if defined(__CUDACC__) || defined(PHASOR_TEST_EMULATOR)
TEST_CASE("a steady chunk is captured once and replayed") {
  recorder graph;
  const test_executor& ex = graph.executor();
  dice random{1};
  const ph::framing framing{n, {.hop = 4, .convention = ph::convention::torch}};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 12 * 20 + 5}).tensor;
  const auto tilt = ramp(ex, ph::shape{9});
  const ph::tensor<float, 2> in{ex, {2, 12}};
  ph::stft_stream analysis{ex, framing, ph::shape{2}, 12};
  ph::istft_stream synthesis{ex, framing, ph::shape{2}, 3};

  collected<float> samples;
  std::optional<decltype(synthesis)::view_type> out;
  const auto push = [&](index_t size) { out = synthesis.push(analysis.push(ph::slice(in, 0, size)) * tilt); };
  int replays = 0;
  for (index_t start = 0; start < x.extent(-1); start += 12) {
    const auto chunk = ph::slice(x, start, start + 12);
    ph::assign(ex, ph::slice(in, 0, chunk.extent(-1)), chunk);
    if (chunk.extent(-1) == 12 && analysis.is_steady(12) && synthesis.is_steady(3)) {
      if (replays++ == 0) graph.capture([&] { push(12); });
      graph.replay();
    } else {
      push(chunk.extent(-1));
    }
    samples.add(ex, *out);  // NOLINT(bugprone-unchecked-optional-access): the first chunk is pushed
  }
  samples.add(ex, synthesis.push(analysis.flush() * tilt));
  samples.add(ex, synthesis.flush());
  CHECK(replays == 18);
  CHECK(samples.equals(ph::to_vector(ex, ph::istft(ph::stft(x, framing) * tilt, framing))));
}
#endif

}  // namespace streaming_tests
