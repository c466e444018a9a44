// Recursive filters and their design, against the difference equation in long double and against SciPy 1.17.
#include <array>

#include "support/counting_memory.hpp"
#include "support/graph.hpp"
#include "support/testing.hpp"

namespace iir_tests {

namespace {

using numbers = std::vector<double>;

// The transposed direct form. `state` has one number fewer than the longer of b and a, or more.
reference::row lfilter(numbers b, numbers a, reference::row x, reference::number* state, std::size_t order) {
  b.resize(order + 1), a.resize(order + 1);
  const auto normalised = [&](double coefficient) { return static_cast<long double>(coefficient) / a[0]; };
  for (reference::number& sample : x) {
    const reference::number y = normalised(b[0]) * sample + state[0];
    for (std::size_t k = 1; k <= order; ++k)
      state[k - 1] = normalised(b[k]) * sample - normalised(a[k]) * y + (k < order ? state[k] : 0);
    sample = y;
  }
  return x;
}

// The rows one after another. `states` is [rows, sections, 2].
reference::row sosfilt(const ph::iir_filter& filter, const reference::rows& rows, reference::row& states) {
  states.resize(rows.size() * filter.sections().size() * 2);
  reference::number* state = states.data();
  return each_row(rows, [&](reference::row x) {
    for (const auto& [b0, b1, b2, a0, a1, a2] : filter.sections())
      x = lfilter({b0, b1, b2}, {a0, a1, a2}, x, std::exchange(state, state + 2), 2);
    return x;
  });
}

reference::row sosfilt(const ph::iir_filter& filter, const reference::rows& rows) {
  reference::row states;
  return sosfilt(filter, rows, states);
}

reference::row lfilter(const numbers& b, const numbers& a, const reference::rows& rows, reference::row& states) {
  const std::size_t order = std::max(b.size(), a.size()) / 2 * 2;
  states.resize(rows.size() * order);
  reference::number* state = states.data();
  return each_row(rows, [&](const auto& x) { return lfilter(b, a, x, std::exchange(state, state + order), order); });
}

numbers comb(std::size_t lag, double gain) {
  numbers p(lag + 1);
  p.front() = 1, p.back() = gain;
  return p;
}

double distance(const numbers& actual, const numbers& expected) {
  return reference::relative_error(exact(actual), exact(expected));
}

numbers flat(const ph::iir_filter& filter) {
  numbers all;
  for (const auto& [b0, b1, b2, a0, a1, a2] : filter.sections()) all.insert(all.end(), {b0, b1, b2, a0, a1, a2});
  return all;
}

}  // namespace

TEST_CASE("the filters of the manual") {
  const test_executor ex;
  dice random{1};
  const auto signals = make_sample<float, 2>(ex, random, {2, 9000});
  const auto& x = signals.tensor;

  const ph::iir_filter low_pass = ph::butterworth(8, {.high = 1000, .sample_rate = 16000});
  const auto y = ph::evaluate(ex, low_pass(x));

  const reference::row expected = sosfilt(low_pass, signals.rows());
  CHECK(error_of(ex, y, expected) < 1e-6);

  const auto state = ph::evaluate(ex, ph::broadcast_to(0.0F, low_pass(x, 0).state.shape()));
  for (index_t start = 0; start < x.extent(-1); start += 5000) {
    const auto [values, next] = low_pass(ph::slice(x, start, start + 5000), state);
    ph::assign(ex, ph::tie(ph::slice(y, start, start + 5000), state), ph::tie(values, next));
  }

  CHECK(error_of(ex, y, expected) < 1e-6);
  const auto plan_for = [&](index_t length) {
    const auto [values, next] = low_pass(ph::broadcast_to(ph::slice(x, 0, 1), {2, length}), state);
    return ph::explain(ph::tie(values, next));
  };
  CHECK(plan_for(4096).kernels == 1);
  CHECK(plan_for(index_t{1} << 40).kernels == 3);
  CHECK(plan_for(index_t{1} << 40).scratch_bytes <= sizeof(float) * state.size() * 1024);

  const ph::iir_filter leaky{{1.0}, {1.0, -0.5}};
  const ph::iir_filter two_sections{{{1, 2, 1, 1, -1, 0.5}, {1, 1, 0, 1, -0.5, 0}}};

  CHECK(flat(leaky) == numbers{1, 0, 0, 1, -0.5, 0});
  CHECK(flat(two_sections) == numbers{1, 2, 1, 1, -1, 0.5, 1, 1, 0, 1, -0.5, 0});
  CHECK(flat(ph::iir_filter{two_sections.sections()}) == flat(two_sections));
  CHECK(flat(ph::iir_filter{std::vector<std::array<double, 6>>{{2, 0, 0, 2, -1, 0}}}) == flat(leaky));
}

TEST_CASE_TEMPLATE("sections with a state, for rows of every length", T, float, ph::complex<double>) {
  const test_executor ex;
  dice random{2};
  const double limit = sizeof(T) == 4 ? 2e-6 : 5e-15;
  const ph::iir_filter filter = ph::butterworth(3, {.low = 0.05, .high = 0.4});
  for (const auto& [rows, length] : {std::pair{0, 5}, {2, 0}, {1, 1}, {35, 33}, {3, 700}, {1, 4096}, {2, 8193}}) {
    const auto x = make_sample<T, 2>(ex, random, {rows, length});
    CAPTURE(x.tensor.extent(-1));
    auto [state, states] = make_sample<T, 3>(ex, random, {rows, 3, 2}, -0.01, 0.01);
    const reference::row expected = sosfilt(filter, length > 0 ? x.rows() : reference::rows(rows), states);
    const ph::tensor<T, 2> y{ex, x.tensor.shape()};
    const auto [values, next] = filter(x.tensor, state);
    if (rows > 0) CHECK(error_of(ex, next, states) < limit);
    ph::assign(ex, ph::tie(y, state), ph::tie(values, next));
    if (y.size() > 0) CHECK(error_of(ex, y, expected) < limit);
    if (rows > 0) CHECK(error_of(ex, state, states) < limit);
  }
}

// SciPy's sosfilt errs by 4e-4, 2e-2, 1, 2e-3 and 4e-3 on these in float.
TEST_CASE("poles near the unit circle") {
  const test_executor ex;
  dice random{3};
  const auto x = make_sample<float, 2>(ex, random, {1, 14000}, -0.7, 1.3);
  const auto error = [&](index_t order, const ph::band_options& band) {
    const ph::iir_filter filter = ph::butterworth(order, band);
    return error_of(ex, filter(x.tensor), sosfilt(filter, x.rows()));
  };
  CHECK(error(4, {.low = 20, .sample_rate = 48000}) < 1e-6);
  CHECK(error(8, {.high = 20, .sample_rate = 48000}) < 5e-6);
  CHECK(error(16, {.high = 20, .sample_rate = 48000}) < 1e-5);
  CHECK(error(4, {.low = 999, .high = 1001, .sample_rate = 48000}) < 5e-5);
  CHECK(error(4, {.low = 23980, .sample_rate = 48000}) < 5e-6);
}

TEST_CASE("b and a of every kind") {
  const test_executor ex;
  dice random{4};
  const auto x = make_sample<float, 2>(ex, random, {2, 600});
  const std::pair<numbers, numbers> filters[] = {{{1}, {1, -1}},
                                                 {{1}, {1, -2 * std::cos(0.3), 1}},
                                                 {{0, 0, 0, 1, 2}, {2, -1}},
                                                 {{1, 4, 6, 4, 1}, {3, -2, 1, 0.5, 0.1, 0.05}},
                                                 {{1}, {1, -3.6, 4.86, -2.916, 0.6561}},  // four poles at 0.9
                                                 {{1}, {1, -3, 3, -1}},
                                                 {comb(32, -1), {1, -1}},
                                                 {ph::firwin(13, {.high = 0.5}).samples(), {1}},
                                                 {ph::firwin(101, {.high = 0.1}).samples(), {1}},
                                                 {comb(50, 0.5), comb(301, -0.99)},
                                                 {random.noise<double>(70), {2, -1, 0.5}}};
  for (const auto& [b, a] : filters) {
    const std::size_t coefficients = b.size() + a.size();
    CAPTURE(coefficients);
    reference::row states;
    CHECK(error_of(ex, ph::iir_filter{b, a}(x.tensor), lfilter(b, a, x.rows(), states)) < 3e-6);
  }
}

TEST_CASE("the sharpest poles of b and a get the zeros nearest to them") {
  const test_executor ex;
  dice random{9};
  const auto x = make_sample<float, 2>(ex, random, {1, 3000});
  // A-weighting at 48 kHz.
  const numbers b{0.23429921335703022, -0.46859842671406043, -0.23429921335703038, 0.9371968534281205,
                  -0.2342992133570303, -0.46859842671406043, 0.23429921335703022},
      a{1.0,
        -4.11305010732996,
        6.5531577029586865,
        -4.990918046664834,
        1.7857953826173911,
        -0.24621080268676007,
        0.011225878476736176};
  reference::row states;
  CHECK(error_of(ex, ph::iir_filter{b, a}(x.tensor), lfilter(b, a, x.rows(), states)) < 1e-6);
}

TEST_CASE("a long CIC filter, with three poles at 1, is exact on whole numbers") {
  const test_executor ex;
  numbers b(97);
  b[0] = 1, b[32] = -3, b[64] = 3, b[96] = -1;
  const std::vector<float> ones(200, 1);
  const auto x = ph::evaluate(ex, ph::view(ones, {1, 200}));
  CHECK(ph::to_vector(ex, ph::iir_filter{b, {1, -3, 3, -1}}(x)).back() == 32 * 32 * 32);
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{b, {1, -3.5, 4, -1.5}});  // poles at 1, 1 and 1.5
}

