// Decibels, and a floor under them that follows each item's peak.
#pragma once
#include <phasor/expr/let.hpp>
#include <phasor/ops/ragged.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor {
namespace detail {

// candidates(x) is what the peak is taken from.
template <int... Axes, class X, class Candidates>
auto clipped_below_peak(const X& x, double range, const Candidates& candidates) {
  static_assert(std::floating_point<value_of<X>>, "phasor: clip_below_peak takes real values, such as decibels.");
  require_within(0, INFINITY, range, "clip_below_peak", "the range");
  return let(x, [&](const auto& all) { return maximum(all, max<Axes...>(candidates(all), keepdims) - range); });
}

}  // namespace detail

/// `10 * log10(maximum(power, floor))`, elementwise. Throws `argument_error` for a negative floor.
template <expression X>
auto power_to_decibels(const X& power, double floor = 1e-10) {
  detail::require_within(0, INFINITY, floor, "power_to_decibels", "the floor");
  return 10 * log10(maximum(power, floor));
}

/// `10^(level / 10)`, elementwise.
template <expression X>
auto decibels_to_power(const X& level) {
  return exp2(level * 0.33219280948873623);  // log2(10) / 10
}

/// librosa's `top_db`: raises each element to at least `range` below the maximum over `Axes`, by default the last two.
/// The shape is kept. Throws `argument_error` for a negative range, and `shape_error` if one of those axes is empty.
template <int... Axes, expression X>
auto clip_below_peak(const X& x, double range) {
  if constexpr (sizeof...(Axes) == 0) return clip_below_peak<-2, -1>(x, range);
  else return detail::clipped_below_peak<Axes...>(x, range, [](const auto& all) { return all; });
}

/// Raises each element of a ragged batch to at least `range` below its item's maximum over `Axes`, by default the
/// ragged axis and those after it. The result is ragged too. Throws `argument_error` for a negative range.
template <int... Axes, class Values, class Lengths>
auto clip_below_peak(const ragged<Values, Lengths>& x, double range) {
  if constexpr (sizeof...(Axes) == 0) {
    return [&]<int... Is>(std::integer_sequence<int, Is...>) {
      return clip_below_peak<-1 - Is...>(x, range);
    }(std::make_integer_sequence<int, -ragged<Values, Lengths>::axis>{});
  } else {
    const auto within = [&](const auto& all) { return fill_padding(ragged{all, x.lengths}, -INFINITY); };
    return detail::zero_padded(detail::clipped_below_peak<Axes...>(x.values, range, within), x.lengths);
  }
}

}  // namespace phasor
