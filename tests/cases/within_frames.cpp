// Formulas that look at one frame at a time: each is one kernel with no scratch, and runs each transform once.
#include "support/testing.hpp"

namespace within_frames_tests {

namespace {

using naive::array;
using naive::number;

constexpr auto n = ph::fixed<16>;

array operator/(const array& a, const array& b) { return naive::zip(a, b, std::divides{}); }
array row_sum(const array& x) { return naive::reduce(x, {-1}, naive::sum); }
array regrouped(array x, const naive::indices& extents) { return x.shape = extents, x; }

array ramp_from(int first, index_t count) {
  return naive::generate({count}, [=](const naive::indices& at) { return number(first + at[0]); });
}

// [batch, channels, frames, samples]
struct frames {
  test_executor ex;
  dice random{1};
  sample<float, 4> x = make_sample<float>(ex, random, ph::shape{2, 3, 5, 16});
  array X = naive::rfft(x.array(), 16);

  auto spectrum() const { return ph::rfft(x.tensor, n); }

  template <class E>
  void check(const E& e, const array& expected, index_t transforms) const {
    const ph::schedule schedule = ph::explain(e);
    CAPTURE(schedule);
    CHECK(error_of(ex, e, expected) < 3e-6);
    CHECK(schedule.kernels == 1);
    CHECK(schedule.fused_transforms == transforms);
    CHECK(schedule.scratch_bytes == 0);
  }
};

struct twice_over {
  auto operator()(const auto& x) const { return x * 0.5 + abs(x) * 0.25; }
};

template <int Depth, class E>
auto nested_lets(const E& e) {
  if constexpr (Depth == 0) return e;
  else return nested_lets<Depth - 1>(ph::let(e, twice_over{}));
}

std::string reasons_for(const ph::schedule& schedule) {
  std::string all;
  for (const std::string& reason : schedule.reasons) all += reason.empty() ? "" : reason + '\n';
  return all;
}

}  // namespace

TEST_CASE_FIXTURE(frames, "two reductions share their transform") {
  const auto size = abs(spectrum());
  check(ph::sum<-1>(size * ph::iota(9)) / ph::sum<-1>(size),
        regrouped(row_sum(abs(X) * ramp_from(0, 9)) / row_sum(abs(X)), {2, 3, 5}), 1);
}

TEST_CASE_FIXTURE(frames, "scans and slices of a round trip, beside a scan of the input") {
  const auto lags = ph::irfft(abs2(spectrum()), n);
  const auto d = ph::slice(lags, 0, 1) - ph::slice(lags, 1, 9) + ph::slice(ph::cumsum(x.tensor * x.tensor), 0, 8);
  const array r = naive::irfft(abs(X) * abs(X), 16), energy = naive::cumsum(x.array() * x.array(), -1);
  const array expected = naive::slice(r, -1, 0, 1) - naive::slice(r, -1, 1, 8) + naive::slice(energy, -1, 0, 8);
  check(d * (ph::iota(8) + 1) / ph::cumsum(d), expected * ramp_from(1, 8) / naive::cumsum(expected, -1), 2);
}

TEST_CASE_FIXTURE(frames, "a reduction's result is used again, across a unit axis and before an inverse transform") {
  const auto normal = ph::squeeze<-1>(ph::standardize<-2, -1>(ph::unsqueeze<-1>(abs(spectrum())), 0.01));
  check(ph::irfft(spectrum() * normal, n), naive::irfft(X * naive::standardize(abs(X), {-1}, 0.01L), 16), 2);
}

TEST_CASE_FIXTURE(frames, "a row is joined, flipped, reshaped and reduced along either new axis") {
  const auto size = abs(spectrum());
  const auto grid = ph::reshape(ph::concat<-1>(size, ph::flip(size)), {2, 3, 5, 3, 6});
  const array cells = regrouped(naive::concat(abs(X), naive::slice(abs(X), -1, 8, 9, -1), -1), {2, 3, 5, 3, 6});
  check(ph::cumsum<-2>(grid) - ph::max<-2>(grid, ph::keepdims) * ph::sum<-1>(grid, ph::keepdims),
        naive::cumsum(cells, -2) - naive::reduce(cells, {-2}, naive::max) * row_sum(cells), 1);
}

TEST_CASE_FIXTURE(frames, "channels of one frame meet in pairs, and in a sum") {
  const auto cross = ph::slice<1>(spectrum(), 1, 3) * conj(ph::slice<1>(spectrum(), 0, 1));
  const array first = naive::map(naive::slice(X, -3, 0, 1), [](number bin) { return conj(bin); });
  check(ph::max<-1>(ph::irfft(cross, n), ph::keepdims),
        naive::reduce(naive::irfft(naive::slice(X, -3, 1, 2) * first, 16), {-1}, naive::max), 3);

  const auto power = ph::sum<1>(abs2(spectrum()));
  const array total = regrouped(naive::reduce(abs(X) * abs(X), {-3}, naive::sum), {2, 5, 9});
  check(power / ph::sum<-1>(power, ph::keepdims), total / row_sum(total), 1);
}

TEST_CASE_FIXTURE(frames, "channels are joined and stacked, and one operand may have none") {
  const auto channels = [&](index_t start, index_t stop) { return ph::slice<1>(spectrum(), start, stop); };
  for (const index_t split : {0, 1, 3}) check(ph::concat<1>(channels(0, split), channels(split, 3)), X, 2);

  const array parts = naive::generate({2, 3, 5, 2, 9}, [&](const naive::indices& at) {
    const number bin = X.at({at[0], at[1], at[2], at[4]});
    return at[3] == 0 ? bin.real() : bin.imag();
  });
  check(ph::stack<-2>(real(spectrum()), imag(spectrum())), parts, 1);
}

TEST_CASE_FIXTURE(frames, "plain data is folded and centred on its way into a transform") {
  const auto folded = ph::sum<-2>(x.tensor);
  const array sums = regrouped(naive::reduce(x.array(), {-2}, naive::sum), {2, 3, 16});
  check(ph::rfft(folded - ph::mean<-1>(folded, ph::keepdims), n),
        naive::rfft(sums - naive::reduce(sums, {-1}, naive::mean), 16), 1);
}

TEST_CASE_FIXTURE(frames, "nested lets grow by a name each, and not by a copy of their value") {
  const auto deep = nested_lets<6>(real(spectrum()));
  static_assert(sizeof deep < 6 * sizeof(nested_lets<1>(real(spectrum()))));
  array expected = naive::map(X, [](number bin) { return bin.real(); });
  for (int depth = 0; depth < 6; ++depth)
    expected = naive::map(expected, [](number v) { return v * 0.5L + abs(v) * 0.25L; });
  check(deep, expected, 1);
}

TEST_CASE_FIXTURE(frames, "a frame that outgrows shared memory is kept in scratch, by the same kernel") {
  const auto weights = make_sample<float>(ex, random, ph::shape{4000}, 0, 1);
  const auto sums = ph::cumsum<-2>(ph::unsqueeze<-1>(abs(spectrum())) * weights.tensor);
  const array expected = row_sum(naive::cumsum(regrouped(abs(X), {2, 3, 5, 9, 1}) * weights.array(), -2));
  const auto e = ph::sum<-1>(sums, ph::keepdims);
  CHECK(error_of(ex, e, expected) < 3e-6);
  CHECK(ph::explain(e).kernels == 1);
  CHECK(reasons_for(ph::explain(e)).find("too large for shared memory") != std::string::npos);
}

TEST_CASE_FIXTURE(frames, "Kaldi's features are one kernel") {
  const ph::schedule schedule = ph::explain(ph::kaldi_fbank{}(ph::tensor<float, 2>{ex, {2, 1000}}));
  CHECK(schedule.kernels == 1);
  CHECK(schedule.scratch_bytes == 0);
}

TEST_CASE_FIXTURE(frames, "explain says what each stage stores and why, and when that exceeds the registry's limit") {
  const auto e = ph::median<-2>(abs(spectrum()));
  CHECK(reasons_for(ph::explain(e)) ==
        "stores abs of rfft, of shape (2, 3, 5, 9), in 1080 bytes, because median reads it across frames\n");
  CHECK(to_string(ph::explain(e)).find("limit") == std::string::npos);

  const registry_limit small{1000};
  CHECK(to_string(ph::explain(e)).find("exceeds the registry's limit of 1000 bytes") != std::string::npos);
}

}  // namespace within_frames_tests
