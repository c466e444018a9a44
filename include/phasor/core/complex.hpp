// Complex and imaginary numbers, and their arithmetic with each other and with reals.
#pragma once
#include <concepts>
#include <cstring>
#include <limits>
#include <phasor/core/config.hpp>
#include <type_traits>

namespace phasor {
namespace detail {

// A real number that carries its derivatives: see core/dual.hpp.
template <class T>
inline constexpr bool is_dual = false;

template <class T>
concept complex_part = std::floating_point<T> || is_dual<T>;

}  // namespace detail

template <detail::complex_part T>
struct complex;

namespace detail {

template <class C>
struct foreign_part : std::type_identity<void> {};
template <class C>
  requires requires(const C& z) { z.real(), z.imag(); }
struct foreign_part<C> : std::type_identity<typename C::value_type> {};
template <class C>
  requires requires(const C& z) { z.x, z.y; }
struct foreign_part<C> : std::type_identity<decltype(C::x)> {};
template <class T>
struct foreign_part<complex<T>> : std::type_identity<void> {};

// The standard, CCCL, Thrust and cuFFT complex types, known by their members so that none need be included.
template <class C, class T = typename foreign_part<C>::type>
concept foreign_complex =
    std::floating_point<T> && std::same_as<typename foreign_part<C>::type, T> && sizeof(C) == 2 * sizeof(T);

}  // namespace detail

/// The type of `j`.
struct imaginary_unit {};

/// The square root of -1. `j * x` is an `imaginary`, whose `exp` costs one sine and cosine.
inline constexpr imaginary_unit j{};

/// A number whose real part is known to be zero.
template <detail::complex_part T>
struct imaginary {
  T im;  ///< the imaginary part
};

/// A complex number of `float` or `double` for host and device code, laid out as `std::complex` and aligned to its
/// size. A product is four multiply-adds, so infinities are not recovered from NaN.
template <detail::complex_part T>
struct alignas(detail::is_dual<T> ? alignof(T) : 2 * sizeof(T)) complex {
  /// The type of each part.
  using value_type = T;
  T re, im;  ///< the real and imaginary parts

  complex() = default;
  /// From its parts.
  PHASOR_DETAIL_INLINE constexpr complex(T real, T imag = 0) : re{real}, im{imag} {}
  /// The number `j`.
  PHASOR_DETAIL_INLINE constexpr complex(imaginary_unit) : re{0}, im{1} {}
  /// From an imaginary number, with a real part of 0.
  template <class U>
  PHASOR_DETAIL_INLINE constexpr complex(imaginary<U> z) : re{0}, im{static_cast<T>(z.im)} {}
  /// From another precision. The conversion is explicit if it narrows.
  template <class U>
  PHASOR_DETAIL_INLINE constexpr explicit(sizeof(U) > sizeof(T) || detail::is_dual<U>) complex(complex<U> z)
      : re{static_cast<T>(z.re)}, im{static_cast<T>(z.im)} {}
  /// Internal: from a plain number, while a functor is differentiated.
  template <class U>
    requires detail::is_dual<T> && std::is_arithmetic_v<U>
  PHASOR_DETAIL_INLINE constexpr complex(U real) : re{real}, im{0} {}

  /// From a standard, CCCL, Thrust or cuFFT complex number of the same precision.
  template <detail::foreign_complex<T> C>
  PHASOR_DETAIL_INLINE complex(const C& z) {
    memcpy(static_cast<void*>(this), &z, sizeof z);
  }
  /// To a standard, CCCL, Thrust or cuFFT complex number of the same precision.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <detail::foreign_complex<T> C>
  PHASOR_DETAIL_INLINE operator C() const {
    return C{re, im};
  }

  /// The real part.
  PHASOR_DETAIL_INLINE constexpr T real() const { return re; }
  /// The imaginary part.
  PHASOR_DETAIL_INLINE constexpr T imag() const { return im; }

