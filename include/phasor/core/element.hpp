// How values are kept in memory, and how they are converted on the way in and out.
#pragma once
#include <phasor/core/complex.hpp>
#include <phasor/core/narrow.hpp>
#include <type_traits>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own, declared here because their headers are slow to compile
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace phasor::detail {

// The element type of a view over T: other libraries' complex and 16-bit types are read as phasor's.
template <class T>
struct viewed_as : std::type_identity<T> {};
template <foreign_complex C>
struct viewed_as<C> : std::type_identity<complex<typename foreign_part<C>::type>> {};
template <>
struct viewed_as<__half> : std::type_identity<half> {};
template <>
struct viewed_as<__nv_bfloat16> : std::type_identity<bfloat16> {};
template <class T>
using viewed_t = std::conditional_t<std::is_const_v<T>, const typename viewed_as<std::remove_const_t<T>>::type,
                                    typename viewed_as<std::remove_const_t<T>>::type>;

template <class T>
concept narrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16> || std::is_same_v<T, pcm16>;

// The value that an element T is read as.
template <class T>
using computed_t = std::conditional_t<narrow<T>, float, T>;

// The element type of a tensor that holds the value V.
template <class V>
struct stored_as : std::type_identity<V> {};
template <nonreal V>
struct stored_as<V> : std::type_identity<complex<precision_t<V>>> {};
template <class V>
using stored_t = typename stored_as<V>::type;

// NumPy's "same kind" rule: precision may be lost, but not an imaginary part or a fraction.
template <class From, class To>
concept storable_as = std::is_same_v<From, To> || (number<From> && number<To> && (nonreal<To> || !nonreal<From>) &&
                                                   (floating<To> || !floating<From>) && !std::is_same_v<To, bool>);

// Toward zero, with NaN as 0. C++ leaves what does not fit undefined, and CPUs and GPUs disagree.
template <std::integral To, std::floating_point From>
PHASOR_DETAIL_INLINE To saturated(From x) {
  return std::isnan(x)                             ? To{0}
         : x <= static_cast<From>(least_of<To>)    ? least_of<To>
         : x >= static_cast<From>(greatest_of<To>) ? greatest_of<To>
                                                   : static_cast<To>(x);
}

// Clang would load a whole complex number as one short vector, and then not vectorise the loop around that.
#if defined(__clang__) && !defined(__CUDA_ARCH__)
inline constexpr bool copies_by_parts = true;
#else
inline constexpr bool copies_by_parts = false;
#endif

template <class To, class From>
PHASOR_DETAIL_INLINE To convert(const From& value) {
  if constexpr (std::is_same_v<To, From> && full_complex<To> && copies_by_parts) return {value.re, value.im};
  else if constexpr (std::is_same_v<To, From>) return value;
  else if constexpr (narrow<To>) return To{static_cast<float>(value)};
  else if constexpr (narrow<From>) return static_cast<float>(value);
  else if constexpr (floating<To>) return To{in_precision<precision_t<To>>(value)};
  else if constexpr (floating<From> && !std::is_same_v<To, bool>) return saturated<To>(value);
  else return static_cast<To>(value);
}

}  // namespace phasor::detail
