// Reductions over any axes, with NumPy's meanings. With no axes named, they take all of them.
#pragma once
#include <limits>
#include <phasor/ops/cast.hpp>
#include <phasor/ops/reduce.hpp>

namespace phasor {

/// The type of `keepdims`.
struct keepdims_t {};

/// As a reduction's last argument, keeps the reduced axes with extent 1, so that the result broadcasts.
inline constexpr keepdims_t keepdims{};

namespace detail {

struct drop_dims {};

template <class Keep>
concept dims_choice = std::is_same_v<Keep, keepdims_t> || std::is_same_v<Keep, drop_dims>;

// Outermost first, so that the numbers of the other axes stay as they are.
template <axis_set Axes, class E>
auto with_dims(const E& e, drop_dims choice) {
  if constexpr (Axes == 0) return e;
  else return with_dims < Axes & ~axis_bit(outermost(Axes)) > (viewed(remove_map<outermost(Axes)>{}, e), choice);
}
template <axis_set Axes, class E>
E with_dims(const E& e, keepdims_t /*choice*/) {
  return e;
}

// The extents of the reduced axes, and 1 along the others.
template <axis_set Axes, int Rank>
shape<Rank> reduced_part(const shape<Rank>& of) {
  return shape<Rank>{collapsed(extents_of(of), ~Axes)};
}

template <class X>
auto summable(const X& x) {
  static_assert(number<value_of<X>>, "phasor: sums take real or complex elements.");
  if constexpr (floating<value_of<X>>) return as_node(x);
  else return cast<index_t>(x);
}

struct add_up {
  static constexpr const char* name = "sum";

  template <class V>
  static V identity() {
    return {};
  }
  template <class V>
  PHASOR_DETAIL_INLINE V operator()(V a, V b) const {
    return wrapping_add(a, b);
  }
  template <axis_set Axes, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return broadcast_to(g, x.shape());
  }
};

template <class V>
struct indexed {
  V value;
  index_t index;
};

// The first of so many equal values.
template <class V>
struct tied_values {
  indexed<V> first;
  index_t count;
};

struct as_tie_of_one {
  template <class V>
  PHASOR_DETAIL_INLINE tied_values<V> operator()(V value, index_t index) const {
    return {{value, index}, 1};
  }
};

// As in PyTorch's amax, equals share evenly and a NaN makes every share NaN. The first is known by its index, since
// another kernel that computes its value again may round it differently.
struct share_of_tie {
  template <class V>
  PHASOR_DETAIL_INLINE V operator()(V value, index_t index, const tied_values<V>& best) const {
    if (is_nan(best.first.value)) return best.first.value;
    return value == best.first.value || index == best.first.index ? 1 / static_cast<V>(best.count) : 0;
  }
  template <int Nth, class... Unused>
  no_gradient gradient(const Unused&... /*unused*/) const {
    return {};
  }
};

// The greatest for Sign 1 and the least for -1. A NaN beats any number, and of equals the first wins.
template <int Sign>
struct extreme {
  static constexpr const char* name = Sign > 0 ? "max" : "min";
  static constexpr bool is_exact = true;

  template <class V>
  static V identity() {
    using limits = std::numeric_limits<V>;
    if constexpr (is_a<tied_values, V>) return {identity<decltype(V::first)>(), 0};
    else if constexpr (is_a<indexed, V>) return {identity<decltype(V::value)>(), INT64_MAX};
    else if constexpr (limits::has_infinity) return -Sign * limits::infinity();
    else return Sign > 0 ? (limits::min)() : (limits::max)();
  }

  template <class V>
  PHASOR_DETAIL_INLINE V operator()(V a, V b) const {
    return beats(b, a) ? b : a;
  }
  template <class V>
  PHASOR_DETAIL_INLINE indexed<V> operator()(indexed<V> a, indexed<V> b) const {
    return beats(b.value, a.value) || (!beats(a.value, b.value) && b.index < a.index) ? b : a;
  }
  template <class V>
  PHASOR_DETAIL_INLINE tied_values<V> operator()(const tied_values<V>& a, const tied_values<V>& b) const {
    return {(*this)(a.first, b.first),
            (beats(b.first.value, a.first.value) ? 0 : a.count) + (beats(a.first.value, b.first.value) ? 0 : b.count)};
  }

  template <axis_set Axes, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    const auto index = counting(reduced_part<Axes>(x.shape()));
    return g * map(share_of_tie{}, x, index, reduced<Axes>(*this, map(as_tie_of_one{}, x, index)));
  }

 private:
  template <class V>
  PHASOR_DETAIL_INLINE static bool beats(V a, V b) {
    return !is_nan(b) && !(Sign > 0 ? a <= b : a >= b);
  }
};

