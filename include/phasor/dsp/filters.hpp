// Smoothing over neighbouring bins or frames.
#pragma once
#include <phasor/dsp/window.hpp>
#include <phasor/ops/extreme_filter.hpp>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/median.hpp>
#include <phasor/ops/operators.hpp>

namespace phasor {
namespace detail {

template <class Real>
struct weighted_sum {
  const Real* weights;
  Real scale;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    const auto term = [&](int offset) { return around[offset] * weights[offset + around.before()]; };
    return sum_of_terms<T>(-around.before(), around.after(), term) * scale;
  }

  template <class T>
  void side_by_side(const adjacent_neighbours<T>& around, T* results) const {
    T sums[host_step]{};
    for (int k = 0; k < around.count; ++k)
      for (int lane = 0; lane < host_step; ++lane) sums[lane] += around[k][lane] * weights[k];
    for (int lane = 0; lane < host_step; ++lane) results[lane] = sums[lane] * scale;
  }

  template <class>
  PHASOR_DETAIL_INLINE Real tap(int offset, int before, int /*after*/) const {
    return weights[offset + before] * scale;
  }
};

struct weighted_mean : builtin_functor {
  static constexpr const char* name = "smooth";
  static constexpr bool is_linear = true;
  table weights;
  double total;

  template <class T>
  T operator()(const neighbours<T>& around) const;
  bool operator==(const weighted_mean& other) const { return weights == other.weights; }

  template <class Real, class Tables>
  weighted_sum<Real> lower(Tables& tables) const {
    return {tables.template table<Real>(weights), static_cast<Real>(1 / total)};
  }
};

}  // namespace detail

/// The weighted moving average along an axis, with the shape of `x`. Sample `size() / 2` of `weights` lies on the
/// element, so an odd window should be symmetric, such as `hann(5, symmetry::symmetric)`. `mode` says what lies beyond
/// the ends. Throws `argument_error` if the weights sum to 0.
template <int Axis = -1, expression X>
auto smooth(const X& x, const window& weights, pad_mode mode = pad_mode::symmetric) {
  static_assert(detail::number<detail::value_of<X>>, "phasor: smooth takes real or complex elements.");
  double total = 0;
  for (const double weight : weights.samples()) total += weight;
  if (total == 0) throw argument_error{"smooth: the weights sum to zero, so they give no mean"};
  const auto smoothed = [&](const auto& values) {
    return filter<Axis>(detail::weighted_mean{{}, weights.op.values, total}, values, weights.size() / 2,
                        (weights.size() - 1) / 2, mode);
  };
  if constexpr (detail::floating<detail::value_of<X>>) return smoothed(x);
  else return smoothed(x * 1.0);  // which, like a literal, takes the precision of the data it meets
}

}  // namespace phasor
