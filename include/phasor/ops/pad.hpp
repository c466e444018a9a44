// pad and pad_to: more elements at the ends of an axis, without a copy.
#pragma once
#include <optional>
#include <phasor/core/integers.hpp>
#include <phasor/expr/view.hpp>

namespace phasor {

/// What lies beyond the ends of a b c d.
enum class pad_mode : unsigned char {
  constant,   ///< 0 0 | a b c d | 0 0
  reflect,    ///< c b | a b c d | c b
  symmetric,  ///< b a | a b c d | d c
  edge,       ///< a a | a b c d | d d
  wrap,       ///< c d | a b c d | a b
};

/// The options of `pad_to`. Fields are only ever appended.
struct pad_to_options {
  index_t before = 0;                  ///< elements of padding ahead of x; a negative number drops so many of x
  std::optional<index_t> after{};      ///< elements of padding behind x, after which comes `value`; by default all
  pad_mode mode = pad_mode::constant;  ///< what the padding holds
  double value = 0;                    ///< for `pad_mode::constant`, and beyond `after`
};

namespace detail {

// Every pad mode is one formula: reduce modulo `period`, mirror what lies past the end, and clamp.
template <int Axis>
struct pad_map : plain_map<pad_map<Axis>> {
  static constexpr const char* name = "pad";
  static constexpr int axes = -Axis;
  index_t before, step, extent;
  index_t length;      // of the operand
  index_t begin, end;  // the range, from the operand's start, that is not the fill value
  index_t period;      // 0 if the mode does not repeat
  index_t mirror;      // positions x and mirror - x hold the same element

  // `after` elements follow the operand in the mode's pattern, then the fill value up to `extent`.
  PHASOR_DETAIL_INLINE static pad_map make(index_t length, index_t before, index_t after, index_t extent,
                                           pad_mode mode) {
    pad_map map{{}, before, extent == 1 ? 0 : 1, extent, length, 0, length, 0, 0};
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
  bool operator==(const pad_map&) const = default;

  bool wraps() const { return period != 0 && mirror == 0; }

  // A mirror takes a position back by at most twice as far as it lies beyond the end.
  time_reach reach() const {
    const bool is_all_padding = before >= extent || -before >= length;
    if (is_all_padding || wraps()) return time_reach::everywhere();
    return {-before - 2 * greater<index_t>(end - length, 0), -before + 2 * greater<index_t>(-begin, 0)};
  }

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

template <int Axis, class G, int Rank>
auto adjoint(const pad_map<Axis>& map, const G& g, const shape<Rank>& /*from*/) {
  return pad_adjoint(map, g);
}

template <class V>
void require_fill_fits(const char* operation, double value) {
  if constexpr (std::is_integral_v<V> && !std::is_same_v<V, bool>)
    require_within(static_cast<double>(least_of<V>), static_cast<double>(greatest_of<V>), value, operation,
                   "the value");
}

// How far the mode's pattern goes on after the operand, for a result of this length.
inline index_t checked_after(index_t length, const pad_to_options& options) {
  require_at_least(0, length, "pad_to", "the length");
  require_at_least(0, options.after.value_or(0), "pad_to", "the padding");
  for (const index_t size : {length, options.before, options.after.value_or(0)})
    if (size < -max_elements || size > max_elements) fail<shape_error>({"pad_to: ", size, " elements are too many"});
  return options.after.value_or(length - lesser<index_t>(options.before, 0));
}

}  // namespace detail

/// `x` padded or cut to `length` along an axis, like librosa's `fix_length`. An empty `x` gives only `options.value`.
/// Throws `shape_error` for a negative `length` or `options.after`, and `argument_error` for a value that an integer
/// `x` cannot hold.
template <int Axis = -1, expression X>
auto pad_to(const X& x, index_t length, const pad_to_options& options = {}) {
  using namespace detail;
  constexpr int axis = axis_from_end<Axis, X::rank>();
  require_fill_fits<value_of<X>>("pad_to", options.value);
  const auto map =
      pad_map<axis>::make(x.extent(axis), options.before, checked_after(length, options), length, options.mode);
  return view_through(map, as_node(x), options.value);
}

/// NumPy's `pad` along an axis, which grows by `before` + `after`. The padding may be longer than `x`, and is `value`
/// for `pad_mode::constant`. Throws `shape_error` for negative padding or for any other mode on an empty axis, and
/// `argument_error` for a value that an integer `x` cannot hold.
template <int Axis = -1, expression X>
auto pad(const X& x, index_t before, index_t after, pad_mode mode = pad_mode::constant, double value = 0) {
  using namespace detail;
  constexpr int axis = axis_from_end<Axis, X::rank>();
  require_at_least(0, lesser(before, after), "pad", "the padding");
  require_fill_fits<value_of<X>>("pad", value);
  const index_t length = x.extent(axis), extent = checked_size("pad", 1, checked_size("pad", 1, before, after), length);
  if (length == 0 && extent > 0 && mode != pad_mode::constant)
    fail<shape_error>({"pad: the shape ", x.shape(), " has no elements to extend to ", extent});
  return pad_to<axis>(x, extent, {before, after, mode, value});
}

}  // namespace phasor
