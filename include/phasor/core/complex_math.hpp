// Functions of one complex number, for use in functors on the host and the device.
#pragma once
#include <cmath>
#include <phasor/core/complex.hpp>
#include <phasor/core/host_math.hpp>

namespace phasor {
namespace detail {

// Subtracts whole turns, with 2 pi as the sum of two floats. The first product is exact inside the fused multiply-add,
// so the result is within 3e-7 up to |phase| = 2^24, where floats are already two radians apart.
PHASOR_DETAIL_INLINE float wrap_phase(float phase) {
  constexpr float turns_per_radian = 0.15915494F, turn = 6.2831855F, turn_excess = 1.7484555e-7F;
  const float turns = std::rint(phase * turns_per_radian);
  return std::fma(turns, turn_excess, std::fma(turns, -turn, phase));
}

PHASOR_DETAIL_INLINE complex<float> unit_phasor(float phase) {
#ifdef __CUDA_ARCH__
  // The hardware sine is only accurate around [-pi, pi]; sincosf would branch and use local memory.
  complex<float> unit;
  __sincosf(wrap_phase(phase), &unit.im, &unit.re);
  return unit;
#else
  return host_unit_phasor(phase);
#endif
}

PHASOR_DETAIL_INLINE complex<double> unit_phasor(double phase) { return {std::cos(phase), std::sin(phase)}; }

}  // namespace detail

template <class T>
PHASOR_DETAIL_INLINE constexpr T real(complex<T> z) {
  return z.re;
}

template <class T>
PHASOR_DETAIL_INLINE constexpr T imag(complex<T> z) {
  return z.im;
}

template <class T>
PHASOR_DETAIL_INLINE constexpr complex<T> conj(complex<T> z) {
  return {z.re, -z.im};
}

/// The squared magnitude.
template <class T>
PHASOR_DETAIL_INLINE constexpr T abs2(complex<T> z) {
  return z.re * z.re + z.im * z.im;
}

template <class T>
PHASOR_DETAIL_INLINE T abs(complex<T> z) {
  return std::hypot(z.re, z.im);
}

/// The phase, in [-pi, pi].
template <class T>
PHASOR_DETAIL_INLINE T angle(complex<T> z) {
  return std::atan2(z.im, z.re);
}

template <std::floating_point T>
PHASOR_DETAIL_INLINE complex<T> polar(T magnitude, T phase) {
  return detail::unit_phasor(phase) * magnitude;
}

template <class T>
PHASOR_DETAIL_INLINE complex<T> exp(imaginary<T> z) {
  return detail::unit_phasor(z.im);
}

template <class T>
PHASOR_DETAIL_INLINE complex<T> exp(complex<T> z) {
  return polar(std::exp(z.re), z.im);
}

template <class T>
PHASOR_DETAIL_INLINE complex<T> log(complex<T> z) {
  return {std::log(abs(z)), angle(z)};
}

/// The root with a real part that is not negative.
template <class T>
PHASOR_DETAIL_INLINE complex<T> sqrt(complex<T> z) {
  // The larger part comes from a sum of like signs and the smaller from a quotient, so nothing cancels.
  const T larger = std::sqrt(abs(z) / 2 + std::abs(z.re) / 2);
  const T smaller = larger == 0 ? 0 : std::abs(z.im) / (2 * larger);
  return z.re >= 0 ? complex<T>{larger, std::copysign(smaller, z.im)}
                   : complex<T>{smaller, std::copysign(larger, z.im)};
}

template <class T, detail::number Exponent>
PHASOR_DETAIL_INLINE complex<T> pow(complex<T> z, Exponent exponent) {
  const complex<T> power{detail::in_precision<T>(exponent)};
  if (z == complex<T>{}) return power == complex<T>{} ? T{1} : std::pow(T{0}, power.re);
  return exp(log(z) * power);
}

}  // namespace phasor
