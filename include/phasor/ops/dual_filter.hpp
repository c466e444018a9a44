// The gradient of a user's filter, from calls of its functor on neighbours that are dual numbers.
#pragma once
#include <phasor/ops/dual_gradient.hpp>
#include <phasor/ops/filter_adjoint.hpp>

namespace phasor {

/// What a filter's functor is given by `vjp` and `grad`: the same neighbours, with their derivatives by one element.
template <class T>
  requires detail::is_dual<detail::precision_t<T>>
class neighbours<T> {
  using dual = detail::precision_t<T>;
  using plain = detail::with_parts_t<T, decltype(dual::value)>;

 public:
  /// The type of each neighbour.
  using value_type = T;

  /// Internal: `vjp` makes these.
  PHASOR_DETAIL_INLINE neighbours(const neighbours<plain>& values, index_t variable)
      : values_{values}, variable_{variable} {}

  /// How many neighbours lie before the element.
  PHASOR_DETAIL_INLINE int before() const { return values_.before(); }
  /// How many lie after it.
  PHASOR_DETAIL_INLINE int after() const { return values_.after(); }

  /// The neighbour at an offset from `-before()` to `after()`.
  PHASOR_DETAIL_INLINE T operator[](int offset) const {
    const plain x = values_[offset];
    const decltype(dual::value) slope = neighbour_index(values_, offset) == variable_ ? 1 : 0;
    if constexpr (detail::nonreal<plain>) return {{x.re, {{slope, 0}}}, {x.im, {{0, slope}}}};
    else return {x, {{slope}}};
  }

 private:
  const neighbours<plain>& values_;
  index_t variable_;
};

namespace detail {

template <class F, class V>
struct share_by_duals {
  using Real = precision_t<V>;
  using dual = duals::dual<Real, nonreal<V> ? 2 : 1>;
  using dual_neighbours = neighbours<with_parts_t<V, dual>>;
  static constexpr bool reads_neighbours = true;
  F functor;

  template <class G>
  PHASOR_DETAIL_INLINE V operator()(G g, const neighbours<V>& around, index_t element) const {
    using Y = std::remove_cvref_t<std::invoke_result_t<const F&, const dual_neighbours&>>;
    const dual_neighbours seeded{around, element};
    const complex<dual> y{in_precision<dual>(call<Y>(functor, seeded))};
    const complex<Real> weight{in_precision<Real>(g)};
    const auto slope = y.re.slope * weight.re + y.im.slope * weight.im;
    if constexpr (nonreal<V>) return {slope.along[0], slope.along[1]};
    else return slope.along[0];
  }
};

template <int Axis, class F, class G, class X>
  requires(!std::is_base_of_v<builtin_functor, F>)
auto adjoint(const filter_op<Axis, F, false>& op, const G& g, const X& x) {
  using Share = share_by_duals<F, stored_t<value_of<X>>>;
  constexpr bool is_template = std::is_invocable_v<const F&, const typename Share::dual_neighbours&>;
  static_assert(is_template,
                "phasor: to differentiate a filter, make its call operator a template over neighbours<T>.");
  if constexpr (is_template) return make_node(filter_shares_op<Axis, Share>{{{op.functor}}, op.around}, g, x);
  else return no_gradient{};
}

}  // namespace detail
}  // namespace phasor