  // The templates below cover these too, but an FFT compiles faster without them.
  /// The sum.
  PHASOR_DETAIL_INLINE friend constexpr complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  /// The difference.
  PHASOR_DETAIL_INLINE friend constexpr complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  /// The product with a real number.
  PHASOR_DETAIL_INLINE friend constexpr complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  /// Whether both parts are equal.
  PHASOR_DETAIL_INLINE friend constexpr bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
};

namespace detail {

// `precision` is void for integers and bool.
template <class T>
struct number_traits {
  static constexpr bool has_real = std::is_arithmetic_v<T>, has_imag = false;
  using precision = std::conditional_t<std::is_floating_point_v<T>, T, void>;
};
template <class T>
struct number_traits<complex<T>> {
  static constexpr bool has_real = true, has_imag = true;
  using precision = T;
};
template <class T>
struct number_traits<imaginary<T>> {
  static constexpr bool has_real = false, has_imag = true;
  using precision = T;
};
template <>
struct number_traits<imaginary_unit> : number_traits<imaginary<float>> {};

template <class T>
concept nonreal = number_traits<T>::has_imag;
template <class T>
concept number = number_traits<T>::has_real || nonreal<T>;
template <class T>
concept full_complex = number_traits<T>::has_real && nonreal<T>;
template <class T>
using precision_t = typename number_traits<T>::precision;
template <class T>
concept floating = !std::is_void_v<precision_t<T>>;

// double if any is double, else float if any is float, else void.
template <class... Precisions>
using widest_t = std::conditional_t<(std::is_same_v<Precisions, double> || ...), double,
                                    std::conditional_t<(std::is_same_v<Precisions, float> || ...), float, void>>;

// The same kind of number in another precision; integers become reals.
template <class P, number T>
PHASOR_DETAIL_INLINE constexpr auto in_precision(T x) {
  if constexpr (std::is_same_v<precision_t<T>, P>) return x;
  else if constexpr (full_complex<T>) return complex<P>{x};
  else if constexpr (nonreal<T>) return imaginary<P>{complex<P>{x}.im};
  else return static_cast<P>(x);
}

// A part that is zero by type, so that it costs nothing and cannot turn an infinity into NaN.
struct absent {};

template <class P, class T>
PHASOR_DETAIL_INLINE constexpr auto real_part(T x) {
  if constexpr (full_complex<T>) return static_cast<P>(x.re);
  else if constexpr (nonreal<T>) return absent{};
  else return static_cast<P>(x);
}
template <class P, class T>
PHASOR_DETAIL_INLINE constexpr auto imag_part(T x) {
  if constexpr (nonreal<T>) return complex<P>{x}.im;
  else return absent{};
}

template <int Sign, class A, class B>
PHASOR_DETAIL_INLINE constexpr auto part_sum(A a, B b) {
  if constexpr (std::is_same_v<B, absent>) return a;
  else if constexpr (std::is_same_v<A, absent>) return Sign > 0 ? b : -b;
  else return Sign > 0 ? a + b : a - b;
}
template <class A, class B>
PHASOR_DETAIL_INLINE constexpr auto part_product(A a, B b) {
  if constexpr (std::is_same_v<A, absent> || std::is_same_v<B, absent>) return absent{};
  else return a * b;
}
template <class Re, class Im>
PHASOR_DETAIL_INLINE constexpr auto from_parts(Re re, Im im) {
  if constexpr (std::is_same_v<Im, absent>) return re;
  else if constexpr (std::is_same_v<Re, absent>) return imaginary<Im>{im};
  else return complex<Re>{re, im};
}

template <class A, class B>
concept nonreal_operands = number<A> && number<B> && (nonreal<A> || nonreal<B>);

// The dual number that A or B is made of, or else Plain.
template <class Plain, class A, class B = A>
using dual_or_t = std::conditional_t<is_dual<precision_t<A>>, precision_t<A>,
                                     std::conditional_t<is_dual<precision_t<B>>, precision_t<B>, Plain>>;

// A complex operand keeps its precision against any other kind, so that `z * 0.5` stays in float.
template <class A, class B>
using mixed_precision_t =
    dual_or_t<std::conditional_t<full_complex<A> == full_complex<B>, widest_t<precision_t<A>, precision_t<B>>,
                                 precision_t<std::conditional_t<full_complex<A>, A, B>>>,
              A, B>;

template <int Sign, class A, class B, class P = mixed_precision_t<A, B>>
PHASOR_DETAIL_INLINE constexpr auto signed_sum(A a, B b) {
  return from_parts(part_sum<Sign>(real_part<P>(a), real_part<P>(b)), part_sum<Sign>(imag_part<P>(a), imag_part<P>(b)));
}

template <class T>
inline constexpr T least_of = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T greatest_of = (std::numeric_limits<T>::max)();

template <class T>
PHASOR_DETAIL_INLINE constexpr T size_of_part(T x) {
  return x < 0 ? -x : x;
}
template <class T>
PHASOR_DETAIL_INLINE constexpr T larger_part(complex<T> z) {
  return greater(size_of_part(z.re), size_of_part(z.im));
}

// Smith's method, as in NumPy: dividing through by b's larger part leaves no square to overflow or vanish.
template <class T>
PHASOR_DETAIL_INLINE constexpr complex<T> quotient(complex<T> a, complex<T> b) {
  if (greater(larger_part(a), larger_part(b)) > greatest_of<T> / 2 && larger_part(b) >= 1)
    a = a * T{0.5}, b = b * T{0.5};
  if (size_of_part(b.re) < size_of_part(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
  const T ratio = b.re == 0 ? b.im : b.im / b.re, divisor = b.re + b.im * ratio;
  if (divisor == 0) return {a.re / (divisor * divisor), a.im / (divisor * divisor)};  // by +0, whatever its sign
  return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
}

}  // namespace detail

/// The sum of two numbers, of which at least one is complex or imaginary. A complex operand keeps its precision against
/// a real or imaginary one, here and in the other operators.
template <class A, class B>
  requires detail::nonreal_operands<A, B>
PHASOR_DETAIL_INLINE constexpr auto operator+(A a, B b) {
  return detail::signed_sum<1>(a, b);
}

/// The difference of two numbers, of which at least one is complex or imaginary.
template <class A, class B>
  requires detail::nonreal_operands<A, B>
PHASOR_DETAIL_INLINE constexpr auto operator-(A a, B b) {
  return detail::signed_sum<-1>(a, b);
}

/// The product of two numbers, of which at least one is complex or imaginary. `j * real` is an `imaginary`.
template <class A, class B>
  requires detail::nonreal_operands<A, B>
PHASOR_DETAIL_INLINE constexpr auto operator*(A a, B b) {
  using namespace detail;
  using P = mixed_precision_t<A, B>;
  const auto a_re = real_part<P>(a);
  const auto a_im = imag_part<P>(a);
  const auto b_re = real_part<P>(b);
  const auto b_im = imag_part<P>(b);
  return from_parts(part_sum<-1>(part_product(a_re, b_re), part_product(a_im, b_im)),
                    part_sum<1>(part_product(a_re, b_im), part_product(a_im, b_re)));
}

/// The negation of a complex or imaginary number.
template <detail::nonreal A>
PHASOR_DETAIL_INLINE constexpr auto operator-(A a) {
  return a * -1;
}

/// The quotient of two numbers, of which at least one is complex or imaginary. It is scaled as in NumPy, so that no
/// intermediate square overflows.
template <class A, class B>
  requires detail::nonreal_operands<A, B>
PHASOR_DETAIL_INLINE constexpr auto operator/(A a, B b) {
  using P = detail::mixed_precision_t<A, B>;
  const complex<P> z{detail::in_precision<P>(b)};
  if constexpr (detail::full_complex<B>) {
    using detail::quotient;  // dual numbers have their own
    return quotient(complex<P>{detail::in_precision<P>(a)}, z);
  } else if constexpr (detail::nonreal<B>) {
    return a * imaginary<P>{-1} / z.im;
  } else if constexpr (detail::full_complex<A>) {
    return complex<P>{a.re / z.re, a.im / z.re};
  } else {
    return imaginary<P>{detail::imag_part<P>(a) / z.re};
  }
}

/// Adds any number in place.
template <class T, detail::number B>
PHASOR_DETAIL_INLINE constexpr complex<T>& operator+=(complex<T>& a, B b) {
  return a = complex<T>{a + b};
}
/// Subtracts any number in place.
template <class T, detail::number B>
PHASOR_DETAIL_INLINE constexpr complex<T>& operator-=(complex<T>& a, B b) {
  return a = complex<T>{a - b};
}
/// Multiplies by any number in place.
template <class T, detail::number B>
PHASOR_DETAIL_INLINE constexpr complex<T>& operator*=(complex<T>& a, B b) {
  return a = complex<T>{a * b};
}
/// Divides by any number in place.
template <class T, detail::number B>
PHASOR_DETAIL_INLINE constexpr complex<T>& operator/=(complex<T>& a, B b) {
  return a = complex<T>{a / b};
}

}  // namespace phasor
