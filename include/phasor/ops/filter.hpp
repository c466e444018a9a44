// filter: a function of each element's neighbours along one axis.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/ops/map.hpp>
#include <phasor/ops/pad.hpp>

namespace phasor {
namespace detail {

// A line of elements, extended by `before` and `after` more.
struct filter_reach {
  pad_map<-1> line;
  int before, after;

  PHASOR_DETAIL_INLINE index_t width() const { return before + 1 + after; }
  PHASOR_DETAIL_INLINE bool wraps() const { return line.period != 0 && line.mirror == 0; }
  bool operator==(const filter_reach&) const = default;

  // At the ends, a mirror turns the reach to one side into reach to the other.
  time_reach of_neighbours() const {
    if (wraps()) return time_reach::everywhere();
    const time_reach plain{-before, after};
    return line.period == 0 ? plain : plain.with({-after, before});
  }
  // Where the results lie that have an element for a neighbour.
  time_reach of_readers() const { return {-of_neighbours().last, -of_neighbours().first}; }
};

}  // namespace detail

/// What a filter's functor is given: `around[0]` is the element itself, `around[-1]` the one before it, and so on.
template <class T>
class neighbours {
 public:
  /// The type of each neighbour.
  using value_type = T;

  /// Only `filter` makes these.
  PHASOR_DETAIL_INLINE neighbours(const T* line, index_t stride, index_t centre, const detail::filter_reach& reach)
      : line_{line},
        stride_{stride},
        centre_{centre},
        earlier_{static_cast<int>(detail::lesser<index_t>(centre, INT32_MAX))},
        later_{static_cast<int>(detail::lesser<index_t>(reach.line.length - 1 - centre, INT32_MAX))},
        reach_{reach} {}

  /// How many neighbours lie before the element.
  PHASOR_DETAIL_INLINE int before() const { return reach_.before; }
  /// How many lie after it.
  PHASOR_DETAIL_INLINE int after() const { return reach_.after; }

  /// The neighbour at an offset from `-before()` to `after()`. Beyond the ends of the axis, it is the padding.
  PHASOR_DETAIL_INLINE T operator[](int offset) const {
    if (-earlier_ <= offset && offset <= later_) return line_[centre_ * stride_ + offset * stride_];
    const T* const padding = neighbour_address(*this, offset);
    return padding ? *padding : T{};
  }

 private:
  PHASOR_DETAIL_INLINE friend index_t centre_of(const neighbours& around) { return around.centre_; }

  // -1 where the padding is zero.
  PHASOR_DETAIL_INLINE friend index_t neighbour_index(const neighbours& around, int offset) {
    const detail::pad_map<-1>& line = around.reach_.line;
    const detail::coords<1> padded{{around.centre_ + offset + around.reach_.before}};
    return line.covers(padded) ? line.source(padded)[0] : -1;
  }
  // Null there.
  PHASOR_DETAIL_INLINE friend const T* neighbour_address(const neighbours& around, int offset) {
    const index_t index = neighbour_index(around, offset);
    return index < 0 ? nullptr : around.line_ + index * around.stride_;
  }

  const T* line_;
  index_t stride_, centre_;
  int earlier_, later_;  // elements before and after the centre, in 32 bits, which compare faster
  const detail::filter_reach& reach_;
};

namespace detail {

// So few terms of a sum do not drift.
inline constexpr int plainly_summed = 32;

// The sum of term(offset), from `first` to `last`.
template <class T, class Term>
PHASOR_DETAIL_INLINE T sum_of_terms(int first, int last, const Term& term) {
  const auto plain_sum = [&](int from, int to) {
    T sum{};
    PHASOR_DETAIL_ROLLED
    for (int offset = from; offset <= to; ++offset) sum += term(offset);
    return sum;
  };
  if (last - first < plainly_summed) return plain_sum(first, last);
  compensated<T> sum{};
  PHASOR_DETAIL_ROLLED
  for (; first <= last; first += plainly_summed) sum.add(plain_sum(first, lesser(first + plainly_summed - 1, last)));
  return static_cast<T>(sum);
}

template <class V, int Axis, class F, class Operand>
struct filter_evaluator : no_runs<filter_evaluator<V, Axis, F, Operand>> {
  using value_type = V;
  using element = typename Operand::value_type;
  using functor_arguments = type_list<const neighbours<element>>;
  static constexpr const char* step_name = "filter";
  F functor;
  filter_reach reach;
  bool broadcasts;
  pack<Operand> operands;

