// The gradient of every elementwise function, and of functors through dual numbers: against central differences, and
// against PyTorch 2.16 at corners and ties. The rules are evaluated for one element, with no executor to compile.
#include <algorithm>
#include <array>
#include <phasor/ops/dual_functions.hpp>

#include "support/testing.hpp"

namespace derivative_tests {
namespace {

using cdouble = ph::complex<double>;
constexpr double inf = INFINITY, nan = NAN;

template <class E>
auto value_of(const E& e) {
  if constexpr (E::arity == 0) return e.op.value;
  else return e.operands.apply([&](const auto&... from) { return e.op.functor(value_of(from)...); });
}

template <class T>
auto leaf(T x) {
  return ph::detail::make_node(ph::detail::scalar_op<T, false>{x});
}

// The gradient that y's rule gives to its Nth operand, whose type is T, from the gradient g at y.
template <int Nth, class T, class Y, class G>
T passed_back(const Y& y, const G& g) {
  const auto rule = y.operands.apply([&](const auto&... x) { return y.op.template gradient<Nth>(g, y, x...); });
  if constexpr (!ph::expression<std::remove_const_t<decltype(rule)>>) return 0;
  else if constexpr (std::is_same_v<T, double>) return cdouble{value_of(rule)}.re;
  else return cdouble{value_of(rule)};
}

template <class Y>
auto weight_for(const Y& /*y*/) {
  if constexpr (ph::detail::nonreal<typename Y::value_type>) return cdouble{0.8, -1.3};
  else return 0.8;
}

template <int Nth, class F, class... X>
double error_at(const F& f, X... x) {
  using T = ph::detail::nth_type<Nth, X...>;
  const auto y = f(leaf(x)...);
  const auto loss = [&](T step) {
    std::tuple moved{x...};
    std::get<Nth>(moved) += step;
    const cdouble result{value_of(std::apply([&](X... at) { return f(leaf(at)...); }, moved))};
    return (result * ph::conj(cdouble{weight_for(y)})).re;
  };
  const auto along = [&](T unit) { return (loss(unit * 1e-5) - loss(unit * -1e-5)) / 2e-5; };
  cdouble expected = along(1);
  if constexpr (std::is_same_v<T, cdouble>) expected.im = along(ph::j);
  return ph::abs(passed_back<Nth, T>(y, leaf(weight_for(y))) - expected) / (1 + ph::abs(expected));
}

// Whether the gradients of f, a single map, agree with central differences at x.
template <class F, class... X>
bool agrees(const F& f, X... x) {
  return [&]<int... Is>(std::integer_sequence<int, Is...>) {
    return ((error_at<Is>(f, x...) < 1e-8) && ...);
  }(std::make_integer_sequence<int, sizeof...(X)>{});
}

// Whether its gradients from a 1 at its result are exactly these.
template <class F, class... X>
bool gives(std::array<cdouble, sizeof...(X)> expected, const F& f, X... x) {
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto equals = [&](cdouble a, cdouble b) { return same(a.re, b.re) && same(a.im, b.im); };
  const auto y = f(leaf(x)...);
  return [&]<int... Is>(std::integer_sequence<int, Is...>) {
    return (equals(passed_back<Is, X>(y, leaf(decltype(weight_for(y)){1})), expected[Is]) && ...);
  }(std::make_integer_sequence<int, sizeof...(X)>{});
}

template <class F>
auto mapped(F functor) {
  return [functor](const auto&... x) { return ph::map(functor, x...); };
}

#define BUILT_IN(function) [](const auto&... a) { return function(a...); }
#define FUNCTOR(function) mapped([](auto... a) { return function(a...); })

// The function, on expressions and within a functor, on both sides of 0 if it is defined there.
#define CHECK_POSITIVE(function, scope) \
  for (const double x : {0.3, 0.8}) CHECK((agrees(BUILT_IN(ph::function), x) && agrees(FUNCTOR(scope::function), x)))
#define CHECK_REAL(function, scope) \
  for (const double x : {-0.7, 0.4}) CHECK((agrees(BUILT_IN(ph::function), x) && agrees(FUNCTOR(scope::function), x)))
#define CHECK_BOTH(function, scope, ...) \
  CHECK((agrees(BUILT_IN(ph::function), __VA_ARGS__) && agrees(FUNCTOR(scope::function), __VA_ARGS__)))

constexpr cdouble z{-0.6, 0.9}, w{1.4, -0.5}, zero{0};

struct tied {
  template <class T>
  T operator()(T a, T b) const {
    return std::pow(a, b) + sqrt(b - 2);
  }
};

struct everyday {
  float knee;
  double gain;
  int order;

