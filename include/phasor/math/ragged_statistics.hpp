// Variances and normalisations of a ragged batch, which leave its padding out.
#pragma once
#include <phasor/math/statistics.hpp>
#include <phasor/ops/ragged_reductions.hpp>

namespace phasor {
namespace detail {

// The padding is cleared before any product, whose gradient would spread a NaN in it.
template <int... Axes, class Values, class Lengths>
auto centred_items(const ragged<Values, Lengths>& x) {
  return fill_padding(ragged{x.values - mean<Axes...>(x, keepdims), x.lengths});
}

}  // namespace detail

/// The variance of each item of a ragged batch without its padding, with the divisor count - `ddof`. `Axes` must
/// include the ragged axis, and are dropped unless `keepdims` is passed. Throws `shape_error` for a negative `ddof`.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto var(const ragged<Values, Lengths>& x, Keep choice = {}, index_t ddof = 0) {
  constexpr auto axes = detail::ragged_axes<ragged<Values, Lengths>, Axes...>();
  detail::require_at_least(0, ddof, "var", "an axis goes in var<-1>(x), and ddof");
  const auto squares = sum<Axes...>(abs2(detail::centred_items<Axes...>(x)), keepdims);
  return detail::with_dims<axes>(squares / maximum(detail::ragged_count<axes>(x) - ddof, 0), choice);
}
/// The variance of each item of a ragged batch over `Axes`, which are dropped, with the divisor count - `ddof`. Throws
/// `shape_error` for a negative `ddof`.
template <int... Axes, class Values, class Lengths>
auto var(const ragged<Values, Lengths>& x, index_t ddof) {
  return var<Axes...>(x, detail::drop_dims{}, ddof);
}

/// (x - mean) / sqrt(var + epsilon) for each item, as a ragged batch of the same shape that is padded with zeros.
/// `Axes` must include the ragged axis. Throws `argument_error` for a negative `epsilon`.
template <int... Axes, class Values, class Lengths>
auto standardize(const ragged<Values, Lengths>& x, double epsilon = 0) {
  static_assert(sizeof...(Axes) > 0, "phasor: name the axes to standardize over, such as standardize<-2>(x).");
  detail::require_within(0, INFINITY, epsilon, "standardize", "epsilon");
  const auto standardized = let(x.values, [&](const auto& values) {
    const ragged items{values, x.lengths};
    return detail::centred_items<Axes...>(items) *
           map(detail::inverse_deviation{}, var<Axes...>(items, keepdims) + epsilon);
  });
  return detail::zero_padded(standardized, x.lengths);
}

}  // namespace phasor
