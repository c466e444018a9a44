// A mean that is exact when the values are all equal, which a sum over a count is not. So a constant is centred to 0
// and has no variance. It still takes one reduction.
#pragma once
#include <phasor/ops/operators.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor {
namespace detail {

// Complex values have bounds for each part.
template <class V>
struct bounded_sum {
  V sum, least, greatest;
};

// Not a number, but weak typing passes through it.
template <class V>
struct number_traits<bounded_sum<V>> {
  static constexpr bool has_real = false, has_imag = false;
  using precision = precision_t<V>;
};

// f(a, b, ...) for real values, and for each part of complex ones.
template <class F, class V, class... Rest>
PHASOR_DETAIL_INLINE V by_parts(const F& f, V first, Rest... rest) {
  if constexpr (nonreal<V>) return {f(first.re, rest.re...), f(first.im, rest.im...)};
  else return f(first, rest...);
}

struct add_with_bounds {
  static constexpr const char* name = "mean";

  template <number T>
  PHASOR_DETAIL_INLINE static bounded_sum<stored_t<T>> term(T x) {
    return {x, x, x};
  }

  template <class Sum, class V = decltype(Sum::sum), class Real = precision_t<V>>
  PHASOR_DETAIL_INLINE static Sum identity() {
    const V limit = by_parts([](Real /*zero*/) { return greatest_of<Real>; }, V{});
    return {V{}, limit, -limit};
  }

  template <class V, class Real = precision_t<V>>
  PHASOR_DETAIL_INLINE bounded_sum<V> operator()(const bounded_sum<V>& a, const bounded_sum<V>& b) const {
    return {a.sum + b.sum, by_parts([](Real x, Real y) { return lesser(x, y); }, a.least, b.least),
            by_parts([](Real x, Real y) { return greater(x, y); }, a.greatest, b.greatest)};
  }

  // The gradient at a bounded_sum is the gradient at its sum.
  template <axis_set Axes, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return broadcast_to(g, x.shape());
  }
};

struct as_term : builtin_functor {
  static constexpr const char* name = "mean";

  template <class T, class Sum = bounded_sum<stored_t<T>>>
  PHASOR_DETAIL_INLINE Sum operator()(T x, bool counts) const {
    return counts ? Sum{x, x, x} : add_with_bounds::identity<Sum>();
  }
  template <int Nth, class G, class Y, class X, class Counts>
  auto gradient(const G& g, const Y& /*y*/, const X& /*x*/, const Counts& counts) const {
    return where(counts, g, 0);
  }
};

struct to_level : builtin_functor {
  static constexpr const char* name = "mean";

  template <class V, class Real = precision_t<V>>
  PHASOR_DETAIL_INLINE V operator()(const bounded_sum<V>& all, index_t count) const {
    return by_parts(
        [](Real mean, Real least, Real greatest) { return least == greatest && !is_nan(mean) ? least : mean; },
        all.sum / static_cast<Real>(count), all.least, all.greatest);
  }
  template <int Nth, class G, class Y, class Sum, class Count>
  auto gradient(const G& g, const Y& /*y*/, const Sum& /*sum*/, const Count& count) const {
    return g / count;
  }
};

// The level of `count` values along the axes, which are kept. `counts` may mark which values those are.
template <axis_set Axes, class X, class Count, class... Counts>
auto level_of(const X& x, const Count& count, const Counts&... counts) {
  static_assert(number<value_of<X>>, "phasor: sums take real or complex elements.");
  if constexpr (std::is_integral_v<value_of<X>>) return level_of<Axes>(x * 1.0, count, counts...);
  else if constexpr (sizeof...(Counts) == 0)
    return map(to_level{}, reduced<Axes>(add_with_bounds{}, as_node(x)), count);
  else return map(to_level{}, reduced<Axes>(add_with_bounds{}, map(as_term{}, x, counts...)), count);
}

}  // namespace detail

/// The mean over `Axes`, or over all axes if none is named. They are dropped unless `keepdims` is passed.
template <int... Axes, expression X, detail::dims_choice Keep = detail::drop_dims>
auto mean(const X& x, Keep choice = {}) {
  using namespace detail;
  constexpr auto axes = axes_of<X::rank, Axes...>();
  const index_t count = reduced_part<axes>(x.shape()).size();
  // Short integers have an exact sum. A fused kernel that loops over channels has no registers for bounds.
  constexpr bool short_integers = !floating<value_of<X>> && sizeof(value_of<X>) < sizeof(index_t);
  using Frames = frames_of<node<channel_reduce_op<innermost(axes | axis_bit(-every_axis)), add_up, true>, node_of<X>>>;
  constexpr bool loops = !std::is_void_v<Frames> && !is_tiled<Frames>;
  if constexpr (short_integers || (loops && std::is_same_v<Keep, drop_dims>))
    return with_dims<axes>(sum<Axes...>(x, keepdims) / static_cast<double>(count), choice);
  else return with_dims<axes>(level_of<axes>(x, count), choice);
}

}  // namespace phasor
