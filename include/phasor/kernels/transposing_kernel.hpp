// The pointwise kernel for arrays that lie densest along an axis other than the last. A block evaluates a tile that
// spans both axes, going the way that suits the operands, and stores it going the way that suits the destination.
#pragma once
#include <optional>
#include <phasor/kernels/density.hpp>
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

// How a block's threads go through a tile. "Along" is the last axis, and "across" the other.
struct tile_sweep {
  static constexpr int thread_bits = 8;

  // From its lowest bit up, a thread's number gives so many bits of its place along, then across, then the rest along.
  int low_bits, across_bits;
  bool steps_across;

  // Arrays of both kinds get a patch that is a sector or so each way.
  static tile_sweep suited_to(bool dense_along, bool dense_across, int tile_across_bits, int tile_along_bits) {
    const bool across_fits = tile_across_bits <= thread_bits, along_fits = tile_along_bits <= thread_bits;
    if (!dense_across) {
      const int across = along_fits ? thread_bits - tile_along_bits : tile_across_bits;
      return {thread_bits - across, across, along_fits};
    }
    const int across = across_fits ? tile_across_bits : thread_bits - tile_along_bits;
    return {dense_along ? lesser(2, thread_bits - across) : 0, across, !across_fits};
  }
};

// Rows are numbered by an outer index, one across and an inner one. A line is an outer index with one across.
template <int Rank>
struct tiling {
  static constexpr index_t least_elements = 512;  // a block would be mostly idle with fewer

  coords<Rank> unit;  // one step across
  index_t across, inner_rows, first_line, end_line;
  int across_bits, along_bits;
  tile_sweep reading, writing;
  index_t columns, bands, first_band, size;

  // Nothing if all lies densest along the rows, or if the range is not whole lines.
  static std::optional<tiling> suited_to(axis_set read, axis_set written, const coords<Rank>& extents,
                                         element_range range, int tile_bits) {
    if ((read | written) <= axis_bit(-1)) return {};
    const int axis = innermost((read | written) & ~axis_bit(-1));
    tiling tiles{};
    tiles.unit[axis] = 1;
    tiles.across = extents[axis];
    const index_t line = packed_strides(extents)[axis];
    const index_t lines = lesser(tiles.across, (range.end - range.begin) / line);
    if (range.begin % line != 0 || range.end % line != 0 || lines == 1 || lines * extents[-1] < least_elements)
      return {};
    tiles.inner_rows = line / extents[-1];
    tiles.first_line = range.begin / line;
    tiles.end_line = range.end / line;

    tiles.across_bits = lesser(bits_for(lines), greater(tile_bits / 2, tile_bits - bits_for(extents[-1])));
    tiles.along_bits = tile_bits - tiles.across_bits;
    const auto sweep = [&](axis_set dense) {
      return tile_sweep::suited_to(dense & axis_bit(-1), dense & axis_bit(axis), tiles.across_bits, tiles.along_bits);
    };
    tiles.reading = sweep(read);
    tiles.writing = sweep(written);

    tiles.columns = ceil_div(extents[-1], index_t{1} << tiles.along_bits);
    tiles.bands = ceil_div(tiles.across, index_t{1} << tiles.across_bits);
    tiles.first_band = tiles.band_of(tiles.first_line);
    tiles.size = (tiles.band_of(tiles.end_line - 1) + 1 - tiles.first_band) * tiles.inner_rows * tiles.columns;
    if (tiles.size > INT32_MAX) return {};
    return tiles;
  }

  struct tile {
    coords<Rank> start;
    int rows, width;
  };

  PHASOR_DETAIL_DEVICE tile get(index_t index, const coords<Rank>& extents) const {
    const index_t column = index % columns << along_bits, inner = index / columns % inner_rows;
    const index_t band = first_band + index / columns / inner_rows, outer_line = band / bands * across;
    const index_t top = outer_line + (band % bands << across_bits), begin = greater(top, first_line);
    const index_t end = lesser(lesser(top + (1 << across_bits), outer_line + across), end_line);
    return {along_row(row_start(begin * inner_rows + inner, extents), column), static_cast<int>(end - begin),
            static_cast<int>(lesser<index_t>(extents[-1] - column, 1 << along_bits))};
  }

