// Small linear systems on a GPU. A block is one warp, with a thread for each row of a few systems. The rows lie in
// shared memory, since registers cannot be indexed by a size or a pivot that is only known at run time.
#pragma once
#include <phasor/fft/group.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/elimination.hpp>

namespace phasor::detail {

template <class V, int Rank, class A, class B>
struct solve_kernel {
  static constexpr const char* name = "solve";
  static constexpr int block_threads = warp_size, blocks_per_sm = 16, rank = Rank;
  static constexpr int pitch = warp_size + 1;  // from one column to the next, which keeps a row in different banks

  destination<Rank, V> to;
  pack<A, B> operands;
  pivot_rule<V> rule;
  int length = static_cast<int>(to.extents[-2]), sides = static_cast<int>(to.extents[-1]);
  int row_bits = bits_for(length), side_bits = bits_for(sides);
  index_t systems = row_count(to.extents) / length;

  index_t blocks() const { return ceil_div<index_t>(systems, warp_size >> row_bits); }
  int shared_bytes() const { return static_cast<int>(sizeof(V)) * pitch * (length + sides); }

  // Threads past the last system repeat it, which keeps the warp together.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    V* const matrices = reinterpret_cast<V*>(block.shared());
    V* const unknowns = matrices + length * pitch;
    const int per_block = warp_size >> row_bits;
    PHASOR_DETAIL_ROLLED
    for (index_t first = block.index() * per_block; first < systems; first += block.count() * per_block) {
      const auto count = static_cast<int>(lesser<index_t>(per_block, systems - first));
      const auto own = with_axis<-1>(
          row_start(first + lesser(block.thread() >> row_bits, count - 1), leading<Rank - 1>(to.extents)), 0);
      for_each_element(block, own, per_block, length, row_bits, [&](const coords<Rank>& position, int offset) {
        matrices[offset] = convert<V>(item<0>(operands).at(position));
      });
      for_each_element(block, own, per_block, sides, side_bits, [&](const coords<Rank>& position, int offset) {
        unknowns[offset] = convert<V>(item<1>(operands).at(position));
      });
      block.sync_warp({});
      eliminate(block, matrices);
      substitute(block, matrices);
      for_each_element(block, own, count, sides, side_bits,
                       [&](const coords<Rank>& position, int offset) { to.store(position, unknowns[offset]); });
      block.sync_warp({});
    }
  }

  static int bits_for(int count) { return count <= 1 ? 0 : 1 + bits_for(ceil_div(count, 2)); }

 private:
  struct candidate {
    precision_t<V> size;
    int row;
  };

  // Calls f(position, offset in shared memory) for so many columns of the warp's first `count` systems. Adjacent
  // threads take adjacent elements, and ask a thread of the element's system where that starts.
  template <class Block, class F>
  PHASOR_DETAIL_DEVICE void for_each_element(const Block& block, const coords<Rank>& own, int count, int columns,
                                             int column_bits, const F& f) const {
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int round = 0; round < 1 << column_bits; ++round) {
      const int element = round * warp_size + block.thread(), line = element >> column_bits;
      const int row = line & ((1 << row_bits) - 1), column = element & ((1 << column_bits) - 1);
      coords<Rank> position{};
      PHASOR_DETAIL_UNROLL
      for (int axis = 0; axis < Rank - 2; ++axis) position[axis] = block.shuffle(own[axis], line);
      position[-2] = row;
      position[-1] = column;
      if (line >> row_bits < count && row < length && column < columns) f(position, column * pitch + line);
    }
  }

  // Leaves each matrix upper triangular, with its factors below.
  template <class Block>
  PHASOR_DETAIL_DEVICE void eliminate(const Block& block, V* matrices) const {
    const int threads = 1 << row_bits, row = block.thread() & (threads - 1), top = block.thread() - row;
    const auto at = [system = matrices + top](int r, int column) -> V& { return system[column * pitch + r]; };
    const auto larger = [](const candidate& a, const candidate& b) { return b.size > a.size || a.size < 0 ? b : a; };
    PHASOR_DETAIL_ROLLED
    for (int step = 0; step < length; ++step) {
      candidate own{-1, step};
      if (row >= step && row < length) {
        precision_t<V> rounding = step > 0 ? rule.rounding_in_first(at(row, 0), at(0, step)) : 0;
        PHASOR_DETAIL_ROLLED
        for (int earlier = 1; earlier < step; ++earlier)
          rounding += rule.rounding_in(at(row, earlier), at(earlier, step));
        own = {pivot_size(at(row, step) = rule.settled(at(row, step), rounding)), row};
      }
      if (step + 1 == length) break;
      const int best = block.shuffle(combine_lanes(block, own, larger, row, threads).row, top);
      block.sync_warp({});
      PHASOR_DETAIL_ROLLED
      for (int column = row; column < length + sides; column += threads) {
        const V displaced = at(step, column);
        at(step, column) = at(best, column);
        at(best, column) = displaced;
      }
      block.sync_warp({});
      if (row <= step || row >= length) continue;
      const V factor = at(row, step) = over_pivot(at(row, step), at(step, step));
      PHASOR_DETAIL_UNROLL_BY_FOUR
      for (int column = step + 1; column < length + sides; ++column)
        at(row, column) = at(row, column) - rounded_product(factor, at(step, column));
    }
  }

  // From the last unknown to the first. The threads share out the columns to divide, and the rows to subtract from.
  template <class Block>
  PHASOR_DETAIL_DEVICE void substitute(const Block& block, V* matrices) const {
    const int threads = 1 << row_bits, row = block.thread() & (threads - 1);
    const auto at = [system = matrices + block.thread() - row](int r, int column) -> V& {
      return system[column * pitch + r];
    };
    PHASOR_DETAIL_ROLLED
    for (int step = length - 1; step >= 0; --step) {
      block.sync_warp({});
      PHASOR_DETAIL_ROLLED
      for (int column = length + row; column < length + sides; column += threads)
        at(step, column) = over_pivot(at(step, column), at(step, step));
      block.sync_warp({});
      if (row >= step) continue;
      const V factor = at(row, step);
      PHASOR_DETAIL_UNROLL_BY_FOUR
      for (int column = length; column < length + sides; ++column)
        at(row, column) = at(row, column) - rounded_product(factor, at(step, column));
    }
  }
};

}  // namespace phasor::detail
