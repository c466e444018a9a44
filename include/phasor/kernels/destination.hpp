// Where a kernel writes: one array, or several of one shape for tied results.
#pragma once
#include <phasor/fft/layout.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

// Adjacent elements that move in one access.
template <class T, int Width>
struct alignas(Width > 1 && Width * sizeof(T) <= 16 ? Width * alignof(T) : alignof(T)) packet {
  T values[Width];
};

// Writes element(0) to element(Width - 1) at an address that is aligned for them.
template <int Width, class T, class F>
PHASOR_DETAIL_DEVICE void store_packet(T* to, const F& element) {
  packet<T, Width> together;
  PHASOR_DETAIL_UNROLL
  for (int i = 0; i < Width; ++i) together.values[i] = convert<T>(element(i));
  *reinterpret_cast<packet<T, Width>*>(to) = together;
}

// Lays a fragment out in a row that is aligned for its packets.
template <class T, class V, class Layout>
PHASOR_DETAIL_DEVICE void store_packets(T* row, const Layout& layout, const fragment<V, Layout>& part) {
  for_each_owned<Layout::width>(layout, [&](int slot, place position) {
    store_packet<Layout::width>(position.in(row), [&](int i) { return part[slot + i]; });
  });
}

template <class T, int Rank, class V, class Layout>
PHASOR_DETAIL_DEVICE void store_fragment(const strided<T, Rank>& to, const coords<Rank>& start, const Layout& layout,
                                         const fragment<V, Layout>& part) {
  constexpr int width = Layout::width;
  using unit = packet<T, width>;
  T* const row = to.address(start);
  const bool whole_packets =
      width == 1 || (layout.extent() % width == 0 && reinterpret_cast<std::uintptr_t>(row) % alignof(unit) == 0);
  if (to.has_unit_stride() && whole_packets) {
    // Where nvcc knows the thread's range, it splits the first packet in two.
    store_packets(row, width == 1 ? layout : unhoisted(layout), part);
  } else {
    const index_t stride = to.strides[-1];
    for_each_owned(unhoisted(layout), [&](int slot, place position) {
      (row + position.base * stride)[position.offset * stride] = convert<T>(part[slot]);
    });
  }
}

template <int Rank, class... T>
struct destination {
  static constexpr int rank = Rank;
  coords<Rank> extents;
  pack<strided<T, Rank>...> arrays;

  // Calls f(array, pick), where pick(value) is that array's part of a value.
  template <class F>
  PHASOR_DETAIL_INLINE void for_each_array(const F& f) const {
    unrolled<sizeof...(T)>([&](auto index) {
      constexpr int i = decltype(index)::value;
      f(item<i>(arrays), [](const auto& value) {
        if constexpr (sizeof...(T) == 1) return value;
        else return item<i>(value);
      });
    });
  }

  // The same arrays, with positions counted from `start`, so that a loop does not work that out for each element.
  PHASOR_DETAIL_INLINE destination counted_from(const coords<Rank>& start) const {
    return arrays.apply(
        [&](const strided<T, Rank>&... to) { return destination{extents, {{{to.address(start), to.strides}}...}}; });
  }

  template <class V>
  PHASOR_DETAIL_INLINE void store(const coords<Rank>& position, const V& value) const {
    for_each_array(
        [&]<class To>(const strided<To, Rank>& to, auto pick) { *to.address(position) = convert<To>(pick(value)); });
  }

  template <class V, class Layout>
  PHASOR_DETAIL_DEVICE void store(const coords<Rank>& start, const Layout& layout,
                                  const fragment<V, Layout>& part) const {
    for_each_array([&](const auto& to, auto pick) {
      using picked = decltype(pick(part[0]));
      store_fragment(to, start, layout, make_fragment<picked, Layout>([&](int slot) { return pick(part[slot]); }));
    });
  }
};

}  // namespace phasor::detail
