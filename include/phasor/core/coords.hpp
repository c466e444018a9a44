// A fixed number of 64-bit integers: a position, a set of extents or a set of strides.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

template <int Rank>
struct coords {
  index_t at[Rank > 0 ? Rank : 1];

  // Negative axes count from the end, which is how broadcasting aligns ranks.
  PHASOR_DETAIL_INLINE constexpr index_t& operator[](int axis) { return at[axis < 0 ? axis + Rank : axis]; }
  PHASOR_DETAIL_INLINE constexpr index_t operator[](int axis) const { return at[axis < 0 ? axis + Rank : axis]; }
  bool operator==(const coords&) const = default;
};

// The first axes of `from`, followed by zeros if it has too few.
template <int Rank, int FromRank>
PHASOR_DETAIL_INLINE coords<Rank> leading(const coords<FromRank>& from) {
  coords<Rank> result{};
  PHASOR_DETAIL_UNROLL
  for (int axis = 0; axis < lesser(Rank, FromRank); ++axis) result[axis] = from[axis];
  return result;
}

// The last axes of `from`, after `missing` for those that it lacks.
template <int Rank, int FromRank>
coords<Rank> trailing(const coords<FromRank>& from, index_t missing = 0) {
  coords<Rank> result{};
  for (int axis = -Rank; axis < 0; ++axis) result[axis] = axis >= -FromRank ? from[axis] : missing;
  return result;
}

template <int Rank>
coords<Rank> filled(index_t value) {
  coords<Rank> result{};
  for (int axis = 0; axis < Rank; ++axis) result[axis] = value;
  return result;
}

// With `value` inserted as the result's Axis, which counts from the end.
template <int Axis, int Rank>
PHASOR_DETAIL_INLINE coords<Rank + 1> with_axis(const coords<Rank>& from, index_t value) {
  coords<Rank + 1> result{};
  PHASOR_DETAIL_UNROLL
  for (int axis = -Rank; axis < 0; ++axis) result[axis > Axis ? axis : axis - 1] = from[axis];
  result[Axis] = value;
  return result;
}

template <int Axis, int Rank>
PHASOR_DETAIL_INLINE coords<Rank - 1> without_axis(const coords<Rank>& from) {
  coords<Rank - 1> result{};
  PHASOR_DETAIL_UNROLL
  for (int axis = 1 - Rank; axis < 0; ++axis) result[axis] = from[axis > Axis ? axis : axis - 1];
  return result;
}

// The offset of a position, whose extra leading axes are ignored.
template <int PositionRank, int Rank>
PHASOR_DETAIL_INLINE index_t dot(const coords<PositionRank>& position, const coords<Rank>& strides) {
  index_t offset = 0;
  PHASOR_DETAIL_UNROLL
  for (int axis = -Rank; axis < 0; ++axis) offset += position[axis] * strides[axis];
  return offset;
}

// A bit for each axis, from the last.
using axis_set = unsigned;

PHASOR_DETAIL_INLINE constexpr axis_set axis_bit(int axis) { return 1U << (-1 - axis); }
constexpr int innermost(axis_set axes) { return axes % 2 == 1 ? -1 : innermost(axes / 2) - 1; }
constexpr int outermost(axis_set axes) { return axes == 0 ? 0 : outermost(axes / 2) - 1; }

// With extent 1 along these axes.
template <int Rank>
coords<Rank> collapsed(coords<Rank> extents, axis_set axes) {
  for (int axis = -Rank; axis < 0; ++axis)
    if (axes & axis_bit(axis)) extents[axis] = 1;
  return extents;
}

template <int Rank>
PHASOR_DETAIL_INLINE coords<Rank> along_row(coords<Rank> position, index_t distance) {
  position[-1] += distance;
  return position;
}

// A position in a row. Kept in two parts, it lets the compiler hold one register per base and fold each offset into
// an instruction; added up in 32 bits, it costs three instructions for every access.
struct place {
  int base, offset;  // per thread, and constant

  PHASOR_DETAIL_INLINE operator index_t() const { return index_t{base} + offset; }
  PHASOR_DETAIL_INLINE bool is_before(int limit) const { return offset < limit - base; }

  template <class T>
  PHASOR_DETAIL_INLINE T* in(T* row) const {
    return row + base + offset;
  }
};

// A row is a line along the last axis. Rows are numbered in C order.
template <int Rank>
index_t row_count(const coords<Rank>& extents) {
  index_t rows = 1;
  for (int axis = 0; axis + 1 < Rank; ++axis) rows *= extents[axis];
  return rows;
}

template <int Rank>
PHASOR_DETAIL_INLINE coords<Rank> row_start(index_t row, const coords<Rank>& extents) {
  coords<Rank> position{};
  PHASOR_DETAIL_UNROLL
  for (int axis = Rank - 2; axis > 0; --axis) {
    position[axis] = row % extents[axis];
    row /= extents[axis];
  }
  if constexpr (Rank > 1) position[0] = row;
  return position;
}

// Elements are numbered in C order too.
template <int Rank>
PHASOR_DETAIL_INLINE coords<Rank> position_of_element(index_t element, const coords<Rank>& extents) {
  if constexpr (Rank <= 1) return {{element}};
  else return along_row(row_start(element / extents[-1], extents), element % extents[-1]);
}

// A stride of more than one row must stay within the axis next to the last.
template <int Axis = -2, int Rank>
PHASOR_DETAIL_INLINE void next_row(coords<Rank>& position, [[maybe_unused]] const coords<Rank>& extents,
                                   [[maybe_unused]] int stride = 1) {
  if constexpr (Axis >= -Rank) position[Axis] += stride;
  if constexpr (Axis > -Rank) {
    if (position[Axis] < extents[Axis]) return;
    position[Axis] = 0;
    next_row<Axis - 1>(position, extents);
  }
}

template <int Rank>
coords<Rank> packed_strides(const coords<Rank>& extents) {
  coords<Rank> strides{};
  index_t stride = 1;
  for (int axis = Rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= greater<index_t>(extents[axis], 1);
  }
  return strides;
}

// An axis of extent 1 gets stride 0, so that any position along it reads the one element.
template <int Rank>
coords<Rank> broadcast_strides(coords<Rank> strides, const coords<Rank>& extents) {
  for (int axis = 0; axis < Rank; ++axis)
    if (extents[axis] == 1) strides[axis] = 0;
  return strides;
}

}  // namespace phasor::detail
