// What the planner fuses, shares and stages. Each expression is checked against the reference, fused or not.
#include "support/testing.hpp"

namespace fusion_tests {

namespace {

using reference::number;
using reference::row;

constexpr auto n = ph::fixed<16>;

struct signals {
  test_executor ex;
  dice random{1};
  sample<float, 2> x = make_sample<float>(ex, random, ph::shape{5, 16}),
                   y = make_sample<float>(ex, random, ph::shape{5, 16});
  row X = each_row(x.rows(), [](const row& r) { return reference::rfft(r, 16); });
  row Y = each_row(y.rows(), [](const row& r) { return reference::rfft(r, 16); });

  template <class E>
  void check(const E& e, const row& expected, index_t kernels, index_t fused_transforms) const {
    const ph::schedule schedule = ph::explain(e);
    CAPTURE(schedule);
    CHECK(error_of(ex, e, expected) < 1e-6);
    CHECK(schedule.kernels == kernels);
    CHECK(schedule.fused_transforms == fused_transforms);
    CHECK((schedule.scratch_bytes == 0) == (kernels == 1));
  }
};

row inverse(const row& bins) {
  return each_row(reference::split(bins, 9), [](const row& r) { return reference::irfft(r, 16); });
}

row columns(const row& flat, index_t width, index_t start, index_t stop) {
  return each_row(reference::split(flat, width),
                  [&](const row& r) { return row{r.begin() + start, r.begin() + stop}; });
}

row overlapped(const row& flat, index_t width, index_t hop) {
  return reference::overlap_add(reference::split(flat, width), hop);
}

struct sharpen {
  template <class X>
  auto operator()(const X& x) const {
    return x * abs(x);
  }
};

}  // namespace

TEST_CASE_FIXTURE(signals, "transforms of one type are shared only if their values are equal") {
  const auto product = [&](const auto& a, const auto& b) { return ph::rfft(a, n) * conj(ph::rfft(b, n)); };
  const auto by_conjugate = [](number a, number b) { return a * conj(b); };
  check(product(x.tensor, x.tensor), zip(X, X, by_conjugate), 1, 1);
  check(product(x.tensor, y.tensor), zip(X, Y, by_conjugate), 1, 2);
  check(product(ph::slice<0>(x.tensor, 0, 5), ph::slice<0>(y.tensor, 0, 1)), zip(X, columns(Y, 45, 0, 9), by_conjugate),
        1, 2);
}

TEST_CASE_FIXTURE(signals, "let shares by construction") {
  const auto sharp = [](const row& bins) { return zip(bins, bins, [](number a, number) { return a * abs(a); }); };
  check(ph::let(ph::rfft(x.tensor, n), sharpen{}) + ph::let(ph::rfft(y.tensor, n), sharpen{}),
        zip(sharp(X), sharp(Y), std::plus{}), 1, 2);
}

TEST_CASE_FIXTURE(signals, "lets nest, and take lambdas") {
  const auto nested = ph::let(ph::rfft(x.tensor, n), [&](const auto& a) {
    return ph::let(ph::rfft(y.tensor, n) * a, [&](const auto& b) { return a * b - b + a; });
  });
  check(nested, zip(X, Y, [](number a, number b) { return a * b * a - b * a + a; }), 1, 2);
}

TEST_CASE_FIXTURE(signals, "transforms of one type that differ each run once, however often they are used") {
  const auto A = ph::rfft(x.tensor, n), B = ph::rfft(y.tensor, n);
  check(A * A + B * B + A, zip(X, Y, [](number a, number b) { return a * a + b * b + a; }), 1, 2);
}

TEST_CASE_FIXTURE(signals, "tied results share their transform") {
  const auto spectrum = ph::rfft(x.tensor, n);
  const ph::tensor<float, 2> re{ex, spectrum.shape()}, im{ex, spectrum.shape()};
  ph::assign(ex, ph::tie(re, im), ph::tie(real(spectrum), imag(spectrum)));
  CHECK(error_of(ex, re + ph::j * im, X) < 1e-6);
  CHECK(ph::explain(ph::tie(real(spectrum), imag(spectrum))).fused_transforms == 1);
}

TEST_CASE_FIXTURE(signals, "views along the bins stay in the kernel") {
  const auto spectrum = ph::rfft(x.tensor, n);
  check(ph::slice(spectrum, 1, 9) - ph::slice(spectrum, 0, 8),
        zip(columns(X, 9, 1, 9), columns(X, 9, 0, 8), std::minus{}), 1, 1);
  const auto low_pass = [&](index_t bins) { return ph::irfft(ph::slice(spectrum, 0, bins), n); };
  check(low_pass(4),
        each_row(reference::split(columns(X, 9, 0, 4), 4), [](const row& r) { return reference::irfft(r, 16); }), 1, 2);
  check(low_pass(0), row(80), 1, 2);

  // A row that outgrows the group's registers stays in the kernel too.
  const auto padded = [&](index_t after) {
    return ph::pad(ph::slice(spectrum, 0, 3), 2, after, ph::pad_mode::reflect);
  };
  for (const index_t after : {4, 5})
    check(padded(after),
          each_row(reference::split(columns(X, 9, 0, 3), 3),
                   [&](const row& r) { return reference::pad(r, 2, after, "reflect"); }),
          1, 1);
}

TEST_CASE_FIXTURE(signals, "a slice of rows computes only those rows") {
  const auto gain = ph::slice<0>(ph::slice(y.tensor, 0, 9), 0, 1);
  const row expected = times(X, columns(y.flat, 80, 0, 9));
  check(ph::slice<0>(ph::rfft(x.tensor, n) * gain, 1, 3), columns(expected, 45, 9, 27), 1, 1);
}

TEST_CASE_FIXTURE(signals, "work on the sum is the overlap-add's epilogue") {
  const auto sum = ph::overlap_add(ph::irfft(ph::rfft(x.tensor, n), n), 6);
  const auto offset = make_sample<float>(ex, random, ph::shape{2, 40});
  const row expected = overlapped(x.flat, 16, 6);
  check(offset.tensor - sum * sum, zip(offset.flat, expected, [](number a, number b) { return a - b * b; }), 1, 2);

  const auto one_sample = ph::overlap_add(ph::irfft(ph::rfft(x.tensor, n), n), 6, {.offset = 20, .length = 1});
  check(offset.tensor - one_sample * one_sample,
        zip(offset.flat, {expected[20]}, [](number a, number b) { return a - b * b; }), 2, 2);
}

TEST_CASE_FIXTURE(signals, "frames may be shorter than the transform, or complex") {
  const auto frames = ph::slice(ph::irfft(ph::evaluate(ex, ph::rfft(x.tensor, n)), n), 3, 14);
  check(ph::overlap_add(frames, 4), overlapped(columns(x.flat, 16, 3, 14), 11, 4), 1, 1);
  check(ph::overlap_add(ph::rfft(x.tensor, n), 2), overlapped(X, 9, 2), 1, 1);
}

TEST_CASE_FIXTURE(signals, "what cannot share a kernel is staged") {
  const auto spectrum = ph::rfft(x.tensor, n);
  const auto longer = each_row(reference::split(X, 9), [](const row& r) { return reference::irfft(r, 32); });
  check(ph::irfft(spectrum, ph::fixed<32>), longer, 2, 2);
  check(ph::irfft(spectrum, 32), longer, 3, 1);
  check(ph::irfft(ph::rfft(x.tensor) * spectrum, n), inverse(times(X, X)), 3, 2);
  check(ph::frame(ph::overlap_add(ph::irfft(spectrum, n), 16), 16, 16), x.flat, 2, 2);
}

TEST_CASE_FIXTURE(signals, "rows may have any strides and any number of batch axes") {
  const auto out = ph::evaluate(ex, x.tensor * 0);
  const auto transposed = [](float* data) { return strided_view(data, {1, 5, 1, 16}, {0, 1, 0, 5}); };
  ph::assign(ex, transposed(out.data()), ph::irfft(ph::rfft(transposed(x.tensor.data()), n), n));
  CHECK(error_of(ex, out, x.flat) < 1e-6);
}

}  // namespace fusion_tests
