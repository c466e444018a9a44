// Ragged batches: items of different lengths in one array, with the lengths in the executor's memory.
#pragma once

#include <phasor/expr/casts.hpp>

namespace phasor {

/// `lengths` has the batch axes of `values`, and says how much of the next axis each item fills. What lies beyond is
/// padding, which never reaches a result.
template <expression Values, expression Lengths>
struct ragged {
  static_assert(std::is_integral_v<detail::value_of<Lengths>>, "phasor: the lengths of a ragged batch are integers.");
  static_assert(Lengths::rank < Values::rank, "phasor: lengths have only the axes before the one that they measure.");

  /// The axis that the lengths measure, counted from the end.
  static constexpr int axis = Lengths::rank - Values::rank;

  Values values;
  Lengths lengths;
};

template <class Values, class Lengths>
ragged(Values, Lengths) -> ragged<Values, Lengths>;

}  // namespace phasor
