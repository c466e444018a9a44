// Unsigned integers that are in the same order as the real values that they stand for. Radix methods work on these.
#pragma once
#include <limits>
#include <phasor/core/element.hpp>

namespace phasor::detail {

// Each bit pattern has a key of its own, so -0 comes before 0, and a NaN lies beyond the infinity of its sign.
template <class T>
struct order_keys {
  using key = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr key all = ~key{0} >> (8 * sizeof(key) - bits), sign = std::is_signed_v<T> ? all / 2 + 1 : 0;

  PHASOR_DETAIL_INLINE static key of(T value) {
    if constexpr (std::is_integral_v<T>) return (static_cast<key>(+value) ^ sign) & all;
    else return same_bits<key>(value) ^ (sign | (0 - (same_bits<key>(value) >> (bits - 1))));
  }

  PHASOR_DETAIL_INLINE static T value(key from) {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(from ^ sign);
    else return same_bits<T>(from ^ (sign | ((from >> (bits - 1)) - 1)));
  }

  PHASOR_DETAIL_INLINE static bool is_nan(key from) {
    constexpr key of_minus_infinity = (key{1} << (std::numeric_limits<T>::digits - 1)) - 1;
    return std::is_floating_point_v<T> && (from < of_minus_infinity || from > all - of_minus_infinity);
  }
};

}  // namespace phasor::detail
