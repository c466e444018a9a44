// Smoothing and the median, over neighbouring bins or frames.
#pragma once
#include <limits>
#include <phasor/dsp/window.hpp>
#include <phasor/expr/filter.hpp>
#include <phasor/expr/math.hpp>

namespace phasor {
namespace detail {

template <class T>
struct order_of {
  using limits = std::numeric_limits<T>;
  static constexpr T highest = limits::has_infinity ? limits::infinity() : limits::max();
  static constexpr T lowest = limits::has_infinity ? static_cast<T>(-highest) : limits::min();

  // x held between low and high, none of which is NaN. A GPU has single instructions for this, and a CPU has not.
  PHASOR_DETAIL_INLINE static T between(T x, T low, T high) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) return std::fmin(std::fmax(x, low), high);
    else
#endif
      return clamped(x, low, high);
  }
};

// The neighbour with half of the others below it, or NaN if any is.
struct median_of : builtin_functor {
  static constexpr int kept = 16;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& near) const {
    const int below = (near.before() + 1 + near.after()) / 2;
    return below < kept ? by_insertion(near, below) : by_counting(near, below);
  }

 private:
  // Keeps the least values in order, in registers and without branches. Padding puts the median in the last place.
  template <class T>
  PHASOR_DETAIL_INLINE static T by_insertion(const neighbours<T>& near, int below) {
    using order = order_of<T>;
    T least[kept];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < kept; ++i) least[i] = i < kept - 1 - below ? order::lowest : order::highest;
    PHASOR_DETAIL_ROLLED
    for (int offset = -near.before(); offset <= near.after(); ++offset) {
      const T value = near[offset];
      if (is_nan(value)) return value;
      PHASOR_DETAIL_UNROLL
      for (int i = kept - 1; i >= 0; --i)
        least[i] = order::between(value, i > 0 ? least[i - 1] : order::lowest, least[i]);
    }
    return least[kept - 1];
  }

  // Counts the values below a candidate. Each miss rules out that side of it, so few candidates are tried.
  template <class T>
  PHASOR_DETAIL_INLINE static T by_counting(const neighbours<T>& near, int below) {
    T low = order_of<T>::lowest, high = order_of<T>::highest, candidate{};
    PHASOR_DETAIL_ROLLED
    for (int tried = -near.before(); tried <= near.after(); ++tried) {
      candidate = near[tried];
      if (tried > -near.before() && (candidate < low || candidate > high)) continue;
      int less = 0, equal = 0;
      PHASOR_DETAIL_ROLLED
      for (int offset = -near.before(); offset <= near.after(); ++offset) {
        const T value = near[offset];
        if (is_nan(value)) return value;
        less += value < candidate;
        equal += value == candidate;
      }
      if (less <= below && below < less + equal) break;
      (below < less ? high : low) = candidate;
    }
    return candidate;
  }
};

}  // namespace detail

/// The mean of each element's neighbours along an axis, under a window whose sample size / 2 lies on the element.
template <int Axis = -1, expression X>
auto smooth(const X& x, const window& weights, pad_mode mode = pad_mode::symmetric) {
  static_assert(detail::number<detail::value_of<X>>, "phasor: smooth takes real or complex elements.");
  double total = 0;
  for (const double weight : weights.samples()) total += weight;
  if (total == 0) throw argument_error{"smooth: the weights sum to zero, so they give no mean"};
  return detail::filtered<Axis>("smooth", detail::weighted_mean{{}, weights.op.values, total}, x, weights.size() / 2,
                                (weights.size() - 1) / 2, mode);
}

/// SciPy's `median_filter` along one axis. An even width reaches one further back than forward, and takes the upper of
/// the two middle values.
template <int Axis = -1, expression X>
auto median_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  static_assert(std::is_arithmetic_v<detail::value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  detail::require_at_least(1, width, "median_filter", "the width");
  return detail::filtered<Axis>("median_filter", detail::median_of{}, x, width / 2, (width - 1) / 2, mode);
}

}  // namespace phasor
