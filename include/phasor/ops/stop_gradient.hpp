// stop_gradient: the same values, with a derivative of zero.
#pragma once
#include <phasor/ops/map.hpp>

namespace phasor {
namespace detail {

struct constant_for_gradients : builtin_functor {
  static constexpr const char* name = "stop_gradient";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const T& value) const {
    return value;
  }
};

}  // namespace detail

/// x, which `vjp` and `grad` take for a constant, like PyTorch's `detach`.
template <expression X>
auto stop_gradient(const X& x) {
  return map(detail::constant_for_gradients{}, x);
}

}  // namespace phasor