TEST_CASE("a repeated call allocates nothing, and gives the same bits on any threads or from a graph") {
  for (const ph::iir_filter& filter : {ph::butterworth(3, {.high = 0.01}), {comb(20, 0.5), comb(300, -0.9)}}) {
    const auto memory = std::make_shared<counting_memory>();
    const test_executor ex = executor_with(memory);
    dice random{10};
    const auto x = make_sample<float, 2>(ex, random, {on_host ? 70 : 1, 4200}).tensor;
    const auto rest = ph::broadcast_to(0.0F, filter(x, 0).state.shape());
    const auto chunk_after = [&](const test_executor& on, const ph::tensor<float, 3>& state) {
      const ph::tensor<float, 2> y{on, x.shape()};
      const auto [values, next] = filter(x, state);
      ph::prepare(on, ph::tie(y, state), ph::tie(values, next));
      return std::pair{y, [on, to = ph::tie(y, state), from = ph::tie(values, next)] { ph::assign(on, to, from); }};
    };
    const auto [y, run] = chunk_after(ex, ph::evaluate(ex, rest));
    const std::size_t allocations = memory->allocations;
    run(), run();
    CHECK(memory->allocations == allocations);
    const std::vector<float> expected = ph::to_vector(ex, y);

#if defined(__CUDACC__) || defined(PHASOR_TEST_EMULATOR)
    recorder graph;
    const test_executor& other = graph.executor();
    const auto [again, run_again] = chunk_after(other, ph::evaluate(other, rest));
    graph.capture(run_again);
    graph.replay(), graph.replay();
#else
    const ph::host_executor other{ex.threads() == 1 ? 2 : 1};
    const auto [again, run_again] = chunk_after(other, ph::evaluate(other, rest));
    run_again(), run_again();
#endif
    CHECK(ph::to_vector(other, again) == expected);
  }
}

