// filter: a function of each element's neighbours along one axis.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/expr/index_maps.hpp>
#include <phasor/expr/map.hpp>

namespace phasor {
namespace detail {

// A line of elements, extended by `before` and `after` more.
struct filter_reach {
  pad_map<-1> line;
  int before, after;
  bool operator==(const filter_reach&) const = default;
};

}  // namespace detail

/// What a filter's functor is given: `around[0]` is the element itself, `around[-1]` the one before it, and so on.
template <class T>
class neighbours {
 public:
  using value_type = T;

  PHASOR_DETAIL_INLINE neighbours(const T* line, index_t stride, index_t centre, const detail::filter_reach& reach)
      : line_{line}, stride_{stride}, centre_{centre}, reach_{reach} {}

  PHASOR_DETAIL_INLINE int before() const { return reach_.before; }
  PHASOR_DETAIL_INLINE int after() const { return reach_.after; }

  /// The offset is from -before() to after().
  PHASOR_DETAIL_INLINE T operator[](int offset) const {
    const index_t at = centre_ + offset;
    if (0 <= at && at < reach_.line.length) return line_[at * stride_];
    const detail::coords<1> padded{{at + reach_.before}};
    return reach_.line.covers(padded) ? line_[reach_.line.source(padded)[0] * stride_] : T{};
  }

 private:
  const T* line_;
  index_t stride_, centre_;
  const detail::filter_reach& reach_;
};

namespace detail {

template <int Axis, class F>
struct filter_op {
  static constexpr op_kind kind = op_kind::filter;
  static constexpr bool keeps_rows = Axis == -1, fixes_precision = !std::is_base_of_v<builtin_functor, F>;
  template <class Value>
  using result =
      typename viewed_as<std::remove_cvref_t<std::invoke_result_t<const F&, const neighbours<stored_t<Value>>&>>>::type;

  F functor;
  filter_reach reach;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const filter_op& other) const {
    if constexpr (requires { functor.weights.content(); })
      return reach == other.reach && functor.weights == other.functor.weights;
    else return reach == other.reach && same_bytes(functor, other.functor);
  }
};

template <class Real>
struct weighted_sum {
  const Real* weights;
  Real scale;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    if (around.before() + around.after() < block) return plain_sum(around, -around.before(), around.after()) * scale;
    compensated<T> sum{};
    PHASOR_DETAIL_ROLLED
    for (int first = -around.before(); first <= around.after(); first += block)
      sum.add(plain_sum(around, first, lesser(first + block - 1, around.after())));
    return static_cast<T>(sum) * scale;
  }

 private:
  static constexpr int block = 32;  // too few terms to drift

  template <class T>
  PHASOR_DETAIL_INLINE T plain_sum(const neighbours<T>& around, int first, int last) const {
    T sum{};
    PHASOR_DETAIL_ROLLED
    for (int offset = first; offset <= last; ++offset) sum += around[offset] * weights[offset + around.before()];
    return sum;
  }
};

// Lowering puts the table in the executor's memory, and turns this into a weighted_sum.
struct weighted_mean : builtin_functor {
  table weights;
  double total;

  template <class T>
  T operator()(const neighbours<T>& around) const;
};

template <int Axis, class F, class X>
auto filtered(const char* operation, const F& functor, const X& x, index_t before, index_t after, pad_mode mode) {
  constexpr int axis = axis_from_end<Axis, X::rank>();
  constexpr index_t farthest = INT32_MAX / 4;
  if (lesser(before, after) < 0 || greater(before, after) > farthest)
    fail<shape_error>(
        {operation, ": a reach of ", before, " before and ", after, " after is not from 0 to ", farthest});
  const index_t length = x.extent(axis);
  const filter_reach reach{pad_map<-1>::make(length, before, after, before + length + after, mode),
                           static_cast<int>(before), static_cast<int>(after)};
  return make_node(filter_op<axis, F>{functor, reach}, as_node(x));
}

}  // namespace detail

/// functor(neighbours) at each position, reaching `before` and `after` elements along an axis. `mode` says what lies
/// beyond the ends.
template <int Axis = -1, class F, expression X>
auto filter(const F& functor, const X& x, index_t before, index_t after, pad_mode mode = pad_mode::symmetric) {
  static_assert(
      std::is_class_v<F> && std::is_invocable_v<const F&, const neighbours<detail::stored_t<detail::value_of<X>>>&>,
      "phasor: filter takes a const function object of the neighbours of an element.");
  return detail::filtered<Axis>("filter", functor, x, before, after, mode);
}

}  // namespace phasor
