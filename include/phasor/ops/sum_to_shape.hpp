// The adjoint of a broadcast whose axes are only known at run time.
#pragma once
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

template <int Rank>
struct sum_to_shape_op : reducing<add_up> {
  static constexpr const char* name = "the sum over a broadcast";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::repeatedly, .result = gives::whole_result};

  shape<Rank> extents;

  shape<Rank> shape_of(const shape<Rank>& from) const {
    if (broadcast(name, from, extents) != from)
      fail<shape_error>({name, ": the shape ", extents, " does not broadcast to the shape ", from});
    return extents;
  }
  bool operator==(const sum_to_shape_op&) const = default;

  template <class E>
  bool changes_nothing(const E& e) const {
    return operand_of(e).shape() == extents;
  }

  template <class Run, class E, class V>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const memory_evaluator<V, Rank>& terms) const {
    sum_from<-1>(run, to, extents_of(operand_of(e).shape()), terms);
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return broadcast_to(g, x.shape());
  }

 private:
  // An axis at a time, from the last to the first.
  template <int Axis, class Run, class V>
  void sum_from(Run& run, const destination<Rank, V>& to, coords<Rank> left, memory_evaluator<V, Rank> terms) const {
    if (left[Axis] != extents[Axis]) {
      coords<Rank> summed = filled<Rank>(1);
      summed[Axis] = std::exchange(left[Axis], 1);
      if (left == to.extents) return reduce_in_passes<axis_bit(Axis)>(run, to, summed, terms);
      const strided<V, Rank> partial = run.template scratch<V>(left);
      reduce_in_passes<axis_bit(Axis)>(run, destination<Rank, V>{left, {{partial}}}, summed, terms);
      terms = {{partial.data, partial.strides, partial.origin}};
    }
    if constexpr (Axis > -Rank) sum_from<Axis - 1>(run, to, left, terms);
    else run.pointwise(to, terms);
  }
};

// x summed along each axis where `extents` has 1.
template <class X, int Rank>
auto sum_to_shape(const X& x, const shape<Rank>& extents) {
  return make_node(sum_to_shape_op<Rank>{{}, extents}, x);
}

}  // namespace phasor::detail