TEST_CASE("the state of a long filter is lfilter's") {
  const test_executor ex;
  dice random{5};
  for (const numbers& a : {numbers{1}, comb(21, -0.8)}) {
    const numbers b = random.noise<double>(40);
    const ph::iir_filter filter{b, a};
    CHECK(filter.sections().empty());
    auto [state, states] = make_sample<float, 3>(ex, random, {2, 20, 2});
    for (const index_t length : {1, 30, 2200}) {
      const auto x = make_sample<float, 2>(ex, random, {2, length});
      const reference::row expected = lfilter(b, a, x.rows(), states);
      const ph::tensor<float, 2> y{ex, x.tensor.shape()};
      const auto [values, next] = filter(x.tensor, state);
      CHECK(error_of(ex, next, states) < 1e-6);
      ph::assign(ex, ph::tie(y, state), ph::tie(values, next));
      CHECK(error_of(ex, y, expected) < 1e-6);
      CHECK(error_of(ex, state, states) < 1e-6);
    }
  }
}

TEST_CASE("another axis, other strides, and a destination that is the operand") {
  const test_executor ex;
  dice random{6};
  const ph::iir_filter filter = ph::butterworth(3, {.high = 0.01});
  for (const auto& [channels, length] : {std::pair{2, 5000}, {37, 300}}) {
    const auto x = make_sample<float, 2>(ex, random, {channels, length});
    const reference::row expected = sosfilt(filter, x.rows());
    const auto interleaved = ph::evaluate(ex, ph::swapaxes<0, 1>(x.tensor));
    CHECK(error_of(ex, ph::swapaxes<0, 1>(ph::evaluate(ex, filter.along<0>(interleaved))), expected) < 1e-6);
    ph::assign(ex, ph::flip(x.tensor), filter(x.tensor));
    CHECK(error_of(ex, ph::flip(x.tensor), expected) < 1e-6);
  }
  const ph::tensor<float, 3> cube{ex, {5, 6, 7}};
  CHECK(filter.along<0>(cube, 0).state.shape() == ph::shape{6, 7, 2, 2});
  static_assert(std::is_same_v<decltype(filter(ph::iota(3)))::value_type, double>);
}

