// Small matrices and beamformers, against naive loops in long double.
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

reference::stft_options options_of(const ph::framing<16>& framing, bool center) {
  return {"librosa", 16, framing.hop(), framing.window().samples(), center, false, "constant", false};
}

naive::array spectrum_of(const sample<float, 3>& x, const ph::framing<16>& framing, bool center) {
  return {extents_of(ph::stft(x.tensor, framing).shape()), each_row(x.rows(), [&](const auto& row) {
            return reference::join(reference::stft(row, options_of(framing, center)));
          })};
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

// Each type of mask is another kernel to compile, so only the emulator keeps the second one lazy.
template <class Spectrum, class Mask>
auto mvdr(const Spectrum& X, const Mask& mask, const ph::framing<16>& framing, const ph::mvdr_options& options = {}) {
#ifdef PHASOR_TEST_EMULATOR
  const auto rest = 1 - mask;
#else
  const auto rest = ph::evaluate(test_executor{}, 1 - mask);
#endif
  const auto weights = ph::mvdr_weights(ph::spatial_covariance(X, mask), ph::spatial_covariance(X, rest), options);
  return ph::istft(ph::beamform(X, weights), framing);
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

#ifndef __CUDACC__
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
#endif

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
      at(3, i, n - 1) = at(3, i, 0);
      at(5, 0, i) = 0;
      at(2, 0, i) = at(2, 0, i) * 1e20F;  // which is only badly scaled
      at(6, i, i) = 0;                    // which only needs a pivot
    }
    at(7, 0, n - 1) = NAN;
    const auto a = ph::evaluate(ex, ph::view(values, ph::shape{8, n, n}));
    const auto b = make_sample<T>(ex, random, ph::shape{1, n, 2});
    const reference::row x = exact(ph::to_vector(ex, ph::solve(a, b.tensor)));
    for (index_t i = 0; i < 16 * n; ++i) CHECK(is_nan(x[i]) == (i / (2 * n) % 2 == 1));
  }
}

TEST_CASE("rounding neither hides a singular matrix nor makes one") {
  const test_executor ex;
  const double close = 1 + 0x1p-52;
  const std::vector<double> a{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 1, 0, 1, close, 0, 0, 0, 1}, b{1, close, 2};
  const std::vector<double> x = ph::to_vector(ex, ph::solve(ph::evaluate(ex, ph::view(a, ph::shape{2, 3, 3})),
                                                            ph::evaluate(ex, ph::view(b, ph::shape{1, 3, 1}))));
  CHECK(std::all_of(x.begin(), x.begin() + 3, is_nan));
  CHECK(std::vector(x.begin() + 3, x.end()) == std::vector<double>{0, 1, 2});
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
    const naive::array expected = covariance(spectrum_of(x, framing, false), mask.array());
    const naive::array found = array_of(ex, ph::spatial_covariance(X, mask.tensor));
    CHECK(found.shape == expected.shape);
    CHECK(reference::relative_error(found.values, expected.values) < tolerance<float>);
    CHECK(naive::map(naive::swap(found, -2, -1), [](number z) { return std::conj(z); }).values == found.values);
  }
}

TEST_CASE("the covariance of a stored spectrum, with no mask") {
  const test_executor ex;
  dice random{5};
  for (const index_t frames : {0, 3, 1100}) {
    const auto X = make_sample<cfloat>(ex, random, ph::shape{2, 3, frames, 9});
    const naive::array ones = naive::generate({2, frames, 9}, [](const indices&) { return 1; });
    CHECK(error_of(ex, ph::spatial_covariance(X.tensor), covariance(X.array(), ones, false)) < tolerance<float>);
  }
}

