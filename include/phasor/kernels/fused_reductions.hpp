// The reductions that a group does without leaving the row kernel: over its row, along it, and over channels.
#pragma once
#include <phasor/core/compensated.hpp>
#include <phasor/expr/index_maps.hpp>
#include <phasor/kernels/fragments.hpp>

namespace phasor::detail {

// The operand is taken in the layout `Held`, whose size is exactly its width if `Exact`.
template <class V, class F, class Held, bool Exact, class Operand>
struct row_reduce_evaluator {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr bool is_fused = true;
  static constexpr const char* step_name = "reduction";
  F functor;
  V identity;
  index_t width;
  pack<Operand> operands;
};

template <class V, class F, class Held, bool Exact, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const row_reduce_evaluator<V, F, Held, Exact, Operand>& e,
                                                     const Row& row, const Layout& /*layout*/) {
  const auto combine = [&](const V& a, const V& b) { return call<V>(e.functor, a, b); };
  V total = e.identity;
  const auto include = [&](const auto& held) {
    const auto part = fetch(item<0>(e.operands), row, held);
    PHASOR_DETAIL_UNROLL
    for (int slot = 0; slot < Held::slots; ++slot)
      if (held.owns(slot)) total = combine(total, part[slot]);
  };
  const Held whole{row.group.thread};
  if constexpr (Exact) {
    include(whole);
  } else {
    PHASOR_DETAIL_ROLLED
    for (index_t start = 0; start < e.width; start += Held::size) {
      const auto count = static_cast<int>(lesser<index_t>(Held::size, e.width - start));
      include(remapped<clipped<Held>, slice_map<-1>>{{whole, count}, {{}, start, 1, count}});
    }
  }
  total = row.group.combine_all(total, combine);
  return make_fragment<V, Layout>([&](int /*slot*/) { return total; });
}

template <class V, class Held, class Operand>
struct row_cumsum_evaluator {
  using value_type = V;
  static constexpr bool is_fused = true;
  static constexpr const char* step_name = "cumsum";
  pack<Operand> operands;
};

// Each thread sums a stretch of the row, learns the sum of the stretches before it, and then writes its running sums.
template <class V, class Held, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const row_cumsum_evaluator<V, Held, Operand>& e, const Row& row,
                                                     const Layout& layout) {
  const auto& g = row.group;
  V* const line = g.publish(converted<V>(fetch(item<0>(e.operands), row, Held{g.thread})));
  constexpr int stretch = ceil_div(Held::size, Row::design::threads) | 1;  // odd, to keep clear of bank conflicts
  const int begin = lesser(g.thread * stretch, Held::size), end = lesser(begin + stretch, Held::size);
  compensated<V> own{}, before{};
  for (int i = begin; i < end; ++i) own.add(line[i]), line[i] = own;
  g.sync();
  for (int last = stretch - 1; last < begin; last += stretch) before.add(line[last]);
  g.sync();
  for (int i = begin; i < end; ++i) line[i] = wrapping_add(line[i], static_cast<V>(before));
  g.sync();
  return make_fragment<V, Layout>([&](int slot) { return line[layout.position(slot)]; });
}

template <class V, int Axis, class F, class Operand>
struct mix_evaluator {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr bool is_fused = true;
  static constexpr const char* step_name = "reduction over channels";
  F functor;
  V identity;
  int channels;
  pack<Operand> operands;
};

template <class V, int Axis, class F, class Operand, class Row, class Layout>
PHASOR_DETAIL_DEVICE fragment<V, Layout> fetch_fused(const mix_evaluator<V, Axis, F, Operand>& e, const Row& row,
                                                     const Layout& layout) {
  auto total = make_fragment<V, Layout>([&](int /*slot*/) { return e.identity; });
  PHASOR_DETAIL_ROLLED
  for (int channel = 0; channel < e.channels; ++channel) {
    const auto start = with_axis<Axis>(row.start, channel);
    const auto part = fetch(item<0>(e.operands), row_context{row.group, start}, layout);
    total = make_fragment<V, Layout>([&](int slot) { return call<V>(e.functor, total[slot], V{part[slot]}); });
  }
  return total;
}

}  // namespace phasor::detail
