// Asks L2 for the memory that a row of an evaluator will read: `count` elements from `start`, shared among a group.
#pragma once
#include <phasor/kernels/row_program.hpp>

namespace phasor::detail {

PHASOR_DETAIL_DEVICE void prefetch_line(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
#else  // a read, which lets the emulator's sanitizer check the address
  [[maybe_unused]] const char byte = *static_cast<const volatile char*>(address);
#endif
}

// It is only a hint, so what is not plainly a stretch of memory is left out.
template <class E, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const E& /*e*/, const Group& /*g*/, const coords<R>& /*start*/, int /*count*/) {}

template <class T, int Rank, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const memory_evaluator<T, Rank>& e, const Group& g, const coords<R>& start,
                                   int count) {
  constexpr int line = ceil_div<int>(128, sizeof(T));
  if (!e.memory.has_unit_stride()) return;
  const T* const first = e.memory.address(start);
  PHASOR_DETAIL_ROLLED
  for (int i = g.thread * line; i < count; i += Group::threads * line) prefetch_line(first + i);
}

template <class V, class F, class... Operands, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const map_evaluator<V, F, Operands...>& e, const Group& g, const coords<R>& start,
                                   int count) {
  unrolled<sizeof...(Operands)>([&](auto i) { prefetch(item<decltype(i)::value>(e.operands), g, start, count); });
}

template <class Map, class Operand, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const view_evaluator<Map, Operand>& e, const Group& g, const coords<R>& start,
                                   int count) {
  if (e.map.is_run(start, count)) prefetch(item<0>(e.operands), g, e.map.run_source(start), count);
}

// All that a program's transforms will read for one row.
template <class Root, class... Steps, class Group, int R>
PHASOR_DETAIL_DEVICE void prefetch(const row_program<Root, Steps...>& program, const Group& g, const coords<R>& start) {
  program.for_each_fused([&]<class E>(const E& e) { prefetch(e, g, start, layout_of<E>::size); });
}

}  // namespace phasor::detail
