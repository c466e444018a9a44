// Dual numbers: reals that carry their derivatives through arithmetic, so that a functor written for any type T can be
// differentiated by calling it. A complex one is a `complex<dual>`. ops/dual_functions.hpp has the maths functions.
#pragma once
#include <phasor/core/host_math.hpp>

namespace phasor::detail {

// Argument-dependent lookup finds the functions of dual numbers here, and nothing else sees them.
namespace duals {

// The derivatives along N directions: one for a real variable, and two for a complex one. A zero stays zero whatever
// it is scaled by, so an infinite or NaN derivative reaches only the variables that it belongs to.
template <class Real, int N>
struct slopes {
  Real along[N];

  template <class F>
  PHASOR_DETAIL_INLINE static constexpr slopes from(const F& slope) {
    if constexpr (N == 1) return {{slope(0)}};
    else return {{slope(0), slope(1)}};
  }

  PHASOR_DETAIL_INLINE constexpr slopes operator+(slopes other) const {
    return from([&](int i) { return along[i] + other.along[i]; });
  }
  PHASOR_DETAIL_INLINE constexpr slopes operator-(slopes other) const {
    return from([&](int i) { return along[i] - other.along[i]; });
  }
  PHASOR_DETAIL_INLINE constexpr slopes operator*(Real factor) const {
    return from([&](int i) { return chosen<Real>(along[i] == 0, 0, along[i] * factor); });
  }
  PHASOR_DETAIL_INLINE constexpr slopes operator/(Real divisor) const {
    return from([&](int i) { return chosen<Real>(along[i] == 0, 0, along[i] / divisor); });
  }
};

template <std::floating_point Real, int N>
struct dual {
  Real value;
  slopes<Real, N> slope;

  dual() = default;
  PHASOR_DETAIL_INLINE constexpr dual(Real x, slopes<Real, N> derivatives) : value{x}, slope{derivatives} {}
  template <class T>
    requires std::is_arithmetic_v<T>
  PHASOR_DETAIL_INLINE constexpr dual(T constant) : value{static_cast<Real>(constant)}, slope{} {}

  // An integer has no derivative to lose.
  template <class T>
    requires std::is_arithmetic_v<T>
  PHASOR_DETAIL_INLINE constexpr explicit operator T() const {
    static_assert(std::is_integral_v<T>,
                  "phasor: a cast to float or double would drop a derivative, so keep the functor's values in T.");
    return static_cast<T>(value);
  }
  PHASOR_DETAIL_INLINE constexpr explicit operator bool() const { return value != 0; }

  PHASOR_DETAIL_INLINE friend constexpr dual operator+(dual a) { return a; }
  PHASOR_DETAIL_INLINE friend constexpr dual operator-(dual a) { return {-a.value, slopes<Real, N>{} - a.slope}; }
  PHASOR_DETAIL_INLINE friend constexpr dual operator+(dual a, dual b) {
    return {a.value + b.value, a.slope + b.slope};
  }
  PHASOR_DETAIL_INLINE friend constexpr dual operator-(dual a, dual b) {
    return {a.value - b.value, a.slope - b.slope};
  }
  PHASOR_DETAIL_INLINE friend constexpr dual operator*(dual a, dual b) {
    return {a.value * b.value, a.slope * b.value + b.slope * a.value};
  }
  PHASOR_DETAIL_INLINE friend constexpr dual operator/(dual a, dual b) {
    const Real ratio = a.value / b.value;
    return {ratio, (a.slope - b.slope * ratio) / b.value};
  }

  PHASOR_DETAIL_INLINE constexpr dual& operator+=(dual other) { return *this = *this + other; }
  PHASOR_DETAIL_INLINE constexpr dual& operator-=(dual other) { return *this = *this - other; }
  PHASOR_DETAIL_INLINE constexpr dual& operator*=(dual other) { return *this = *this * other; }
  PHASOR_DETAIL_INLINE constexpr dual& operator/=(dual other) { return *this = *this / other; }
};

}  // namespace duals

template <class Real, int N>
inline constexpr bool is_dual<duals::dual<Real, N>> = true;

template <class Real, int N>
struct number_traits<duals::dual<Real, N>> {
  static constexpr bool has_real = true, has_imag = false;
  using precision = duals::dual<Real, N>;
};

namespace duals {

// Real numbers, of which at least one is dual.
template <class... T>
concept some_dual = (is_dual<T> || ...) && ((is_dual<T> || std::is_arithmetic_v<T>) && ...);

// A number without its derivatives.
template <class T>
PHASOR_DETAIL_INLINE constexpr auto plain(T x) {
  if constexpr (is_dual<T>) return x.value;
  else if constexpr (is_dual<precision_t<T>>) return complex{x.re.value, x.im.value};
  else return x;
}

// The other side is not rounded first, so a functor takes the branch that it took for plain numbers.
#define PHASOR_DETAIL_COMPARISON(sign)                          \
  template <class A, class B>                                   \
    requires some_dual<A, B>                                    \
  PHASOR_DETAIL_INLINE constexpr bool operator sign(A a, B b) { \
    return plain(a) sign plain(b);                              \
  }
PHASOR_DETAIL_COMPARISON(==)
PHASOR_DETAIL_COMPARISON(!=)
PHASOR_DETAIL_COMPARISON(<)
PHASOR_DETAIL_COMPARISON(<=)
PHASOR_DETAIL_COMPARISON(>)
PHASOR_DETAIL_COMPARISON(>=)
#undef PHASOR_DETAIL_COMPARISON

// The value y of a holomorphic function at z, where it has this derivative.
template <class Real, class D>
PHASOR_DETAIL_INLINE constexpr complex<D> chained(complex<Real> y, complex<Real> derivative, complex<D> z) {
  return {{y.re, z.re.slope * derivative.re - z.im.slope * derivative.im},
          {y.im, z.re.slope * derivative.im + z.im.slope * derivative.re}};
}

template <class Real, int N>
PHASOR_DETAIL_INLINE constexpr auto quotient(complex<dual<Real, N>> a, complex<dual<Real, N>> b) {
  const complex<Real> ratio = plain(a) / plain(b);
  return chained(ratio, 1 / plain(b), a - b * ratio);
}

}  // namespace duals
}  // namespace phasor::detail

// Without this, a functor's `numeric_limits<T>::epsilon()` would be 0.
template <class Real, int N>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard invites this one
struct std::numeric_limits<phasor::detail::duals::dual<Real, N>> : std::numeric_limits<Real> {};
