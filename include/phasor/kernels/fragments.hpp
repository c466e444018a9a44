// Evaluation a row at a time: each evaluator hands its parent a fragment, in the layout that the parent asks for.
#pragma once
#include <phasor/expr/index_maps.hpp>
#include <phasor/fft/group_fft.hpp>
#include <phasor/fft/kind.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

template <class E, class Layout>
using fragment_of = fragment<typename E::value_type, Layout>;

// Positions that an index view has moved, in no particular order.
template <class Layout, class Map>
struct remapped : Layout {
  Map map;

  PHASOR_DETAIL_DEVICE index_t position(int slot) const { return map.source(coords<1>{{Layout::position(slot)}})[0]; }
};

template <class Layout>
inline constexpr bool is_remapped = false;
template <class Layout, class Map>
inline constexpr bool is_remapped<remapped<Layout, Map>> = true;

// The row being evaluated, with the fragments of the shared values that are in scope.
template <class Group, int Rank>
struct row_context {
  using design = typename Group::design;
  const Group& group;
  const coords<Rank>& start;
};
template <class Group, int Rank>
row_context(const Group&, const coords<Rank>&) -> row_context<Group, Rank>;

template <class Outer, class Fragment>
struct sharing_context : Outer {
  const Fragment& shared;
};

template <int ScopesOut, class Outer, class Fragment>
PHASOR_DETAIL_DEVICE const auto& shared_value(const sharing_context<Outer, Fragment>& row) {
  if constexpr (ScopesOut == 0) return row.shared;
  else return shared_value<ScopesOut - 1>(static_cast<const Outer&>(row));
}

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
  if constexpr (!is_remapped<Layout> && !column_layout<Layout>)
    if (e.is_run(start, layout.extent())) return load_run(e, start, layout);
  return load_each(e, start, layout);
}

// Every thread of the warp or block must get here together if `e` is fused.
template <class E, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment_of<E, Layout> fetch(const E& e, const Row& row, const Layout& layout) {
  if constexpr (fused<E>) return fetch_fused(e, row, layout);
  else return load_fragment(e, row.start, layout);
}

// Free when the parent wants the layout that the values are in, or its start; otherwise through shared memory.
template <class Group, class V, class Held, class Wanted>
PHASOR_DETAIL_DEVICE fragment<V, Wanted> in_layout(const Group& g, const fragment<V, Held>& part,
                                                   const Wanted& wanted) {
  if constexpr (std::is_same_v<Wanted, Held> || std::is_same_v<Wanted, clipped<Held>>) {
    return make_fragment<V, Wanted>([&](int slot) { return part[slot]; });
  } else {
    const V* const row = g.publish(part);
    const Wanted rare = unhoisted(wanted);
    return make_fragment<V, Wanted>([&](int slot) { return row[rare.position(slot)]; });
  }
}

// ---- Transforms.

template <fft_kind Kind, class Design>
using input_layout =
    std::conditional_t<Kind == fft_kind::rfft, sample_layout<Design>,
                       std::conditional_t<Kind == fft_kind::irfft, bin_layout<Design>, point_layout<Design>>>;
template <fft_kind Kind, class Design>
using output_layout =
    std::conditional_t<Kind == fft_kind::rfft, bin_layout<Design>,
                       std::conditional_t<Kind == fft_kind::irfft, sample_layout<Design>, point_layout<Design>>>;

// `Filled` says that the operand's type alone proves its rows long enough.
template <fft_kind Kind, class Design, bool Filled, class Operand>
struct transform_evaluator {
  using value_type = fft_output_t<Kind, typename Design::real>;
  static constexpr bool is_fused = true;
  typename Design::real scale;
  int supplied;  // how many elements of each input row come from the operand; the rest are zero
  pack<Operand> operands;
};

template <class Input, class V, class Layout>
PHASOR_DETAIL_DEVICE fragment<Input, Layout> converted(const fragment<V, Layout>& part) {
  return make_fragment<Input, Layout>([&](int slot) { return convert<Input>(part[slot]); });
}

