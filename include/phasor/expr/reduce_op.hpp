// The operations that combine elements along axes. A reducer is a commutative, associative function of two values,
// with an identity<V>().
#pragma once
#include <phasor/expr/weak.hpp>

namespace phasor::detail {

// The reduced axes stay, with extent 1.
template <axis_set Axes, class F>
struct reduce_op {
  static constexpr op_kind kind = op_kind::reduce;
  static constexpr bool keeps_rows = Axes == axis_bit(-1), fixes_precision = detail::fixes_precision<F>;
  template <class Value>
  using result = stored_t<Value>;

  F functor;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return shape<Rank>{collapsed(extents_of(from), Axes)};
  }
  bool operator==(const reduce_op& other) const { return same_bytes(functor, other.functor); }
};

// A reduction that drops an axis of channels from [..., frames, bins], which a fused kernel can do as it goes.
template <int Axis, class F>
struct mix_op {
  static constexpr op_kind kind = op_kind::mix;
  static constexpr bool fixes_precision = detail::fixes_precision<F>;
  static constexpr int axis = Axis;
  template <class Value>
  using result = stored_t<Value>;

  F functor;

  template <int Rank>
  shape<Rank - 1> shape_of(const shape<Rank>& from) const {
    return shape<Rank - 1>{without_axis<Axis>(extents_of(from))};
  }
  bool operator==(const mix_op& other) const { return same_bytes(functor, other.functor); }
};

template <int Axis>
struct cumsum_op {
  static constexpr op_kind kind = op_kind::cumsum;
  static constexpr bool keeps_rows = Axis == -1;
  template <class Value>
  using result = stored_t<Value>;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return from;
  }
  bool operator==(const cumsum_op&) const = default;
};

}  // namespace phasor::detail
