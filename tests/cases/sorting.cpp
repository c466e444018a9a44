// Sorts and quantiles, against std::stable_sort.
#include <algorithm>
#include <phasor/sorting.hpp>

#include "support/counting_memory.hpp"
#include "support/graph.hpp"
#include "support/testing.hpp"

namespace sorting_tests {

namespace {

// A GPU sorts longer lines with CUB.
constexpr index_t longest_on_chip = 2304;

// Noise, with many equal values and all the extreme ones.
template <class T>
std::vector<T> awkward(dice& random, index_t count) {
  using limits = std::numeric_limits<T>;
  const T extremes[] = {limits::lowest(),
                        limits::max(),
                        limits::denorm_min(),
                        limits::infinity(),
                        T{0},
                        static_cast<T>(-0.0),
                        limits::quiet_NaN(),
                        static_cast<T>(-1.0 * limits::infinity()),
                        std::is_integral_v<T> ? T{1} : static_cast<T>(std::copysign(NAN, -1))};
  std::vector<T> values;
  for (const double noise : random.noise<double>(count, std::is_signed_v<T> ? -100 : 0, 100))
    values.push_back(random.between(0, 3) == 0 ? extremes[random.between(0, 8)] : static_cast<T>(noise));
  return values;
}

// Each line's positions in order, of which the first `kept` are laid out as the lines are.
template <class T>
std::vector<index_t> order_of(const std::vector<T>& values, index_t length, bool by_columns, index_t kept,
                              bool descending = false) {
  const index_t lines = std::ssize(values) / length;
  std::vector<index_t> result(lines * kept), order(length);
  for (index_t line = 0; line < lines; ++line) {
    const auto at = [&](index_t i) -> T { return values[by_columns ? i * lines + line : line * length + i]; };
    const auto is_less = [](T a, T b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](index_t a, index_t b) { return descending ? is_less(at(b), at(a)) : is_less(at(a), at(b)); });
    for (index_t i = 0; i < kept; ++i) result[by_columns ? i * lines + line : line * kept + i] = order[i];
  }
  return result;
}

// Whether these are the values at those positions, down to the signs of zeros and NaNs.
template <class T>
bool are_taken(const std::vector<T>& found, const std::vector<T>& values, const std::vector<index_t>& order,
               index_t lines, bool by_columns) {
  const index_t length = std::ssize(values) / lines, kept = std::ssize(order) / lines;
  bool same = found.size() == order.size();
  for (index_t i = 0; same && i < std::ssize(order); ++i) {
    const T a = found[i], b = values[by_columns ? order[i] * lines + i % lines : i / kept * length + order[i]];
    same = (a == b || (std::isnan(a) && std::isnan(b))) && std::signbit(a) == std::signbit(b);
  }
  return same;
}

template <class T, int Axis>
void check_top_k(const test_executor& ex, index_t lines, index_t length, index_t k) {
  CAPTURE(lines);
  CAPTURE(length);
  CAPTURE(k);
  dice random{1};
  const auto shape_for = [&](index_t extent) {
    return Axis == -1 ? ph::shape{lines, extent} : ph::shape{extent, lines};
  };
  const std::vector<T> values = awkward<T>(random, lines * length);
  const auto [largest, where] = ph::top_k<Axis>(ph::evaluate(ex, ph::view(values, shape_for(length))), k);
  const ph::tensor<T, 2> found{ex, shape_for(k)};
  const ph::tensor<index_t, 2> positions{ex, shape_for(k)};
  ph::assign(ex, ph::tie(found, positions), ph::tie(largest, where));
  const std::vector<index_t> order = order_of(values, length, Axis == -2, k, true);
  CHECK(ph::to_vector(ex, positions) == order);
  CHECK(are_taken(ph::to_vector(ex, found), values, order, lines, Axis == -2));
}

long double exact_quantile(std::vector<long double> line, double q) {
  std::sort(line.begin(), line.end());
  const long double rank = q * static_cast<double>(line.size() - 1), share = rank - std::floor(rank);
  return (1 - share) * line[static_cast<std::size_t>(rank)] + share * line[static_cast<std::size_t>(std::ceil(rank))];
}

}  // namespace

TEST_CASE("rows and columns of every size are sorted stably") {
  const test_executor ex;
  dice random{1};
  const std::pair<index_t, index_t> sizes[] = {
      {5, 1}, {300, 3}, {7, 9}, {3, 10}, {9, 257}, {2, 700}, {1, longest_on_chip}, {3, longest_on_chip + 1}};
  for (const auto& size : sizes) {
    const index_t lines = size.first, length = size.second;
    CAPTURE(length);
    const std::vector<float> values = awkward<float>(random, lines * length);
    const auto rows = ph::evaluate(ex, ph::view(values, {lines, length}));
    const std::vector<index_t> order = order_of(values, length, false, length);
    CHECK(ph::to_vector(ex, ph::argsort(rows)) == order);
    CHECK(are_taken(ph::to_vector(ex, ph::sort(rows)), values, order, lines, false));

    const auto columns = ph::evaluate(ex, ph::view(values, {length, lines}));
    CHECK(ph::to_vector(ex, ph::argsort<0>(columns)) == order_of(values, length, true, length));
  }
}