// The first `supplied` elements of a row, then zeros.
template <class Input, class E, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<Input, Layout> fetch_padded(const E& e, const Row& row, const Layout& whole,
                                                          int supplied) {
  if constexpr (!fused<E> && column_layout<Layout>) {
    if (supplied == Layout::size) return converted<Input>(load_each(e, row.start, whole));
  } else if constexpr (!fused<E>) {
    if (supplied == Layout::size && e.is_run(row.start, supplied))
      return converted<Input>(load_run(e, row.start, whole));
  }

  fragment<Input, Layout> input{};
  if (supplied == 0) return input;
  const clipped<Layout> start{unhoisted(whole), supplied};
  const auto keep = [&](const auto& part) {
    for_each_owned(start, [&](int slot, place /*position*/) { input[slot] = convert<Input>(part[slot]); });
  };
  if constexpr (fused<E> || column_layout<Layout>) {
    keep(fetch(e, row, start));
  } else if (e.is_run(row.start, supplied)) {  // a short window: predicates cost less than clamped addresses
    const auto element = e.run(row.start);
    for_each_owned(start, [&](int slot, place position) { input[slot] = convert<Input>(element(position)); });
  } else {
    keep(load_each(e, row.start, start));
  }
  return input;
}

template <fft_kind Kind, class Design, bool Filled, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const transform_evaluator<Kind, Design, Filled, Operand>& e, const Row& row,
                                      const Layout& layout) {
  const auto& g = row.group;
  using Input = fft_input_t<Kind, typename Design::real>;
  const input_layout<Kind, Design> whole{g.thread};
  fragment<Input, input_layout<Kind, Design>> input;
  if constexpr (Filled) input = converted<Input>(fetch(item<0>(e.operands), row, whole));
  else input = fetch_padded<Input>(item<0>(e.operands), row, whole, e.supplied);
  if constexpr (Kind == fft_kind::rfft) return in_layout(g, group_rfft(g, input, e.scale), layout);
  else if constexpr (Kind == fft_kind::irfft) return in_layout(g, group_irfft(g, input, e.scale), layout);
  else return in_layout(g, group_fft < Kind == fft_kind::fft ? forward : inverse > (g, input, e.scale), layout);
}

// ---- Maps and index views over transforms.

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
  (fetch_if < early && reads_memory < Operands >> (item<Is>(parts), item<Is>(operands), row, layout), ...);
  (fetch_if<fused<Operands>>(item<Is>(parts), item<Is>(operands), row, layout), ...);
  (fetch_if < !fused<Operands> &&
       !(early && reads_memory<Operands>) > (item<Is>(parts), item<Is>(operands), row, layout),
   ...);
  return make_owned_fragment<V>(layout, [&](int slot) { return call<V>(functor, item<Is>(parts)[slot]...); });
}

template <class V, class F, class... Operands, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const map_evaluator<V, F, Operands...>& e, const Row& row,
                                                     const Layout& layout) {
  return fetch_mapped<V>(e.functor, e.operands, row, layout);
}

template <class Map, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const view_evaluator<Map, Operand>& e, const Row& row, const Layout& layout) {
  using V = typename view_evaluator<Map, Operand>::value_type;
  if (!e.map.reads_operand()) return make_fragment<V, Layout>([&](int /*slot*/) { return e.fill; });
  const auto part = fetch(item<0>(e.operands), row, remapped<Layout, Map>{layout, e.map});
  return make_fragment<V, Layout>(
      [&](int slot) { return e.map.covers(coords<1>{{layout.position(slot)}}) ? V{part[slot]} : e.fill; });
}

template <class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const view_evaluator<prefix_map, Operand>& e, const Row& row,
                                      const Layout& layout) {
  return fetch(item<0>(e.operands), row, layout);
}

// ---- Sharing: a value is computed once, in its own layout, and recalled wherever the body uses it.

template <class Held, class Value, class Body>
struct bind_evaluator {
  using value_type = typename Body::value_type;
  static constexpr bool is_fused = true;
  pack<Value, Body> operands;
};

template <int ScopesOut, class V>
struct recall_evaluator {
  using value_type = V;
  static constexpr bool is_fused = true;
};

template <class Held, class Value, class Body, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const bind_evaluator<Held, Value, Body>& e, const Row& row,
                                      const Layout& layout) {
  const auto shared = fetch(item<0>(e.operands), row, Held{row.group.thread});
  return fetch(item<1>(e.operands), sharing_context<Row, fragment_of<Value, Held>>{row, shared}, layout);
}

template <int ScopesOut, class V, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const recall_evaluator<ScopesOut, V>& /*e*/, const Row& row,
                                                     const Layout& layout) {
  return in_layout(row.group, shared_value<ScopesOut>(row), layout);
}

}  // namespace phasor::detail
