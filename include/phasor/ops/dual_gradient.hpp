// The gradient of a functor that has no rule of its own, from one call on dual numbers.
#pragma once
#include <phasor/core/dual.hpp>
#include <phasor/expr/gradient_rule.hpp>

namespace phasor::detail {

// A set of a functor's arguments, a bit for each.
using argument_set = unsigned;

// A number of the same kind as T, with parts of type Part.
template <class T, class Part>
using with_parts_t =
    std::conditional_t<full_complex<T>, complex<Part>, std::conditional_t<nonreal<T>, imaginary<Part>, Part>>;

// Maps the gradient at F's result, and F's arguments X, to the gradient at the Nth of them.
template <class F, int Nth, class Indices, class... X>
struct dual_gradient;

template <class F, int Nth, int... Is, class... X>
struct dual_gradient<F, Nth, std::integer_sequence<int, Is...>, X...> {
  using variable = nth_type<Nth, X...>;
  using plain_result = std::remove_cvref_t<std::invoke_result_t<const F&, const X&...>>;
  using widest_argument = widest_t<precision_t<X>...>;
  using real = widest_t<precision_t<plain_result>, widest_argument>;
  using dual = duals::dual<real, full_complex<variable> ? 2 : 1>;

  template <argument_set Duals, int Index, class T>
  using argument = std::conditional_t<(Duals >> Index & 1) != 0, with_parts_t<T, dual>, T>;

  // The other arguments may share a type with the variable, so they are dual numbers too, unless F declares them as
  // plain ones. The set is empty if F declares the variable as one.
  static constexpr argument_set own = 1U << Nth, others = ((argument_set{floating<X>} << Is) | ...) & ~own;
  template <argument_set Others>
  static constexpr argument_set largest_accepted() {
    if constexpr (std::is_invocable_v<const F&, const argument<own | Others, Is, X>&...>) return own | Others;
    else if constexpr (Others == 0) return 0;
    else return largest_accepted<(Others - 1) & others>();
  }
  static constexpr argument_set dual_arguments = largest_accepted<others>();

  using functor_arguments = type_list<const argument<dual_arguments, Is, X>...>;
  using wrapped_type = F;
  F functor;  // not [[no_unique_address]], for which nvcc lays out a kernel's argument differently on the host

  template <class G>
  PHASOR_DETAIL_INLINE auto operator()(const G& g, const X&... x) const {
    const auto y = result(seeded<Is>(x)...);
    const complex<real> weight{in_precision<real>(g)};
    const auto slope = [&] {
      if constexpr (nonreal<plain_result>) return y.re.slope * weight.re + y.im.slope * weight.im;
      else return y.re.slope * weight.re;
    }();
    if constexpr (full_complex<variable>) return complex<real>{slope.along[0], slope.along[1]};
    else if constexpr (nonreal<variable>) return complex<real>{0, slope.along[0]};
    else return slope.along[0];
  }

  template <int, class... Unused>
  auto gradient(const Unused&... /*unused*/) const {
    static_assert(has_gradient<F>, "phasor: a functor has no second derivative, so write it as an expression.");
    return no_gradient{};
  }

 private:
  template <int Index, class T>
  PHASOR_DETAIL_INLINE static auto seeded(const T& x) {
    if constexpr ((dual_arguments >> Index & 1) == 0) return x;
    else if constexpr (Index != Nth) return in_precision<dual>(x);
    else if constexpr (full_complex<T>) return complex<dual>{{x.re, {{1, 0}}}, {x.im, {{0, 1}}}};
    else if constexpr (nonreal<T>) return imaginary<dual>{{complex<real>{x}.im, {{1}}}};
    else return dual{x, {{1}}};
  }

  template <class... Seeded>
  PHASOR_DETAIL_INLINE complex<dual> result(const Seeded&... x) const {
    using Y = std::remove_cvref_t<std::invoke_result_t<const F&, const Seeded&...>>;
    return complex<dual>{in_precision<dual>(call<Y>(functor, x...))};
  }
};

template <int Nth, class F, class G, class Y, class... X>
auto gradient_by_duals(const F& functor, const G& g, const Y& /*y*/, const X&... x) {
  if constexpr (!floating<value_of<Y>> || !floating<value_of<nth_type<Nth, X...>>>) {
    return missing_gradient<F>();
  } else {
    using Gradient = dual_gradient<F, Nth, std::make_integer_sequence<int, sizeof...(X)>, value_of<X>...>;
    constexpr bool is_template = Gradient::dual_arguments != 0;
    static_assert(is_template,
                  "phasor: to differentiate a functor, make its call operator a template over any class T, in place "
                  "of float or double.");
    if constexpr (is_template) return map_operands(Gradient{functor}, g, x...);
    else return no_gradient{};
  }
}

}  // namespace phasor::detail
