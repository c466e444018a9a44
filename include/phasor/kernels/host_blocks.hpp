// Copies a block of elements between two layouts. Where one is the other's transpose, it goes a square at a time
// through the vector registers, so that both sides move whole vectors.
#pragma once
#include <phasor/core/host_loop.hpp>
#include <phasor/fft/lanes.hpp>

namespace phasor::detail {

// Rows and columns in memory. The strides count elements.
template <class T>
struct block_of {
  T* first;
  index_t row_stride, column_stride;

  T& operator()(index_t row, index_t column) const { return first[row * row_stride + column * column_stride]; }
  block_of transposed() const { return {first, column_stride, row_stride}; }
};

// Shuffles keep every bit, so a Real can stand for any element of its size.
template <class Real>
void copy_in_squares(const void* from, index_t from_pitch, void* to, index_t to_pitch, index_t rows, index_t columns) {
  using Lanes = lanes<Real, common_vector_bytes>;
  in_common_vectors([=] {
    in_whole_steps<Lanes::count>(columns, [=](index_t column) {
      in_whole_steps<Lanes::count>(rows, [=](index_t row) {
        const Real* const in = static_cast<const Real*>(from) + column * from_pitch + row;
        Real* const out = static_cast<Real*>(to) + row * to_pitch + column;
        alignas(64) typename Lanes::vector square[Lanes::count];
        unrolled<Lanes::count>([&](int i) { square[i] = Lanes::at(in + i * from_pitch).numbers; });
        transpose<Lanes>(square);
        unrolled<Lanes::count>([&](int i) { Lanes::at(out + i * to_pitch).numbers = square[i]; });
      });
    });
  });
}

// Copies to rows of adjacent elements, if there is a way to do that in vectors.
template <class T>
bool copy_in_vectors(block_of<const T> from, block_of<T> to, int rows, int columns) {
  constexpr int side = ceil_div<int>(common_vector_bytes, sizeof(T));
  if (from.column_stride == 1 && columns >= side) {
    for (index_t r = 0; r < rows; ++r) memcpy(static_cast<void*>(&to(r, 0)), &from(r, 0), sizeof(T) * columns);
    return true;
  }
  if (!has_vectors()) return false;
  if constexpr (is_host_pass && (sizeof(T) == 4 || sizeof(T) == 8)) {
    if (from.row_stride == 1 && lesser(rows, columns) >= side) {
      using Real = std::conditional_t<sizeof(T) == 4, float, double>;
      copy_in_squares<Real>(from.first, from.column_stride, to.first, to.row_stride, rows, columns);
      return true;
    }
  }
  if constexpr (std::is_arithmetic_v<T>) {  // stereo, which is too narrow for a square
    if (from.column_stride == 2 && columns >= side) {
      for (index_t r = 0; r < rows; ++r)
        common_loop(columns, [in = &from(r, 0), out = &to(r, 0)](index_t i) { out[i] = in[2 * i]; });
      return true;
    }
    if (from.row_stride == 1 && columns == 2 && to.row_stride == 2) {
      common_loop(rows, [left = from.first, right = &from(0, 1), out = to.first](index_t i) {
        out[2 * i] = left[i];
        out[2 * i + 1] = right[i];
      });
      return true;
    }
  }
  return false;
}

// The two do not overlap.
template <class T>
[[gnu::noinline]] void copy_block(block_of<const T> from, block_of<T> to, int rows, int columns) {
  const auto turn = [&] { from = from.transposed(), to = to.transposed(), std::swap(rows, columns); };
  if (to.column_stride != 1 && to.row_stride == 1) turn();
  if (to.column_stride == 1 && copy_in_vectors(from, to, rows, columns)) return;
  if (rows > columns) turn();
  for (index_t r = 0; r < rows; ++r) {
    index_t c = 0;
    for (; c + 4 <= columns; c += 4) unrolled<4>([&](int i) { to(r, c + i) = from(r, c + i); });
    for (; c < columns; ++c) to(r, c) = from(r, c);
  }
}

}  // namespace phasor::detail
