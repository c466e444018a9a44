// Medians: of the neighbours of each element, and of a whole axis.
#pragma once
#include <cstring>
#include <phasor/kernels/median_kernel.hpp>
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
    return below < kept ? by_insertion<kept>(around) : by_bisection(around);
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

  template <class T>
  PHASOR_DETAIL_INLINE in_order<T> by_bisection(const neighbours<T>& around) const {
    tally<T> surveyed;
    PHASOR_DETAIL_ROLLED
    for (int offset = -around.before(); offset <= around.after(); ++offset) surveyed.survey(around[offset]);
    bisection<T> search{below, surveyed};
    PHASOR_DETAIL_ROLLED
    while (search.is_open()) {
      const T pivot = search.pivot();
      tally<T> compared;
      PHASOR_DETAIL_ROLLED
      for (int offset = -around.before(); offset <= around.after(); ++offset) compared.compare(around[offset], pivot);
      search.narrow(compared);
    }
    return search.result();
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

// The middle one of the neighbours, or the mean of the middle two.
struct middle : rank_search {
  static constexpr const char* name = "median";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    return median_of(find(around), around.before() + 1 + around.after());
  }
};

// A filter that summarises each line, in one thread. The threads of a block share a long line instead.
template <int Axis>
struct median_op : filter_op<Axis, middle, true> {
  static constexpr index_t longest_for_one_thread = 128;

  bool prefers_passes() const { return this->around.line.length > longest_for_one_thread; }

  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& /*e*/, const destination<Rank, V>& to, const Operand& operand) const {
    run.worker->run(median_kernel<V, Rank>{to, operand.memory, Axis, static_cast<int>(this->around.line.length)});
  }
};

template <int Axis, class Ranked, bool Summarises = false, class X>
auto rank_filtered(const char* operation, const X& x, index_t below, index_t before, index_t after, pad_mode mode) {
  static_assert(std::is_arithmetic_v<value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  const Ranked search{{{}, static_cast<int>(below)}};
  if constexpr (!std::is_arithmetic_v<value_of<X>>) return refused<X>::see_the_error_above;
  else if constexpr (!Summarises) return filtered<Axis>(operation, search, x, before, after, mode);
  else
    return make_node(median_op<Axis>{filtered<Axis, true>(operation, search, x, before, after, mode).op}, as_node(x));
}

}  // namespace detail

/// SciPy's `median_filter` along one axis. An even width reaches one further back than forward, and takes the upper of
/// the two middle values.
template <int Axis = -1, expression X>
auto median_filter(const X& x, index_t width, pad_mode mode = pad_mode::symmetric) {
  detail::require_at_least(1, width, "median_filter", "the width");
  return detail::rank_filtered<Axis, detail::ranked>("median_filter", x, width / 2, width / 2, (width - 1) / 2, mode);
}

/// NumPy's median along one axis, which is dropped unless `keepdims` follows.
template <int Axis = -1, expression X, detail::dims_choice Keep = detail::drop_dims>
auto median(const X& x, Keep choice = {}) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t count = x.extent(axis);
  detail::require_at_least(1, count, "median", "the extent of the axis");
  const auto middle_of = [&](const auto& values) {
    const auto middles =
        detail::rank_filtered<axis, detail::middle, true>("median", values, count / 2, 0, count - 1, pad_mode::edge);
    return detail::with_dims<detail::axis_bit(axis)>(middles, choice);
  };
  if constexpr (detail::floating<detail::value_of<X>>) return middle_of(x);
  else return middle_of(x * 1.0);
}

}  // namespace phasor