  template <int R>
  PHASOR_DETAIL_INLINE neighbours<element> neighbours_at(const coords<R>& position) const {
    const auto& memory = item<0>(operands).memory;
    coords<R> start = position;
    start[Axis] = 0;
    return {memory.address(start), memory.strides[Axis], broadcasts ? 0 : position[Axis], reach};
  }
  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const neighbours<element> around = neighbours_at(position);
    return call<V>(functor, around);
  }
};

// ---- On the host, a built-in functor may take `host_step` adjacent positions `side_by_side`, in vectors.

// around[k] points at neighbour k of the first position, counting from the furthest back.
template <class T>
struct adjacent_neighbours {
  static constexpr int most = plainly_summed - 1;
  const T* rows[most];
  int count, first;
  bool continues;  // the results are already those of the neighbours before these

  const T* operator[](int k) const { return rows[k] + first; }
};

template <class F, class T>
concept filters_side_by_side = requires(const F& functor, const adjacent_neighbours<T>& around, T* results) {
  functor.side_by_side(around, results);
};

template <class V, int Axis, class F, class Operand>
inline constexpr bool has_own_loop<filter_evaluator<V, Axis, F, Operand>> = filters_side_by_side<F, V>;

// A functor that `takes_turns` can be given any number of neighbours, the `most` at a time. One that adds more
// to the elements that `may_have_copies` takes those again, one by one.
template <class T, int Axis, filters_side_by_side<T> F, class Operand, int Rank>
void evaluate_row(const filter_evaluator<T, Axis, F, Operand>& e, const coords<Rank>& start, int count, T* values) {
  constexpr int most = adjacent_neighbours<T>::most;
  const bool fits = requires { F::takes_turns; } || e.reach.before + e.reach.after < most;
  if (!fits || count < host_step || !has_vectors() || !item<0>(e.operands).memory.has_unit_stride()) {
    for (int i = 0; i < count; ++i) values[i] = e.at(along_row(start, i));
    return;
  }

  // The row with its padding; or across rows, the zeros that a constant padding reads.
  T spare[host_chunk_size + most];
  const neighbours<T> around = e.neighbours_at(start);
  adjacent_neighbours<T> adjacent;
  for (int offset = -e.reach.before; offset <= e.reach.after; offset += most) {
    adjacent.count = lesser(e.reach.after + 1 - offset, most);
    adjacent.continues = offset > -e.reach.before;
    for (int i = 0; i < count + adjacent.count - 1; ++i) spare[i] = Axis == -1 ? around[offset + i] : T{};
    for (int k = 0; k < adjacent.count; ++k) {
      const T* const other_row = Axis == -1 ? nullptr : neighbour_address(around, offset + k);
      adjacent.rows[k] = other_row ? other_row : spare + k;
    }
    in_common_vectors([&] {
      for (int done = 0; done < count; done += host_step) {
        adjacent.first = lesser(done, count - host_step);
        e.functor.side_by_side(adjacent, values + adjacent.first);
      }
    });
  }
  if constexpr (requires { e.functor.may_have_copies(0); })
    for (int i = 0; i < count; ++i)
      if (e.functor.may_have_copies(along_row(start, i)[Axis])) values[i] = e.at(along_row(start, i));
}

// ---- The operation.

template <class F>
bool same_functor(const F& a, const F& b) {
  if constexpr (std::is_base_of_v<builtin_functor, F> && std::equality_comparable<F>) return a == b;
  else return same_bytes(a, b);
}

// If it `Summarises`, it gives only the first element of each line, whose neighbours are all the others. A built-in
// functor may hold tables, and then has a `lower` and an `operator==` of its own. One that `prefers_passes` for some
// reaches has an overload of `fills_in_passes`, which serves both whole arrays and tiles. Each kind of functor has an
// overload of `adjoint`: see ops/filter_adjoint.hpp.
template <int Axis, class F, bool Summarises>
struct filter_op {
  static constexpr const char* name = name_or<F>("filter");
  static constexpr footprint needs{.axes = -Axis,
                                   .operands = reads::repeatedly,
                                   .result = gives::costly_elements,
                                   .one_per_row = Summarises && Axis == -1,
                                   .walks = Summarises ? 0 : Axis};
  static constexpr bool fixes_precision = !std::is_base_of_v<builtin_functor, F>;
  template <class Value>
  using result =
      typename viewed_as<std::remove_cvref_t<std::invoke_result_t<const F&, const neighbours<stored_t<Value>>&>>>::type;

