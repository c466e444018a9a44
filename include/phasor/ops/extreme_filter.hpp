// Running maxima and minima.
#pragma once
#include <phasor/ops/filter.hpp>
#include <phasor/ops/functions.hpp>

namespace phasor {
namespace detail {

// The greatest if Sign is positive, and otherwise the least.
template <int Sign>
struct running_extreme : builtin_functor {
  static constexpr const char* name = Sign > 0 ? "maximum_filter" : "minimum_filter";
  static constexpr bool takes_turns = true;
  static bool prefers_passes(const filter_reach& reach) { return reach.width() > 31; }

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    T found = around[-around.before()];
    PHASOR_DETAIL_ROLLED
    for (int offset = 1 - around.before(); offset <= around.after(); ++offset) found = of(found, around[offset]);
    return found;
  }

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(T a, T b, T c, T d) const {
    return of(of(a, b), of(c, d));
  }

  template <class T>
  void side_by_side(const adjacent_neighbours<T>& around, T* results) const {
    T found[host_step];
    const T* const first = around.continues ? results : around[0];
    PHASOR_DETAIL_OVER_LANES
    for (int lane = 0; lane < host_step; ++lane) found[lane] = first[lane];
    for (int k = 0; k < around.count; ++k) {
      const T* const values = around[k];
      PHASOR_DETAIL_OVER_LANES
      for (int lane = 0; lane < host_step; ++lane) found[lane] = of(found[lane], values[lane]);
    }
    memcpy(results, found, sizeof found);
  }

 private:
  // Two choices, which vectorise where one with || does not.
  template <class T>
  PHASOR_DETAIL_INLINE static T of(T a, T b) {
    const T ordered = (Sign > 0 ? b > a : b < a) ? b : a;
    return is_nan(b) ? b : ordered;
  }
};

// The extremes of wide windows, from those of narrow ones. It does no harm that the last of the four overlap.
template <int Axis, int Sign, class From>
auto joined_windows(const From& from, const pad_map<-1>& line, index_t narrow, index_t wide) {
  using Part = view_evaluator<pad_map<Axis>, From>;
  const auto part = [&](index_t nth) {
    const index_t before = line.before - lesser(nth * narrow, wide - narrow);
    return Part{
        {{}, before, 1, line.extent, line.length, line.begin, line.end, line.period, line.mirror}, {}, {{from}}};
  };
  return map_evaluator<typename From::value_type, running_extreme<Sign>, Part, Part, Part, Part>{
      {}, {{part(0)}, {part(1)}, {part(2)}, {part(3)}}};
}

// A wide window is built up in passes, each of which joins four windows of the pass before. The axis is taken a slab at
// a time, which bounds the scratch.
template <class Run, int Rank, class V, int Axis, int Sign, class Operand>
bool fills_in_passes(Run& run, const destination<Rank, V>& to,
                     const filter_evaluator<V, Axis, running_extreme<Sign>, Operand>& e) {
  constexpr index_t slab_elements = 1 << 21;
  if (!e.functor.prefers_passes(e.reach)) return false;
  const auto& values = item<0>(e.operands).memory;
  const index_t width = e.reach.width(), length = to.extents[Axis], lines = frame_size(to.extents) / length / run.rows;
  const index_t slab = lesser(length, greater(slab_elements / greater<index_t>(lines, 1), 2 * width));
  coords<Rank> extents = to.extents;
  extents[Axis] = slab + width - 1;
  strided<V, Rank> next = run.template scratch<V>(extents), spare = run.template scratch<V>(extents);
  for (index_t first = 0; first < length; first += slab) {
    memory_evaluator<V, Rank> from{{values.data, trailing<Rank>(values.strides), values.origin}};
    pad_map<-1> line = e.reach.line;
    line.before -= first;
    for (index_t narrow = 1; narrow < width; narrow *= 4, std::swap(next, spare)) {
      const index_t wide = lesser(4 * narrow, width);
      extents[Axis] = lesser(slab, length - first) + width - wide;
      destination<Rank, V> into{extents, {{wide < width ? next : item<0>(to.arrays)}}};
      if (wide == width) item<0>(into.arrays).origin += first * item<0>(into.arrays).strides[Axis];
      run.pointwise(into, joined_windows<Axis, Sign>(from, line, narrow, wide));
      from = {{next.data, broadcast_strides(next.strides, extents), next.origin}};
      line = pad_map<-1>::make(extents[Axis], 0, 0, extents[Axis], pad_mode::constant);
    }
  }
  return true;
}

template <int Axis, int Sign, class X>
auto extreme_filtered(const X& x, index_t width, pad_mode mode) {
  constexpr const char* name = running_extreme<Sign>::name;
  require_at_least(1, width, name, "the width");
  width = lesser(width, 2 * x.extent(axis_from_end<Axis, X::rank>()) + 1);  // which sees all, and beyond, from anywhere
  if constexpr (!has_order<X>()) return refused<X>::see_the_error_above;
  else return filtered<Axis>(name, running_extreme<Sign>{}, x, width / 2, (width - 1) / 2, mode);
}

}  // namespace detail

/// SciPy's `maximum_filter1d`: the greatest of `width` real neighbours along an axis, or NaN if one is. An even width
/// reaches one further back than forward. `mode` says what lies beyond the ends. A width below 1 is a `shape_error`.
template <int Axis = -1, expression X>
auto maximum_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  return detail::extreme_filtered<Axis, 1>(x, width, mode);
}

/// SciPy's `minimum_filter1d`: the least of `width` real neighbours along an axis, or NaN if one is. An even width
/// reaches one further back than forward. `mode` says what lies beyond the ends. A width below 1 is a `shape_error`.
template <int Axis = -1, expression X>
auto minimum_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  return detail::extreme_filtered<Axis, -1>(x, width, mode);
}

}  // namespace phasor
