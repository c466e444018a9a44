// Pre-emphasis, which lifts the high frequencies of speech, and its inverse.
#pragma once

#include <phasor/expr/index_views.hpp>
#include <phasor/expr/operators.hpp>
#include <phasor/expr/overlap_add.hpp>
#include <phasor/expr/recur.hpp>

namespace phasor {
namespace detail {

// x one step later along an axis, starting with a zero.
template <int Axis, class X>
auto delayed(const X& x) {
  const index_t extent = x.extent(axis_from_end<Axis, X::rank>());
  return view_through(pad_map<Axis>::make(extent, 1, 0, extent, pad_mode::constant), as_node(x));
}

template <class Real>
struct leaky_sum {
  Real kept;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(T& sum, const T& term) const {
    return sum = sum * kept + term;
  }
};

}  // namespace detail

/// y[t] = x[t] - coefficient * x[t - 1] along the last axis, with y[0] = x[0].
template <expression X>
auto preemphasis(const X& x, double coefficient = 0.97) {
  detail::require_within(-1, 1, coefficient, "preemphasis", "the coefficient");
  return x - coefficient * detail::delayed<-1>(x);
}

/// The inverse: y[t] = x[t] + coefficient * y[t - 1].
template <expression X>
auto deemphasis(const X& x, double coefficient = 0.97) {
  using namespace detail;
  static_assert(floating<value_of<X>>, "phasor: deemphasis takes floating-point elements.");
  using Real = real_t<X>;
  require_within(-1, 1, coefficient, "deemphasis", "the coefficient");

  // Blocks are walked side by side: once for what each adds, and again from what those before it left.
  const index_t samples = x.extent(axis_from_end<-1, X::rank>());
  const index_t width = ceil_pow2(static_cast<index_t>(std::sqrt(static_cast<double>(samples))));
  const auto blocks = frame(pad(x, 0, width - 1), width, width);
  const leaky_sum<Real> by_sample{static_cast<Real>(coefficient)};
  const leaky_sum<Real> by_block{static_cast<Real>(std::pow(by_sample.kept, width))};
  const auto zero = make_node(scalar_op<stored_t<value_of<X>>, false>{});
  const auto left = recur<-2>(by_block, zero, recur<-1>(by_sample, zero, blocks).state).values;
  return overlap_add(recur<-1>(by_sample, delayed<-2>(left), blocks).values, width, {.length = samples});
}

}  // namespace phasor
