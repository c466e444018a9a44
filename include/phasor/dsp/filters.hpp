// Smoothing over neighbouring bins or frames, and medians.
#pragma once
#include <limits>
#include <phasor/dsp/window.hpp>
#include <phasor/expr/filter.hpp>
#include <phasor/expr/reductions.hpp>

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
};

// The neighbour with this many of the others below it, or NaN if any is.
struct ranked : builtin_functor {
  static constexpr int kept = 16;
  int below;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& near) const {
    return below < kept ? by_insertion(near) : by_counting(near);
  }

 private:
  // Keeps the least values in order, in registers and without branches. Padding puts the one wanted in the last place.
  template <class T>
  PHASOR_DETAIL_INLINE T by_insertion(const neighbours<T>& near) const {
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

  // Counts the values below a candidate, and on a miss rules out that side of it. The search for the next one starts a
  // golden section further on, so that sorted values take no more tries than shuffled ones.
  template <class T>
  PHASOR_DETAIL_INLINE T by_counting(const neighbours<T>& near) const {
    const int count = near.before() + 1 + near.after(), leap = count / 8 * 5;
    T low{}, high{};
    bool has_low = false, has_high = false;
    PHASOR_DETAIL_ROLLED
    for (int tried = 0;; tried = tried + 1 < count ? tried + 1 : 0) {
      const T candidate = near[tried - near.before()];
      if ((has_low && candidate <= low) || (has_high && candidate >= high)) continue;
      int less = 0, equal = 0;
      PHASOR_DETAIL_ROLLED
      for (int offset = -near.before(); offset <= near.after(); ++offset) {
        const T value = near[offset];
        if (is_nan(value)) return value;
        less += value < candidate;
        equal += value == candidate;
      }
      if (less <= below && below < less + equal) return candidate;
      (below < less ? high : low) = candidate;
      (below < less ? has_high : has_low) = true;
      tried = (tried + leap) % count;
    }
  }
};

template <int Axis, class X>
auto rank_filtered(const char* operation, const X& x, index_t below, index_t before, index_t after, pad_mode mode) {
  static_assert(std::is_arithmetic_v<value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  if constexpr (!std::is_arithmetic_v<value_of<X>>) return refused<X>::see_the_error_above;
  else return filtered<Axis>(operation, ranked{{}, static_cast<int>(below)}, x, before, after, mode);
}

}  // namespace detail

/// The mean of each element's neighbours along an axis, under a window whose sample size / 2 lies on the element.
/// So an odd window should be a symmetric one, such as `hann(5, symmetry::symmetric)`.
template <int Axis = -1, expression X>
auto smooth(const X& x, const window& weights, pad_mode mode = pad_mode::symmetric) {
  static_assert(detail::number<detail::value_of<X>>, "phasor: smooth takes real or complex elements.");
  double total = 0;
  for (const double weight : weights.samples()) total += weight;
  if (total == 0) throw argument_error{"smooth: the weights sum to zero, so they give no mean"};
  const auto smoothed = [&](const auto& values) {
    return detail::filtered<Axis>("smooth", detail::weighted_mean{{}, weights.op.values, total}, values,
                                  weights.size() / 2, (weights.size() - 1) / 2, mode);
  };
  if constexpr (detail::floating<detail::value_of<X>>) return smoothed(x);
  else return smoothed(x * 1.0);  // which, like a literal, takes the precision of the data it meets
}

/// SciPy's `median_filter` along one axis. An even width reaches one further back than forward, and takes the upper of
/// the two middle values.
template <int Axis = -1, expression X>
auto median_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  detail::require_at_least(1, width, "median_filter", "the width");
  return detail::rank_filtered<Axis>("median_filter", x, width / 2, width / 2, (width - 1) / 2, mode);
}

/// NumPy's median along one axis, which is dropped unless `keepdims` follows.
template <int Axis = -1, expression X, detail::dims_choice Keep = detail::drop_dims>
auto median(const X& x, Keep choice = {}) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t count = x.extent(axis);
  detail::require_at_least(1, count, "median", "the extent of the axis");
  // Filters are lazy, so only the first element of each is worked out, and its neighbours are the whole axis.
  const auto with_below = [&](index_t below) {
    return slice<axis>(detail::rank_filtered<axis>("median", x, below, 0, count - 1, pad_mode::edge), 0, 1);
  };
  return detail::with_dims<detail::axis_bit(axis)>(with_below((count - 1) / 2) * 0.5 + with_below(count / 2) * 0.5,
                                                   choice);
}

}  // namespace phasor