  template <class T>
  T operator()(T x, T y, bool flips, int count, double plain) const {
    constexpr T half = T{1} / 2;
    T sum = x > knee ? x : 0;
    sum += 0.5F * x * gain - count / (y + 50) + (flips ? -y : T(0));
    sum *= std::pow(x, order) + half;
    sum /= 2 + std::numeric_limits<T>::epsilon() * 0x1p52 * y;
    sum -= static_cast<int>(x) * plain * +y;
    return 0 <= y && x != y && !(y == 3) ? sum : x;
  }
};

struct complex_gate {
  ph::complex<double> turn;

  template <class T>
  ph::complex<T> operator()(ph::complex<T> bin, T noise) const {
    const T power = bin.real() * bin.re + bin.imag() * bin.im;
    ph::complex<T> gated = power > noise ? bin * (power / (power + noise)) : 0;
    gated *= turn;
    gated += ph::complex<T>{noise, 1} * 0.5 - ph::j * noise + 2;
    gated /= 1 + ph::conj(bin) * turn;
    return gated == 0 ? bin : -gated / noise + noise / bin + turn * ph::real(bin) * ph::imag(bin) * ph::abs2(bin);
  }
};

}  // namespace

TEST_CASE("gradients of real functions agree with differences") {
  CHECK_POSITIVE(sqrt, std);
  CHECK_POSITIVE(log, std);
  CHECK_POSITIVE(log2, std);
  CHECK_POSITIVE(log10, std);
  CHECK_POSITIVE(exp1, ph);
  CHECK_POSITIVE(exp1e, ph);
  CHECK_REAL(abs, std);
  CHECK_REAL(exp, std);
  CHECK_REAL(exp2, std);
  CHECK_REAL(expm1, std);
  CHECK_REAL(log1p, std);
  CHECK_REAL(sin, std);
  CHECK_REAL(cos, std);
  CHECK_REAL(tan, std);
  CHECK_REAL(asin, std);
  CHECK_REAL(acos, std);
  CHECK_REAL(atan, std);
  CHECK_REAL(sinh, std);
  CHECK_REAL(cosh, std);
  CHECK_REAL(tanh, std);
  CHECK_REAL(floor, std);
  CHECK_REAL(ceil, std);
  CHECK_REAL(round, std);
  CHECK_REAL(i0, ph);
  CHECK_REAL(i1, ph);
  CHECK_REAL(i0e, ph);
  CHECK_REAL(i1e, ph);
  CHECK_REAL(expi, ph);
  CHECK_BOTH(pow, std, 1.7, -0.6);
  CHECK_BOTH(hypot, std, 1.7, -0.6);
  CHECK_BOTH(atan2, std, 1.7, -0.6);
  CHECK_BOTH(fmod, std, 1.7, -0.6);
  CHECK_BOTH(polar, ph, -1.7, 0.6);
  CHECK((agrees(BUILT_IN(ph::sigmoid), -0.7) && agrees(BUILT_IN(ph::sign), -0.7) && agrees(BUILT_IN(ph::angle), 0.7)));
  CHECK(agrees(BUILT_IN(ph::operator%), 1.7, -0.6));
  for (const double x : {-1.0, 1.0})
    CHECK((agrees(BUILT_IN(ph::minimum), x, 0.5) && agrees(BUILT_IN(ph::maximum), x, 0.5)));
}

TEST_CASE("gradients of complex functions agree with differences") {
  CHECK_BOTH(abs, ph, z);
  CHECK_BOTH(abs2, ph, z);
  CHECK_BOTH(angle, ph, z);
  CHECK_BOTH(sqrt, ph, z);
  CHECK_BOTH(exp, ph, z);
  CHECK_BOTH(log, ph, z);
  CHECK_BOTH(pow, ph, z, w);
  CHECK_BOTH(pow, ph, z, 2.5);
  CHECK(agrees(BUILT_IN(ph::pow), -1.5, w));
  CHECK(agrees(mapped([](auto x) { return ph::exp(ph::j * x) + ph::pow(z, x) + ph::polar(2.0, x); }), 0.7));
  CHECK(agrees(mapped([](auto x) { return ph::j * x; }), 0.7));
}

TEST_CASE("functors may call the rest of <cmath>") {
  const auto of_one = [](auto x) {
    return std::cbrt(x) + std::asinh(x) * std::acosh(2 + x) + std::atanh(x) * std::erf(x) + std::erfc(2 * x) +
           std::fabs(x) * std::trunc(4 * x) + std::rint(4 * x) * std::nearbyint(9 * x) + std::ldexp(x, 3) +
           (std::isnan(x) || std::isinf(x) || !std::isfinite(x) || std::signbit(x) ? x : x * x);
  };
  const auto of_two = [](auto x, auto y) {
    return std::fmin(x, y) * std::fmax(0.1, y) + std::fdim(x, y) + std::fma(x, y, 2) + std::copysign(x, y) +
           std::lerp(x, 2.0, y) + std::min(x, y) * std::max(x, 0.0) + std::clamp(x, -0.5, y * y);
  };
  for (const double x : {-0.7, 0.3})
    for (const double y : {-0.4, 0.6}) CHECK((agrees(mapped(of_one), x) && agrees(mapped(of_two), x, y)));

  // The C library's spellings round to float, so these have no differences to compare with.
  const ph::detail::duals::dual<double, 1> four{4, {{1}}};
  CHECK((rsqrt(four) + sqrtf(four) + fmaxf(four, 0) + max(5, four)).slope.along[0] == -1.0 / 16 + 0.25 + 1);
  CHECK(exp10(four).slope.along[0] == doctest::Approx(1e4 * std::log(10.0)));
}

TEST_CASE("functors mix dual numbers with members, literals and plain arguments") {
  const auto with_constants = [](const auto& x, const auto& y) {
    return ph::map(everyday{1, 0.3, 3}, x, y, true, 4, 0.25);
  };
  for (const double x : {0.5, 1.5}) CHECK(agrees(with_constants, x, 0.7));
  for (const double noise : {0.5, 2.0}) CHECK(agrees(mapped(complex_gate{w}), z, noise));
  CHECK(agrees(mapped(tied{}), 1.5, 2.5));

  // 0.1F is above 0.1, and stays so.
  const auto y = ph::map([](auto x) { return x > 0.1 ? x : 0; }, leaf(0.1F));
  CHECK(passed_back<0, double>(y, leaf(1.0F)) == 1);
}

TEST_CASE("a derivative that is not finite spoils no other") {
  CHECK(gives({-6, nan}, mapped(tied{}), -3.0, 2.0));
  CHECK(gives({1, inf}, mapped([](auto a, auto b) { return a + sqrt(b); }), 1.0, 0.0));
  CHECK(gives({1, inf, 2}, mapped([](auto a, auto b, auto c) { return a + b * c; }), 1.0, 2.0, inf));
  CHECK(gives({cdouble{inf, 1}}, mapped([](auto x) { return sqrt(x.re) + x.im; }), zero));
  CHECK(gives({0}, mapped([](auto x) { return sqrt(fmax(x, 0.0)) + fmax(log(x + 1), -100.0); }), -1.0));
}

TEST_CASE("gradients at corners and ties are PyTorch's") {
  CHECK(
      (gives({0}, BUILT_IN(ph::abs), 0.0) && gives({0}, FUNCTOR(std::abs), 0.0) && gives({0}, BUILT_IN(ph::abs), nan)));
  CHECK((gives({0}, BUILT_IN(ph::abs), zero) && gives({0}, FUNCTOR(ph::abs), zero)));
  CHECK((gives({0}, BUILT_IN(ph::angle), zero) && gives({0}, FUNCTOR(ph::angle), zero)));
  CHECK((gives({inf}, BUILT_IN(ph::sqrt), 0.0) && gives({0, 0}, BUILT_IN(ph::atan2), 0.0, 0.0)));
  CHECK((gives({0.5}, BUILT_IN(ph::i1), 0.0) && gives({0.5}, BUILT_IN(ph::i1e), 0.0) &&
         gives({0}, BUILT_IN(ph::i0e), 0.0)));
  CHECK((gives({1, -10}, BUILT_IN(ph::fmod), 1.0, 0.1) && gives({1, -9}, BUILT_IN(ph::operator%), 1.0, 0.1)));

  const auto power = BUILT_IN(ph::pow);
  CHECK((gives({0, 0}, power, 0.0, 0.0) && gives({0, 0}, power, 0.0, 2.0) && gives({1, 0}, power, 0.0, 1.0)));
  CHECK((gives({inf, 0}, power, 0.0, 0.5) && gives({-inf, -inf}, power, 0.0, -1.0)));
  CHECK((gives({-4, nan}, power, -2.0, 2.0) && gives({0, nan}, power, nan, 0.0)));
  CHECK((gives({0, 0}, power, zero, zero) && gives({0, 0}, power, zero, 2.0)));

  const auto least = BUILT_IN(ph::minimum);
  const auto greatest = BUILT_IN(ph::maximum);
  CHECK((gives({0.5, 0.5}, least, 1.0, 1.0) && gives({1, 1}, least, nan, 1.0) && gives({1, 1}, least, 1.0, nan)));
  CHECK((gives({0.5, 0.5}, greatest, 1.0, 1.0) && gives({1, 1}, greatest, nan, 1.0)));
  const auto fmax = FUNCTOR(std::fmax);
  CHECK((gives({0.5, 0.5}, fmax, 1.0, 1.0) && gives({0, 1}, fmax, nan, 1.0) && gives({1, 0}, fmax, 1.0, nan)));
}

}  // namespace derivative_tests