TEST_CASE("a NaN spoils only its own signal, from there on, and without feedback it passes") {
  const test_executor ex;
  std::vector<float> samples(2 * 9000, 1);
  samples[4500] = NAN;
  const auto x = ph::evaluate(ex, ph::view(samples, {2, 9000}));
  const auto spoils_until = [&](const ph::iir_filter& filter, index_t end) {
    const std::vector<float> y = ph::to_vector(ex, filter(x));
    index_t wrong = 0;
    for (index_t i = 0; i < x.size(); ++i) wrong += std::isnan(y[i]) != (4500 <= i && i < end);
    return wrong == 0;
  };
  CHECK(spoils_until(ph::butterworth(2, {.high = 0.5}), 9000));
  CHECK(spoils_until({{1, 2, 1}, {4}}, 4503));
}

TEST_CASE("filtfilt") {
  const test_executor ex;
  dice random{7};
  const auto signals = make_sample<float, 2>(ex, random, {2, 300}, 0, 1);
  const auto& x = signals.tensor;
  const ph::iir_filter low_pass = ph::butterworth(3, {.high = 0.2});

  // A long run of the first sample stands for the steady state.
  const auto expected = [&](index_t padding, const auto& filter) {
    return each_row(signals.rows(), [&](const reference::row& row) {
      reference::row y =
          zip(reference::pad(row, padding, padding, "edge"), reference::pad(row, padding, padding, "reflect"),
              [](auto edge, auto mirrored) { return edge + edge - mirrored; });
      for (int pass = 0; pass < 2; ++pass) {
        y = filter(reference::pad(y, 1000, 0, "edge"));
        y = {y.rbegin(), y.rend() - 1000};
      }
      return reference::row{y.begin() + padding, y.end() - padding};
    });
  };
  const auto in_sections = [&](const reference::row& row) { return sosfilt(low_pass, {row}); };

  const auto smooth = ph::filtfilt(low_pass, x);

  CHECK(error_of(ex, smooth, expected(12, in_sections)) < 1e-6);
  CHECK(error_of(ex, ph::filtfilt(low_pass, x, {.padding = 0}), expected(0, in_sections)) < 1e-6);
  const numbers b{1, 2}, a = comb(19, 0.5);
  const auto directly = [&](const reference::row& row) {
    reference::row states;
    return lfilter(b, a, {row}, states);
  };
  CHECK(error_of(ex, ph::filtfilt({b, a}, x), expected(60, directly)) < 1e-6);
  CHECK_REFUSED(ph::shape_error, "12 samples must be longer than the padding of 12",
                ph::filtfilt(low_pass, ph::slice(x, 0, 12)));
  CHECK_REFUSED(ph::shape_error, "the padding must be at least 0", ph::filtfilt(low_pass, x, {.padding = -1}));
  CHECK_REFUSED(ph::argument_error, "pole at 1", ph::filtfilt({{1}, {1, -1}}, x));
}

TEST_CASE("along the frames of an STFT") {
  const test_executor ex;
  dice random{8};
  const auto x = make_sample<float, 1>(ex, random, {400}).tensor;
  const auto X = ph::stft(x, ph::framing{ph::fixed<16>, {.hop = 8}});

  const auto envelope = ph::butterworth(2, {.high = 0.1}).along<-2>(ph::abs(X));

  CHECK(ph::explain(envelope).kernels == 1);
  CHECK(ph::explain(envelope).scratch_bytes < 1024);
  const auto by_bin = [&](const auto& frames) {
    return exact(ph::to_vector(ex, ph::swapaxes<0, 1>(ph::evaluate(ex, frames))));
  };
  const reference::rows bins = reference::split(by_bin(ph::abs(X)), X.extent(0));
  for (const index_t order : {2, 8, 9}) {
    const ph::iir_filter filter = ph::butterworth(order, {.high = 0.1});
    CHECK(reference::relative_error(by_bin(filter.along<-2>(ph::abs(X))), sosfilt(filter, bins)) < 1e-6);
  }
}

