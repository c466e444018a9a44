// Finding the value of a given rank among many, by passes that each count them against a pivot.
#pragma once
#include <cmath>
#include <limits>
#include <phasor/fft/design.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/order_keys.hpp>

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
    using keys = order_keys<T>;
    const T value = keys::value(keys::of(low) + (keys::of(high) - keys::of(low)) / 2);
    return value < high ? value : low;  // -0 is not below 0
  }
};

// Two values that are next to each other in order.
template <class T>
struct in_order {
  T previous, value;
};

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

// The whole search by one thread, among values[begin] to values[end - 1].
template <class T, class Values>
PHASOR_DETAIL_INLINE in_order<T> bisected(int below, const Values& values, int begin, int end) {
  tally<T> surveyed;
  PHASOR_DETAIL_ROLLED
  for (int i = begin; i < end; ++i) surveyed.survey(values[i]);
  bisection<T> search{below, surveyed};
  PHASOR_DETAIL_ROLLED
  while (search.is_open()) {
    const T pivot = search.pivot();
    tally<T> compared;
    PHASOR_DETAIL_ROLLED
    for (int i = begin; i < end; ++i) compared.compare(values[i], pivot);
    search.narrow(compared);
  }
  return search.result();
}

// Stored lines, of which `first` to before `end` are each to give one result. A Statistic says how many values lie
// `below` the one that it needs, and makes the result `of` that and the one before.
template <class Real, int Rank, class Statistic>
struct ranked_lines {
  using real = Real;
  static constexpr const char* name = Statistic::name;
  static constexpr int rank = Rank;
  destination<Rank, Real> to;
  strided<const Real, Rank> from;
  index_t stride, first, end;
  int length;
  Statistic statistic;

  PHASOR_DETAIL_INLINE coords<Rank> start_of(index_t line) const { return position_of_element(line, to.extents); }
  PHASOR_DETAIL_INLINE void finish(const coords<Rank>& start, const in_order<Real>& found) const {
    to.store(start, statistic.of(found, length));
  }

  // Adjacent threads of a block take adjacent lines, of which it has a power of two: as many as it would `like`, and of
  // columns at least a 32-byte sector's worth.
  int bits_of_lines(index_t like) const {
    const auto wanted = greater<index_t>(like, stride == 1 ? 1 : 32 / sizeof(Real));
    int bits = 0;
    while (2 << bits <= lesser<index_t>(lesser(wanted, ceil_pow2(end - first)), warp_size)) ++bits;
    return bits;
  }
};

}  // namespace phasor::detail
