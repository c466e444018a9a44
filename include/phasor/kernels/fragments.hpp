// Evaluation a row at a time: each evaluator hands its parent a fragment, in the layout that the parent asks for.
//
// A fused evaluator can give only its own layout, or the start of it. It has an overload of `fetch_fused`.
#pragma once
#include <phasor/fft/group_fft.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class E, class Layout>
using fragment_of = fragment<typename E::value_type, Layout>;

// The row being evaluated. `start` has an index for each axis outside the frame, and then a 0.
template <class Group, int Rank>
struct row_context {
  using design = typename Group::design;
  static constexpr int rank = Rank;
  const Group& group;
  const coords<Rank>& start;
  std::byte* slots;  // the group's memory for the steps of a row_program
};

// Where a group is in its run of rows. Steps before 0 are the halo.
struct run_step {
  int index, first, last;

  PHASOR_DETAIL_DEVICE bool is_first() const { return index <= first; }               // no earlier row counts
  PHASOR_DETAIL_DEVICE bool is_owned() const { return index >= 0 && index <= last; }  // this group writes the row
};

template <class E, int Rank, class Layout>
PHASOR_DETAIL_DEVICE fragment_of<E, Layout> load_run(const E& e, const coords<Rank>& start, const Layout& layout) {
  const auto element = e.run(start);
  const Layout here = unhoisted(layout);
  return make_fragment<typename E::value_type, Layout>([&](int slot) { return element(here.position(slot)); });
}

// A column has no runs, so there the general path is the common one.
template <class Layout>
concept column_layout = Layout::design::takes_columns;

// Edges, strides and broadcasts: each element finds its own address.
template <class E, int Rank, class Layout>
PHASOR_DETAIL_DEVICE fragment_of<E, Layout> load_each(const E& e, const coords<Rank>& start, const Layout& layout) {
  const auto element = [&](int slot) { return e.at(along_row(start, layout.position(slot))); };
  if constexpr (column_layout<Layout>) return make_fragment<typename E::value_type, Layout>(element);
  else return make_fragment_in_batches<typename E::value_type, Layout>(element);
}

// One branch for a whole subtree and a whole row, so that interior rows take plain loads with constant offsets.
template <class E, int Rank, class Layout>
PHASOR_DETAIL_DEVICE fragment_of<E, Layout> load_fragment(const E& e, const coords<Rank>& start, const Layout& layout) {
  if constexpr (!column_layout<Layout>)
    if (e.is_run(start, layout.extent())) return load_run(e, start, layout);
  return load_each(e, start, layout);
}

// Whether a block may load E's rows together, as turn.hpp describes.
template <class E, class Row, class Layout>
concept may_load_turned = requires(const E& e, const Row& row, const Layout& layout) { turns_to_load(e, row, layout); };

// Every thread of the block must get here together.
template <class E, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment_of<E, Layout> fetch(const E& e, const Row& row, const Layout& layout) {
  if constexpr (fused<E>) {
    return fetch_fused(e, row, layout);
  } else {
    if constexpr (may_load_turned<E, Row, Layout>)
      if (turns_to_load(e, row, layout)) return load_turned(e, row, layout, layout.extent());
    return load_fragment(e, row.start, layout);
  }
}

// The same slots, as another type or under a clipped layout.
template <class To, class Wanted, class V, class Layout>
PHASOR_DETAIL_DEVICE fragment<To, Wanted> converted(const fragment<V, Layout>& part) {
  static_assert(std::is_same_v<Wanted, Layout> || std::is_same_v<Wanted, clipped<Layout>>);
  return make_fragment<To, Wanted>([&](int slot) { return convert<To>(part[slot]); });
}

// ---- Maps over transforms.

template <class E>
inline constexpr bool reads_memory = false;
template <class T, int Rank>
inline constexpr bool reads_memory<memory_evaluator<T, Rank>> = Rank > 1;

template <bool Now, class E, class Row, class Layout>
PHASOR_DETAIL_DEVICE void fetch_if(fragment_of<E, Layout>& part, const E& e, const Row& row, const Layout& layout) {
  if constexpr (Now) part = fetch(e, row, layout);
}

template <class V, class F, int... Is, class... Operands, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_mapped(
    const F& functor, const indexed_pack<std::integer_sequence<int, Is...>, Operands...>& operands, const Row& row,
    const Layout& layout) {
  // A stored mask is loaded before the transform that it multiplies, which hides its latency, if it is small enough
  // to wait in registers. Windows come from cache, so they are loaded last.
  constexpr std::size_t stored = ((reads_memory<Operands> ? sizeof(fragment_of<Operands, Layout>) : 0) + ...);
  constexpr bool early = stored <= sizeof(point_fragment<typename Row::design>) * (column_layout<Layout> ? 4 : 3) / 4;
  pack<fragment_of<Operands, Layout>...> parts;
  (fetch_if<(early && reads_memory<Operands>)>(item<Is>(parts), item<Is>(operands), row, layout), ...);
  (fetch_if<fused<Operands>>(item<Is>(parts), item<Is>(operands), row, layout), ...);
  (fetch_if<(!fused<Operands> && !(early && reads_memory<Operands>))>(item<Is>(parts), item<Is>(operands), row, layout),
   ...);
  return make_owned_fragment<V>(layout, [&](int slot) { return call<V>(functor, item<Is>(parts)[slot]...); });
}

template <class V, class F, class... Operands, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const map_evaluator<V, F, Operands...>& e, const Row& row,
                                                     const Layout& layout) {
  return fetch_mapped<V>(e.functor, e.operands, row, layout);
}

}  // namespace phasor::detail
