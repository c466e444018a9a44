// Medians: of the neighbours of each element, and of a whole axis, whose search also serves quantiles.
#pragma once
#include <cstring>
#include <phasor/kernels/radix_selection.hpp>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor {
namespace detail {

// Finds the neighbour with this many of the others below it, and the one before that. Both are NaN if any is.
struct rank_search : builtin_functor {
  static constexpr int few_kept = 5, kept = 16;  // enough for the medians of 9 and of 31
  int below;

  template <class T>
  PHASOR_DETAIL_INLINE in_order<T> find(const neighbours<T>& around) const {
    if (below < few_kept) return by_insertion<few_kept>(around);
    return below < kept ? by_insertion<kept>(around) : bisected<T>(below, around, -around.before(), around.after() + 1);
  }

 private:
  // Keeps the least values in order, in registers and without branches. Padding puts the one wanted in the last place.
  template <int Kept, class T>
  PHASOR_DETAIL_INLINE in_order<T> by_insertion(const neighbours<T>& around) const {
    using order = order_of<T>;
    T least[Kept];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < Kept; ++i) least[i] = i < Kept - 1 - below ? order::lowest : order::highest;
    PHASOR_DETAIL_ROLLED
    for (int offset = -around.before(); offset <= around.after(); ++offset) {
      const T value = around[offset];
      if (is_nan(value)) return {value, value};
      PHASOR_DETAIL_UNROLL
      for (int i = Kept - 1; i >= 0; --i)
        least[i] = order::between(value, i > 0 ? least[i - 1] : order::lowest, least[i]);
    }
    return {least[Kept - 2], least[Kept - 1]};
  }
};

struct ranked : rank_search {
  static constexpr const char* name = "median_filter";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    return find(around).value;
  }

  // The same insertion.
  template <class T>
  void side_by_side(const adjacent_neighbours<T>& around, T* results) const {
    static_assert(adjacent_neighbours<T>::most / 2 < kept);
    using order = order_of<T>;
    T least[kept + 1][host_step], nans[host_step]{};
    for (int i = 0; i <= below + 1; ++i)
      for (T& lane : least[i]) lane = i == 0 ? order::lowest : order::highest;
    for (int k = 0; k < around.count; ++k) {
      T values[host_step];
      memcpy(values, around[k], sizeof values);
      PHASOR_DETAIL_OVER_LANES
      for (int lane = 0; lane < host_step; ++lane) nans[lane] = is_nan(values[lane]) ? values[lane] : nans[lane];
      for (int i = lesser(k, below) + 1; i > 0; --i) {
        PHASOR_DETAIL_OVER_LANES
        for (int lane = 0; lane < host_step; ++lane)
          least[i][lane] = order::between(values[lane], least[i - 1][lane], least[i][lane]);
      }
    }
    for (int lane = 0; lane < host_step; ++lane)
      results[lane] = is_nan(nans[lane]) ? nans[lane] : least[below + 1][lane];
  }
};

// The middle one of the values, or the mean of the middle two.
struct middle : rank_search {
  static constexpr const char* name = "median";

  template <class T>
  PHASOR_DETAIL_INLINE static T of(const in_order<T>& found, int count) {
    const auto [previous, value] = found;
    return count % 2 == 1 || previous == value ? value : previous / 2 + value / 2;
  }
};

// A Statistic, such as `middle`, of all the neighbours.
template <class Statistic>
struct order_statistic : Statistic {
  static bool prefers_passes(const filter_reach& reach) { return reach.line.length > 128; }

  // The searches differ in which zero they find, and the sum makes either positive.
  template <class T>
  PHASOR_DETAIL_INLINE T of(const in_order<T>& found, int count) const {
    return Statistic::of(found, count) + T{0};
  }
  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    return of(this->find(around), around.before() + 1 + around.after());
  }
};

// Long lines have kernels or a loop of their own, whether they are stored whole or in a tile.
template <class Run, int Rank, class V, int Axis, class Statistic, class Operand>
bool fills_in_passes(Run& run, const destination<Rank, V>& to,
                     const filter_evaluator<V, Axis, order_statistic<Statistic>, Operand>& e) {
  if (!e.functor.prefers_passes(e.reach)) return false;
  const auto& values = item<0>(e.operands).memory;
  // A tile that is only being measured must allow for any number of lines.
  const element_range range = run.worker ? run.elements(to.extents) : element_range{0, INT32_MAX};
  const strided<const V, Rank> from{values.data, trailing<Rank>(values.strides), values.origin};
  using Lines = ranked_lines<V, Rank, order_statistic<Statistic>>;
  select_in_passes(run, Lines{to, from, values.strides[Axis], range.begin, range.end,
                              static_cast<int>(e.reach.line.length), e.functor});
  return true;
}

// The statistic(count) of each line, for lines of so many values.
template <int Axis, class X, class Keep, class MakeStatistic>
auto ranked_along(const X& x, Keep choice, const MakeStatistic& statistic) {
  using Statistic = decltype(statistic(1));
  if constexpr (!has_order<X>()) {
    return refused<X>::see_the_error_above;
  } else if constexpr (!floating<value_of<X>>) {
    return ranked_along<Axis>(x * 1.0, choice, statistic);
  } else {
    constexpr int axis = axis_from_end<Axis, X::rank>();
    constexpr index_t longest = index_t{1} << 29;
    const index_t count = x.extent(axis);
    require_at_least(1, count, Statistic::name, "the extent of the axis");
    if (count > longest)
      fail<shape_error>({Statistic::name, ": the extent of the axis must be at most ", longest, ", not ", count});
    const order_statistic<Statistic> functor{statistic(static_cast<int>(count))};
    const auto found = filtered<axis, true>(Statistic::name, functor, x, 0, count - 1, pad_mode::edge);
    return with_dims<axis_bit(axis)>(found, choice);
  }
}

}  // namespace detail

/// SciPy's `median_filter` along one axis. An even width reaches one further back than forward, and takes the upper of
/// the two middle values. The result has the shape of `x`, and `mode` says what lies beyond its ends. Throws
/// `shape_error` for a `width` below 1.
template <int Axis = -1, expression X>
auto median_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  detail::require_at_least(1, width, "median_filter", "the width");
  const detail::ranked search{{{}, static_cast<int>(width / 2)}};
  if constexpr (!detail::has_order<X>()) return detail::refused<X>::see_the_error_above;
  else return detail::filtered<Axis>("median_filter", search, x, width / 2, (width - 1) / 2, mode);
}

/// NumPy's median along one axis, which is dropped unless `keepdims` follows. An axis that is empty or has more than
/// 2^29 elements is a `shape_error`.
template <int Axis = -1, expression X, detail::dims_choice Keep = detail::drop_dims>
auto median(const X& x, Keep choice = {}) {
  return detail::ranked_along<Axis>(x, choice, [](int count) { return detail::middle{{{}, count / 2}}; });
}

}  // namespace phasor
