// concat and stack: each operand is padded to the whole extent, and the position picks one.
#pragma once
#include <phasor/ops/axes.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/pad.hpp>

namespace phasor {
namespace detail {

// A choice between A and B that changes at most once along a row. Only the chosen operand is read.
template <class V, class F, class Condition, class A, class B>
struct join_evaluator : map_evaluator<V, F, Condition, A, B> {
  template <class Position>
  PHASOR_DETAIL_INLINE V at(const Position& position) const {
    return item<0>(this->operands).at(position) ? convert<V>(item<1>(this->operands).at(position))
                                                : convert<V>(item<2>(this->operands).at(position));
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const bool first = item<0>(this->operands).at(position);
    return first == item<0>(this->operands).at(along_row(position, count - 1)) &&
           (first ? item<1>(this->operands).is_run(position, count) : item<2>(this->operands).is_run(position, count));
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [this, position, first = item<0>(this->operands).at(position)](place offset) {
      return first ? convert<V>(item<1>(this->operands).run(position)(offset))
                   : convert<V>(item<2>(this->operands).run(position)(offset));
    };
  }
};

// A `where` whose condition changes at most once along a row, so that its evaluator need read only one operand.
struct join : builtin_functor {
  static constexpr const char* name = "concat";
  static constexpr error_growth errors = select::errors;
  static constexpr bool never_broadcasts = true;

  template <class A, class B>
  PHASOR_DETAIL_INLINE auto operator()(bool first, const A& a, const B& b) const {
    if constexpr (std::is_same_v<A, B>) return first ? a : b;
    else return select{}(first, a, b);
  }

  template <class V, class Condition, class A, class B>
  static join_evaluator<V, join, Condition, A, B> evaluator(const map_evaluator<V, join, Condition, A, B>& plain) {
    return {plain};
  }

  template <int Nth, class G, class Y, class Condition, class... Unused>
  auto gradient(const G& g, const Y& /*y*/, const Condition& first, const Unused&... /*unused*/) const {
    if constexpr (Nth == 1) return where(first, g, 0);
    else return where(first, 0, g);
  }
};

// Puts an operand `before` elements along the axis, and repeats its ends where another is chosen. Unlike padding, that
// can be done to a transform's input.
template <int Axis>
struct clamp_map : plain_map<clamp_map<Axis>> {
  static constexpr const char* name = "concat";
  static constexpr bool is_affine = false;
  static constexpr int axis = Axis, axes = -Axis;
  index_t before, length, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, extent);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    position[Axis] = greater<index_t>(lesser(position[Axis] - before, length - 1), 0);
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& /*position*/) const {
    return length > 0;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1 && length > 0;
  }
  template <int By>
  clamp_map<Axis + By> moved() const {
    return {{}, before, length, extent};
  }
  static clamp_map of_one() { return {{}, 0, 1, 1}; }
  bool operator==(const clamp_map&) const = default;
};

template <int Axis, class G, int Rank>
auto adjoint(const clamp_map<Axis>& map, const G& g, const shape<Rank>& from) {
  const index_t after = map.extent - map.before - map.length;
  return adjoint(pad_map<Axis>::make(map.length, map.before, after, map.extent, pad_mode::edge), g, from);
}

// Frames that are joined along an outer axis, such as the channels, stay in one kernel, whose rows compute both
// operands.
template <int Axis, class Other, class E>
auto placed_beside(const E& e, index_t before, index_t total) {
  constexpr bool alike = !needs_stages<Other> || std::is_same_v<frames_of<E>, frames_of<Other>>;
  const index_t length = e.extent(Axis);
  if constexpr (has_frames<E> && alike && moves_into<clamp_map<Axis>, E>())
    return viewed(clamp_map<Axis>{{}, length > 1 ? before : 0, length, total}, e);
  else return pad_to<Axis>(e, total, {.before = before});
}

template <int Axis, class A>
A joined(const A& only) {
  return only;
}

template <int Axis, class A, class B, class... Rest>
auto joined(const A& a, const B& b, const Rest&... rest) {
  if (with_extent(a.shape(), Axis, 1) != with_extent(b.shape(), Axis, 1))
    fail<shape_error>({"concat: the shapes ", a.shape(), " and ", b.shape(), " differ in more than axis ", Axis});
  const index_t split = a.extent(Axis), total = split + b.extent(Axis);
  const auto both = map_operands(join{}, counting_along<Axis>(total) < split, placed_beside<Axis, B>(a, 0, total),
                                 placed_beside<Axis, A>(b, split, total));
  return joined<Axis>(both, rest...);
}

}  // namespace detail

/// Operands of one rank, end to end along an axis. Throws `shape_error` unless their other extents are equal.
template <int Axis, expression First, expression... Rest>
auto concat(const First& first, const Rest&... rest) {
  constexpr bool alike = ((Rest::rank == First::rank) && ...);
  static_assert(alike, "phasor: concat takes operands of one rank.");
  if constexpr (!alike) return detail::refused<First>::see_the_error_above;
  else
    return detail::joined<detail::axis_from_end<Axis, First::rank>()>(detail::as_node(first), detail::as_node(rest)...);
}

/// The operands along a new axis, which is the result's `Axis`. Throws `shape_error` unless their shapes are equal.
template <int Axis, expression First, expression... Rest>
auto stack(const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "phasor: stack takes operands of one rank.");
  for (const auto& other : {first.shape(), rest.shape()...})
    if (other != first.shape())
      detail::fail<shape_error>({"stack: the shapes ", first.shape(), " and ", other, " are not equal"});
  return concat<Axis>(unsqueeze<Axis>(first), unsqueeze<Axis>(rest)...);
}

}  // namespace phasor
