// Variances and normalisations, as compositions of reductions.
#pragma once
#include <phasor/expr/let.hpp>
#include <phasor/ops/mean.hpp>

namespace phasor {
namespace detail {

template <int... Axes>
struct centred {
  auto operator()(const auto& x) const { return x - mean<Axes...>(x, keepdims); }
};

// A variance in one pass, by Chan's formula. The mean is kept as an offset from one of the values, so that a large one
// costs no accuracy.
template <class V, class Real = precision_t<V>>
struct spread {
  V origin, offset;
  Real squares, count;
};
template <class V>
struct number_traits<spread<V>> {
  static constexpr bool has_real = false, has_imag = false;
  using precision = precision_t<V>;
};

struct join_spreads {
  static constexpr const char* name = "var";

  // x - x, so that a lone infinity or NaN gives NaN.
  template <number T>
  PHASOR_DETAIL_INLINE static spread<stored_t<T>> term(T x) {
    const stored_t<T> origin = x;
    return {origin, {}, squared(origin - x), 1};
  }
  template <class Spread>
  static Spread identity() {
    return {};
  }
  template <class V>
  PHASOR_DETAIL_INLINE spread<V> operator()(const spread<V>& a, const spread<V>& b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const V step = (b.origin - a.origin) + (b.offset - a.offset);
    const auto share = b.count / (a.count + b.count);
    return {a.origin, a.offset + step * share, a.squares + b.squares + squared(step) * a.count * share,
            a.count + b.count};
  }

 private:
  template <class V>
  PHASOR_DETAIL_INLINE static precision_t<V> squared(V x) {
    if constexpr (nonreal<V>) return phasor::abs2(x);
    else return x * x;
  }
};

struct squares_of_spread : builtin_functor {
  static constexpr const char* name = "var";

  template <class V>
  PHASOR_DETAIL_INLINE precision_t<V> operator()(const spread<V>& all) const {
    return all.squares;
  }
};

// What has no deviation is already 0, and stays so.
struct inverse_deviation : builtin_functor {
  static constexpr const char* name = "standardize";

  template <class Real>
  PHASOR_DETAIL_INLINE Real operator()(Real variance) const {
    return variance == 0 ? 0 : 1 / std::sqrt(variance);
  }
};

}  // namespace detail

/// The squared distances from the mean, summed and divided by their number less `ddof`. A large mean costs no accuracy.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto var(const X& x, Keep choice = {}, index_t ddof = 0) {
  constexpr auto axes = detail::axes_of<X::rank, Axes...>();
  detail::require_at_least(0, ddof, "var", "an axis goes in var<-1>(x), and ddof");
  const auto freedom = detail::greater<index_t>(detail::reduced_part<axes>(x.shape()).size() - ddof, 0);

  // A kernel that loops over channels cannot go through them twice.
  using Loop = detail::channel_reduce_op<detail::innermost(axes | detail::axis_bit(-detail::every_axis)),
                                         detail::join_spreads, true>;
  if constexpr (detail::floating<detail::value_of<X>> && axes == detail::axis_bit(Loop::needs.loops_over) &&
                detail::has_frames<detail::node<Loop, detail::node_of<X>>>) {
    const auto all = detail::reduced<axes>(detail::join_spreads{}, detail::as_node(x));
    return map(detail::squares_of_spread{}, detail::with_dims<axes>(all, choice)) / static_cast<double>(freedom);
  } else {
    return sum<Axes...>(abs2(let(x, detail::centred<Axes...>{})), choice) / static_cast<double>(freedom);
  }
}
template <int... Axes, expression X>
auto var(const X& x, index_t ddof) {
  return var<Axes...>(x, detail::drop_dims{}, ddof);
}

/// (x - mean) / sqrt(var + epsilon): layer normalisation, without its gain and bias. A constant gives 0.
template <int... Axes, expression X>
auto standardize(const X& x, double epsilon = 0) {
  static_assert(sizeof...(Axes) > 0, "phasor: name the axes to standardize over, such as standardize<-1>(x).");
  detail::require_within(0, INFINITY, epsilon, "standardize", "epsilon");
  return let(let(x, detail::centred<Axes...>{}), [epsilon](const auto& distance) {
    const auto count = detail::reduced_part<detail::axes_of<X::rank, Axes...>()>(distance.shape()).size();
    const auto variance = sum<Axes...>(abs2(distance), keepdims) / static_cast<double>(count);
    return distance * map(detail::inverse_deviation{}, variance + epsilon);
  });
}

/// exp(x) over its sum along an axis, without overflow.
template <int Axis = -1, expression X>
auto softmax(const X& x) {
  const auto weights = let(x, [](const auto& logits) { return exp(logits - max<Axis>(logits, keepdims)); });
  return let(weights, [](const auto& weight) { return weight * (1 / sum<Axis>(weight, keepdims)); });
}

}  // namespace phasor
