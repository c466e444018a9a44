// Elements of a row that meets no edge of any view, whatever its stride. Without the views' branches, loads can
// overlap.
//   is_interior(e, start, count)    whether `count` elements from `start` on are such a row
//   interior_at(e, position)        one of them
#pragma once
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class E, int R>
PHASOR_DETAIL_DEVICE bool is_interior(const E& /*e*/, const coords<R>& /*start*/, int /*count*/) {
  return true;
}
template <class E, int R>
PHASOR_DETAIL_DEVICE auto interior_at(const E& e, const coords<R>& position) {
  return e.at(position);
}

template <class Real, int R>
PHASOR_DETAIL_DEVICE bool is_interior(const table_evaluator<Real>& e, const coords<R>& /*start*/, int /*count*/) {
  return !e.broadcasts;
}
template <class Real, int R>
PHASOR_DETAIL_DEVICE Real interior_at(const table_evaluator<Real>& e, const coords<R>& position) {
  return e.values[position[-1]];
}

template <class V, class F, class... Operands, int R>
PHASOR_DETAIL_DEVICE bool is_interior(const map_evaluator<V, F, Operands...>& e, const coords<R>& start, int count) {
  return e.operands.apply([&](const Operands&... from) { return (is_interior(from, start, count) && ...); });
}
template <class V, class F, class... Operands, int R>
PHASOR_DETAIL_DEVICE V interior_at(const map_evaluator<V, F, Operands...>& e, const coords<R>& position) {
  return e.operands.apply([&](const Operands&... from) { return call<V>(e.functor, interior_at(from, position)...); });
}

// An affine map is the same for all its elements, and so has no branch to leave out.
template <class Map>
concept may_have_edges = !requires { requires Map::is_affine; };

template <may_have_edges Map, class Operand, int R>
PHASOR_DETAIL_DEVICE bool is_interior(const view_evaluator<Map, Operand>& e, const coords<R>& start, int count) {
  return e.map.is_run(start, count) && is_interior(item<0>(e.operands), e.map.run_source(start), count);
}
template <may_have_edges Map, class Operand, int R>
PHASOR_DETAIL_DEVICE auto interior_at(const view_evaluator<Map, Operand>& e, const coords<R>& position) {
  return stored_t<typename Operand::value_type>{interior_at(item<0>(e.operands), e.map.run_source(position))};
}

}  // namespace phasor::detail
