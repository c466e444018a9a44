// Finding the value of a given rank among many, by passes that each count them against a pivot.
#pragma once
#include <cmath>
#include <cstring>
#include <limits>
#include <phasor/core/element.hpp>

namespace phasor::detail {

template <class T>
struct order_of {
  using limits = std::numeric_limits<T>;
  static constexpr T highest = limits::has_infinity ? limits::infinity() : (limits::max)();
  static constexpr T lowest = limits::has_infinity ? static_cast<T>(-highest) : (limits::min)();
  static constexpr T unordered = limits::quiet_NaN();

  // For values that are not NaN. A GPU has single instructions for these, and a CPU has not.
  PHASOR_DETAIL_INLINE static T lower(T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) return std::fmin(a, b);
    else
#endif
      return lesser(a, b);
  }
  PHASOR_DETAIL_INLINE static T higher(T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) return std::fmax(a, b);
    else
#endif
      return greater(a, b);
  }
  PHASOR_DETAIL_INLINE static T between(T x, T low, T high) { return lower(higher(x, low), high); }

  // A value from low up to, but not including, high, that halves the bit patterns between them.
  PHASOR_DETAIL_INLINE static T halfway(T low, T high) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>((low >> 1) + (high >> 1) + (low & high & 1));
    } else {
      using Real = std::conditional_t<sizeof(T) == 4, float, double>;
      using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      const auto ordered = [](Bits bits) { return bits < 0 ? bits ^ order_of<Bits>::highest : bits; };  // and back
      const Bits middle = order_of<Bits>::halfway(ordered(bits_as<Bits>(static_cast<Real>(low))),
                                                  ordered(bits_as<Bits>(static_cast<Real>(high))));
      const T value = bits_as<Real>(ordered(middle));
      return low < value && value < high ? value : low;
    }
  }

 private:
  template <class To, class From>
  PHASOR_DETAIL_INLINE static To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
  }
};

// Two values that are next to each other in order.
template <class T>
struct in_order {
  T previous, value;
};

// Of `count` values, from the one that has `count / 2` of them below it.
template <class T>
PHASOR_DETAIL_INLINE T median_of(const in_order<T>& middle, int count) {
  const auto [previous, value] = middle;
  return count % 2 == 1 || previous == value ? value : previous / 2 + value / 2;
}

// What a pass learns of some values. The tallies of any parts add up to that of the whole.
template <class T>
struct alignas(16) tally {
  using order = order_of<T>;
  int count = 0;
  T greatest = order::lowest, least = order::highest;

  // The first pass counts the NaNs, and finds the range.
  PHASOR_DETAIL_INLINE void survey(T value) {
    if constexpr (std::is_floating_point_v<T>) count += std::isnan(value);
    greatest = order::higher(greatest, value);
    least = order::lower(least, value);
  }

  // The others count the values up to a pivot, and find the nearest on each side of it.
  PHASOR_DETAIL_INLINE void compare(T value, T pivot) {
    const bool counts = value <= pivot;
    count += counts;
    greatest = order::higher(greatest, counts ? value : order::lowest);
    least = order::lower(least, counts ? order::highest : value);
  }

  PHASOR_DETAIL_INLINE friend tally operator+(const tally& a, const tally& b) {
    return {a.count + b.count, order::higher(a.greatest, b.greatest), order::lower(a.least, b.least)};
  }
};

// Finds the value with `below` of the others below it, and the one before that. Both are NaN if any value is.
//
// Each pass halves the range that holds the answer, and draws it in to values that occur. So the order of the values
// does not matter, and there is at most a pass for each bit of T: usually about log2 of their number.
template <class T>
class bisection {
 public:
  PHASOR_DETAIL_INLINE bisection(int below, const tally<T>& surveyed)
      : below_{below},
        low_{surveyed.count > 0 ? order_of<T>::unordered : surveyed.least},
        high_{surveyed.count > 0 ? order_of<T>::unordered : surveyed.greatest},
        is_open_{low_ < high_} {}

  PHASOR_DETAIL_INLINE bool is_open() const { return is_open_; }
  PHASOR_DETAIL_INLINE T pivot() const { return order_of<T>::halfway(low_, high_); }
  PHASOR_DETAIL_INLINE in_order<T> result() const { return {low_, high_}; }

  PHASOR_DETAIL_INLINE void narrow(const tally<T>& compared) {
    if (compared.count == below_) low_ = compared.greatest, high_ = compared.least;
    else if (compared.count < below_) low_ = compared.least;
    else high_ = compared.greatest;
    is_open_ = compared.count != below_ && low_ < high_;
  }

 private:
  int below_;
  T low_, high_;
  bool is_open_;
};

}  // namespace phasor::detail