 private:
  index_t band_of(index_t line) const { return line / across * bands + (line % across >> across_bits); }

  static int bits_for(index_t count) {
    int bits = 0;
    while ((index_t{1} << bits) < count) ++bits;
    return bits;
  }
};

// An evaluator with loops of its own for each element gains too little to be compiled twice.
template <class E>
inline constexpr bool has_inner_loops = std::is_base_of_v<no_runs<E>, E>;
template <class E>
  requires requires { E::operands; }
inline constexpr bool has_inner_loops<E> = std::is_base_of_v<no_runs<E>, E> || has_inner_loops<decltype(E::operands)>;
template <class Indices, class... Es>
inline constexpr bool has_inner_loops<indexed_pack<Indices, Es...>> = (has_inner_loops<std::remove_const_t<Es>> || ...);

template <class Destination, class Source>
concept transposable = Destination::rank > 1 && sizeof(typename Source::value_type) <= 16 && !has_inner_loops<Source>;

template <class Destination, class Source>
struct transposing_kernel {
  using V = typename Source::value_type;
  static constexpr int block_threads = 1 << tile_sweep::thread_bits, blocks_per_sm = 1, rank = Destination::rank;
  static constexpr int tile_bits = sizeof(V) <= 8 ? 12 : 11;
  Destination to;
  Source source;
  tiling<rank> tiles;

  index_t blocks() const { return tiles.size; }
  int shared_bytes() const { return skewed(1 << tile_bits) * static_cast<int>(sizeof(V)); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    auto* const values = reinterpret_cast<V*>(block.shared());
    const auto tile = tiles.get(block.index(), to.extents);
    visit(tile, tiles.reading, block.thread(),
          [&](const coords<rank>& position, int index) { values[index] = source.at(position); });
    block.sync({});
    visit(tile, tiles.writing, block.thread(),
          [&](const coords<rank>& position, int index) { to.store(position, values[index]); });
  }

 private:
  // Gaps put the elements that a warp takes together in different banks, whichever way it goes.
  PHASOR_DETAIL_INLINE int skewed(int index) const {
    constexpr int bank_bits = sizeof(V) <= 4 ? 5 : sizeof(V) <= 8 ? 4 : 3;
    return index + (index >> greater(tiles.along_bits, bank_bits) << greater(bank_bits - tiles.across_bits, 0));
  }

  // Calls f(position, index in shared memory) for this thread's share of the tile.
  template <class F>
  PHASOR_DETAIL_DEVICE void visit(const typename tiling<rank>::tile& tile, const tile_sweep& sweep, int thread,
                                  const F& f) const {
    const int across = thread >> sweep.low_bits & ((1 << sweep.across_bits) - 1);
    const int along = (thread & ((1 << sweep.low_bits) - 1)) | thread >> (sweep.low_bits + sweep.across_bits)
                                                                             << sweep.low_bits;
    if (across >= tile.rows || along >= tile.width) return;

    const int step_bits = sweep.steps_across ? sweep.across_bits : tile_sweep::thread_bits - sweep.across_bits;
    const int step_across = sweep.steps_across ? 1 << step_bits : 0, step_along = (1 << step_bits) - step_across;
    const int last = (sweep.steps_across ? tile.rows - across - 1 : tile.width - along - 1) >> step_bits;
    coords<rank> position = moved(tile.start, across, along);
    int index = (across << tiles.along_bits) + along;
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int step = 0; step <= last; ++step) {
      f(position, skewed(index));
      position = moved(position, step_across, step_along);
      index += (step_across << tiles.along_bits) + step_along;
    }
  }

  PHASOR_DETAIL_DEVICE coords<rank> moved(coords<rank> position, int across, int along) const {
    PHASOR_DETAIL_UNROLL
    for (int axis = 0; axis + 1 < rank; ++axis) position[axis] += tiles.unit[axis] * across;
    return along_row(position, along);
  }
};

}  // namespace phasor::detail
