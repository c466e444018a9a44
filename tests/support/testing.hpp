// Seeded data, and comparisons with the reference.
#pragma once
#include <doctest/doctest.h>

#include <numeric>
#include <ostream>
#include <random>

#include "executor.hpp"
#include "naive.hpp"
#include "registry_limit.hpp"

using ph::index_t;
using cfloat = ph::complex<float>;

class dice {
 public:
  explicit dice(unsigned seed) : engine_{seed} {}

  index_t between(index_t low, index_t high) { return low + static_cast<index_t>(engine_() % (high - low + 1)); }
  bool coin() { return between(0, 1) == 1; }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<index_t>(options.size()) - 1)];
  }

  template <class T>
  std::vector<T> noise(index_t count, double low = -1, double high = 1) {
    const auto next = [&] { return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53; };
    std::vector<T> values(static_cast<std::size_t>(count));
    for (T& value : values) {
      if constexpr (std::is_floating_point_v<T>) value = static_cast<T>(next());
      else value = T{ph::complex<double>{next(), next()}};
    }
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

template <class T>
reference::row exact(const std::vector<T>& values) {
  reference::row result;
  for (const T& value : values) {
    if constexpr (std::is_arithmetic_v<T>) result.emplace_back(value);
    else result.emplace_back(value.re, value.im);
  }
  return result;
}

template <int Rank>
naive::indices extents_of(const ph::shape<Rank>& shape) {
  naive::indices extents(Rank);
  for (int axis = 0; axis < Rank; ++axis) extents[axis] = shape[axis];
  return extents;
}

// The same values in the executor's memory and in long double.
template <class T, int Rank>
struct sample {
  ph::tensor<T, Rank> tensor;
  reference::row flat;

  reference::rows rows() const { return reference::split(flat, tensor.extent(-1)); }
  naive::array array() const { return {extents_of(tensor.shape()), flat}; }
};

template <class T, int Rank>
sample<T, Rank> make_sample(const test_executor& ex, dice& random, const ph::shape<Rank>& shape, double low = -1,
                            double high = 1) {
  const std::vector<T> values = random.noise<T>(shape.size(), low, high);
  return {ph::evaluate(ex, ph::view(values, shape)), exact(values)};
}

template <class T = float>
ph::tensor<T, 1> tensor_of(const test_executor& ex, const std::vector<std::type_identity_t<T>>& values) {
  return ph::evaluate(ex, ph::view(values));
}

// 1, 2, 3, ... in C order.
template <int Rank>
ph::tensor<float, Rank> ramp(const test_executor& ex, const ph::shape<Rank>& shape) {
  std::vector<float> values(static_cast<std::size_t>(shape.size()));
  std::iota(values.begin(), values.end(), 1.0F);
  return ph::evaluate(ex, ph::view(values, shape));
}

template <class E>
double error_of(const test_executor& ex, const E& e, const reference::row& expected) {
  return reference::relative_error(exact(ph::to_vector(ex, e)), expected);
}

// Infinite if the shapes differ.
template <class E>
double error_of(const test_executor& ex, const E& e, const naive::array& expected) {
  return extents_of(e.shape()) == expected.shape ? error_of(ex, e, expected.values) : INFINITY;
}

// f(row) for each row, joined.
template <class F>
reference::row each_row(const reference::rows& rows, const F& f) {
  reference::rows results;
  for (const reference::row& row : rows) results.push_back(f(row));
  return reference::join(results);
}

// f(a[i], b[i]), with b repeated as often as it takes.
template <class F>
reference::row zip(reference::row a, const reference::row& b, const F& f) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = f(a[i], b[i % b.size()]);
  return a;
}

inline reference::row times(const reference::row& a, const reference::row& b) { return zip(a, b, std::multiplies{}); }

template <class Real>
inline constexpr double tolerance = sizeof(Real) == 4 ? 1e-6 : 2e-15;

// What f did, unless it threw an Error whose message has the text in it.
template <class Error, class F>
std::string unless_refused(const char* text, const F& f) {
  try {
    f();
  } catch (const Error& error) {
    return std::string{error.what()}.find(text) == std::string::npos ? error.what() : "";
  }
  return "nothing was thrown";
}

#define CHECK_REFUSED(Error, text, ...) \
  CHECK(unless_refused<Error>(text, [&] { static_cast<void>(__VA_ARGS__); }) == "")
