// Filters, shifts and recurrences along the frames of a transform.
#include "support/over_time.hpp"

namespace across_frames_tests {
namespace {

using naive::array;
using naive::number;
using naive::row;

constexpr auto n = short_transform;

// Any neighbour in the wrong place shows.
struct ramp_weights {
  PHASOR_HOST_DEVICE float operator()(const ph::neighbours<float>& near) const {
    float sum = 0;
    for (int i = 0; i <= near.before() + near.after(); ++i) sum += near[i - near.before()] * static_cast<float>(i + 1);
    return sum;
  }
};

struct alignas(64) wide_state {
  float sum;
};
struct add_to_wide_state {
  PHASOR_HOST_DEVICE float operator()(wide_state& state, float value) const { return state.sum += value; }
};

array ramped(const array& x, index_t before, index_t after, const std::string& mode) {
  return naive::filter(x, -2, before, after, mode, [](const row& near) {
    number sum = 0;
    for (std::size_t i = 0; i < near.size(); ++i) sum += near[i] * static_cast<long double>(i + 1);
    return sum;
  });
}

row overlap_added(const array& spectra, index_t hop) {
  const array frames = naive::irfft(spectra, n);
  return each_row(reference::split(frames.values, frames.extent(-2) * n),
                  [&](const row& signal) { return reference::overlap_add(reference::split(signal, n), hop); });
}

// A filter of a recurrence needs its earlier values again, and a recurrence of a filter runs behind it.
template <class Spectrum, class State>
auto tracked(const Spectrum& X, const State& state, index_t before, index_t after, ph::pad_mode mode) {
  const auto level = ph::recur(fading_mean{0.25F}, state, abs(X));
  const auto mask =
      ph::recur(fading_mean{0.5F}, 0.0, ph::filter<-2>(ramp_weights{}, level.values, before, after, mode));
  return std::pair{X * mask.values, level.state};
}

template <class Length>
void check_tracking(const test_executor& ex, Length length) {
  dice random{2};
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const array level = faded(abs(bins), 0.25, 1);
    for (const auto& [mode, name] : {std::pair{ph::pad_mode::constant, "constant"},
                                     {ph::pad_mode::reflect, "reflect"},
                                     {ph::pad_mode::symmetric, "symmetric"},
                                     {ph::pad_mode::edge, "edge"},
                                     {ph::pad_mode::wrap, "wrap"}}) {
      const auto before = random.pick<index_t>({0, 2, 11}), after = random.pick<index_t>({0, 1, 7});
      const auto hop = random.pick<index_t>({1, 3, 8, 9});
      INFO(std::string{name}, ", ", before, " before, ", after, " after, hop ", hop);
      const auto state = ph::evaluate(ex, ph::broadcast_to(1.0F, ph::shape{x.extent(0), 1, 5}));
      const auto [masked, last] = tracked(ph::rfft(x, length), state, before, after, mode);
      const auto sum = ph::overlap_add(ph::irfft(masked, length), hop);
      const ph::tensor<float, 2> y{ex, sum.shape()};
      ph::assign(ex, ph::tie(y, state), ph::tie(sum, last));
      CHECK(error_of(ex, y, overlap_added(bins * faded(ramped(level, before, after, name), 0.5, 0), hop)) < 1e-6);
      CHECK(error_of(ex, state, naive::slice(level, -2, x.extent(1) - 1, 1)) < 1e-6);
    }
  });
}

}  // namespace

TEST_CASE("recurrences and a filter between two fused transforms") { check_tracking(test_executor{}, n); }
TEST_CASE("recurrences and a filter between transforms of a run-time length") {
  check_tracking(test_executor{}, index_t{n});
}

TEST_CASE("a recurrence gives the same bits on the chip, in tiles and in chunks") {
  const test_executor ex;
  dice random{3};
  const auto x = make_sample<float>(ex, random, ph::shape{64, 70, 8}).tensor;
  const auto masked = [&](index_t signals, index_t begin, index_t end, const ph::tensor<float, 3>& state) {
    const auto part = ph::evaluate(ex, ph::slice<1>(ph::slice<0>(x, 0, signals), begin, end));
    const auto [spectrum, last] = tracked(ph::rfft(part, n), state, 0, 0, ph::pad_mode::edge);
    const auto sum = ph::overlap_add(ph::irfft(spectrum, n), n);
    const ph::tensor<float, 2> y{ex, sum.shape()};
    const ph::schedule schedule = ph::explain(ph::tie(y, state), ph::tie(sum, last));
    const bool is_tiled = signals == 1 && end - begin > 64;
    CHECK((schedule.kernels == 1) != is_tiled);
    CHECK(schedule.stages[0].starts_with(is_tiled ? "tiles of time" : "fused over time"));
    ph::assign(ex, ph::tie(y, state), ph::tie(sum, last));
    return ph::to_vector(ex, ph::slice<0>(y, 0, 1));
  };
  const auto ones = [&](index_t signals) { return ph::evaluate(ex, ph::broadcast_to(1.0F, ph::shape{signals, 1, 5})); };
  const auto state = ones(1), chunked = ones(1);
  CHECK(masked(1, 0, 70, state) == masked(64, 0, 70, ones(64)));
  masked(1, 0, 33, chunked);
  masked(1, 33, 70, chunked);
  CHECK(ph::to_vector(ex, chunked) == ph::to_vector(ex, state));
}

