// Elementwise work on arrays alone. It does not see positions, so contiguous axes can be merged into one long row, and
// aligned rows can move 16 bytes at a time.
#pragma once
#include <cstdlib>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/evaluator_parts.hpp>

namespace phasor::detail {

template <class T>
concept packable = std::is_default_constructible_v<T> && std::is_copy_assignable_v<T>;

// The size of E's largest stored element; or 0 if E has more than maps of arrays and numbers, or a value that a packet
// cannot hold.
template <class E>
inline constexpr std::size_t widest_element = 0;
template <class T>
inline constexpr std::size_t widest_element<scalar_evaluator<T>> = 1;
template <class E>
  requires is_array<E>
inline constexpr std::size_t widest_element<E> = sizeof(*std::declval<E>().memory.data);
template <class V, class F, class... Operands>
inline constexpr std::size_t widest_element<map_evaluator<V, F, Operands...>> = [] {
  std::size_t widest = 1;
  ((widest = greater(widest, widest_element<Operands>)), ...);
  return ((widest_element<Operands> > 0 && packable<typename Operands::value_type>) && ...) ? widest : 0;
}();

template <class E>
concept maps_arrays = widest_element<E> > 0;

// How many elements of each array move together.
template <class Destination, class E>
inline constexpr int packet_width = 1;
template <int Rank, class... T, maps_arrays E>
inline constexpr int packet_width<destination<Rank, T...>, E> = [] {
  std::size_t widest = widest_element<E>;
  ((widest = greater(widest, sizeof(T))), ...);
  return static_cast<int>(clamped<index_t>(floor_pow2(static_cast<index_t>(16 / widest)), 1, 8));
}();

template <class E>
concept array_with_axes = requires { requires !std::is_same_v<decltype(E::memory.strides), coords<0>>; };

// Whether test(array) holds for each of the destination's arrays, and each of e's that has axes.
template <class Destination, class E, class Test>
bool all_arrays(const Destination& to, const E& e, const Test& test) {
  const auto fails = [&]<class T, int Rank>(const strided<T, Rank>& array) {
    if constexpr (Rank == 0) return false;
    else return !test(array);
  };
  return !any_array(e, fails) && !to.arrays.apply([&](const auto&... array) { return (fails(array) || ...); });
}

// Puts the axes in the order in which the destination has them in memory, if every array has them all.
template <int Rank, class... T, maps_arrays E>
void sort_axes(destination<Rank, T...>& to, E& e) {
  if (!all_arrays(to, e, []<class Element, int Own>(const strided<Element, Own>& /*array*/) { return Own == Rank; }))
    return;
  const auto stride = [&](int axis) {
    return to.extents[axis] == 1 ? INT64_MAX : std::abs(item<0>(to.arrays).strides[axis]);
  };
  for (int sorted = 1; sorted < Rank; ++sorted) {
    for (int axis = sorted; axis > 0 && stride(axis - 1) < stride(axis); --axis) {
      const auto exchange = [&](auto& values) { std::swap(values.at[axis - 1], values.at[axis]); };
      exchange(to.extents);
      unrolled<sizeof...(T)>([&](auto nth) { exchange(item<decltype(nth)::value>(to.arrays).strides); });
      for_each_evaluator(e, [&]<class Part>(Part& part) {
        if constexpr (requires { part.memory.strides = coords<Rank>{}; } && array_with_axes<Part>)
          exchange(part.memory.strides);
      });
    }
  }
}

// The last axes as one row, as far as every array goes on from one row's end to the next one's start.
template <class Destination, class E>
Destination with_merged_axes(Destination to, [[maybe_unused]] const E& e) {
  if constexpr (maps_arrays<E>) {
    for (int axis = -2; axis >= -Destination::rank; --axis) {
      const auto goes_on = [&](const auto& array) {
        return trailing<Destination::rank>(array.strides)[axis] == to.extents[-1] * array.strides[-1];
      };
      if (to.extents[axis] > 1 && !all_arrays(to, e, goes_on)) break;
      to.extents[-1] *= std::exchange(to.extents[axis], 1);
    }
  }
  return to;
}

template <int Width, class Destination, class E>
bool rows_are_packets([[maybe_unused]] const Destination& to, [[maybe_unused]] const E& e) {
  const auto is_aligned = [&]<class T, int Rank>(const strided<T, Rank>& array) {
    // A tile's origin may lie before its memory, so this is not pointer arithmetic.
    std::uintptr_t offsets = reinterpret_cast<std::uintptr_t>(array.data) + array.origin * sizeof(T);
    for (int axis = -Rank; axis < -1; ++axis)
      if (to.extents[axis] > 1) offsets |= array.strides[axis] * sizeof(T);
    return array.has_unit_stride() && offsets % alignof(packet<T, Width>) == 0;
  };
  if constexpr (Width == 1) return false;
  else return all_arrays(to, e, is_aligned);
}

// `Width` elements from a position that is a multiple of that.
template <int Width, class E, int R, class V = typename E::value_type>
PHASOR_DETAIL_DEVICE packet<V, Width> packet_at(const E& e, const coords<R>& position) {
  packet<V, Width> result;
  const auto fill = [&](const auto& element) {
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < Width; ++i) result.values[i] = element(i);
  };
  if constexpr (requires { e.operands; }) {
    const auto map = [&](const auto&... from) { fill([&](int i) { return call<V>(e.functor, from.values[i]...); }); };
    e.operands.apply([&](const auto&... from) { map(packet_at<Width>(from, position)...); });
  } else if constexpr (array_with_axes<E>) {
    using Stored = std::remove_cvref_t<decltype(*e.memory.data)>;
    const auto stored = *reinterpret_cast<const packet<Stored, Width>*>(e.memory.address(position));
    fill([&](int i) { return convert<V>(stored.values[i]); });
  } else {
    fill([&](int /*i*/) { return e.at(position); });
  }
  return result;
}

}  // namespace phasor::detail
