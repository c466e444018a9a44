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

template <int Rank>
PHASOR_DETAIL_INLINE void next_row(coords<Rank>& position, const coords<Rank>& extents) {
  PHASOR_DETAIL_UNROLL
  for (int axis = Rank - 2; axis >= 0; --axis) {
    if (++position[axis] < extents[axis] || axis == 0) return;
    position[axis] = 0;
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