  F functor;
  filter_reach around;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return Summarises ? with_extent(from, Axis, 1) : from;
  }
  bool operator==(const filter_op& other) const {
    return around == other.around && same_functor(functor, other.functor);
  }

  time_reach reach() const {
    if constexpr (!fixes_precision && requires { functor.reach(); }) return functor.reach();
    else return around.of_neighbours();
  }

  template <class Tables, class E, class Operand, class V = typename E::value_type>
  auto lower(Tables& tables, const E& e, const Operand& operand) const {
    const auto with = [&]<class Lowered>(const Lowered& lowered) {
      return filter_evaluator<V, Axis, Lowered, Operand>{{}, lowered, around, e.extent(Axis) == 1, {{operand}}};
    };
    if constexpr (holds_tables) return with(functor.template lower<precision_t<V>>(tables));
    else return with(functor);
  }

  bool prefers_passes() const
    requires(!fixes_precision && requires { F::prefers_passes(filter_reach{}); })
  {
    return F::prefers_passes(around);
  }
  template <class Run, class E, class Destination, class Operand>
  void in_passes(Run& run, const E& e, const Destination& to, const Operand& operand) const {
    fills_in_passes(run, to, lower(run, e, operand));
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    if constexpr (requires { adjoint(*this, g, x); }) return adjoint(*this, g, x);
    else return missing_gradient<F>();
  }

 private:
  static constexpr bool holds_tables = !fixes_precision && !std::is_trivially_copyable_v<F>;
};

template <class X>
consteval bool has_order() {
  static_assert(std::is_arithmetic_v<value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  return std::is_arithmetic_v<value_of<X>>;
}

template <int Axis, bool Summarises = false, class F, class X>
auto filtered(const char* operation, const F& functor, const X& x, index_t before, index_t after, pad_mode mode) {
  constexpr int axis = axis_from_end<Axis, X::rank>();
  constexpr index_t farthest = INT32_MAX / 4;
  if (lesser(before, after) < 0 || greater(before, after) > farthest)
    fail<shape_error>(
        {operation, ": a reach of ", before, " before and ", after, " after is not from 0 to ", farthest});
  const index_t length = x.extent(axis);
  const filter_reach reach{pad_map<-1>::make(length, before, after, before + length + after, mode),
                           static_cast<int>(before), static_cast<int>(after)};
  return make_node(filter_op<axis, F, Summarises>{functor, reach}, as_node(x));
}

}  // namespace detail

/// `functor(neighbours)` at each position of x, reaching `before` and `after` elements along an axis. The result has
/// x's shape, and `mode` says what lies beyond the ends. Throws a `shape_error` for a reach below 0 or of 2^29 or more.
///
/// The functor must be trivially copyable, with a `const` call operator marked `PHASOR_HOST_DEVICE`. If that operator
/// is a template, `vjp` and `grad` can differentiate it.
template <int Axis = -1, class F, expression X>
auto filter(const F& functor, const X& x, index_t before, index_t after, pad_mode mode = pad_mode::symmetric) {
  static_assert(
      std::is_class_v<F> && std::is_invocable_v<const F&, const neighbours<detail::stored_t<detail::value_of<X>>>&>,
      "phasor: filter takes a const function object of the neighbours of an element.");
  return detail::filtered<Axis>(detail::name_or<F>("filter"), functor, x, before, after, mode);
}

}  // namespace phasor
