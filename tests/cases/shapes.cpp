// The nodes that rearrange axes, join, convert and generate.
#include "support/testing.hpp"

namespace shapes_tests {

namespace {

using naive::array;
using floats = std::vector<float>;

struct arrays {
  test_executor ex;
  dice random{1};
  sample<float, 3> x = make_sample<float>(ex, random, ph::shape{3, 4, 37});
};

}  // namespace

TEST_CASE_FIXTURE(arrays, "axes are added, dropped and reordered, over memory and over formulas") {
  const array permuted = naive::swap(naive::swap(x.array(), -3, -1), -2, -1);
  CHECK(error_of(ex, ph::permute<2, 0, 1>(x.tensor), permuted) == 0);
  CHECK(error_of(ex, ph::permute<-1, 0, 1>(x.tensor * 1) * 1, permuted) == 0);
  CHECK(error_of(ex, ph::squeeze<1>(ph::unsqueeze<-3>(x.tensor * 1)) * 1, x.array()) == 0);
  CHECK(ph::unsqueeze<0>(x.tensor).shape() == ph::shape{1, 3, 4, 37});
  CHECK(ph::unsqueeze<-1>(x.tensor).shape() == ph::shape{3, 4, 37, 1});
  CHECK(ph::to_vector(ex, ph::unsqueeze<-1>(ph::iota(2) + 1) * ph::iota(3)) == std::vector<index_t>{0, 1, 2, 0, 2, 4});
  CHECK_REFUSED(ph::shape_error, "axis 1 of the shape (3, 4, 37)", ph::squeeze<1>(x.tensor));
}

TEST_CASE_FIXTURE(arrays, "rearranged memory can be assigned to, even from itself") {
  const auto square = ramp(ex, ph::shape{2, 2});
  ph::assign(ex, ph::permute<1, 0>(square), square);
  CHECK(ph::to_vector(ex, square) == floats{1, 3, 2, 4});
  const auto line = ph::reshape(square, {-1});
  ph::assign(ex, ph::flip(line), line);
  CHECK(ph::to_vector(ex, square) == floats{4, 2, 3, 1});
  ph::assign(ex, line, ph::roll(line, 1));
  CHECK(ph::to_vector(ex, square) == floats{1, 4, 2, 3});
}

TEST_CASE_FIXTURE(arrays, "reshape keeps C order") {
  const auto reversed = ph::flip(x.tensor);
  const array expected = naive::slice(x.array(), -1, 36, 37, -1);
  for (const index_t width : {1, 6, 37, 74, 444}) {
    CHECK(error_of(ex, ph::reshape(reversed, {-1, width}), array{{444 / width, width}, expected.values}) == 0);
    CHECK(error_of(ex, ph::reshape(ph::slice(x.tensor, 0, 37), {-1, width}), x.flat) == 0);
  }
  CHECK(ph::reshape(ph::slice(x.tensor, 0, 0), {5, -1}).shape() == ph::shape{5, 0});
  CHECK_REFUSED(ph::shape_error, "(3, 4, 37) does not have the size of (-1, 5)", ph::reshape(x.tensor, {-1, 5}));
  CHECK_REFUSED(ph::shape_error, "negative", ph::reshape(x.tensor, {-1, -1}));
  CHECK_REFUSED(ph::shape_error, "any extent", ph::reshape(ph::slice(x.tensor, 0, 0), {0, -1}));
}

TEST_CASE_FIXTURE(arrays, "roll wraps any shift") {
  for (const index_t shift : {0, 1, -1, 36, 37, 100, -100}) {
    CHECK(error_of(ex, ph::roll(x.tensor, shift), naive::roll(x.array(), -1, shift)) == 0);
    CHECK(error_of(ex, ph::roll<1>(x.tensor, shift), naive::roll(x.array(), -2, shift)) == 0);
  }
  CHECK(ph::roll(ph::slice(x.tensor, 0, 0), 3).size() == 0);
}

TEST_CASE_FIXTURE(arrays, "concat and stack") {
  for (const index_t split : {0, 1, 20, 37})
    CHECK(error_of(ex, ph::concat<-1>(ph::slice(x.tensor, split, 37), ph::slice(x.tensor, 0, split)),
                   naive::roll(x.array(), -1, -split)) == 0);
  const auto a = tensor_of(ex, {1, 2});
  CHECK(ph::to_vector(ex, ph::stack<0>(a, a * 2, ph::iota(2))) == floats{1, 2, 2, 4, 0, 1});
  CHECK(ph::to_vector(ex, ph::stack<-1>(a, ph::j * a)) == std::vector<cfloat>{1, {0, 1}, 2, {0, 2}});
  CHECK_REFUSED(ph::shape_error, "(3, 4, 37) and (3, 4, 5)", ph::concat<0>(x.tensor, ph::slice(x.tensor, 0, 5)));
  CHECK_REFUSED(ph::shape_error, "(2) and (1)", ph::stack<0>(a, ph::slice(a, 0, 1)));
}

TEST_CASE_FIXTURE(arrays, "broadcast_to") {
  const auto a = tensor_of(ex, {1, 2});
  CHECK(ph::to_vector(ex, ph::broadcast_to(a, {2, 2})) == floats{1, 2, 1, 2});
  CHECK_REFUSED(ph::shape_error, "(2) does not fit the shape (3, 1)", ph::broadcast_to(a, {3, 1}));
  CHECK_REFUSED(ph::shape_error, "(2) and (3)", ph::broadcast_to(a, {3}));
}

TEST_CASE_FIXTURE(arrays, "casts are defined for every value") {
  const auto a = tensor_of(ex, {1.9F, -1.9F, 0, NAN, 3e9F, -INFINITY});
  CHECK(ph::to_vector(ex, ph::cast<int>(a)) == std::vector{1, -1, 0, 0, INT32_MAX, INT32_MIN});
  CHECK(ph::to_vector(ex, ph::cast<bool>(a)) == std::vector{true, true, false, true, true, true});
  static_assert(std::is_same_v<decltype(ph::cast<double>(ph::hann(6)) * a)::value_type, double>);
}

TEST_CASE_FIXTURE(arrays, "real pairs are viewed as complex values, and back") {
  const auto pairs = ramp(ex, ph::shape{2, 2});
  CHECK(ph::to_vector(ex, ph::view_as_complex(pairs * 1)) == std::vector<cfloat>{{1, 2}, {3, 4}});
  const auto z = ph::view_as_complex(pairs);
  ph::assign(ex, z, conj(z));
  CHECK(ph::to_vector(ex, ph::view_as_real(z)) == floats{1, -2, 3, -4});
  CHECK(ph::to_vector(ex, ph::view_as_real(conj(z))) == floats{1, 2, 3, 4});
  CHECK_REFUSED(ph::shape_error, "does not end in 2", ph::view_as_complex(x.tensor));
  CHECK_REFUSED(ph::argument_error, "not all adjacent and aligned", ph::view_as_complex(ph::slice(x.tensor, 0, 2)));
  CHECK_REFUSED(ph::argument_error, "not all adjacent and aligned", ph::view_as_complex(ph::flip(pairs)));
}

TEST_CASE_FIXTURE(arrays, "ramps equal NumPy's, and take the precision that they meet") {
  using doubles = std::vector<double>;
  CHECK(ph::to_vector(ex, ph::linspace(1, 2, 5)) == doubles{1, 1.25, 1.5, 1.75, 2});
  CHECK(ph::to_vector(ex, ph::linspace(1, 2, 4, false)) == doubles{1, 1.25, 1.5, 1.75});
  CHECK(ph::to_vector(ex, ph::linspace(1, 2, 1)) == doubles{1});
  CHECK(ph::to_vector(ex, ph::linspace(0, 1, 50)).back() == 1);
  CHECK(ph::to_vector(ex, ph::fftfreq(4, 0.5)) == doubles{0, 0.5, -1, -0.5});
  CHECK(ph::to_vector(ex, ph::fftfreq(5, 0.2)) == doubles{0, 1, 2, -2, -1});
  CHECK(ph::to_vector(ex, ph::rfftfreq(ph::fixed<4>)) == doubles{0, 0.25, 0.5});
  static_assert(std::is_same_v<decltype(x.tensor * ph::fftfreq(37) * ph::linspace(0, 1, 37))::value_type, float>);
  CHECK_REFUSED(ph::shape_error, "at least 1", ph::fftfreq(0));
  CHECK_REFUSED(ph::argument_error, "spacing", ph::rfftfreq(4, 0));
}

TEST_CASE_FIXTURE(arrays, "random numbers are Philox's, and have the right distributions") {
  // Random123's known answer for a zero counter and key starts 6627e8d5 e169c58d.
  CHECK(ph::to_vector(ex, ph::random_uniform<double>(ph::shape{1}, 0))[0] == (0x6627e8d5e169c58d >> 11) * 0x1p-53);

  const ph::shape shape{20000};
  const auto uniform = ph::to_vector(ex, ph::random_uniform<double>(shape, 7));
  CHECK(uniform != ph::to_vector(ex, ph::random_uniform<double>(shape, 7 + (1ULL << 32))));
  CHECK(std::abs(naive::mean(exact(uniform)) - 0.5L) < 0.01);
  CHECK(std::abs(naive::var(exact(uniform)) - 1 / 12.0L) < 0.003);
  const auto normal = exact(ph::to_vector(ex, ph::random_normal(shape, 7)));
  CHECK(std::abs(naive::mean(normal)) < 0.03);
  CHECK(std::abs(naive::var(normal) - 1.0L) < 0.04);
  CHECK(std::abs(naive::mean(times(times(normal, normal), times(normal, normal))) - 3.0L) < 0.3);
}

}  // namespace shapes_tests
