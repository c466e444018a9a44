// Finds, on the host, the axes along which an evaluator's arrays lie densest in memory. Adjacent threads should go
// along those. It decides only speed, so an evaluator without an overload of `densest_axes` is simply left out.
#pragma once
#include <cstdlib>
#include <phasor/kernels/destination.hpp>

namespace phasor::detail {

// A position and its neighbour along each of a stage's `Axes` axes, as the views above an evaluator have moved them.
template <int Axes, int Rank>
struct probe {
  coords<Rank> origin, neighbours[Axes];
};

// A third of the way along each axis, away from padding at the ends and from an fftshift's seam in the middle.
template <int Rank>
probe<Rank, Rank> probe_within(const coords<Rank>& extents) {
  probe<Rank, Rank> at{};
  for (int axis = 0; axis < Rank; ++axis) at.origin[axis] = extents[axis] / 3;
  for (int axis = 0; axis < Rank; ++axis) {
    at.neighbours[axis] = at.origin;
    at.neighbours[axis][axis] += extents[axis] > 1;
  }
  return at;
}

// An array that is broadcast along the row, or along all else, is small beside the others and has no say.
template <int Rank, int Axes, int R>
axis_set densest_axis(const coords<Rank>& strides, const probe<Axes, R>& at) {
  const auto stride = [&](int axis) {
    return std::abs(dot(at.neighbours[Axes + axis], strides) - dot(at.origin, strides));
  };
  int densest = -1;
  bool has_rows = false;
  for (int axis = -2; axis >= -Axes; --axis) {
    if (stride(axis) == 0) continue;
    has_rows = true;
    if (stride(axis) < stride(densest)) densest = axis;
  }
  return has_rows && stride(-1) != 0 ? axis_bit(densest) : 0;
}

// The overloads take pointers, so that an evaluator finds its base's before this one.
template <int Axes, int R>
axis_set densest_axes(const void* /*e*/, const probe<Axes, R>& /*at*/) {
  return 0;
}

template <class T, int Rank, int Axes, int R>
axis_set densest_axes(const memory_evaluator<T, Rank>* e, const probe<Axes, R>& at) {
  return densest_axis(e->memory.strides, at);
}

template <class V, class F, class... Operands, int Axes, int R>
axis_set densest_axes(const map_evaluator<V, F, Operands...>* e, const probe<Axes, R>& at) {
  return e->operands.apply([&](const Operands&... from) { return (densest_axes(&from, at) | ...); });
}

template <class Map, class Operand, int Axes, int R>
axis_set densest_axes(const view_evaluator<Map, Operand>* e, const probe<Axes, R>& at) {
  if (!e->map.covers(at.origin)) return 0;
  probe<Axes, R - Map::added_axes> moved{e->map.run_source(at.origin), {}};
  for (int axis = 0; axis < Axes; ++axis) moved.neighbours[axis] = e->map.run_source(at.neighbours[axis]);
  return densest_axes(&item<0>(e->operands), moved);
}

template <int Rank, class... T>
axis_set densest_axes(const destination<Rank, T...>& to) {
  const auto at = probe_within(to.extents);
  return to.arrays.apply([&](const strided<T, Rank>&... array) { return (densest_axis(array.strides, at) | ...); });
}

}  // namespace phasor::detail
