// Ragged batches: items of different lengths in one array, with the lengths in the executor's memory.
#pragma once
#include <phasor/expr/view.hpp>
#include <phasor/ops/cast.hpp>
#include <phasor/ops/iota.hpp>
#include <phasor/ops/operators.hpp>

namespace phasor {

/// `lengths` has the batch axes of `values`, and says how much of the next axis each item fills. What lies beyond is
/// padding, which never reaches a result. A length past either end of the axis counts as that end.
template <expression Values, expression Lengths>
struct ragged {
  static_assert(std::is_integral_v<detail::value_of<Lengths>>, "phasor: the lengths of a ragged batch are integers.");
  static_assert(Lengths::rank < Values::rank, "phasor: lengths have only the axes before the one that they measure.");

  /// The axis that the lengths measure, counted from the end.
  static constexpr int axis = Lengths::rank - Values::rank;

  Values values;    ///< the padded batch
  Lengths lengths;  ///< the length of each item, as integers
};

template <class Values, class Lengths>
ragged(Values, Lengths) -> ragged<Values, Lengths>;

namespace detail {

// As `index_t`, from 0 to the extent of the axis. The host cannot see them, and so cannot refuse others.
template <class Values, class Lengths>
auto bounded_lengths(const ragged<Values, Lengths>& x) {
  for (int axis = 0; axis < Lengths::rank; ++axis)
    if (x.lengths.extent(axis) != 1 && x.lengths.extent(axis) != x.values.extent(axis))
      fail<shape_error>({"ragged: lengths of shape ", x.lengths.shape(), " do not fit the first axes of the shape ",
                         x.values.shape()});
  return clip(cast<index_t>(x.lengths), index_t{0}, x.values.extent(x.axis));
}

// The same, broadcast against the values.
template <class Values, class Lengths>
auto item_lengths(const ragged<Values, Lengths>& x) {
  return with_trailing_axes<Values::rank - Lengths::rank>(bounded_lengths(x));
}

// Whether each of the values is an item's own, and not padding.
template <class Values, class Lengths>
auto within_lengths(const ragged<Values, Lengths>& x) {
  constexpr int axis = ragged<Values, Lengths>::axis;
  return with_trailing_axes<-1 - axis>(counting_along<-1>(x.values.extent(axis)) <
                                       with_trailing_axes<1>(bounded_lengths(x)));
}

}  // namespace detail

/// The values of a ragged batch, with `fill` in place of whatever lies in the padding. Throws `shape_error` unless the
/// lengths broadcast to the batch axes.
template <class Values, class Lengths>
auto fill_padding(const ragged<Values, Lengths>& x, detail::stored_t<detail::value_of<Values>> fill = {}) {
  return where(detail::within_lengths(x), x.values, fill);
}

namespace detail {

// Ragged results have zeros as their padding.
template <class Values, class Lengths>
auto zero_padded(const Values& values, const Lengths& lengths) {
  return ragged{fill_padding(ragged{values, lengths}), lengths};
}

}  // namespace detail

}  // namespace phasor
