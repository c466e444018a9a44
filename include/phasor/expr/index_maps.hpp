// Where an index view finds each of its elements. A map has
//   source(position)            the operand's position; axes that the view does not touch pass through
//   covers(position)            false where the view gives its fill value instead
//   is_run(position, count)     whether `count` elements along the last axis are adjacent in the operand too
//   run_source(position)        source(position) for the first element of such a run
//   reads_operand()             false if the operand is empty, so that no position is safe to read
// Steps are 0 along an axis of extent 1, which makes the view broadcast.
//
// The maps that viewing.hpp can move down an expression also have
//   axis, is_affine             the innermost axis that they touch; whether strides can stand for them
//   moved()                     the same map, one axis further from the end
// and those that pick elements along one axis
//   moved<To>()                 the same map along another
//   of_one()                    the map for an operand that is broadcast along theirs
#pragma once
#include <phasor/core/shape.hpp>

namespace phasor {

/// What lies beyond the ends of a b c d.
enum class pad_mode : unsigned char {
  constant,   ///< 0 0 | a b c d | 0 0
  reflect,    ///< c b | a b c d | c b
  symmetric,  ///< b a | a b c d | d c
  edge,       ///< a a | a b c d | d d
  wrap,       ///< c d | a b c d | a b
};

namespace detail {

// The parts that most maps have in common.
template <class Map>
struct total_map {
  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& /*position*/) const {
    return true;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE auto run_source(const coords<Rank>& position) const {
    return static_cast<const Map&>(*this).source(position);
  }
  PHASOR_DETAIL_INLINE bool reads_operand() const { return true; }
  bool operator==(const total_map&) const = default;
};

template <int Axis>
struct slice_map : total_map<slice_map<Axis>> {
  static constexpr bool keeps_rows = Axis == -1, is_affine = true;
  static constexpr int axis = Axis;
  index_t start, step, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, extent);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    position[Axis] = start + step * position[Axis];
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1 || step == 1;
  }
  template <int To = Axis - 1>
  slice_map<To> moved() const {
    return {{}, start, step, extent};
  }
  static slice_map of_one() { return {{}, 0, 0, 1}; }
  bool operator==(const slice_map&) const = default;
};

// The result starts with the operand's element `start`, and wraps around.
template <int Axis>
struct roll_map : total_map<roll_map<Axis>> {
  static constexpr bool keeps_rows = Axis == -1, is_affine = false;
  static constexpr int axis = Axis;
  index_t start, step, extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(coords<Rank> position) const {
    position[Axis] = start + step * position[Axis];
    if (position[Axis] >= extent) position[Axis] -= extent;
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return Axis != -1;
  }
  template <int To = Axis - 1>
  roll_map<To> moved() const {
    return {{}, start, step, extent};
  }
  static roll_map of_one() { return {{}, 0, 0, 1}; }
  bool operator==(const roll_map&) const = default;
};

// The start of each row, which is not to be broadcast. Unlike a slice, it leaves a fused row where it is.
struct prefix_map : total_map<prefix_map> {
  static constexpr bool keeps_rows = true;
  index_t extent;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, extent);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(const coords<Rank>& position) const {
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return true;
  }
  bool operator==(const prefix_map&) const = default;
};

// [..., frame, sample] from [..., frame * hop + sample].
struct frame_map : total_map<frame_map> {
  static constexpr bool keeps_rows = false;
  index_t hop, step, frames, length;

  template <int Rank>
  shape<Rank + 1> shape_of(const shape<Rank>& from) const {
    auto extents = leading<Rank + 1>(extents_of(from));
    extents[-2] = frames;
    extents[-1] = length;
    return shape<Rank + 1>{extents};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank - 1> source(const coords<Rank>& position) const {
    auto sample = leading<Rank - 1>(position);
    sample[-1] = hop * position[-2] + step * position[-1];
    return sample;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return step == 1;
  }
  bool operator==(const frame_map&) const = default;
};

// Every pad mode is one formula: reduce modulo `period`, mirror what lies past the end, and clamp.
template <int Axis>
struct pad_map {
  static constexpr bool keeps_rows = Axis == -1;
  index_t before, step, extent;
  index_t length;      // of the operand
  index_t begin, end;  // the range, from the operand's start, that is not the fill value
  index_t period;      // 0 if the mode does not repeat
  index_t mirror;      // positions x and mirror - x hold the same element

  // `after` elements follow the operand in the mode's pattern, then the fill value up to `extent`.
  PHASOR_DETAIL_INLINE static pad_map make(index_t length, index_t before, index_t after, index_t extent,
                                           pad_mode mode) {
    pad_map map{before, extent == 1 ? 0 : 1, extent, length, 0, length, 0, 0};
    if (mode == pad_mode::constant || length == 0) return map;
    map.begin = -before;
    map.end = length + after;
    if (mode == pad_mode::reflect) map.period = map.mirror = 2 * length - 2;
    if (mode == pad_mode::symmetric) map.period = 2 * length, map.mirror = 2 * length - 1;
    if (mode == pad_mode::wrap) map.period = length;
    return map;
  }

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, Axis, extent);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> run_source(coords<Rank> position) const {
    position[Axis] = step * position[Axis] - before;
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(const coords<Rank>& position) const {
    coords<Rank> from = run_source(position);
    if (from[Axis] < 0 || from[Axis] >= length) from[Axis] = folded(from[Axis]);
    return from;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& position) const {
    const index_t x = run_source(position)[Axis];
    return begin <= x && x < end;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& position, index_t count) const {
    const index_t x = run_source(position)[Axis];
    return Axis == -1 ? step == 1 && x >= 0 && x + count <= length : x >= 0 && x < length;
  }
  PHASOR_DETAIL_INLINE bool reads_operand() const { return length > 0; }
  bool operator==(const pad_map&) const = default;

 private:
  PHASOR_DETAIL_INLINE index_t folded(index_t x) const {
    if (period == 0) return x < 0 ? 0 : length - 1;
    // Long division, which rarely takes a step. `%` would put a 64-bit divider in every slot of a fragment.
    index_t distance = x < 0 ? -1 - x : x;
    PHASOR_DETAIL_ROLLED
    while (distance >= period) {
      index_t multiple = period;
      PHASOR_DETAIL_ROLLED
      while (multiple <= distance - multiple) multiple *= 2;
      distance -= multiple;
    }
    x = x < 0 ? period - 1 - distance : distance;
    return x < length ? x : mirror - x;
  }
};

}  // namespace detail
}  // namespace phasor
