// Filterbanks with more bands than a fused group has places for. A bank's type does not say how many it has.
//
// Where each result needs only its own band, as in log-mel, the same kernel runs on one range of bands after another.
// Only a formula that reads across the bands, such as their DCT, needs other kernels to fall back on.
#pragma once
#include <phasor/kernels/destination.hpp>
#include <phasor/plan/regions.hpp>

namespace phasor::detail {

template <class E>
concept fused_bank = std::is_same_v<typename E::op_type, banded_op<widening::seldom>> && transform_count<E> > 0;

template <class E>
inline constexpr bool holds_bank = false;
template <class Op, class... Operands>
inline constexpr bool holds_bank<node<Op, Operands...>> =
    fused_bank<node<Op, Operands...>> || (holds_bank<Operands> || ...);

// Whether E is elementwise work on banks' results, and on values that are the same for all of a row.
template <class E>
inline constexpr bool keeps_bands_apart = false;
template <class Op, class... Operands>
inline constexpr bool keeps_bands_apart<node<Op, Operands...>> =
    fused_bank<node<Op, Operands...>> || node<Op, Operands...>::rank == 0 || std::is_same_v<Op, view_op<insert_map<-1>>>
        ? !(holds_bank<Operands> || ...)
        : Op::kind == op_kind::elementwise && (keeps_bands_apart<Operands> && ...);

template <class E>
bool has_too_many_bands(const E& e) {
  bool found = false;
  for_each_node(e, [&]<class N>(const N& part) {
    if constexpr (fused_bank<N>) found = found || part.extent(-1) > layout_of<N, true>::size;
  });
  return found;
}

// A lone band is broadcast, and so belongs to every range.
template <class E>
E with_bands(const E& e, index_t first, index_t count) {
  if constexpr (fused_bank<E>) {
    if (e.extent(-1) == 1) return e;
    return make_node(typename E::op_type{rows_of(e.op.matrix, first, count)}, operand_of(e));
  } else if constexpr (holds_bank<E>) {
    return rebuild(e, [&](const auto& from) { return with_bands(from, first, count); });
  } else {
    return e;
  }
}

// Calls store(part of the destination, part of e) for each range of bands that fits a group, or else once for all of e.
template <int Rank, class... T, class E, class Store>
void for_each_band_range(const destination<Rank, T...>& to, const E& e, const Store& store) {
  if constexpr (holds_bank<E> && keeps_bands_apart<E>) {
    constexpr index_t most = sink_layout<E>::size;
    for (index_t first = 0; first < to.extents[-1]; first += most) {
      destination<Rank, T...> part = to;
      part.extents[-1] = lesser(most, to.extents[-1] - first);
      unrolled<sizeof...(T)>([&](auto index) {
        auto& array = item<decltype(index)::value>(part.arrays);
        if (array.data) array.data += first * array.strides[-1];
      });
      store(part, with_bands(e, first, part.extents[-1]));
    }
  } else {
    store(to, e);
  }
}

}  // namespace phasor::detail
