// Medians: of the neighbours of each element, and of a whole axis.
#pragma once
#include <cstring>
#include <limits>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor {
namespace detail {

template <class T>
struct order_of {
  using limits = std::numeric_limits<T>;
  static constexpr T highest = limits::has_infinity ? limits::infinity() : (limits::max)();
  static constexpr T lowest = limits::has_infinity ? static_cast<T>(-highest) : (limits::min)();

  // x held between low and high, none of which is NaN. A GPU has single instructions for this, and a CPU has not.
  PHASOR_DETAIL_INLINE static T between(T x, T low, T high) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) return std::fmin(std::fmax(x, low), high);
    else
#endif
      return clamped(x, low, high);
  }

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

// Finds the neighbour with this many of the others below it, and the one before that. Both are NaN if any is.
struct rank_search : builtin_functor {
  static constexpr int kept = 16;
  int below;

  template <class T>
  PHASOR_DETAIL_INLINE in_order<T> find(const neighbours<T>& around) const {
    return below < kept ? by_insertion(around) : by_bisection(around);
  }

 private:
  // Keeps the least values in order, in registers and without branches. Padding puts the one wanted in the last place.
  template <class T>
  PHASOR_DETAIL_INLINE in_order<T> by_insertion(const neighbours<T>& around) const {
    using order = order_of<T>;
    T least[kept];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < kept; ++i) least[i] = i < kept - 1 - below ? order::lowest : order::highest;
    PHASOR_DETAIL_ROLLED
    for (int offset = -around.before(); offset <= around.after(); ++offset) {
      const T value = around[offset];
      if (is_nan(value)) return {value, value};
      PHASOR_DETAIL_UNROLL
      for (int i = kept - 1; i >= 0; --i)
        least[i] = order::between(value, i > 0 ? least[i - 1] : order::lowest, least[i]);
    }
    return {least[kept - 2], least[kept - 1]};
  }

  // Each pass halves the range that holds the answer, and draws it in to values that occur. So the order of the values
  // does not matter, and there is at most a pass for each bit of T: usually about log2 of their number.
  template <class T>
  PHASOR_DETAIL_INLINE in_order<T> by_bisection(const neighbours<T>& around) const {
    using order = order_of<T>;
    T low = order::highest, high = order::lowest;
    PHASOR_DETAIL_ROLLED
    for (int offset = -around.before(); offset <= around.after(); ++offset) {
      const T value = around[offset];
      if (is_nan(value)) return {value, value};
      low = lesser(low, value);
      high = greater(high, value);
    }
    PHASOR_DETAIL_ROLLED
    while (low < high) {
      const T pivot = order::halfway(low, high);
      T under = low, over = high;  // the nearest values on each side
      int at_most = 0;
      PHASOR_DETAIL_ROLLED
      for (int offset = -around.before(); offset <= around.after(); ++offset) {
        const T value = around[offset];
        at_most += value <= pivot;
        if (under < value && value <= pivot) under = value;
        if (pivot < value && value < over) over = value;
      }
      if (at_most == below) return {under, over};
      if (at_most < below) low = over;
      else high = under;
    }
    return {low, low};
  }
};

struct ranked : rank_search {
  static constexpr const char* name = "median_filter";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    return find(around).value;
  }

  // The same insertion.
  template <class T>
  void side_by_side(const adjacent_neighbours<T>& around, T* results) const {
    static_assert(adjacent_neighbours<T>::most / 2 < kept);
    using order = order_of<T>;
    T least[kept + 1][host_step], nans[host_step]{};
    for (int i = 0; i <= below + 1; ++i)
      for (T& lane : least[i]) lane = i == 0 ? order::lowest : order::highest;
    for (int k = 0; k < around.count; ++k) {
      T values[host_step];
      memcpy(values, around[k], sizeof values);
      PHASOR_DETAIL_OVER_LANES
      for (int lane = 0; lane < host_step; ++lane) nans[lane] = is_nan(values[lane]) ? values[lane] : nans[lane];
      for (int i = lesser(k, below) + 1; i > 0; --i) {
        PHASOR_DETAIL_OVER_LANES
        for (int lane = 0; lane < host_step; ++lane)
          least[i][lane] = order::between(values[lane], least[i - 1][lane], least[i][lane]);
      }
    }
    for (int lane = 0; lane < host_step; ++lane)
      results[lane] = is_nan(nans[lane]) ? nans[lane] : least[below + 1][lane];
  }
};

// The middle one of the neighbours, or the mean of the middle two.
struct middle : rank_search {
  static constexpr const char* name = "median";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    const auto [previous, value] = find(around);
    const bool is_odd = (around.before() + around.after()) % 2 == 0;
    return is_odd || previous == value ? value : previous / 2 + value / 2;
  }
};

template <int Axis, class Ranked, bool Summarises = false, class X>
auto rank_filtered(const char* operation, const X& x, index_t below, index_t before, index_t after, pad_mode mode) {
  static_assert(std::is_arithmetic_v<value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  if constexpr (!std::is_arithmetic_v<value_of<X>>) return refused<X>::see_the_error_above;
  else return filtered<Axis, Summarises>(operation, Ranked{{{}, static_cast<int>(below)}}, x, before, after, mode);
}

}  // namespace detail

/// SciPy's `median_filter` along one axis. An even width reaches one further back than forward, and takes the upper of
/// the two middle values.
template <int Axis = -1, expression X>
auto median_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  detail::require_at_least(1, width, "median_filter", "the width");
  return detail::rank_filtered<Axis, detail::ranked>("median_filter", x, width / 2, width / 2, (width - 1) / 2, mode);
}

/// NumPy's median along one axis, which is dropped unless `keepdims` follows.
template <int Axis = -1, expression X, detail::dims_choice Keep = detail::drop_dims>
auto median(const X& x, Keep choice = {}) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t count = x.extent(axis);
  detail::require_at_least(1, count, "median", "the extent of the axis");
  const auto middle_of = [&](const auto& values) {
    const auto middles =
        detail::rank_filtered<axis, detail::middle, true>("median", values, count / 2, 0, count - 1, pad_mode::edge);
    return detail::with_dims<detail::axis_bit(axis)>(middles, choice);
  };
  if constexpr (detail::floating<detail::value_of<X>>) return middle_of(x);
  else return middle_of(x * 1.0);
}

}  // namespace phasor