struct attach_index {
  template <class V>
  PHASOR_DETAIL_INLINE indexed<V> operator()(V value, index_t index) const {
    return {value, index};
  }
};

struct take_index {
  template <class V>
  PHASOR_DETAIL_INLINE index_t operator()(indexed<V> best) const {
    return best.index;
  }
};

template <int Sign, bool Position, axis_set Axes, class X, class Keep>
auto extremum(const char* operation, const X& x, Keep choice) {
  static_assert(std::is_arithmetic_v<value_of<X>>,
                "phasor: only real values have an order, so take abs() or real() first.");
  const auto candidates = reduced_part<Axes>(x.shape());
  if (candidates.size() == 0)
    fail<shape_error>({operation, ": the shape ", x.shape(), " has no elements along the axes to reduce"});
  if constexpr (!std::is_arithmetic_v<value_of<X>>) return refused<X>::see_the_error_above;
  else if constexpr (!Position) return with_dims<Axes>(reduced<Axes>(extreme<Sign>{}, as_node(x)), choice);
  else
    return with_dims<Axes>(
        map(take_index{}, reduced<Axes>(extreme<Sign>{}, map(attach_index{}, x, counting(candidates)))), choice);
}

template <class F>
no_gradient missing_gradient_of_reduce() {
  static_assert(has_gradient<F>,
                "phasor: reduce has no gradient, so use sum, mean, min or max, or put stop_gradient() around it.");
  return {};
}

template <class F, class V>
struct user_reducer {
  static constexpr bool fixes_precision = true;
  F combiner;
  V neutral;

  template <class>
  V identity() const {
    return neutral;
  }
  template <axis_set Axes, class... Unused>
  auto gradient(const Unused&... /*unused*/) const {
    return missing_gradient_of_reduce<F>();
  }
};

}  // namespace detail

/// Combines the elements over `Axes` with `functor(a, b)`, which must be associative and commutative, and leave a value
/// as it is when the other is `identity`. The axes, by default all, are dropped unless `keepdims` is passed. It has no
/// gradient.
template <int... Axes, class F, expression X, detail::dims_choice Keep = detail::drop_dims>
auto reduce(const F& functor, const detail::stored_t<detail::value_of<X>>& identity, const X& x, Keep choice = {}) {
  using V = detail::stored_t<detail::value_of<X>>;
  static_assert(std::is_class_v<F> && std::is_invocable_r_v<V, const F&, const V&, const V&>,
                "phasor: reduce takes a const function object from two elements to one.");
  constexpr auto axes = detail::axes_of<X::rank, Axes...>();
  return detail::with_dims<axes>(
      detail::reduced<axes>(detail::user_reducer<F, V>{functor, identity}, detail::as_node(x)), choice);
}

/// The sum over `Axes`, or over all axes if none is named. They are dropped unless `keepdims` is passed. Integers and
/// `bool` are summed as `index_t`.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto sum(const X& x, Keep choice = {}) {
  constexpr auto axes = detail::axes_of<X::rank, Axes...>();
  return detail::with_dims<axes>(detail::reduced<axes>(detail::add_up{}, detail::summable(x)), choice);
}

// The parentheses keep function-like macros named min and max, such as <windows.h>'s, from expanding.
/// The minimum of real `x` over `Axes`, or NaN if there is one. The axes, by default all, are dropped unless `keepdims`
/// is passed. Throws `shape_error` if one is empty.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto(min)(const X& x, Keep choice = {}) {
  return detail::extremum<-1, false, detail::axes_of<X::rank, Axes...>()>("min", x, choice);
}

/// The maximum of real `x` over `Axes`, or NaN if there is one. The axes, by default all, are dropped unless `keepdims`
/// is passed. Throws `shape_error` if one is empty.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto(max)(const X& x, Keep choice = {}) {
  return detail::extremum<1, false, detail::axes_of<X::rank, Axes...>()>("max", x, choice);
}

/// The `index_t` position of the first minimum or NaN, counted in row-major order over `Axes`. The axes, by default
/// all, are dropped unless `keepdims` is passed. Throws `shape_error` if one is empty.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto argmin(const X& x, Keep choice = {}) {
  return detail::extremum<-1, true, detail::axes_of<X::rank, Axes...>()>("argmin", x, choice);
}

/// The `index_t` position of the first maximum or NaN, counted in row-major order over `Axes`. The axes, by default
/// all, are dropped unless `keepdims` is passed. Throws `shape_error` if one is empty.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto argmax(const X& x, Keep choice = {}) {
  return detail::extremum<1, true, detail::axes_of<X::rank, Axes...>()>("argmax", x, choice);
}

}  // namespace phasor
