// sort, argsort and top_k: one stable sort of each row, with three forms of result.
#pragma once
#include <phasor/kernels/host_sort.hpp>
#include <phasor/kernels/merge_sort_kernel.hpp>
#include <phasor/ops/library_sort.hpp>
#include <phasor/ops/median.hpp>
#include <phasor/ops/scatter.hpp>

namespace phasor {
namespace detail {

// ---- The forms of result.

struct sorted_values {
  static constexpr const char* name = "sort";
  static constexpr bool descending = false;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(T value, index_t /*position*/) const {
    return value;
  }
};

struct sorted_positions {
  static constexpr const char* name = "argsort";
  static constexpr bool descending = false;

  template <class T>
  PHASOR_DETAIL_INLINE index_t operator()(T /*value*/, index_t position) const {
    return position;
  }
};

struct largest_first : attach_index {
  static constexpr const char* name = "top_k";
  static constexpr bool descending = true;
};

struct take_value {
  template <class V>
  PHASOR_DETAIL_INLINE V operator()(indexed<V> found) const {
    return found.value;
  }
  // The gradient at an indexed value is the gradient at the value.
  template <int Nth, class G, class... Unused>
  G gradient(const G& g, const Unused&... /*unused*/) const {
    return g;
  }
};

template <class Values, class Indices>
struct top_k_result {
  Values values;
  Indices indices;
};

// ---- The operation.

// It is always a stage of its own, which computes an elementwise operand as it reads it.
template <class Form>
struct sort_op {
  static constexpr const char* name = Form::name;
  static constexpr footprint needs{.axes = every_axis, .operands = reads::in_full, .result = gives::whole_result};
  template <class Value>
  using result = std::invoke_result_t<Form, Value, index_t>;

  index_t kept;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, kept);
  }
  bool operator==(const sort_op&) const = default;

  template <class Run, class E, class Destination, class Operand>
  void in_passes(Run& run, const E& e, const Destination& to, const Operand& operand) const {
    using Rows = rows_to_sort<sort_coding<typename operand_type<E>::value_type, Form>, Destination, Operand>;
    const Rows rows{to, operand, row_count(to.extents), static_cast<int>(operand_of(e).extent(-1)),
                    static_cast<int>(kept)};
    if constexpr (!Run::fuses) run.worker->run(sort_loop<Rows>{rows});
    else if (rows.length <= merge_sort_kernel<Rows>::longest) run.worker->run(merge_sort_kernel<Rows>{rows});
    else run.worker->sort(library_sort_stage<Rows>{rows});
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& y, const X& x) const {
    if constexpr (std::is_same_v<Form, largest_first>)
      return scattered_within_lines<-1>(g, map(take_index{}, y), x.shape());
    else return scattered_within_lines<-1>(g, make_node(sort_op<sorted_positions>{kept}, x), x.shape());
  }
};

// The first `kept` of each line in order, with that axis and the last exchanged.
template <int Axis, class Form, class X>
auto sorted_rows(const X& x, index_t kept) {
  if (x.extent(Axis) > longest_sorted_line)
    fail<shape_error>(
        {Form::name, ": the extent of the axis must be at most ", longest_sorted_line, ", not ", x.extent(Axis)});
  if constexpr (!has_order<X>()) return refused<X>::see_the_error_above;
  else return make_node(sort_op<Form>{kept}, swapped<Axis, -1>(as_node(x)));
}

}  // namespace detail

/// NumPy's stable sort: the real x in ascending order along an axis, with NaNs last, and -0 equal to 0. An axis of 2^31
/// or more elements is a `shape_error`.
template <int Axis = -1, expression X>
auto sort(const X& x) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  return detail::swapped<axis, -1>(detail::sorted_rows<axis, detail::sorted_values>(x, x.extent(axis)));
}

/// Where along the axis each element of `sort<Axis>(x)` lies in x, as `index_t`. Equal elements keep their order.
template <int Axis = -1, expression X>
auto argsort(const X& x) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  return detail::swapped<axis, -1>(detail::sorted_rows<axis, detail::sorted_positions>(x, x.extent(axis)));
}

/// The k largest `values` along an axis, largest first, and their `indices`: two expressions, which share one sort if
/// they are assigned together. A NaN is the largest, and of equals the first comes first. A k that is not from 0 to the
/// axis's extent is a `shape_error`.
template <int Axis = -1, expression X>
auto top_k(const X& x, index_t k) {
  using namespace detail;
  constexpr int axis = axis_from_end<Axis, X::rank>();
  if (k < 0 || k > x.extent(axis))
    fail<shape_error>({"top_k: k must be from 0 to the extent of the axis, ", x.extent(axis), ", not ", k});
  const auto largest = sorted_rows<axis, largest_first>(x, k);
  const auto part = [&](auto take) { return swapped<axis, -1>(map(take, largest)); };
  return top_k_result<decltype(part(take_value{})), decltype(part(take_index{}))>{part(take_value{}),
                                                                                  part(take_index{})};
}

}  // namespace phasor
