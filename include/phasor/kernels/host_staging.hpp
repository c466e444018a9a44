// The host's loops take adjacent elements. An array that lies otherwise, such as a bins-first mask or one of several
// interleaved channels, is first staged: its share of a chunk is copied to the stack, and the evaluator reads it there.
#pragma once
#include <phasor/kernels/evaluator_parts.hpp>
#include <phasor/kernels/host_walk.hpp>

namespace phasor::detail {

// Whether the chunk's rows follow each other in all that e reads, so that they are as good as one.
template <class E, int R>
bool reads_packed(const E& e, const host_chunk<R>& chunk) {
  if constexpr (is_elementwise<E>) return !any_operand(e, [&](const auto& from) { return !reads_packed(from, chunk); });
  else if constexpr (is_array<E>) return is_packed_in(e.memory, chunk);
  else return false;
}

// If so, e is staged a row at a time, since an index view says no more than where one row comes from.
template <class E>
bool views_strided_array(const E& e) {
  if constexpr (is_index_view<E>) return any_array(e, [](const auto& array) { return !array.has_unit_stride(); });
  else if constexpr (is_elementwise<E>)
    return any_operand(e, [](const auto& from) { return views_strided_array(from); });
  else return false;
}

// ---- Staging.

class staging_area {
 public:
  staging_area() {}  // NOLINT(modernize-use-equals-default): which could zero the buffer

  // Afterwards, e is good only for this chunk.
  template <class E, int R>
  void stage(E& e, const host_chunk<R>& chunk) {
    if constexpr (is_elementwise<E>) {
      for_each_operand(e, [&](auto& from) { this->stage(from, chunk); });
    } else if constexpr (is_array<E>) {
      // Very short rows are worth packing too.
      if (chunk.count < 2 * host_step ? !is_packed_in(e.memory, chunk) : !e.memory.has_unit_stride())
        copy(e.memory, chunk);
    } else if constexpr (is_index_view<E>) {
      if (chunk.rows == 1 && e.map.is_run(chunk.start, chunk.count))
        stage(item<0>(e.operands), chunk.from(e.map.run_source(chunk.start)));
    }
  }

 private:
  // An array for which there is no room is read where it is.
  template <class T, int Rank, int R>
  [[gnu::noinline]] void copy(strided<const T, Rank>& array, const host_chunk<R>& chunk) {
    const int rows = Rank > 1 ? chunk.rows : 1;
    const std::size_t bytes = ceil_div<std::size_t>(sizeof(T) * rows * chunk.count, 64) * 64;
    if (rows * chunk.count < host_step || bytes > sizeof buffer_ - used_ || alignof(T) > 64) return;
    T* const staged = reinterpret_cast<T*>(buffer_ + std::exchange(used_, used_ + bytes));
    copy_block<T>(block_in(array, chunk), {staged, chunk.count, 1}, rows, chunk.count);
    array = {staged, {}};
    array.strides[-1] = 1;
    if constexpr (Rank > 1) array.strides[-2] = chunk.count;
    array.origin = -dot(chunk.start, array.strides);
  }

  alignas(64) std::byte buffer_[6 * host_chunk_size * sizeof(float)];
  std::size_t used_ = 0;
};

}  // namespace phasor::detail
