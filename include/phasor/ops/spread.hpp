// The squared distances from a mean in one pass, by Chan's formula, for a kernel that cannot read its values twice.
#pragma once
#include <phasor/ops/functions.hpp>
#include <phasor/ops/mean.hpp>

namespace phasor::detail {

// The mean is kept as an offset from one of the values, so that a large one costs no accuracy.
template <class V, class Real = precision_t<V>>
struct spread {
  V origin, offset;
  Real squares, count;
};
template <class V>
struct number_traits<spread<V>> {
  static constexpr bool has_real = false, has_imag = false;
  using precision = precision_t<V>;
};

struct distance_from_mean : builtin_functor {
  static constexpr const char* name = "var";

  template <class T, class V>
  PHASOR_DETAIL_INLINE V operator()(T x, const spread<V>& all) const {
    return (V{x} - all.origin) - all.offset;
  }
};

struct join_spreads {
  static constexpr const char* name = "var";

  // x - x, so that a lone infinity or NaN gives NaN.
  template <number T>
  PHASOR_DETAIL_INLINE static spread<stored_t<T>> term(T x) {
    const stored_t<T> origin = x;
    return {origin, {}, squared_magnitude(origin - x), 1};
  }
  template <class Spread>
  static Spread identity() {
    return {};
  }
  template <class V>
  PHASOR_DETAIL_INLINE spread<V> operator()(const spread<V>& a, const spread<V>& b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const V step = (b.origin - a.origin) + (b.offset - a.offset);
    const auto share = b.count / (a.count + b.count);
    return {a.origin, a.offset + step * share, a.squares + b.squares + squared_magnitude(step) * a.count * share,
            a.count + b.count};
  }

  // The gradient at a spread is the gradient at its squares.
  template <axis_set Axes, class G, class Y, class X>
  auto gradient(const G& g, const Y& y, const X& x) const {
    return 2 * g * map(distance_from_mean{}, x, y);
  }
};

struct squares_of_spread : builtin_functor {
  static constexpr const char* name = "var";

  template <class V>
  PHASOR_DETAIL_INLINE precision_t<V> operator()(const spread<V>& all) const {
    return all.squares;
  }
  template <int Nth, class G, class... Unused>
  G gradient(const G& g, const Unused&... /*unused*/) const {
    return g;
  }
};

// Whether a reduction over the axes is a fused kernel's loop over channels, which goes through them once.
template <axis_set Axes, class X,
          class Loop = channel_reduce_op<innermost(Axes | axis_bit(-every_axis)), join_spreads, true>>
constexpr bool needs_one_pass() {
  if constexpr (floating<value_of<X>>)
    return Axes == axis_bit(Loop::needs.loops_over) && has_frames<node<Loop, node_of<X>>>;
  else return false;
}

template <axis_set Axes, class X, class Keep>
auto squares_in_one_pass(const X& x, Keep choice) {
  return map(squares_of_spread{}, with_dims<Axes>(reduced<Axes>(join_spreads{}, as_node(x)), choice));
}

}  // namespace phasor::detail
