// Small matrices and beamformers, against naive loops in long double.
#include <phasor/dsp/beamforming.hpp>
#include <phasor/ops/matmul.hpp>

#include "support/testing.hpp"

namespace matrix_tests {

namespace {

using naive::indices;
using naive::number;

template <class E>
naive::array array_of(const test_executor& ex, const E& e) {
  return {extents_of(e.shape()), exact(ph::to_vector(ex, e))};
}

indices with(indices position, index_t row, index_t column) {
  position.end()[-2] = row;
  position.end()[-1] = column;
  return position;
}

// a has all the axes of the batch.
naive::array product(const naive::array& a, const naive::array& b) {
  return naive::generate(with(a.shape, a.extent(-2), b.extent(-1)), [&](const indices& at) {
    number total = 0;
    for (index_t k = 0; k < a.extent(-1); ++k)
      total += a.at(with(at, at.end()[-2], k)) * b.at(with(at, k, at.end()[-1]));
    return total;
  });
}

// How far x is from solving the systems, in units of what rounding their elements would do.
template <class X>
double backward_error(const test_executor& ex, const naive::array& a, const X& x, const naive::array& b) {
  const auto size = [](number z) -> number { return std::abs(z); };
  const naive::array found = array_of(ex, x);
  const naive::array ratios = naive::zip(naive::map(product(a, found) - b, size),
                                         product(naive::map(a, size), naive::map(found, size)), std::divides{});
  return static_cast<double>(naive::mean(ratios.values).real());
}

// [batch, microphones, frames, bins] under a mask [batch, frames, bins].
naive::array covariance(const naive::array& X, const naive::array& mask, bool normalises = true) {
  return naive::generate({mask.shape[0], X.extent(-1), X.extent(-3), X.extent(-3)}, [&](const indices& at) {
    number total = 0, weight = 1e-10L;
    const auto bin = [&](index_t microphone, index_t t) {
      return X.values[((at[0] % X.shape[0] * X.shape[1] + microphone) * X.shape[2] + t) * X.shape[3] + at[1]];
    };
    for (index_t t = 0; t < X.extent(-2); ++t) {
      const number own = mask.values[(at[0] * X.shape[2] + t) * X.shape[3] + at[1]];
      total += own * bin(at[2], t) * std::conj(bin(at[3], t));
      weight += own;
    }
    return normalises ? total / weight : total;
  });
}

// Souden's formula for two microphones, by Cramer's rule.
naive::array weights_for_two(const naive::array& speech, const naive::array& noise, index_t reference, number loading) {
  return naive::generate({speech.shape[0], 2, 1, speech.shape[1]}, [&](const indices& at) {
    const auto s = [&](index_t row, index_t column) { return speech.at({at[0], at[3], row, column}); };
    const auto n = [&](index_t row, index_t column) { return noise.at({at[0], at[3], row, column}); };
    const number added = loading * (n(0, 0) + n(1, 1)) + 1e-8L, diagonal[] = {n(0, 0) + added, n(1, 1) + added};
    const auto ratio = [&](index_t row, index_t column) {
      return (diagonal[1 - row] * s(row, column) - n(row, 1 - row) * s(1 - row, column)) /
             (diagonal[0] * diagonal[1] - n(0, 1) * n(1, 0));
    };
    return ratio(at[1], reference) / (ratio(0, 0) + ratio(1, 1) + 1e-8L);
  });
}

bool is_nan(number z) { return std::isnan(z.real()); }

}  // namespace

TEST_CASE("matmul of every size, with a batch that broadcasts") {
  const test_executor ex;
  dice random{1};
  for (const auto& size : {std::array<index_t, 3>{1, 1, 1}, {2, 3, 4}, {5, 1, 9}, {3, 0, 2}, {32, 32, 32}}) {
    CAPTURE(size[1]);
    const auto [m, k, n] = size;
    const auto a = make_sample<cfloat>(ex, random, ph::shape{2, 2, m, k});
    const auto b = make_sample<float>(ex, random, ph::shape{1, k, n});
    const auto fused = 2 * ph::matmul(ph::conj(a.tensor), b.tensor) + 1;
    const naive::array expected = product(naive::map(a.array(), [](number z) { return std::conj(z); }), b.array());
    CHECK(error_of(ex, fused, naive::map(expected, [](number z) { return 2.0L * z + 1.0L; })) < tolerance<float>);
    CHECK(ph::explain(fused).kernels == 1);
  }
}

TEST_CASE("vectors, integers and a product in place") {
  const test_executor ex;
  const auto a = ramp(ex, ph::shape{2, 2});
  const auto v = tensor_of(ex, {1, -2});
  CHECK(ph::to_vector(ex, ph::matmul(a, v)) == std::vector<float>{-3, -5});
  static_assert(std::is_same_v<decltype(ph::solve(ph::iota(ph::shape{2, 2}), ph::iota(2)))::value_type, double>);
  static_assert(std::is_same_v<decltype(ph::matmul(ph::iota(2), ph::iota(2)))::value_type, index_t>);
  static_assert(decltype(ph::matmul(v, a))::rank == 1 && decltype(ph::matmul(v, v))::rank == 0);
  ph::assign(ex, a, ph::matmul(a, a));
  CHECK(ph::to_vector(ex, a) == std::vector<float>{7, 10, 15, 22});
}

TEST_CASE_TEMPLATE("solve of every size and scale", T, double, cfloat) {
  using Real = ph::detail::precision_t<T>;
  const test_executor ex;
  dice random{2};
  for (const auto& size :
       {std::array<index_t, 3>{70, 1, 3}, {70, 2, 1}, {35, 3, 5}, {9, 8, 8}, {3, 13, 2}, {1, 32, 32}}) {
    CAPTURE(size[1]);
    const auto [batch, n, k] = size;
    const double scale = n == 2 ? 1e-30 : n == 3 ? 1e30 : 1;
    const auto a = make_sample<T>(ex, random, ph::shape{batch, n, n}, -scale, scale);
    const auto b = make_sample<T>(ex, random, ph::shape{batch, n, k}, -scale, scale);
    CHECK(backward_error(ex, a.array(), ph::solve(a.tensor, b.tensor), b.array()) < tolerance<Real> / 4);
    const reference::row expected = exact(ph::to_vector(ex, ph::solve(a.tensor, b.tensor)));
    ph::assign(ex, b.tensor, ph::solve(a.tensor, b.tensor));
    CHECK(exact(ph::to_vector(ex, b.tensor)) == expected);
  }
}

TEST_CASE_TEMPLATE("a singular matrix spoils only its own result", T, double, cfloat) {
  const test_executor ex;
  dice random{3};
  for (const index_t n : {2, 3, 7}) {
    std::vector<T> values = random.noise<T>(8 * n * n);
    const auto at = [&](index_t item, index_t row, index_t column) -> T& {
      return values[(item * n + row) * n + column];
    };
    for (index_t i = 0; i < n; ++i) {
      at(1, n - 1, i) = at(1, 0, i) + at(1, 0, i);
      at(3, i, n - 1) = at(5, 0, i) = 0;
      at(6, i, i) = 0;  // which only needs a pivot
    }
    at(7, 0, n - 1) = NAN;
    const auto a = ph::evaluate(ex, ph::view(values, ph::shape{8, n, n}));
    const auto b = make_sample<T>(ex, random, ph::shape{1, n, 2});
    const reference::row x = exact(ph::to_vector(ex, ph::solve(a, b.tensor)));
    for (index_t i = 0; i < 16 * n; ++i) CHECK(is_nan(x[i]) == (i / (2 * n) % 2 == 1));
  }
}

TEST_CASE("matrices that do not fit are refused") {
  const auto of = [](auto... extents) { return ph::iota(ph::shape{extents...}); };
  CHECK_REFUSED(ph::shape_error, "matmul: the matrices of shape (2, 3) have 3 columns", ph::matmul(of(2, 3), of(1, 3)));
  CHECK_REFUSED(ph::shape_error, "(2, 3, 3) and (4, 3, 3) do not broadcast", ph::matmul(of(2, 3, 3), of(4, 3, 3)));
  CHECK_REFUSED(ph::shape_error, "cuBLAS", ph::matmul(of(33, 2), of(2, 2)));
  CHECK_REFUSED(ph::shape_error, "cuBLAS", ph::matmul(of(2, 33), of(33, 2)));
  CHECK_REFUSED(ph::shape_error, "cuBLAS", ph::matmul(of(2, 2), of(2, 33)));
  CHECK_REFUSED(ph::shape_error, "cuBLAS", ph::solve(of(33, 33), of(33)));
  CHECK_REFUSED(ph::shape_error, "solve: the matrices of shape (2, 3) are not square", ph::solve(of(2, 3), of(3)));
  CHECK_REFUSED(ph::shape_error, "have 2 rows", ph::solve(of(3, 3), of(2, 3)));
}

// With 32 microphones, the windows are on the chip for 9 frames, in phases for 70, and spilled for 512.
TEST_CASE("the covariance of a transform, for any number of microphones and frames") {
  const test_executor ex;
  dice random{4};
  const ph::framing framing{ph::fixed<16>, {.hop = 4, .center = false}};
  const std::array<index_t, 4> sizes[] = {{2, 2, 1, 1},  {1, 3, 2, 47},  {2, 2, 5, 19},   {1, 1, 0, 2},
                                          {1, 1, 32, 9}, {1, 1, 32, 70}, {1, 1, 32, 512}, {1, 1, 2, 2200}};
  for (const auto& size : sizes) {
    CAPTURE(size[3]);
    const auto [signals, masks, microphones, frames] = size;
    const auto x = make_sample<float>(ex, random, ph::shape{signals, microphones, 12 + 4 * frames});
    const auto X = ph::stft(x.tensor, framing);
    const auto mask = make_sample<float>(ex, random, ph::shape{masks, frames, 9}, 0, 1);
    const naive::array expected = covariance(array_of(ex, X), mask.array());
    const naive::array found = array_of(ex, ph::spatial_covariance(X, mask.tensor));
    CHECK(found.shape == expected.shape);
    CHECK(reference::relative_error(found.values, expected.values) < tolerance<float>);
    CHECK(naive::map(naive::swap(found, -2, -1), [](number z) { return std::conj(z); }).values == found.values);
  }
}

TEST_CASE("the covariance of a stored spectrum, with no mask") {
  const test_executor ex;
  dice random{5};
  for (const index_t frames : {0, 40}) {
    const auto X = make_sample<cfloat>(ex, random, ph::shape{2, 3, frames, 9});
    const naive::array ones = naive::generate({2, frames, 9}, [](const indices&) { return 1; });
    CHECK(error_of(ex, ph::spatial_covariance(X.tensor), covariance(X.array(), ones, false)) < tolerance<float>);
  }
}

TEST_CASE("MVDR is Souden's") {
  const test_executor ex;
  dice random{6};
  const ph::framing framing{ph::fixed<16>, {.hop = 4}};
  const auto x = make_sample<float>(ex, random, ph::shape{3, 2, 156}).tensor;
  const auto gains = make_sample<float>(ex, random, ph::shape{3, 40, 9}, 0, 1);
  const auto& mask = gains.tensor;

  const auto X = ph::stft(x, framing);                  // [batch, microphones, frames, bins]
  const auto speech = ph::spatial_covariance(X, mask);  // [batch, bins, microphones, microphones]
  const auto noise = ph::spatial_covariance(X, 1 - mask);
  const auto weights = ph::mvdr_weights(speech, noise, {.reference = 1});
  const auto enhanced = ph::istft(ph::beamform(X, weights), framing);

  const auto other = make_sample<float>(ex, random, mask.shape(), 0, 1);  // of one type, for fewer kernels
  const naive::array spectrum = array_of(ex, X);
  for (const auto options : {ph::mvdr_options{}, {.reference = 1, .diagonal_loading = 0.1}}) {
    const naive::array expected =
        weights_for_two(covariance(spectrum, gains.array()), covariance(spectrum, other.array()), options.reference,
                        options.diagonal_loading);
    CHECK(error_of(ex, ph::mvdr_weights(speech, ph::spatial_covariance(X, other.tensor), options), expected) <
          tolerance<float>);
  }
  CHECK(enhanced.shape() == ph::shape{3, 156});

  CHECK_REFUSED(ph::argument_error, "the reference 2 is not one of the 2 microphones",
                ph::mvdr_weights(speech, noise, {.reference = 2}));
  CHECK_REFUSED(ph::argument_error, "the reference -1", ph::mvdr_weights(speech, noise, {.reference = -1}));
  CHECK_REFUSED(ph::argument_error, "diagonal loading", ph::mvdr_weights(speech, noise, {.diagonal_loading = NAN}));
  const auto of = [&](auto... extents) { return ph::tensor<cfloat, 3>{ex, {extents...}}; };
  CHECK_REFUSED(ph::shape_error, "of one size", ph::mvdr_weights(of(9, 2, 2), of(9, 2, 1)));
  CHECK_REFUSED(ph::shape_error, "mvdr_weights: the batches", ph::mvdr_weights(of(9, 2, 2), of(8, 2, 2)));
  CHECK_REFUSED(ph::shape_error, "fewer microphones", ph::mvdr_weights(of(1, 33, 33), of(1, 33, 33)));
  CHECK_REFUSED(ph::shape_error, "a mask of shape (3, 39, 9) does not fit",
                ph::spatial_covariance(X, ph::slice<1>(mask, 1, 40)));
}

TEST_CASE("the scratch of a covariance does not grow with the signal") {
  const test_executor ex;
  const ph::framing framing{ph::fixed<16>, {.hop = 4}};
  const auto registry_bytes = [&](index_t frames) {
    const ph::tensor<float, 3> x{ex, {1, 4, 4 * frames - 4}}, mask{ex, {1, frames, 9}};
    const ph::tensor<cfloat, 4> result{ex, {1, 9, 4, 4}};
    ph::registry::clear();
    ph::prepare(ex, result, ph::spatial_covariance(ph::stft(x, framing), mask));
    return ph::registry::stats().bytes;
  };
  CHECK(registry_bytes(262'144) == registry_bytes(16'384));
}

}  // namespace matrix_tests
