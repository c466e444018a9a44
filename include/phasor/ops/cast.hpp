// cast, which converts values, and the views that read real pairs as complex values or the reverse.
#pragma once
#include <phasor/ops/axes.hpp>
#include <phasor/ops/functions.hpp>
#include <phasor/ops/slice.hpp>

namespace phasor {
namespace detail {

template <class To>
struct convert_to {
  template <class From>
  PHASOR_DETAIL_INLINE To operator()(From x) const {
    if constexpr (std::is_same_v<To, bool>) return full(x) != stored_t<From>{};
    else return convert<To>(x);
  }
  template <int Nth, class G, class... Unused>
  G gradient(const G& g, const Unused&... /*unused*/) const {
    return g;
  }
};

struct from_pair : builtin_functor {
  static constexpr const char* name = "view_as_complex";

  template <class Real>
  PHASOR_DETAIL_INLINE complex<Real> operator()(Real re, Real im) const {
    return {re, im};
  }
  template <int Nth, class G, class... Unused>
  auto gradient(const G& g, const Unused&... /*unused*/) const {
    if constexpr (Nth == 0) return real(g);
    else return imag(g);
  }
};

struct to_pair : builtin_functor {
  static constexpr const char* name = "view_as_real";

  template <class Z>
  PHASOR_DETAIL_INLINE auto operator()(Z z, index_t part) const {
    return part == 0 ? full(z).re : full(z).im;
  }
  template <int Nth, class G, class Y, class Z, class Part>
  auto gradient(const G& g, const Y& /*y*/, const Z& /*z*/, const Part& part) const {
    return where(part == 0, g, j * g);
  }
};

template <class From, class To>
using with_const_of = std::conditional_t<std::is_const_v<From>, const To, To>;

template <class E>
auto paired(const E& e) {
  return map_settled(from_pair{}, squeeze<-1>(slice(e, 0, 1)), squeeze<-1>(slice(e, 1, 2)));
}

template <std::floating_point T, int Rank, known_space Known>
auto paired(const node<memory_op<T, Rank, Known>>& e) {
  using Z = with_const_of<T, complex<std::remove_const_t<T>>>;
  const auto pairs = squeeze<-1>(slice(e, 0, 1)).op;
  coords<Rank - 1> strides = broadcast_strides<Rank - 1>(pairs.strides, pairs.extents);
  bool whole = e.op.strides[-1] == 1 && reinterpret_cast<std::uintptr_t>(e.op.data) % alignof(Z) == 0;
  for (int axis = 0; axis < Rank - 1; ++axis) whole &= std::exchange(strides[axis], strides[axis] / 2) % 2 == 0;
  if (!whole && e.size() > 0)
    fail<argument_error>({"view_as_complex: with strides ",
                          {e.op.strides.at, Rank},
                          ", the pairs are not all adjacent and aligned to ",
                          alignof(Z),
                          " bytes"});
  return make_node(
      memory_op<Z, Rank - 1, Known>{reinterpret_cast<Z*>(e.op.data), pairs.extents, strides, e.op.space, e.op.owner});
}

template <class E>
auto unpaired(const E& e) {
  return map_settled(to_pair{}, unsqueeze<-1>(e), counting_along<-1>(2));
}

template <class Z, int Rank, known_space Known>
auto unpaired(const node<memory_op<Z, Rank, Known>>& e) {
  using T = with_const_of<Z, typename Z::value_type>;
  coords<Rank + 1> strides = with_axis<-1>(e.op.strides, 1);
  for (int axis = 0; axis < Rank; ++axis) strides[axis] *= 2;
  const shape<Rank + 1> extents{with_axis<-1>(extents_of(e.shape()), 2)};
  return make_node(
      memory_op<T, Rank + 1, Known>{reinterpret_cast<T*>(e.op.data), extents, strides, e.op.space, e.op.owner});
}

}  // namespace detail

/// Each element of an expression, or a number, as a T: `bool`, an integer, a real or a complex type. Reals become
/// integers toward zero, saturating, with NaN as 0. A cast that would drop an imaginary part does not compile.
template <class T, detail::operand X>
auto cast(const X& x) {
  using From = detail::value_of<X>;
  static_assert(detail::number<T>, "phasor: cast gives a number, so assign to a tensor to store a 16-bit type.");
  constexpr bool whole = detail::nonreal<T> || std::is_same_v<T, bool> || !detail::nonreal<From>;
  static_assert(whole, "phasor: this cast would drop an imaginary part, so take abs() or real() first.");
  if constexpr (!whole) return detail::refused<X>::see_the_error_above;
  else if constexpr (std::is_same_v<T, From> && !detail::is_weak<detail::node_of<X>>) return detail::as_node(x);
  else if constexpr (!expression<X>) return detail::make_node(detail::scalar_op<T, false>{detail::convert_to<T>{}(x)});
  else return map(detail::convert_to<T>{}, x);
}

/// `float` or `double` pairs [..., 2] as complex [...]. Over a tensor or view it is the same memory. Throws a
/// `shape_error` if the last extent is not 2, and an `argument_error` if pairs in memory are not adjacent and aligned.
template <expression X>
auto view_as_complex(const X& x) {
  static_assert(std::floating_point<detail::value_of<X>>, "phasor: view_as_complex takes float or double elements.");
  if (x.extent(detail::axis_from_end<-1, X::rank>()) != 2)
    detail::fail<shape_error>({"view_as_complex: the shape ", x.shape(), " does not end in 2"});
  return detail::paired(detail::as_node(x));
}

/// Complex [...] as real [..., 2], with the real part first. Over a tensor or view it is the same memory.
template <expression Z>
auto view_as_real(const Z& z) {
  static_assert(detail::nonreal<detail::value_of<Z>>, "phasor: view_as_real takes complex elements.");
  return detail::unpaired(detail::as_node(z));
}

}  // namespace phasor
