// Between a case's arrays and the executor's tensors, in the precision CONFORMANCE_REAL.
#pragma once
#include "broadcast.hpp"
#include "keys.hpp"
#include "support/executor.hpp"

namespace conformance {
namespace {  // NOLINT(misc-anonymous-namespace-in-header): each precision has its own

using ph::index_t;
using real = CONFORMANCE_REAL;
using complex = ph::complex<real>;

inline const test_executor ex{};

template <class T, int Rank>
ph::tensor<T, Rank> uploaded(const array& from, const ph::shape<Rank>& shape) {
  std::vector<T> values;
  for (const auto& value : from.values) {
    if constexpr (std::is_arithmetic_v<T>) values.push_back(static_cast<T>(value.re));
    else values.push_back(complex{value});
  }
  return ph::evaluate(ex, ph::view(values, shape));
}

// Ranks are static, so all batch axes become one: [batch, samples] and [batch, frames, bins].
inline ph::tensor<real, 2> signals(const array& from) {
  return uploaded<real>(from, ph::shape{product(from.shape.begin(), from.shape.end() - 1), from.shape.back()});
}

template <class T>
ph::tensor<T, 3> framed(const array& from) {
  extents shape = from.shape;
  shape.insert(shape.begin(), 1);
  return uploaded<T>(from, ph::shape{product(shape.begin(), shape.end() - 2), shape.end()[-2], shape.back()});
}

// With the axes before the last `Inner` as one.
template <class T, int Inner>
ph::tensor<T, Inner + 1> batched(const array& from) {
  const auto first = from.shape.end() - Inner;
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return uploaded<T>(from, ph::shape{product(from.shape.begin(), first), first[I]...});
  }(std::make_integer_sequence<int, Inner>{});
}

// [the axes before, this one, the axes after]
inline ph::shape<3> split_at(const array& x, index_t axis) {
  const auto at = axis < 0 ? x.shape.end() + axis : x.shape.begin() + axis;
  return {product(x.shape.begin(), at), *at, product(at + 1, x.shape.end())};
}

template <class E>
array downloaded(const E& e, const extents& shape) {
  using T = typename E::value_type;
  if (e.size() != product(shape.begin(), shape.end()))
    throw std::runtime_error{"a result of shape " + to_string(e.shape()) + " does not fill the shape for its file"};
  array result{shape, {}, std::is_same_v<T, complex>, std::is_same_v<real, double>, std::is_integral_v<T>};
  for (const auto& value : ph::to_vector(ex, e)) result.values.push_back(ph::complex<double>{} + value);
  return result;
}

template <class E>
array downloaded(const E& e) {
  extents shape(E::rank);
  for (int axis = 0; axis < E::rank; ++axis) shape[axis] = e.extent(axis);
  return downloaded(e, shape);
}

inline index_t axis_of(const test_case& c, const array& x) {
  return (c.integer("axis") + std::ssize(x.shape)) % std::ssize(x.shape);
}

// f of the input x, which it gets split at the case's axis, and so works on along axis 1.
template <class T = real, class F>
array along_axis(const test_case& c, const F& f) {
  const array x = c.input("x");
  const auto result = f(uploaded<T>(x, split_at(x, c.integer("axis"))));
  extents shape = x.shape;
  shape[axis_of(c, x)] = result.extent(1);
  return downloaded(result, shape);
}

// With the axes of `batch` in place of its first.
template <class E>
array unbatched(const E& e, const extents& batch) {
  extents shape = batch;
  for (int axis = 1; axis < E::rank; ++axis) shape.push_back(e.extent(axis));
  return downloaded(e, shape);
}

// With the batch axes of the only input, which has `inner` others.
template <class E>
array unbatched(const E& e, const array& input, int inner) {
  return unbatched(e, batch_of(input, inner));
}

// f(n_fft), as a fixed length if it is one of the common ones. Those kernels take minutes to compile, so the tests
// build only the lengths that the stored cases have.
template <index_t... Stored, class F>
auto with_length(const test_case& c, const F& f) {
  const index_t n_fft = c.integer("n_fft");
  if constexpr (on_host) return f(n_fft);
  else if constexpr (!CONFORMANCE_EVERY_LENGTH) return ph::with_fixed<Stored...>(n_fft, f);
  else return ph::with_fixed<256, 384, 400, 512, 960, 1024, 2048, 4096, ph::runtime_length>(n_fft, f);
}

}  // namespace
}  // namespace conformance
