// Logarithms and the unit phasor in float, for the host. The C library's are calls, which keep a loop from being
// vectorised and then cost more than the FFT beside them. These have no branches.
#pragma once
#include <bit>
#include <cmath>
#include <phasor/core/complex.hpp>

namespace phasor::detail {

// GCC would turn `?:` into a branch, to skip arithmetic that could raise a floating-point exception.
constexpr std::uint32_t chosen_bits(bool condition, std::uint32_t a, std::uint32_t b) {
  return b ^ ((a ^ b) & (0U - condition));
}

// condition ? a : b, for a loop that the host should vectorise.
template <class Real>
PHASOR_DETAIL_INLINE constexpr Real chosen(bool condition, Real a, Real b) {
#ifndef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>)
    return std::bit_cast<float>(
        chosen_bits(condition, std::bit_cast<std::uint32_t>(a), std::bit_cast<std::uint32_t>(b)));
  else
#endif
    return condition ? a : b;
}

inline constexpr std::uint32_t float_sign = 0x80000000, float_infinity = 0x7F800000, float_nan = 0x7FC00000;

// A logarithm of 2 is in two parts, of which the first has so few bits that its product with an exponent is exact.
inline constexpr float ln_two = 2839.0F / 4096, ln_two_rest = 3.1946185e-5F;

enum class log_base : unsigned char { e, ten };

// Within 2.1 units in the last place.
template <log_base Base>
inline float host_log(float x) {
  constexpr std::uint32_t smallest_normal = 1 << 23, root_half = 0x3F3504F3;
  const auto bits = std::bit_cast<std::uint32_t>(x);

  // x = 2^exponent * (1 + f), with 1 + f between the roots of 1/2 and 2. Read as an integer, a subnormal is x * 2^149.
  const bool subnormal = static_cast<int>(bits) < int{smallest_normal};
  const auto scaled = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(bits)));
  const std::uint32_t shifted = chosen_bits(subnormal, scaled, bits) - root_half;
  const auto exponent =
      static_cast<float>((static_cast<int>(shifted) >> 23) - static_cast<int>(chosen_bits(subnormal, 149, 0)));
  const float f = std::bit_cast<float>(shifted % smallest_normal + root_half) - 1;

  // ln(1 + f) = 2 atanh(s), whose first term 2 s is f - s f.
  const float s = f / (2 + f), z = s * s;
  const float tail = s * (f - z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9)))));

  constexpr bool is_natural = Base == log_base::e;
  constexpr float of_two = is_natural ? ln_two : 1233.0F / 4096, of_two_rest = is_natural ? ln_two_rest : 4.605039e-6F;
  constexpr float of_e = is_natural ? 1 : 0.43429448F;
  const auto finite = std::bit_cast<std::uint32_t>(exponent * of_two + (exponent * of_two_rest + (f - tail) * of_e));

  // An infinity or a NaN is its own logarithm, unless it is negative.
  const auto size = static_cast<int>(bits & ~float_sign);
  const std::uint32_t result =
      chosen_bits(size < int{float_infinity}, finite, bits) | chosen_bits(bits >> 31, float_nan, 0);
  return std::bit_cast<float>(chosen_bits(size == 0, float_sign | float_infinity, result));
}

PHASOR_DETAIL_HOST_INLINE float host_log10(float x) { return host_log<log_base::ten>(x); }

template <class Real>
PHASOR_DETAIL_INLINE Real common_log(Real x) {
#ifdef __CUDA_ARCH__
  return std::log10(x);
#else
  if constexpr (std::is_same_v<Real, float>) return host_log10(x);
  else return std::log10(x);
#endif
}

// exp(j * phase), within 1.2e-7 up to 2^24 and 1e-6 up to 2^31. Larger floats are 256 radians apart, and count as 0.
inline complex<float> host_unit_phasor(float phase) {
  const auto bits = std::bit_cast<std::uint32_t>(phase);
  const auto usable = std::bit_cast<float>(chosen_bits(static_cast<int>(bits & ~float_sign) < 0x4F000000, bits, 0));

  // The nearest quarter turn, and what is left. That is NaN unless the phase is finite.
  const double quarters = usable * 0.63661977236758134;
  const auto nearest = static_cast<int>(quarters + std::copysign(0.5, quarters));
  const float x = static_cast<float>((quarters - nearest) * 1.5707963267948966) + (phase - phase);

  const float z = x * x;
  const auto sin =
      std::bit_cast<std::uint32_t>(x - x * z * (1.0F / 6 - z * (1.0F / 120 - z * (1.0F / 5040 - z * (1.0F / 362880)))));
  const auto cos = std::bit_cast<std::uint32_t>(
      1 - z * (0.5F - z * (1.0F / 24 - z * (1.0F / 720 - z * (1.0F / 40320 - z * (1.0F / 3628800))))));

  const auto whole = static_cast<std::uint32_t>(nearest);
  const std::uint32_t swap = (sin ^ cos) & (0 - whole % 2);
  return {std::bit_cast<float>(cos ^ swap ^ ((whole + 1) << 30 & float_sign)),
          std::bit_cast<float>(sin ^ swap ^ (whole << 30 & float_sign))};
}

}  // namespace phasor::detail
