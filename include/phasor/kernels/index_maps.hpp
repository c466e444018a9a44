// Where an index view finds each of its elements, and the maps that add, drop or exchange axes. A map has
//   axes, added_axes            as in a footprint
//   source(position)            the operand's position; axes that the view does not touch pass through
//   covers(position)            false where the view gives its fill value instead
//   is_run(position, count)     whether `count` elements along the last axis are adjacent in the operand too
//   run_source(position)        source(position) for the first element of such a run
//   evaluator(view)             the view's evaluator, or a faster one
// Steps are 0 along an axis of extent 1, which makes the view broadcast.
#pragma once
#include <phasor/core/shape.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

// What most maps have in common.
template <class Map>
struct plain_map {
  static constexpr int added_axes = 0;

  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& /*position*/) const {
    return true;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE auto run_source(const coords<Rank>& position) const {
    return static_cast<const Map&>(*this).source(position);
  }
  template <class View>
  static View evaluator(const View& view) {
    return view;
  }
  bool operator==(const plain_map&) const = default;
};

// Along the last axis these maps have no runs; along any other they leave each row as it is.
template <class Map, int Axis>
struct axis_map : plain_map<Map> {
  static constexpr bool is_affine = true;
  static constexpr int axis = Axis;

  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1;
  }
  bool operator==(const axis_map&) const = default;
};

// A new axis of extent 1, which is the result's `Axis`. One just before a frame does not become part of it.
template <int Axis>
struct insert_map : axis_map<insert_map<Axis>, Axis> {
  static constexpr const char* name = "unsqueeze";
  static constexpr int axes = Axis == -1 ? 1 : 1 - Axis, added_axes = 1;

  template <int Rank>
  shape<Rank + 1> shape_of(const shape<Rank>& from) const {
    return shape<Rank + 1>{with_axis<Axis>(extents_of(from), 1)};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank - 1> source(const coords<Rank>& position) const {
    return without_axis<Axis>(position);
  }
  template <class View>
  static auto evaluator(const View& view) {
    if constexpr (Axis == -1) return one_per_row<View>{view};
    else return view;
  }
  template <int By>
  insert_map<Axis + By> moved() const {
    return {};
  }
  bool operator==(const insert_map&) const = default;
};

// Drops the operand's `Axis`, whose extent is 1.
template <int Axis>
struct remove_map : axis_map<remove_map<Axis>, Axis> {
  static constexpr const char* name = "squeeze";
  static constexpr int axes = -1 - Axis, added_axes = -1;

  template <int Rank>
  shape<Rank - 1> shape_of(const shape<Rank>& from) const {
    return shape<Rank - 1>{without_axis<Axis>(extents_of(from))};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank + 1> source(const coords<Rank>& position) const {
    return with_axis<Axis>(position, 0);
  }
  template <int By>
  remove_map<Axis + By> moved() const {
    return {};
  }
  insert_map<Axis> inverse() const { return {}; }
  bool operator==(const remove_map&) const = default;
};

// Exchanges two axes. Outer < Inner.
template <int Outer, int Inner>
struct swap_map : axis_map<swap_map<Outer, Inner>, Inner> {
  static constexpr const char* name = "permute";
  static constexpr int axes = -Outer;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return shape<Rank>{source(extents_of(from))};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(const coords<Rank>& position) const {
    coords<Rank> swapped = position;
    swapped[Outer] = position[Inner];
    swapped[Inner] = position[Outer];
    return swapped;
  }
  template <int By>
  swap_map<Outer + By, Inner + By> moved() const {
    return {};
  }
  swap_map inverse() const { return {}; }
  bool operator==(const swap_map&) const = default;
};

}  // namespace phasor::detail
