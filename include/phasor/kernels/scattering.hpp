// The adjoint of a gather, without atomics: each element adds up the gradients of the places that read it, in order.
//
// It finds them in its line's routes. For an axis of n elements, those are n + 1 offsets, and then the numbers of the
// line's places, sorted by the element that each reads. Those of element i lie from offset i to offset i + 1.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/kernels/gathering.hpp>
#include <phasor/kernels/line_sort.hpp>

namespace phasor::detail {

using route = sort_entry<std::uint32_t>;

// A place between two elements goes with the lower.
struct route_of_place {
  index_t last;

  template <class Place>
  PHASOR_DETAIL_INLINE route operator()(Place place, index_t number) const {
    index_t element = 0;
    if constexpr (std::is_integral_v<Place>) element = located(place, last);
    else element = located(place, last).low;
    return {static_cast<std::uint32_t>(element), static_cast<std::uint32_t>(number)};
  }
};

template <int Axis, int Rank>
struct routes_evaluator : no_runs<routes_evaluator<Axis, Rank>> {
  using value_type = int;
  strided<const route, Rank> sorted;
  index_t elements, places;

  PHASOR_DETAIL_INLINE int at(const coords<Rank>& position) const {
    const route* const line = sorted.address(position);
    const index_t own = position[Axis];
    if (own > elements) return static_cast<int>(line[own - elements - 1].tag);
    index_t first = 0;
    for (index_t beyond = places; first < beyond;) {
      const index_t tried = (first + beyond) / 2;
      if (line[tried].key < own) first = tried + 1;
      else beyond = tried;
    }
    return static_cast<int>(first);
  }
};

// The part of the gradient at a place that goes to an element.
struct share_of_place {
  index_t last;

  template <class V, class Place>
  PHASOR_DETAIL_INLINE stored_t<V> operator()(V gradient, Place place, index_t element) const {
    const stored_t<V> whole = gradient, none{};
    const auto found = located(place, last);
    if constexpr (std::is_integral_v<Place>) return found == element ? whole : none;
    else if (found.low == element) return whole * static_cast<precision_t<V>>(1 - found.fraction);
    else
      return found.high == element && found.fraction != 0 ? whole * static_cast<precision_t<V>>(found.fraction) : none;
  }
};

// Each element's sum is in so many `parts`, which lie along `PartAxis` unless that is 0. Only real places are needed
// again, for their fractions.
template <int Axis, int Span, int PartAxis, class Gradient, class Routes, class... Places>
struct scatter_evaluator : no_runs<scatter_evaluator<Axis, Span, PartAxis, Gradient, Routes, Places...>> {
  using value_type = stored_t<typename Gradient::value_type>;
  static constexpr bool blends = sizeof...(Places) > 0;
  coords<Span> along;  // the extents of a line of places
  index_t elements, parts;
  pack<Gradient, Routes, Places...> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    coords<greater(R, Span)> line{};
    PHASOR_DETAIL_UNROLL
    for (int axis = -R; axis < 0; ++axis) line[axis] = position[axis];
    const auto routes = [&](index_t index) {
      auto entry = line;
      entry[Axis] = index;
      return index_t{item<1>(operands).at(entry)};
    };

    const index_t own = elements == 1 ? 0 : position[Axis];
    index_t begin = routes(blends && own > 0 ? own - 1 : own), end = routes(own + 1);
    if (PartAxis != 0 && parts > 1) {
      const index_t count = end - begin;
      end = begin + count * (position[PartAxis] + 1) / parts;
      begin += count * position[PartAxis] / parts;
    }
    compensated<value_type> sum{};
    PHASOR_DETAIL_ROLLED
    for (index_t nth = begin; nth < end; ++nth) {
      const auto from = unravelled(line, routes(elements + 1 + nth), along);
      const value_type gradient = item<0>(operands).at(from);
      if constexpr (blends) sum.add(share_of_place{elements - 1}(gradient, item<2>(operands).at(from), own));
      else sum.add(gradient);
    }
    return sum;
  }
};

}  // namespace phasor::detail
