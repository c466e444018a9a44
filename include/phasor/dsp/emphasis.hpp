// Pre-emphasis, which lifts the high frequencies of speech, and its inverse.
#pragma once
#include <phasor/ops/cast.hpp>
#include <phasor/ops/frame.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/overlap_add.hpp>
#include <phasor/ops/pad.hpp>
#include <phasor/ops/recur.hpp>

namespace phasor {
namespace detail {

// x one step later along an axis, starting with a zero.
template <int Axis, class X>
auto delayed(const X& x) {
  return pad_to<Axis>(x, x.extent(axis_from_end<Axis, X::rank>()), {.before = 1});
}

template <class Real>
struct leaky_sum {
  static constexpr bool has_adjoint = true;
  Real leak;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(T& sum, const T& term) const {
    return sum = sum * leak + term;
  }

  // The same sum, backwards. The last state is the last value, and the initial state is one step before the first.
  template <int Nth, int Axis, bool GivesState, class G, class Y, class Initial, class X>
  auto adjoint(const G& g, const Y& /*y*/, const Initial& /*initial*/, const X& x) const {
    const auto from_the_end = [&] {
      if constexpr (GivesState) return pad_to<Axis>(g, x.extent(Axis));
      else return flip<Axis>(g);
    }();
    const auto at_terms = flip<Axis>(recur<Axis>(*this, cast<value_of<G>>(0), from_the_end).values);
    if constexpr (Nth == 0) return leak * pad_to<Axis>(at_terms, 1);
    else return at_terms;
  }
};

}  // namespace detail

/// y[t] = x[t] - coefficient * x[t - 1] along the last axis, with y[0] = x[0]. Throws `argument_error` for a
/// coefficient outside -1 to 1.
template <expression X>
auto preemphasis(const X& x, double coefficient = 0.97) {
  detail::require_within(-1, 1, coefficient, "preemphasis", "the coefficient");
  return x - coefficient * detail::delayed<-1>(x);
}

/// The inverse of `preemphasis`: y[t] = x[t] + coefficient * y[t - 1] along the last axis. Throws `argument_error` for
/// a coefficient outside -1 to 1.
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
  const leaky_sum<Real> by_block{static_cast<Real>(std::pow(by_sample.leak, width))};
  const auto zero = cast<stored_t<value_of<X>>>(0);
  const auto left = recur<-2>(by_block, zero, recur<-1>(by_sample, zero, blocks).state).values;
  return overlap_add(recur<-1>(by_sample, delayed<-2>(left), blocks).values, width, {.length = samples});
}

}  // namespace phasor
