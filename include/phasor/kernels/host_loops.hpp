// The host's counterpart of the pointwise kernel.
#pragma once
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

inline constexpr int host_chunk = 1024;  // elements

// Calls f(i, element i of the row from `start` on) for i in [begin, end).
template <class E, int Rank, class F>
void for_each_element(const E& e, const coords<Rank>& start, int begin, int end, const F& f) {
  if (e.is_run(start, end)) {
    const auto element = e.run(start);
    for (int i = begin; i < end; ++i) f(i, element(place{i, 0}));
  } else {
    for (int i = begin; i < end; ++i) f(i, e.at(along_row(start, i)));
  }
}

template <class Destination, class E, int Rank>
void store_chunk(const Destination& to, const E& e, const coords<Rank>& start, int count) {
  for_each_element(e, start, 0, count, [&](int i, const auto& value) { to.store(along_row(start, i), value); });
}

template <class Destination, class V, class Envelope, class Frames, int Rank>
void store_chunk(const Destination& to, const gather_evaluator<V, Envelope, Frames>& e, const coords<Rank>& start,
                 int count) {
  if (!e.is_interior(start, count)) {
    for (int i = 0; i < count; ++i) to.store(along_row(start, i), e.at(along_row(start, i)));
    return;
  }
  V sums[host_chunk]{};
  e.for_each_frame(start, count, [&](const coords<Rank + 1>& frame, int shift) {
    const int end = lesser(static_cast<int>(e.geometry.width), count + shift);
    for_each_element(item<0>(e.operands), frame, greater(shift, 0), end,
                     [&](int i, const auto& term) { sums[i - shift] = sums[i - shift] + term; });
  });
  for (int i = 0; i < count; ++i) to.store(along_row(start, i), sums[i]);
}

// Takes its arguments by value, so that the compiler knows that no store changes them.
template <class Destination, class Source>
[[gnu::flatten]] void evaluate_on_this_thread(const Destination to, const Source source, element_range range) {
  const chunking<Destination::rank> chunks{to.extents, range, host_chunk};
  for (index_t index = 0; index < chunks.size(); ++index) {
    const auto [start, count] = chunks.get(index, to.extents);
    store_chunk(to, source, start, count);
  }
}

}  // namespace phasor::detail
