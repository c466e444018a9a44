// Reductions of what can be read in any order. The order of combining depends only on the shape, and there are no
// atomics, so the bits are the same on every run.
#pragma once
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

// Short segments give a long reduction many threads, and keep its rounding errors those of a tree.
inline constexpr index_t segment_pieces = 32;

// A reduction that does not round takes longer segments rather than more than this for all its results together, or
// than one more pass can take for each. That bounds its scratch.
inline constexpr index_t most_exact_segments = 2048;

// The elements behind each result are cut into pieces, each within one row, and the pieces are grouped into segments.
// Segment s gives the result at position s along the innermost reduced axis.
template <class V, int Rank, axis_set Axes, class F, class Operand>
struct reduction {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr bool along_rows = (Axes & axis_bit(-1)) != 0;
  static constexpr int segment_axis = innermost(Axes), piece_width = chunk_layout::slots * warp_size;

  F functor;
  V identity;
  coords<Rank> extents;  // 1 along the axes that stay
  pack<Operand> operands;
  index_t pieces = row_count(extents) * ceil_div<index_t>(extents[-1], piece_width);
  index_t pieces_per_segment = pieces;

  // Returns how many segments there now are.
  index_t cut_into_segments([[maybe_unused]] index_t results) {
    index_t longest = segment_pieces;
    if constexpr (requires { requires F::is_exact; })
      longest = greater(longest,
                        ceil_div(pieces, greater(most_exact_segments / greater<index_t>(results, 1), segment_pieces)));
    pieces_per_segment = lesser(pieces, longest);
    return greater<index_t>(ceil_div(pieces, longest), 1);
  }

  PHASOR_DETAIL_INLINE V combined(const V& a, const V& b) const { return call<V>(functor, a, b); }

  // Calls f(start, count) for each piece behind the result at this position.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <class Visit>
  PHASOR_DETAIL_INLINE void for_each_piece(coords<Rank> result, const Visit& f) const {
    if (pieces == 0) return;
    const index_t first = result[segment_axis] * pieces_per_segment;
    const auto per_row = ceil_div<index_t>(extents[-1], piece_width);
    coords<Rank> piece = along_row(row_start(first / per_row, extents), first % per_row * piece_width);
    PHASOR_DETAIL_ROLLED
    for (index_t left = lesser(pieces_per_segment, pieces - first); left > 0; --left) {
      PHASOR_DETAIL_UNROLL
      for (int axis = -Rank; axis < 0; ++axis)
        if (Axes & axis_bit(axis)) result[axis] = piece[axis];
      f(result, static_cast<int>(lesser<index_t>(piece_width, extents[-1] - piece[-1])));
      piece[-1] += piece_width;
      if (piece[-1] < extents[-1]) continue;
      piece[-1] = 0;
      next_row(piece, extents);
    }
  }
};

template <class E>
concept reduces = requires { E::segment_axis; };

// Adjacent lanes always read adjacent elements. Along rows they share one result; otherwise each slot is a result.
template <class Destination, class Reduction>
struct reduction_kernel {
  using V = typename Reduction::value_type;
  static constexpr int block_threads = 256, blocks_per_sm = 1, rank = Destination::rank;
  Destination to;
  Reduction source;
  int lane_bits;
  chunking<rank> chunks;

  reduction_kernel(const Destination& destination, const Reduction& from, element_range range)
      : to{destination},
        source{from},
        lane_bits{lane_bits_for(Reduction::along_rows ? from.extents[-1] : destination.extents[-1])},
        chunks{destination.extents, range, Reduction::along_rows ? 1 : chunk_layout::slots << lane_bits} {}

  index_t blocks() const { return ceil_div<index_t>(chunks.size(), block_threads >> lane_bits); }

  // Lanes past the last chunk repeat it and write nothing, which keeps a warp together for its shuffles.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int lanes = 1 << lane_bits, chunks_per_block = block_threads >> lane_bits;
    const chunk_layout layout{block.thread() & (lanes - 1), lanes};
    PHASOR_DETAIL_ROLLED
    for (index_t first = block.index() * chunks_per_block; first < chunks.size();
         first += block.count() * chunks_per_block) {
      const index_t index = first + (block.thread() >> lane_bits);
      const auto [start, count] = chunks.get(lesser(index, chunks.size() - 1), to.extents);
      const auto totals = accumulate(start, layout, count);
      if constexpr (Reduction::along_rows) {
        const auto combine = [&](const V& a, const V& b) { return source.combined(a, b); };
        V total = totals[0];
        PHASOR_DETAIL_UNROLL
        for (int slot = 1; slot < chunk_layout::slots; ++slot) total = combine(total, totals[slot]);
        total = combine_lanes(block, total, combine, layout.thread, lanes);
        if (index < chunks.size() && layout.thread == 0) to.store(start, total);
      } else if (index < chunks.size()) {
        to.store(start, clipped<chunk_layout>{layout, count}, totals);
      }
    }
  }

 private:
  PHASOR_DETAIL_DEVICE auto accumulate(const coords<rank>& start, const chunk_layout& layout, int results) const {
    auto totals = make_fragment<V, clipped<chunk_layout>>([&](int /*slot*/) { return source.identity; });
    source.for_each_piece(start, [&](const coords<rank>& piece, int width) {
      const clipped<chunk_layout> held{layout, Reduction::along_rows ? width : results};
      const auto part = load_fragment(item<0>(source.operands), piece, held);
      for_each_owned(held,
                     [&](int slot, place /*position*/) { totals[slot] = source.combined(totals[slot], part[slot]); });
    });
    return totals;
  }
};

}  // namespace phasor::detail
