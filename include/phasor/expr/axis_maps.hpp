// The index maps that add, drop, exchange or regroup axes. index_maps.hpp says what a map is.
#pragma once
#include <phasor/expr/index_maps.hpp>

namespace phasor::detail {

// Along the last axis these maps have no runs; along any other they leave each row as it is.
template <class Map, int Axis>
struct axis_map : total_map<Map> {
  static constexpr bool keeps_rows = false, is_affine = true;
  static constexpr int axis = Axis;

  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1;
  }
  bool operator==(const axis_map&) const = default;
};

// A new axis of extent 1, which is the result's `Axis`.
template <int Axis>
struct insert_map : axis_map<insert_map<Axis>, Axis> {
  template <int Rank>
  shape<Rank + 1> shape_of(const shape<Rank>& from) const {
    return shape<Rank + 1>{with_axis<Axis>(extents_of(from), 1)};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank - 1> source(const coords<Rank>& position) const {
    return without_axis<Axis>(position);
  }
  insert_map<Axis - 1> moved() const { return {}; }
  bool operator==(const insert_map&) const = default;
};

// Drops the operand's `Axis`, whose extent is 1.
template <int Axis>
struct remove_map : axis_map<remove_map<Axis>, Axis> {
  template <int Rank>
  shape<Rank - 1> shape_of(const shape<Rank>& from) const {
    return shape<Rank - 1>{without_axis<Axis>(extents_of(from))};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank + 1> source(const coords<Rank>& position) const {
    return with_axis<Axis>(position, 0);
  }
  remove_map<Axis - 1> moved() const { return {}; }
  bool operator==(const remove_map&) const = default;
};

// Exchanges two axes. Outer < Inner.
template <int Outer, int Inner>
struct swap_map : axis_map<swap_map<Outer, Inner>, Inner> {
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
  swap_map<Outer - 1, Inner - 1> moved() const { return {}; }
  bool operator==(const swap_map&) const = default;
};

// The same elements in C order, under another shape.
template <int FromRank, int Rank>
struct reshape_map : total_map<reshape_map<FromRank, Rank>> {
  static constexpr bool keeps_rows = false;
  coords<FromRank> from;
  shape<Rank> extents;
  coords<Rank> steps = broadcast_strides<Rank>(packed_strides<Rank>(extents), extents);

  shape<Rank> shape_of(const shape<FromRank>& /*from*/) const { return extents; }
  template <int R>
  PHASOR_DETAIL_INLINE coords<FromRank> source(const coords<R>& position) const {
    return position_of_element(dot(position, steps), from);
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    if constexpr (Rank == 0 || FromRank == 0) return false;
    else return steps[-1] == 1 && source(position)[-1] + count <= from[-1];
  }
  bool operator==(const reshape_map&) const = default;
};

}  // namespace phasor::detail
