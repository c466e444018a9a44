// Shapes: a static rank, run-time extents, and NumPy's broadcasting.
#pragma once
#include <concepts>
#include <phasor/core/coords.hpp>
#include <phasor/core/error.hpp>
#include <string>

namespace phasor {

template <int Rank>
class shape;

namespace detail {

// Takes any integer type without narrowing, so that `{2, v.size()}` is a valid list of extents.
struct any_integer {
  any_integer(std::integral auto from) : value{static_cast<index_t>(from)} {}
  index_t value;
};

template <int Rank>
coords<Rank> coords_of(const any_integer (&list)[Rank]) {
  coords<Rank> result{};
  for (int axis = 0; axis < Rank; ++axis) result[axis] = list[axis].value;
  return result;
}

template <int Rank>
int checked_axis(const shape<Rank>& of, int axis) {
  if ((axis < 0 ? -1 - axis : axis) >= Rank) fail<shape_error>({"the shape ", of, " has no axis ", axis});
  return axis;
}

// Leaves room to turn any element count into bytes.
inline constexpr index_t max_elements = INT64_MAX / 64;

[[gnu::noinline]] inline index_t checked_element_count(const index_t* extents, int rank) {
  index_t bound = 1;
  bool empty = false;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0) fail<shape_error>({"the shape ", {extents, rank}, " has a negative extent"});
    if (extents[axis] > max_elements / bound) fail<shape_error>({"the size of shape ", {extents, rank}, " overflows"});
    bound *= greater<index_t>(extents[axis], 1);
    empty |= extents[axis] == 0;
  }
  return empty ? 0 : bound;
}

}  // namespace detail

/// The extents of an array, whose rank is fixed at compile time. A default-constructed shape has extents of 0.
template <int Rank>
class shape {
 public:
  static constexpr int rank = Rank;  ///< the number of axes

  shape() = default;

  /// From one integer of any type for each axis. Throws `shape_error` for a negative extent, or for a size of 2^57 or
  /// more.
  template <std::integral... Extents>
  shape(Extents... extents) {
    static_assert(sizeof...(Extents) == Rank, "phasor: a shape takes exactly as many extents as its rank.");
    if constexpr (sizeof...(Extents) == Rank) *this = shape{detail::coords<Rank>{{static_cast<index_t>(extents)...}}};
  }

  /// Internal: from the library's own list of extents.
  explicit shape(const detail::coords<Rank>& extents)
      : extents_{extents}, size_{detail::checked_element_count(extents.at, Rank)} {}

  /// The extent of an axis. Negative axes count from the end. Throws `shape_error` if there is no such axis.
  index_t operator[](int axis) const { return extents_[detail::checked_axis(*this, axis)]; }

  /// The number of elements, which is the product of the extents.
  index_t size() const { return size_; }
  bool operator==(const shape&) const = default;

  /// Internal: the extents as the library's own list.
  operator const detail::coords<Rank>&() const { return extents_; }
  /// Internal: the extents as part of an error message.
  operator detail::message_part() const { return {extents_.at, Rank}; }

 private:
  detail::coords<Rank> extents_{};
  index_t size_ = Rank == 0 ? 1 : 0;
};

template <std::integral... Extents>
shape(Extents...) -> shape<sizeof...(Extents)>;

/// The extents as text, such as "(4, 3, 6)".
template <int Rank>
std::string to_string(const shape<Rank>& extents) {
  return detail::message({extents});
}

/// The base class of tensors, views, windows and lazy expressions, which holds their shape.
template <int Rank>
class shaped {
 public:
  static constexpr int rank = Rank;  ///< the number of axes

  /// The extents of all the axes.
  const phasor::shape<Rank>& shape() const { return shape_; }
  /// The extent of an axis. Negative axes count from the end. Throws `shape_error` if there is no such axis.
  index_t extent(int axis) const { return shape_[axis]; }
  /// The number of elements.
  index_t size() const { return shape_.size(); }

 protected:
  shaped() = default;
  explicit shaped(const phasor::shape<Rank>& shape) : shape_{shape} {}

 private:
  phasor::shape<Rank> shape_;
};

namespace detail {

template <int Rank>
coords<Rank> extents_of(const shape<Rank>& from) {
  return from;
}

template <int Rank>
shape<Rank> with_extent(const shape<Rank>& from, int axis, index_t extent) {
  coords<Rank> extents = from;
  extents[axis] = extent;
  return shape<Rank>{extents};
}

template <int Rank>
shape<Rank> broadcast(const char* /*operation*/, const shape<Rank>& only) {
  return only;
}

template <int RankA, int RankB, int... Ranks>
auto broadcast(const char* operation, const shape<RankA>& a, const shape<RankB>& b, const shape<Ranks>&... rest) {
  constexpr int rank = greater(RankA, RankB);
  coords<rank> extents{};
  for (int axis = -rank; axis < 0; ++axis) {
    const index_t x = axis >= -RankA ? a[axis] : 1, y = axis >= -RankB ? b[axis] : 1;
    if (x != y && x != 1 && y != 1)
      fail<shape_error>({operation, ": the shapes ", a, " and ", b, " do not broadcast together"});
    extents[axis] = x == 1 ? y : x;
  }
  return broadcast(operation, shape<rank>{extents}, rest...);
}

// Axes are kept counted from the end, where broadcasting does not move them.
template <int Axis, int Rank>
consteval int axis_from_end() {
  static_assert(-Rank <= Axis && Axis < Rank, "phasor: the operand's rank is too low for this axis.");
  // A wrong axis is brought into range, so that no other error follows.
  return lesser(greater(Axis < 0 ? Axis : Axis - Rank, -Rank), -1);
}

// All of them, if none is named.
template <int Rank, int... Axes>
consteval axis_set axes_of() {
  constexpr axis_set named = (0U | ... | axis_bit(axis_from_end<Axes, Rank>()));
  static_assert(named == (0U + ... + axis_bit(axis_from_end<Axes, Rank>())), "phasor: an axis is named twice.");
  return named != 0 ? named : (1U << Rank) - 1;
}

}  // namespace detail
}  // namespace phasor
