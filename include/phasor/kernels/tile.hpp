// The buffers that hold a value for a tile of rows, and are read like memory.
#pragma once
#include <phasor/core/error.hpp>
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

// A buffer's share of each row of a tile. Whole multiples of 16 bytes keep all the buffers aligned.
template <class V>
index_t tile_row_bytes(index_t elements) {
  return checked_size("fft", elements, sizeof(V), 15) / 16 * 16;
}

template <class V, int Rank>
struct buffer_evaluator : memory_evaluator<V, Rank> {
  index_t row_offset;  // the bytes of the buffers before it, for each row; -1 if it is an array stored beforehand
  index_t pitch;       // elements from one row to the next
};

// Points each buffer in e at a tile with room for `capacity` rows, from row `first` on.
template <class E>
void point_at_tile(E& e, std::byte* buffers, index_t capacity, index_t first) {
  for_each_evaluator(e, [&]<class Part>(Part& part) {
    if constexpr (requires { part.row_offset; }) {
      if (part.row_offset < 0 || !buffers) return;
      part.memory.data = reinterpret_cast<decltype(part.memory.data)>(buffers + part.row_offset * capacity);
      part.memory.origin = -first * part.pitch;
    }
  });
}

template <class E>
inline constexpr bool reads_tile = [] {
  if constexpr (requires { E::operands; }) return reads_tile<decltype(E::operands)>;
  else return requires { E::row_offset; };
}();
template <class Indices, class... Es>
inline constexpr bool reads_tile<indexed_pack<Indices, Es...>> = (reads_tile<std::remove_const_t<Es>> || ...);

}  // namespace phasor::detail