TEST_CASE("designs equal SciPy's") {
  const ph::iir_filter hum = ph::butterworth(2, {.low = 45, .high = 55, .sample_rate = 1000, .stop = true});
  const ph::window taps = ph::firwin(5, {.low = 2000, .sample_rate = 16000});

  CHECK(distance(flat(hum), {0.956543225557, -1.82035156918, 0.956543225557, 1, -1.84458768127, 0.953625596396, 1,
                             -1.90305207391, 1, 1, -1.87701816405, 0.959470717082}) < 1e-11);
  CHECK(distance(flat(ph::butterworth(3, {.high = 0.2})),
                 {0.0180989330075, 0.036197866015, 0.0180989330075, 1, -0.509525449494, 0, 1, 1, 0, 1, -1.25051643085,
                  0.545723315509}) < 1e-11);
  CHECK(distance(flat(ph::butterworth(3, {.low = 0.7})),
                 {0.0495329963573, -0.0990659927145, 0.0495329963573, 1, 0.324919696233, 0, 1, -1, 0, 1, 0.836997787439,
                  0.423985688947}) < 1e-11);
  CHECK(distance(flat(ph::butterworth(3, {.low = 0.1, .high = 0.8})),
                 {0.37445269259, 0, -0.37445269259, 1, -0.232616819602, -0.324919696233, 1, 2, 1, 1, 1.25629315726,
                  0.568105573813, 1, -2, 1, 1, -1.65703640864, 0.746314960618}) < 1e-11);
  CHECK(distance(taps.samples(),
                 {-0.0131584582397, -0.125609873192, 0.775097170096, -0.125609873192, -0.0131584582397}) < 1e-11);
  CHECK(distance(ph::firwin(4, {.low = 0.3, .high = 0.5}).samples(),
                 {-0.0233833813381, 0.609102331851, 0.609102331851, -0.0233833813381}) < 1e-11);
  CHECK(distance(ph::firwin(3, {.low = 0.3, .high = 0.5, .stop = true}, ph::rectangular(3)).samples(),
                 {-0.0896083511265, 1.17921670225, -0.0896083511265}) < 1e-11);
}

TEST_CASE("bad filters and bands are refused") {
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{{1}, {1, -1.000001}});
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{{1}, {1, -3, 3, -1.01}});
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{{1}, comb(1000, 1.001)});
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{{{1, 0, 0, 1, 0, 1.1}}});
  CHECK_REFUSED(ph::argument_error, "unstable", ph::iir_filter{{1}, {1, 1e25, 0, 1}});
  CHECK_REFUSED(ph::argument_error, "b[0] is not finite", ph::iir_filter{{1e300}, {1e-300}});
  CHECK_REFUSED(ph::argument_error, "a[0] must not be 0", ph::iir_filter{{1}, {0, 1}});
  CHECK_REFUSED(ph::argument_error, "a0 of section 0", ph::iir_filter{{{1, 0, 0, 0, 0, 0}}});
  CHECK_REFUSED(ph::argument_error, "b[1] is not finite", ph::iir_filter{{1, NAN}, {1}});
  CHECK_REFUSED(ph::shape_error, "the length of b and of a", ph::iir_filter{{}, {1}});
  CHECK_REFUSED(ph::shape_error, "over the limit", ph::iir_filter{{1}, comb(65537, 0.5)});
  CHECK_REFUSED(ph::shape_error, "number of sections", ph::iir_filter{std::vector<ph::iir_filter::section>{}});
  CHECK_REFUSED(ph::shape_error, "does not fit the shape (1, 2)",
                ph::iir_filter{{1}, {1}}(ph::iota(4), ph::broadcast_to(0.0, {2, 2})));

  CHECK_REFUSED(ph::argument_error, "sample rate must be a positive",
                ph::butterworth(2, {.high = 1, .sample_rate = 0}));
  CHECK_REFUSED(ph::argument_error, "below half the sample rate", ph::butterworth(2, {.high = 1}));
  CHECK_REFUSED(ph::argument_error, "cutoff low = -0.1", ph::firwin(3, {.low = -0.1}));
  CHECK_REFUSED(ph::argument_error, "needs a cutoff", ph::butterworth(2, {}));
  CHECK_REFUSED(ph::argument_error, "must be below high", ph::butterworth(2, {.low = 0.5, .high = 0.5}));
  CHECK_REFUSED(ph::argument_error, "the order", ph::butterworth(0, {.high = 0.5}));
  CHECK_REFUSED(ph::argument_error, "odd number of taps", ph::firwin(4, {.low = 0.5}));
  CHECK_REFUSED(ph::shape_error, "need a window of that length", ph::firwin(5, {.high = 0.5}, ph::hann(4)));
}

}  // namespace iir_tests