TEST_CASE("MVDR is Souden's") {
  const test_executor ex;
  dice random{6};
  const ph::framing framing{ph::fixed<16>, {.hop = 4}};
  const auto signals = make_sample<float>(ex, random, ph::shape{3, 2, 156});
  const auto gains = make_sample<float>(ex, random, ph::shape{3, 40, 9}, 0, 1);
  const auto &x = signals.tensor, &mask = gains.tensor;

  const auto X = ph::stft(x, framing);                  // [batch, microphones, frames, bins]
  const auto speech = ph::spatial_covariance(X, mask);  // [batch, bins, microphones, microphones]
  const auto noise = ph::spatial_covariance(X, 1 - mask);
  const auto weights = ph::mvdr_weights(speech, noise, {.reference = 1});
  const auto enhanced = ph::istft(ph::beamform(X, weights), framing);

  const naive::array spectrum = spectrum_of(signals, framing, true), of_speech = covariance(spectrum, gains.array());
  const naive::array of_noise = covariance(spectrum, naive::map(gains.array(), [](number g) { return 1.0L - g; }));
  const auto expected = [&](index_t microphone, number loading) {
    const naive::array w = weights_for_two(of_speech, of_noise, microphone, loading);
    const naive::array beam = naive::generate({3, 40, 9}, [&](const indices& at) {
      const auto term = [&](index_t m) {
        return conj(w.at({at[0], m, 0, at[2]})) * spectrum.at({at[0], m, at[1], at[2]});
      };
      return term(0) + term(1);
    });
    return each_row(reference::split(beam.values, 40 * 9), [&](const auto& item) {
      return reference::istft(reference::split(item, 9), options_of(framing, true), 156);
    });
  };
  CHECK(enhanced.shape() == ph::shape{3, 156});
  CHECK(error_of(ex, mvdr(X, mask, framing, {.reference = 1}), expected(1, 1e-7)) < tolerance<float>);
  CHECK(error_of(ex, mvdr(X, mask, framing, {.diagonal_loading = 0.1}), expected(0, 0.1)) < tolerance<float>);
#ifdef PHASOR_TEST_EMULATOR
  CHECK(error_of(ex, mvdr(ph::evaluate(ex, X), mask, framing), expected(0, 1e-7)) < tolerance<float>);
#endif

  // A microphone that is silent, or a copy of the other, makes the noise's covariance singular.
  for (const float gain : {0.0F, 1.0F, 0.3F}) {
    std::vector<float> samples = random.noise<float>(3 * 2 * 156, -1e6, 1e6);
    for (index_t i = 0; i < 3 * 2 * 156; ++i)
      if (i / 156 % 2 == 1) samples[i] = gain * samples[i - 156];
    ph::assign(ex, x, ph::evaluate(ex, ph::view(samples, x.shape())));
    const std::vector<float> loaded = ph::to_vector(ex, mvdr(X, mask, framing, {.diagonal_loading = 1e-8}));
    CHECK(std::none_of(loaded.begin(), loaded.end(), is_nan));
    CHECK(is_nan(ph::to_vector(ex, mvdr(X, mask, framing, {.diagonal_loading = 0}))[50]));
  }
  for (const float level : {0.0F, 1.0F}) {
    const std::vector<float> row(9, level);
    const auto constant = ph::evaluate(ex, ph::view(row, ph::shape{1, 1, 9}));
    CHECK(std::isfinite(ph::to_vector(ex, mvdr(X, constant, framing))[50]));
  }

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

TEST_CASE("the scratch of MVDR is the same for all long signals") {
  const test_executor ex;
  const ph::framing framing{ph::fixed<16>, {.hop = 4}};
  const auto registry_bytes = [&](const auto& X) {
    const auto enhanced = mvdr(X, ramp(ex, ph::shape{1, 1, 9}), framing);
    ph::registry::clear();
    ph::prepare(ex, ph::tensor<float, 2>{ex, enhanced.shape()}, enhanced);
    return ph::registry::stats().bytes;
  };
  const index_t shortest = on_host ? 16'000 : 1250;  // the host's tiles of such small frames are long
  for (const index_t microphones : {2, 32}) {
    const auto lazy = [&](index_t frames) {
      return ph::stft(ph::tensor<float, 3>{ex, {1, microphones, 4 * frames}}, framing);
    };
    CHECK(registry_bytes(lazy(80'000)) == registry_bytes(lazy(shortest)));
#ifdef PHASOR_TEST_EMULATOR
    const auto stored = [&](index_t frames) { return ph::tensor<cfloat, 4>{ex, {1, microphones, frames, 9}}; };
    CHECK(registry_bytes(stored(20'000)) == registry_bytes(stored(shortest)));
#endif
  }
}

}  // namespace matrix_tests