TEST_CASE("shifted slices share one transform, unless they are far apart") {
  const test_executor ex;
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const auto X = ph::rfft(x * ph::rectangular(n), n);
    for (const index_t lag : {1, 3, 40}) {
      const index_t count = x.extent(1) - lag;
      if (count < 2) continue;
      const auto flux = ph::slice<-2>(X, lag, ph::end) - ph::slice<-2>(X, 0, -lag);
      CHECK(error_of(ex, flux, naive::slice(bins, -2, lag, count) - naive::slice(bins, -2, 0, count)) < 1e-6);
      CHECK(ph::explain(flux).kernels == 1);
      CHECK(ph::explain(flux).fused_transforms == (lag == 40 ? 2 : 1));
    }
  });
}

TEST_CASE("a slice or a delay of a running sum still sums from the first frame") {
  const test_executor ex;
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const index_t frames = x.extent(1);
    const array sums = naive::cumsum(abs(bins), -2);
    for (const auto& [start, step] :
         {std::pair<index_t, index_t>{frames / 2, 1}, {frames - 1, 1}, {0, 3}, {frames - 1, -1}}) {
      const auto part = ph::slice<-2>(ph::cumsum<-2>(abs(ph::rfft(x, n))), start, ph::end, step);
      const array expected = naive::along(naive::slice(sums, -2, start, part.extent(1), step), -2, part.extent(1) + 5,
                                          [](const row& line) { return reference::pad(line, 3, 2, "symmetric"); });
      CHECK(error_of(ex, ph::pad<-2>(part, 3, 2, ph::pad_mode::symmetric), expected) < 1e-6);
    }
  });
}

TEST_CASE("one frame of a running sum needs no others kept, and a far pad takes no time") {
  const test_executor ex;
  const auto sums = [](const auto& x) { return ph::cumsum<-2>(abs(ph::rfft(x, n))); };
  const auto last = [&](const auto& x) { return ph::slice<-2>(sums(x), -1, ph::end); };
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const array total = naive::reduce(abs(bins), {-2}, naive::sum);
    const ph::tensor<float, 3> repeated{ex, {x.extent(0), 3, 5}};
    ph::assign(ex, repeated, last(x));
    CHECK(error_of(ex, last(x), total) < 1e-6);
    CHECK(error_of(ex, ph::slice<1>(repeated, 2, 3), total) < 1e-6);
    for (const index_t before : {-100'000'000'000, 100'000'000'000})
      CHECK(ph::to_vector(ex, ph::pad_to<-2>(sums(x), 2, {.before = before})) ==
            std::vector<float>(static_cast<std::size_t>(x.extent(0) * 10)));
  });
  const ph::tensor<float, 3> one{ex, {1, 1, 8}};
  CHECK(ph::explain(last(ph::broadcast_to(one, ph::shape{64, 1'000'000, 8}))).scratch_bytes == 0);
}

TEST_CASE("a state may ask for any alignment") {
  const test_executor ex;
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const auto sums = ph::recur(add_to_wide_state{}, wide_state{}, abs(ph::rfft(x, n))).values;
    CHECK(error_of(ex, sums, naive::cumsum(abs(bins), -2)) < 1e-5);  // a plain sum of thousands drifts
  });
}

TEST_CASE("a last state alone, from the first frame's magnitudes or from no frames") {
  const test_executor ex;
  const auto last = [](const auto& x, const auto& first) {
    return ph::recur(fading_mean{0.125F}, abs(ph::rfft(first, n)), abs(ph::rfft(x, n))).state;
  };
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const array first = abs(naive::slice(bins, -2, 0, 1));
    const array expected = naive::slice(faded(abs(bins) - first, 0.125, 0), -2, x.extent(1) - 1, 1) + first;
    CHECK(error_of(ex, last(ph::slice<1>(x, 0, ph::end), ph::slice<1>(x, 0, 1)), expected) < 1e-6);
    CHECK(error_of(ex, last(ph::slice<1>(x, 0, 0), ph::slice<1>(x, 0, 1)), first) < 1e-6);
  });
}

TEST_CASE("a state that the formula also reads is replaced only afterwards") {
  const test_executor ex;
  for_each_size(ex, [&](const ph::tensor<float, 3>& x, const array& bins) {
    const auto state = ph::evaluate(ex, ph::broadcast_to(2.0F, ph::shape{x.extent(0), 1, 5}));
    const ph::tensor<float, 3> y{ex, {x.extent(0), x.extent(1), 5}};
    const auto [values, last] = ph::recur(fading_mean{0.25F}, state, abs(ph::rfft(x, n)));
    ph::assign(ex, ph::tie(y, state), ph::tie(values * state, last));
    const array level = faded(abs(bins), 0.25, 2);
    CHECK(error_of(ex, y, level + level) < 1e-6);
    CHECK(error_of(ex, state, naive::slice(level, -2, x.extent(1) - 1, 1)) < 1e-6);
  });
}

TEST_CASE("medians over frames and bins, by groups that leave lanes idle and by a whole block") {
  const test_executor ex;
  dice random{4};
  const auto check = [&](auto length, index_t frames) {
    const auto x = make_sample<float>(ex, random, ph::shape{frames, index_t{length}});
    const array across = naive::filter(abs(naive::rfft(x.array(), length)), -2, 2, 2, "symmetric", naive::median);
    const auto medians = ph::median_filter(ph::median_filter<-2>(abs(ph::rfft(x.tensor, length)), 5), 3);
    CHECK(error_of(ex, medians, naive::filter(across, -1, 1, 1, "symmetric", naive::median)) < 1e-6);
    CHECK(ph::explain(medians).kernels == 1);
  };
  check(ph::fixed<400>, 29);
  check(ph::fixed<1080>, 6);
}

}  // namespace across_frames_tests
