// Integer arithmetic that is defined for every input, and right for operands of mixed signedness.
#pragma once
#include <phasor/core/config.hpp>
#include <type_traits>

namespace phasor::detail {

// Whether C++ would convert a signed one of these to an unsigned type.
template <class... T>
concept loses_sign =
    (std::is_integral_v<T> && ...) && (std::is_signed_v<T> || ...) && std::is_unsigned_v<std::common_type_t<T...>>;

template <class... T>
using common_integer_t = std::conditional_t<loses_sign<T...>, index_t, std::common_type_t<T...>>;

template <class T>
PHASOR_DETAIL_INLINE constexpr int sign_of_number(T x) {
  if constexpr (std::is_unsigned_v<T>) return x != 0;
  else return (0 < x) - (x < 0);
}

// An integer as the unsigned type in which its arithmetic wraps, and any other number as it is.
template <class T>
PHASOR_DETAIL_INLINE constexpr auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  else return x;
}

// a + b, a - b, a * b and -a, which wrap as NumPy's do where C++'s would be undefined.
template <class A, class B>
PHASOR_DETAIL_INLINE constexpr auto wrapping_add(A a, B b) -> decltype(a + b) {
  return static_cast<decltype(a + b)>(wrapping(a) + wrapping(b));
}
template <class A, class B>
PHASOR_DETAIL_INLINE constexpr auto wrapping_subtract(A a, B b) -> decltype(a - b) {
  return static_cast<decltype(a - b)>(wrapping(a) - wrapping(b));
}
template <class A, class B>
PHASOR_DETAIL_INLINE constexpr auto wrapping_multiply(A a, B b) {
  // Of the types that C++ promotes to int, only this one has products that int cannot hold.
  using product = std::conditional_t<std::is_same_v<A, std::uint16_t>, index_t, decltype(a * b)>;
  return static_cast<product>(wrapping(a) * wrapping(b));
}
template <class A>
PHASOR_DETAIL_INLINE constexpr auto wrapping_negate(A a) -> decltype(-a) {
  return static_cast<decltype(-a)>(-wrapping(a));
}

}  // namespace phasor::detail