TEST_CASE("top_k takes NaNs first, and the first of equals") {
  const test_executor ex;
  for (const index_t k : {1, 7, 300}) check_top_k<float, -1>(ex, 5, 300, k);
  check_top_k<float, -1>(ex, 1, 5000, 600);
  check_top_k<double, -2>(ex, 11, 40, 40);
  check_top_k<double, -2>(ex, 2, longest_on_chip + 1, 900);
#ifndef __CUDACC__  // they differ only in their keys
  check_top_k<std::int16_t, -1>(ex, 2, longest_on_chip + 1, longest_on_chip);
  check_top_k<std::uint64_t, -1>(ex, 2, 100, 100);
#endif
}

#ifndef __CUDACC__
TEST_CASE("sorts take bool, 16-bit elements, and any strides") {
  const test_executor ex;
  const auto x = tensor_of(ex, {0.5F, -0.25F, 0, 0.75F, -1});
  CHECK(ph::to_vector(ex, ph::sort(x > 0)) == std::vector<bool>{false, false, false, true, true});
  const ph::tensor<ph::pcm16, 1> samples{ex, {5}};
  ph::assign(ex, samples, x);
  CHECK(ph::to_vector(ex, ph::sort(samples)) == std::vector<float>{-1, -0.25F, 0, 0.5F, 0.75F});
  CHECK(ph::to_vector(ex, ph::argsort(strided_view(x.data() + 4, {2, 3}, {0, -2}))) ==
        std::vector<index_t>{0, 1, 2, 0, 1, 2});
}
#endif

TEST_CASE("long rows are sorted in batches, in place, with nothing allocated after prepare") {
  const auto memory = std::make_shared<counting_memory>();
  const test_executor ex = executor_with(memory);
  const registry_limit small{200000};  // so that a batch is two rows
  dice random{2};
  const std::vector<float> values = awkward<float>(random, 3 * 2500);
  const auto x = ph::evaluate(ex, ph::view(values, {3, 2500}));
  ph::registry::clear();
  ph::prepare(ex, x, ph::sort(x));
  const std::size_t allocations = memory->allocations;
  ph::assign(ex, x, ph::sort(x));
  CHECK(memory->allocations == allocations);
  CHECK(are_taken(ph::to_vector(ex, x), values, order_of(values, 2500, false, 2500), 3, false));
  for (const index_t k : {1, 600}) check_top_k<float, -1>(ex, 5, 2500, k);
  const registry_limit for_doubles{400000};
  check_top_k<double, -2>(ex, 5, 2500, 600);
}

#if defined(__CUDACC__) || defined(PHASOR_TEST_EMULATOR)
TEST_CASE("a graph sorts whatever its input then holds") {
  recorder graph;
  const test_executor& ex = graph.executor();
  const ph::tensor<float, 2> x{ex, {2, 2500}};
  const ph::tensor<index_t, 2> order{ex, x.shape()};
  graph.capture([&] { ph::assign(ex, order, ph::argsort(x)); });
  dice random{3};
  for (int replay = 0; replay < 2; ++replay) {
    const std::vector<float> values = awkward<float>(random, x.size());
    ph::assign(ex, x, ph::view(values, x.shape()));
    graph.replay();
    CHECK(ph::to_vector(ex, order) == order_of(values, 2500, false, 2500));
  }
}
#endif

TEST_CASE("explain shows one sort for both results of top_k, and what it leaves out") {
  const test_executor ex;
  const auto [values, indices] = ph::top_k(ph::tensor<float, 2>{ex, {4, 100}}, 5);
  CHECK(ph::explain(ph::tie(values, indices)).stages ==
        std::vector<std::string>{"merge sort of 100 values for (4, 5)", "pointwise over (4, 5)"});
  const ph::schedule plan = ph::explain(ph::sort(ph::tensor<float, 2>{ex, {4, 4096}}));
  CHECK(plan.stages[0] ==
        "radix sort of 4096 values: pointwise, CUB's kernels (not counted), pointwise; 4 rows in 1 batch");
  CHECK((plan.kernels == 2 && plan.scratch_bytes == 16 * 4 * 4096));
}

