// Bessel functions and exponential integrals of one real number, for use in functors on the host and the device.
//
// Each is one polynomial near 0, its head, and another in a reciprocal beyond that, its tail. Both are computed and one
// is chosen, so that a warp does not diverge and the host's loops vectorise.
#pragma once
#include <phasor/core/host_math.hpp>
#include <phasor/core/special_fits.hpp>

namespace phasor {
namespace detail {

// The C library's functions are calls, so the host has its own in float.
#ifdef __CUDA_ARCH__
template <class Real>
inline constexpr bool is_host_float = false;
#else
template <class Real>
inline constexpr bool is_host_float = std::is_same_v<Real, float>;
#endif

template <class Real>
PHASOR_DETAIL_INLINE Real natural_log(Real x) {
  if constexpr (is_host_float<Real>) return host_log<log_base::e>(x);
  else return std::log(x);
}

// value * exp(x), which is finite wherever the product is, for a value above exp(-32).
template <class Real>
PHASOR_DETAIL_INLINE Real times_exp(Real value, Real x) {
  if constexpr (is_host_float<Real>) {
    x = chosen<Real>(x > -170, chosen<Real>(x < 170, x, 170), -170);
    const auto doublings = static_cast<int>(x * 1.442695F + std::copysign(0.5F, x));
    const Real rest = x - static_cast<Real>(doublings) * ln_two - static_cast<Real>(doublings) * ln_two_rest;
    const Real growth = horner(rest, 1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F);
    const int half = doublings >> 1;
    return value * growth * std::bit_cast<Real>((half + 127) << 23) *
           std::bit_cast<Real>((doublings - half + 127) << 23);
  } else {
    const bool is_large = x > 64;
    return value * std::exp(is_large ? x - 32 : x) * (is_large ? static_cast<Real>(78962960182680.695) : 1);
  }
}

// 1 / sqrt(x), for an x of 1 or more.
template <class Real>
PHASOR_DETAIL_INLINE Real inverse_root(Real x) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(x);
#else
  if constexpr (is_host_float<Real>) {
    // Negating and halving the exponent is right to 4 %, and each of Newton's steps doubles the digits.
    auto root = std::bit_cast<Real>(0x5F376000 - (std::bit_cast<std::uint32_t>(x) >> 1));
    root += root * (0.5F - 0.5F * x * root * root);
    root += root * (0.5F - 0.5F * x * root * root);
    root += root * (0.5F - 0.5F * x * root * root);
    return chosen<Real>(std::bit_cast<std::uint32_t>(x) == float_infinity, 0, root);
  } else {
    return 1 / std::sqrt(x);
  }
#endif
}

template <int Order, bool Scaled, class Real>
PHASOR_DETAIL_INLINE Real modified_bessel(Real x) {
  const Real size = std::abs(x), root = inverse_root(size), u = 1 - 16 * root * root;
  const Real head = Order == 0 ? i0_head(x * x) : i1_head(x * x) * size;
  const Real tail = (Order == 0 ? i0_tail(u) : i1_tail(u)) * root;
  const bool is_head = size <= 8;
  const Real exponent = Scaled ? chosen<Real>(is_head, -size, 0) : chosen<Real>(is_head, 0, size);
  Real value = times_exp(chosen(is_head, head, tail), exponent);
  if constexpr (!Scaled) value += size - size;  // SciPy's value at an infinity is NaN
  return Order == 0 ? value : std::copysign(value, x);
}

template <bool Scaled, class Real>
PHASOR_DETAIL_INLINE Real exponential_integral_e1(Real x) {
  const Real head = e1_head(x - 1) - natural_log(x);
  const Real reciprocal = 1 / (x + 2), tail = e1_tail(1 - 6 * reciprocal) * reciprocal;
  const bool is_head = x <= 1;
  return times_exp(chosen(is_head, head, tail), Scaled ? chosen<Real>(is_head, x, 0) : chosen<Real>(is_head, 0, -x));
}

template <class Real>
PHASOR_DETAIL_INLINE Real exponential_integral_ei(Real x) {
  const Real size = chosen<Real>(x > 1000, 1000, std::abs(x));  // the result is infinite long before

  // The root is in two parts, and the logarithm makes up for the rounding of the ratio, so values near 0 keep their
  // digits.
  constexpr double root = 0.3725074107813666, root_rest = 1.3140183414386028e-17, log_root = -0.9874983466453419;
  constexpr auto leading = static_cast<Real>(root), trailing = static_cast<Real>(root - leading + root_rest);
  const Real distance = size - leading - trailing, excess = distance * static_cast<Real>(1 / root), ratio = 1 + excess;
  const bool has_ratio = size > leading / 2;
  const Real logarithm = natural_log(chosen(has_ratio, ratio, size)) +
                         chosen(has_ratio, (excess - (ratio - 1)) / ratio, static_cast<Real>(-log_root));
  const Real head = logarithm + distance * ei_head(size);

  const Real reciprocal = 1 / (size + 8), tail = times_exp(ei_tail(1 - 32 * reciprocal) * reciprocal, size);
  return chosen(x < 0, -exponential_integral_e1<false>(size), chosen(size <= 8, head, tail));
}

template <class T>
concept real_number = std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;

// Integers are taken as doubles.
template <class T>
using real_for = std::conditional_t<std::is_integral_v<T>, double, T>;

}  // namespace detail

/// The modified Bessel function of the first kind and order 0.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto i0(T x) {
  return detail::modified_bessel<0, false>(static_cast<detail::real_for<T>>(x));
}

/// The modified Bessel function of the first kind and order 1.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto i1(T x) {
  return detail::modified_bessel<1, false>(static_cast<detail::real_for<T>>(x));
}

/// exp(-|x|) i0(x), which never overflows.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto i0e(T x) {
  return detail::modified_bessel<0, true>(static_cast<detail::real_for<T>>(x));
}

/// exp(-|x|) i1(x), which never overflows.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto i1e(T x) {
  return detail::modified_bessel<1, true>(static_cast<detail::real_for<T>>(x));
}

/// The exponential integral E1, of exp(-t) / t from x to infinity. It is infinite at 0, and NaN below.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto exp1(T x) {
  return detail::exponential_integral_e1<false>(static_cast<detail::real_for<T>>(x));
}

/// exp(x) exp1(x), which falls only as 1 / x.
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto exp1e(T x) {
  return detail::exponential_integral_e1<true>(static_cast<detail::real_for<T>>(x));
}

/// The exponential integral Ei, of exp(t) / t from minus infinity to x. Below 0 it is -exp1(-x).
template <detail::real_number T>
PHASOR_DETAIL_INLINE auto expi(T x) {
  return detail::exponential_integral_ei(static_cast<detail::real_for<T>>(x));
}

}  // namespace phasor
