// Decibels, and a floor under them that follows each item's peak.
#pragma once

#include <phasor/expr/kept.hpp>
#include <phasor/expr/ragged.hpp>
#include <phasor/expr/reductions.hpp>

namespace phasor {
namespace detail {

// x is kept, since all of it is read for the peak. candidates(x) is what the peak is taken from.
template <axis_set Axes, class X, class Candidates>
auto clipped_below_peak(const X& x, double range, const Candidates& candidates) {
  static_assert(std::floating_point<value_of<X>>, "phasor: clip_below_peak takes real values, such as decibels.");
  require_within(0, INFINITY, range, "clip_below_peak", "the range");
  const auto kept = make_node(kept_op{}, as_node(x));
  const auto floor = reduced<Axes>(extreme<1>{}, candidates(kept)) - range;
  if constexpr (Axes & axis_bit(-1)) return maximum(kept, with_trailing_axes<1>(view_through(remove_map<-1>{}, floor)));
  else return maximum(kept, floor);
}

}  // namespace detail

/// 10 log10 of a power, which is first raised to `floor`.
template <expression X>
auto power_to_decibels(const X& power, double floor = 1e-10) {
  detail::require_within(0, INFINITY, floor, "power_to_decibels", "the floor");
  return 10 * log10(maximum(power, floor));
}

/// The power of so many decibels.
template <expression X>
auto decibels_to_power(const X& level) {
  return exp2(level * 0.33219280948873623);  // log2(10) / 10
}

/// x, raised where it is more than `range` below its peak over these axes: by default an item's frames and bands.
template <int... Axes, expression X>
auto clip_below_peak(const X& x, double range) {
  if constexpr (sizeof...(Axes) == 0) return clip_below_peak<-2, -1>(x, range);
  else
    return detail::clipped_below_peak<detail::axes_of<X::rank, Axes...>()>(x, range,
                                                                           [](const auto& all) { return all; });
}

/// By default over the ragged axis and those after it.
template <int... Axes, class Values, class Lengths>
auto clip_below_peak(const ragged<Values, Lengths>& x, double range) {
  constexpr detail::axis_set item = 2 * detail::axis_bit(ragged<Values, Lengths>::axis) - 1;
  constexpr detail::axis_set axes = sizeof...(Axes) > 0 ? detail::axes_of<Values::rank, Axes...>() : item;
  const auto within = [&](const auto& all) { return fill_padding(ragged{all, x.lengths}, -INFINITY); };
  return detail::zero_padded(detail::clipped_below_peak<axes>(x.values, range, within), x.lengths);
}

}  // namespace phasor
