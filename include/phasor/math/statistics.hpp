// Variances and normalisations, as compositions of reductions.
#pragma once
#include <phasor/expr/let.hpp>
#include <phasor/ops/mean.hpp>
#include <phasor/ops/spread.hpp>
#include <phasor/ops/stop_gradient.hpp>

namespace phasor {
namespace detail {

template <int... Axes>
struct centred {
  auto operator()(const auto& x) const { return x - mean<Axes...>(x, keepdims); }
};

// What has no deviation is already 0, and stays so.
struct inverse_deviation : builtin_functor {
  static constexpr const char* name = "standardize";

  template <class Real>
  PHASOR_DETAIL_INLINE Real operator()(Real variance) const {
    return variance == 0 ? 0 : 1 / std::sqrt(variance);
  }
  template <int Nth, class G, class Y, class Variance>
  auto gradient(const G& g, const Y& y, const Variance& /*variance*/) const {
    return -0.5 * g * y * y * y;
  }
};

}  // namespace detail

/// The variance over `Axes`, or over all axes if none is named, with the divisor count - `ddof`. The axes are dropped
/// unless `keepdims` is passed. A large mean costs no accuracy. Throws `shape_error` for a negative `ddof`.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto var(const X& x, Keep choice = {}, index_t ddof = 0) {
  constexpr auto axes = detail::axes_of<X::rank, Axes...>();
  detail::require_at_least(0, ddof, "var", "an axis goes in var<-1>(x), and ddof");
  const auto freedom = detail::greater<index_t>(detail::reduced_part<axes>(x.shape()).size() - ddof, 0);
  if constexpr (detail::needs_one_pass<axes, X>())
    return detail::squares_in_one_pass<axes>(x, choice) / static_cast<double>(freedom);
  else return sum<Axes...>(abs2(let(x, detail::centred<Axes...>{})), choice) / static_cast<double>(freedom);
}
/// The variance over `Axes`, which are dropped, with the divisor count - `ddof`. Throws `shape_error` for a negative
/// `ddof`.
template <int... Axes, expression X>
auto var(const X& x, index_t ddof) {
  return var<Axes...>(x, detail::drop_dims{}, ddof);
}

/// (x - mean) / sqrt(var + epsilon) over `Axes`, with the shape of `x`: layer normalisation without its gain and bias.
/// A constant gives 0. Throws `argument_error` for a negative `epsilon`.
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

/// exp(x) divided by its sum along an axis, with the shape of `x`. The maximum is subtracted first, so it does not
/// overflow. Throws `shape_error` for an empty axis.
template <int Axis = -1, expression X>
auto softmax(const X& x) {
  const auto weights =
      let(x, [](const auto& logits) { return exp(logits - stop_gradient(max<Axis>(logits, keepdims))); });
  return let(weights, [](const auto& weight) { return weight * (1 / sum<Axis>(weight, keepdims)); });
}

}  // namespace phasor
