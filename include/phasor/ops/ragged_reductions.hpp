// Reductions of a ragged batch, which leave its padding out.
#pragma once
#include <phasor/ops/mean.hpp>
#include <phasor/ops/ragged.hpp>

namespace phasor {
namespace detail {

template <class Batch, int... Axes>
consteval axis_set ragged_axes() {
  constexpr axis_set axes = axes_of<decltype(Batch::values)::rank, Axes...>();
  static_assert((axes & axis_bit(Batch::axis)) != 0,
                "phasor: these axes leave out the ragged one, so reduce the batch's values instead.");
  return axes;
}

// How many elements lie behind each result, with the reduced axes kept.
template <axis_set Axes, class Values, class Lengths>
auto ragged_count(const ragged<Values, Lengths>& x) {
  constexpr axis_set inner = axis_bit(ragged<Values, Lengths>::axis) - 1, batch = ~(2 * inner + 1);
  constexpr axis_set across_items = Axes & batch, within_items = Axes & inner;
  const shape<Values::rank> items{collapsed(extents_of(x.values.shape()), ~batch)};
  return reduced<across_items>(add_up{}, broadcast_to(item_lengths(x), items)) *
         reduced_part<within_items>(x.values.shape()).size();
}

template <class X>
auto in_floating_point(const X& x) {
  if constexpr (floating<value_of<X>>) return as_node(x);
  else return cast<double>(x);
}

template <int Sign, bool Position, int... Axes, class Values, class Lengths, class Keep>
auto ragged_extremum(const char* operation, const ragged<Values, Lengths>& x, Keep choice) {
  const auto candidates = fill_padding(x, extreme<Sign>::template identity<value_of<Values>>());
  return extremum<Sign, Position, ragged_axes<ragged<Values, Lengths>, Axes...>()>(operation, candidates, choice);
}

}  // namespace detail

/// `reduce` of each item of a ragged batch without its padding. `Axes` must include the ragged axis.
template <int... Axes, class F, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto reduce(const F& functor, const detail::stored_t<detail::value_of<Values>>& identity,
            const ragged<Values, Lengths>& x, Keep choice = {}) {
  static_assert(detail::ragged_axes<ragged<Values, Lengths>, Axes...>() != 0);
  return reduce<Axes...>(functor, identity, fill_padding(x, identity), choice);
}

/// The sum of each item of a ragged batch without its padding. `Axes` must include the ragged axis.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto sum(const ragged<Values, Lengths>& x, Keep choice = {}) {
  static_assert(detail::ragged_axes<ragged<Values, Lengths>, Axes...>() != 0);
  return sum<Axes...>(fill_padding(x), choice);
}

/// The mean of each item of a ragged batch, or NaN for an empty one. `Axes` must include the ragged axis.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto mean(const ragged<Values, Lengths>& x, Keep choice = {}) {
  constexpr auto axes = detail::ragged_axes<ragged<Values, Lengths>, Axes...>();
  const auto values = detail::in_floating_point(x.values);
  return detail::with_dims<axes>(
      detail::level_of<axes>(values, detail::ragged_count<axes>(x), detail::within_lengths(x)), choice);
}

/// The minimum of each item of a ragged batch. An empty item gives infinity, or the greatest integer.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto(min)(const ragged<Values, Lengths>& x, Keep choice = {}) {
  return detail::ragged_extremum<-1, false, Axes...>("min", x, choice);
}

/// The maximum of each item of a ragged batch. An empty item gives minus infinity, or the least integer.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto(max)(const ragged<Values, Lengths>& x, Keep choice = {}) {
  return detail::ragged_extremum<1, false, Axes...>("max", x, choice);
}

/// The position of the first minimum of each item of a ragged batch, counted over the padded shape.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto argmin(const ragged<Values, Lengths>& x, Keep choice = {}) {
  return detail::ragged_extremum<-1, true, Axes...>("argmin", x, choice);
}

/// The position of the first maximum of each item of a ragged batch, counted over the padded shape.
template <int... Axes, class Values, class Lengths, detail::dims_choice Keep = detail::drop_dims>
auto argmax(const ragged<Values, Lengths>& x, Keep choice = {}) {
  return detail::ragged_extremum<1, true, Axes...>("argmax", x, choice);
}

}  // namespace phasor
