// 16-bit element types. They are only stored: expressions read them as float, and round to nearest even on writing.
#pragma once
#include <cmath>
#include <cstring>
#include <phasor/core/config.hpp>

namespace phasor {
namespace detail {

template <class To, class From>
PHASOR_DETAIL_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// x / 2^shift, rounded to nearest even.
PHASOR_DETAIL_INLINE std::uint16_t rounded_shift(std::uint32_t x, int shift) {
  return static_cast<std::uint16_t>((x + (1U << (shift - 1)) - 1 + (x >> shift & 1)) >> shift);
}

}  // namespace detail

/// IEEE binary16, laid out as CUDA's `__half`. It is a storage type, which expressions read as `float`.
struct half {
  std::uint16_t bits;  ///< the encoding

  half() = default;

  /// Rounds to nearest, ties to even.
  PHASOR_DETAIL_INLINE explicit half(float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const float size = std::abs(value);
    if (std::isnan(value)) bits = 0x7FFF;
    else if (size >= 65520) bits = 0x7C00;
    else if (size < 0x1p-14F) bits = static_cast<std::uint16_t>(std::rint(size * 0x1p24F));  // subnormal
    else bits = detail::rounded_shift(detail::same_bits<std::uint32_t>(size) - ((127U - 15) << 23), 13);
    if (std::signbit(value)) bits |= 0x8000;
#endif
  }

  /// Widens exactly.
  PHASOR_DETAIL_INLINE explicit operator float() const {
    float value = 0;
#ifdef __CUDA_ARCH__
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
#else
    const std::uint32_t size = bits & 0x7FFFU;
    if (size < 0x400) value = static_cast<float>(size) * 0x1p-24F;
    else value = detail::same_bits<float>((size << 13) + ((size < 0x7C00 ? 127U - 15 : 255U - 31) << 23));
    if (bits & 0x8000) value = -value;
#endif
    return value;
  }
};

/// The upper half of a `float`, laid out as CUDA's `__nv_bfloat16`. It is a storage type, which expressions read as
/// `float`.
struct bfloat16 {
  std::uint16_t bits;  ///< the encoding

  bfloat16() = default;
  /// Rounds to nearest, ties to even.
  PHASOR_DETAIL_INLINE explicit bfloat16(float value)
      : bits{std::isnan(value) ? std::uint16_t{0x7FFF}
                               : detail::rounded_shift(detail::same_bits<std::uint32_t>(value), 16)} {}
  /// Widens exactly.
  PHASOR_DETAIL_INLINE explicit operator float() const { return detail::same_bits<float>(std::uint32_t{bits} << 16); }
};

/// A 16-bit PCM sample. It is a storage type, which expressions read as the `float` `sample / 32768`.
struct pcm16 {
  std::int16_t sample;  ///< the stored integer

  pcm16() = default;
  /// Scales by 32768, rounds to nearest and saturates. NaN becomes 0.
  PHASOR_DETAIL_INLINE explicit pcm16(float value)
      : sample{static_cast<std::int16_t>(
            std::isnan(value) ? 0 : std::rint(detail::clamped(value * 32768, -32768.0F, 32767.0F)))} {}
  /// The sample divided by 32768.
  PHASOR_DETAIL_INLINE explicit operator float() const { return static_cast<float>(sample) / 32768; }
};

}  // namespace phasor
