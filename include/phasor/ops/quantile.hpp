// quantile, which finds its two values as a median does.
#pragma once
#include <phasor/ops/median.hpp>

namespace phasor {
namespace detail {

// A point on the line through two values that are next to each other in order. As NumPy does, it is measured from the
// nearer, so that it is exact at both ends.
struct between_ranks : rank_search {
  static constexpr const char* name = "quantile";
  int nearer;       // 0 for the lesser
  double distance;  // from that towards the greater, as a share of the gap

  static between_ranks at(double rank) {
    const double above = std::ceil(rank), share = rank == above ? 1 : rank - std::floor(rank);
    return {{{}, static_cast<int>(above)}, share >= 0.5, share >= 0.5 ? share - 1 : share};
  }

  template <class T>
  PHASOR_DETAIL_INLINE T of(const in_order<T>& found, int /*count*/) const {
    const auto [previous, value] = found;
    if (distance == 0 || previous == value) return value;
    const T gap = value - previous, share = static_cast<T>(distance);
    if (gap < order_of<T>::highest) return (nearer == 0 ? previous : value) + gap * share;
    return nearer == 0 ? previous * (1 - share) + value * share : value * (1 + share) - previous * share;
  }
};

}  // namespace detail

/// NumPy's linear quantile of the real x along one axis, which is dropped unless `keepdims` follows. A line with a NaN
/// gives NaN. A q that is not from 0 to 1 is an `argument_error`, and an axis that is empty or has more than 2^29
/// elements a `shape_error`.
template <int Axis = -1, expression X, detail::dims_choice Keep = detail::drop_dims>
auto quantile(const X& x, double q, Keep choice = {}) {
  detail::require_within(0, 1, q, "quantile", "q");
  return detail::ranked_along<Axis>(x, choice, [q](int count) { return detail::between_ranks::at(q * (count - 1)); });
}

}  // namespace phasor