TEST_CASE("quantiles lie between the two nearest values") {
  const test_executor ex;
  dice random{4};
  for (const index_t length : {1, 2, 31, 100, 500, 4200}) {
    const auto x = make_sample<float>(ex, random, ph::shape{length, 5});
    for (const double q : {0.0, 0.1, 0.5, 0.77, 1.0}) {
      if (length > 500 && q != 0 && q != 0.77) continue;
      CAPTURE(length);
      CAPTURE(q);
      const std::vector<float> found = ph::to_vector(ex, ph::quantile<0>(x.tensor, q));
      for (int column = 0; column < 5; ++column) {
        std::vector<long double> line(length);
        for (index_t i = 0; i < length; ++i) line[i] = x.flat[5 * i + column].real();
        CHECK(std::abs(found[column] - exact_quantile(line, q)) <= (q == 0 || q == 1 ? 0 : 1.2e-7));
      }
    }
  }

  const float most = std::numeric_limits<float>::max();
  const std::vector<float> ends{-INFINITY, 1, INFINITY, -most, 1, 1, INFINITY, INFINITY, most, NAN};
  const auto pairs = ph::evaluate(ex, ph::view(ends, {2, 5}));
  const auto at = [&](double q) {
    std::vector<float> found = ph::to_vector(ex, ph::quantile<0>(pairs, q));
    CHECK(std::isnan(found.back()));
    return found.pop_back(), found;
  };
  CHECK(at(0) == std::vector<float>{-INFINITY, 1, INFINITY, -most});
  CHECK(at(0.5) == std::vector<float>{-INFINITY, INFINITY, INFINITY, 0});
  static_assert(std::is_same_v<ph::real_t<decltype(ph::quantile(pairs, 0.5))>, float>);
  if constexpr (on_host) CHECK(ph::to_vector(ex, ph::quantile(ph::iota(6), 0.25))[0] == 1.25);
}

TEST_CASE("the peaks of a spectrogram over its noise") {
  const test_executor ex;
  dice random{5};
  const auto x = make_sample<float>(ex, random, ph::shape{2, 300}).tensor;
  const ph::framing framing{ph::fixed<16>, {.hop = 8}};
  const auto stored = ph::evaluate(ex, ph::abs(ph::stft(x, framing)));
  const index_t frames = stored.extent(1);
  const ph::tensor<float, 3> heights{ex, {2, frames, 3}};
  const ph::tensor<index_t, 3> places{ex, heights.shape()};

  const auto level = ph::abs(ph::stft(x, framing));               // [signals, frames, bins]
  const auto noise = ph::quantile<-2>(level, 0.1, ph::keepdims);  // of each bin, over time
  const auto [peaks, bins] = ph::top_k(level / noise, 3);         // of each frame
  ph::assign(ex, ph::tie(heights, places), ph::tie(peaks, bins));

  std::vector<float> ratios = ph::to_vector(ex, stored);
  for (index_t line = 0; line < 2 * 9; ++line) {
    float* const bin = &ratios[line / 9 * frames * 9 + line % 9];
    std::vector<long double> over_time(frames);
    for (index_t t = 0; t < frames; ++t) over_time[t] = bin[9 * t];
    for (index_t t = 0; t < frames; ++t) bin[9 * t] /= static_cast<float>(exact_quantile(over_time, 0.1));
  }
  const std::vector<index_t> order = order_of(ratios, 9, false, 3, true);
  CHECK(ph::to_vector(ex, places) == order);
  reference::row expected;
  for (std::size_t i = 0; i < order.size(); ++i) expected.emplace_back(ratios[i / 3 * 9 + order[i]]);
  CHECK(error_of(ex, heights, expected) < 1e-6);
}

TEST_CASE("empty arrays sort to empty arrays, and bad sizes are refused") {
  const test_executor ex;
  const ph::tensor<float, 2> x{ex, {2, 3}}, no_rows{ex, {0, 3}}, no_columns{ex, {3, 0}};
  CHECK(ph::to_vector(ex, ph::sort(no_rows)).empty());
  CHECK(ph::to_vector(ex, ph::argsort(no_columns)).empty());
  check_top_k<float, -1>(ex, 2, 3, 0);
  CHECK_REFUSED(ph::shape_error, "top_k: k must be from 0 to the extent of the axis, 3, not 4", ph::top_k(x, 4));
  CHECK_REFUSED(ph::shape_error, "not -1", ph::top_k(x, -1));
  CHECK_REFUSED(ph::argument_error, "quantile: q must be from 0 to 1, not 1.5", ph::quantile(x, 1.5));
  CHECK_REFUSED(ph::argument_error, "nan", ph::quantile(x, NAN));
  CHECK_REFUSED(ph::shape_error, "quantile: the extent of the axis must be at least 1", ph::quantile(no_columns, 0));
  const auto huge = ph::iota(index_t{1} << 31);
  CHECK_REFUSED(ph::shape_error, "argsort: the extent of the axis must be at most 2147483647", ph::argsort(huge));
  CHECK_REFUSED(ph::shape_error, "quantile: the extent of the axis must be at most 536870912", ph::quantile(huge, 0));
}

}  // namespace sorting_tests
