// Tied results of different shapes are assigned one after another, but each must read the destinations as they were.
#pragma once
#include <phasor/expr/resolve.hpp>
#include <phasor/expr/tie.hpp>
#include <phasor/plan/sharing.hpp>
#include <phasor/plan/stage.hpp>

namespace phasor::detail {

// The destination of a last state, which the recurrence may write as it goes.
template <class V, int Rank>
struct awaited : strided<V, Rank> {};

// It may if nothing reads the destination but that recurrence, as its initial state in the first result.
template <class Leaf, class E, class... Es>
void await_state(shared_values& shared, const Leaf& to, const E& e, const tied<Es...>& all) {
  using V = element_t<Leaf>;
  if constexpr (E::needs.gives_state && E::rank == Leaf::rank && std::is_same_v<V, typename E::value_type>) {
    index_t other_reads = all.parts.apply([&](const Es&... es) { return (count_reads(to, es) + ...); });
    const auto discount = [&]<class N>(const N& part) {
      if constexpr (requires { requires std::is_same_v<decltype(part.op.last_state(part)), E>; })
        if (same_values(part.op.last_state(part), e) && is_same_array(to, item<0>(part.operands))) --other_reads;
    };
    for_each_node(item<0>(all.parts), discount);
    discount(e);
    if (other_reads == 0 && to.shape() == e.shape())
      shared.add(shared_values::everywhere, resolved<false>(e, shared.storage()),
                 awaited<V, E::rank>{{to.op.data, to.op.strides}});
  }
}

// Calls assign(destination, e) for each. A result whose destination a later one reads waits in scratch until the end.
template <class Backend, class... Leaves, class... Es, class Assign>
void assign_apart(Backend& backend, shared_values& shared, const tied<Leaves...>& to, const tied<Es...>& from,
                  const Assign& assign) {
  tied<Leaves...> targets = to;
  bool waits[sizeof...(Leaves)]{};
  unrolled<sizeof...(Leaves)>([&](auto index) {
    constexpr int i = decltype(index)::value;
    if constexpr (i > 0) await_state(shared, item<i>(to.parts), item<i>(from.parts), from);
  });
  unrolled<sizeof...(Leaves)>([&](auto index) {
    constexpr int i = decltype(index)::value;
    auto& target = item<i>(targets.parts);
    waits[i] = from.parts.apply([&](const auto&... es) {
      int result = 0;
      return ((result++ > i && reads_from(target, es)) || ...);
    });
    using T = element_t<std::remove_cvref_t<decltype(target)>>;
    if (waits[i]) {
      const auto spare = scratch_leaf<T>(backend, target.shape()).op;
      target.op.data = spare.data;
      target.op.strides = spare.strides;
    }
    assign(target, item<i>(from.parts));
    if constexpr (explaining<Backend>)
      if (waits[i])
        backend.note_scratch("a tied result", target.shape(), sizeof(T), {"a later one", "reads its destination"});
  });
  unrolled<sizeof...(Leaves)>([&](auto index) {
    constexpr int i = decltype(index)::value;
    if (waits[i]) copy_stage(backend, destination_of(item<i>(to.parts)), item<i>(targets.parts));
  });
}

}  // namespace phasor::detail
