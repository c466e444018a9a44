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

// Slower, but a tiny phase keeps its digits on a GPU, and a huge one its meaning on the host.
template <class T>
PHASOR_DETAIL_INLINE complex<T> unit_phasor_of_any(T phase) {
#ifdef __CUDA_ARCH__
  return std::abs(phase) < (sizeof(T) == sizeof(float) ? T{0x1p-12} : 0) ? complex<T>{1, phase} : unit_phasor(phase);
#else
  return std::abs(phase) < T{0x1p24} ? unit_phasor(phase) : complex<T>{std::cos(phase), std::sin(phase)};
#endif
}

}  // namespace detail

/// The real part.
template <class T>
PHASOR_DETAIL_INLINE constexpr T real(complex<T> z) {
  return z.re;
}

/// The imaginary part.
template <class T>
PHASOR_DETAIL_INLINE constexpr T imag(complex<T> z) {
  return z.im;
}

/// The complex conjugate.
template <class T>
PHASOR_DETAIL_INLINE constexpr complex<T> conj(complex<T> z) {
  return {z.re, -z.im};
}

/// The squared magnitude.
template <class T>
PHASOR_DETAIL_INLINE constexpr T abs2(complex<T> z) {
  return z.re * z.re + z.im * z.im;
}

/// The magnitude, computed without intermediate overflow. `abs2` is cheaper.
template <class T>
PHASOR_DETAIL_INLINE T abs(complex<T> z) {
  return std::hypot(z.re, z.im);
}

/// The phase, in [-pi, pi].
template <class T>
PHASOR_DETAIL_INLINE T angle(complex<T> z) {
  return std::atan2(z.im, z.re);
}

/// `magnitude * exp(j * phase)`. In `float`, it is accurate for phases up to 2^24 radians.
template <std::floating_point T>
PHASOR_DETAIL_INLINE complex<T> polar(T magnitude, T phase) {
  return detail::unit_phasor(phase) * magnitude;
}

/// The unit phasor `cos(z.im) + j * sin(z.im)`. In `float`, it is accurate for phases up to 2^24 radians.
template <class T>
PHASOR_DETAIL_INLINE complex<T> exp(imaginary<T> z) {
  return detail::unit_phasor(z.im);
}

/// The complex exponential, with NumPy's results for infinities and NaN.
template <class T>
PHASOR_DETAIL_INLINE complex<T> exp(complex<T> z) {
  if (z.im == 0) return {std::exp(z.re), z.im};
  if (std::isinf(z.re) && !std::isfinite(z.im)) return z.re < 0 ? complex<T>{} : complex<T>{z.re, z.im - z.im};
  // In two factors when large, since a part of the result can be finite where the magnitude is not.
  const bool large = z.re > 64;
  const T factor = std::exp(large ? z.re / 2 : z.re);
  return detail::unit_phasor_of_any(z.im) * factor * (large ? factor : 1);
}

/// The principal natural logarithm, whose imaginary part is in [-pi, pi].
template <class T>
PHASOR_DETAIL_INLINE complex<T> log(complex<T> z) {
  const T larger = detail::larger_part(z), smaller = detail::lesser(std::abs(z.re), std::abs(z.im));
  if (larger == 0 || !std::isfinite(z.re) || !std::isfinite(z.im)) return {std::log(abs(z)), angle(z)};
  // The magnitude itself could overflow, and near 1 its rounding would be most of the logarithm.
  const bool near_one = larger > T{0.5} && larger < 2;
  const T ratio = smaller / larger, excess = near_one ? (larger - 1) * (larger + 1) + smaller * smaller : ratio * ratio;
  return {(near_one ? 0 : std::log(larger)) + std::log1p(excess) / 2, angle(z)};
}

/// The principal square root, whose real part is not negative.
template <class T>
PHASOR_DETAIL_INLINE complex<T> sqrt(complex<T> z) {
  if (std::isinf(z.im)) return {std::abs(z.im), z.im};
  // Scaled, so that the magnitude neither overflows nor loses digits as a subnormal.
  const T scale = detail::larger_part(z) > 1 ? T{0.5} : T{0x1p27};
  const complex<T> scaled = z * (scale * scale);
  // The larger part comes from a sum of like signs and the smaller from a quotient, so nothing cancels.
  const T larger = std::sqrt((abs(scaled) + std::abs(scaled.re)) / 2) / scale;
  const T smaller = larger == 0 ? 0 : std::abs(z.im) / (2 * larger);
  return z.re >= 0 ? complex<T>{larger, std::copysign(smaller, z.im)}
                   : complex<T>{smaller, std::copysign(larger, z.im)};
}

namespace detail {

// By repeated squaring, for a count above 0.
template <class T>
PHASOR_DETAIL_INLINE complex<T> whole_power(complex<T> z, int count) {
  for (; count % 2 == 0; count /= 2) z *= z;
  complex<T> product = z;
  while ((count /= 2) > 0) {
    z *= z;
    if (count % 2 == 1) product *= z;
  }
  return product;
}

}  // namespace detail

/// `z` to a real or complex power. As in NumPy, an integer exponent below 100 is computed by multiplication.
template <class T, detail::number Exponent>
PHASOR_DETAIL_INLINE complex<T> pow(complex<T> z, Exponent exponent) {
  const complex<T> power{detail::in_precision<T>(exponent)};
  if (power == complex<T>{}) return 1;
  if (z == complex<T>{}) return power.re > 0 ? complex<T>{} : complex<T>{NAN, NAN};
  if (power == complex<T>{0.5}) return sqrt(z);
  if (power.im == 0 && std::abs(power.re) < 100 && power.re == std::floor(power.re)) {
    const complex<T> product = detail::whole_power(z, static_cast<int>(std::abs(power.re)));
    return power.re < 0 ? 1 / product : product;
  }
  const complex<T> logarithm = log(z);
  // An infinite magnitude decides the result even if the phase is NaN.
  return exp(std::isinf(logarithm.re) && std::isnan(logarithm.im) ? power * logarithm.re : logarithm * power);
}

}  // namespace phasor
