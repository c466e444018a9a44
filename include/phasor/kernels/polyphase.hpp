// Polyphase resampling: the filter, and how a GPU and the host both cut its outputs into tiles.
//
// Time is counted in ticks, of which an input sample takes `up` and an output takes `down`. An output weighs the
// samples up to its tick, oldest first, by the taps of one phase. Nothing else enters its sum, so its bits do not
// depend on where a tile or a stream's chunk starts.
#pragma once
#include <phasor/kernels/elements.hpp>
#include <phasor/kernels/index_maps.hpp>

namespace phasor::detail {

template <class Real>
struct polyphase {
  const Real* table;  // [up, taps]
  int up, down, taps;
  index_t first_tick;

  struct support {
    index_t oldest;  // sample
    int phase;
  };
  PHASOR_DETAIL_INLINE support support_of(index_t output) const {
    const index_t tick = first_tick + output * down, newest = tick / up;
    return {newest - (taps - 1), static_cast<int>(tick - newest * up)};
  }

  // The same for an output that is not many after another, with its oldest sample counted from the other's.
  struct nearby {
    int shift;
    const Real* taps;
  };
  PHASOR_DETAIL_INLINE nearby after(const support& other, int outputs) const {
    const auto ticks = static_cast<unsigned>(other.phase + outputs * down), shift = ticks / up;
    return {static_cast<int>(shift), table + (ticks - shift * up) * taps};
  }

  // The most samples that so many adjacent outputs read.
  int span(int outputs) const { return ceil_div((outputs - 1) * down, up) + taps; }
};

// Zeros before and after a signal. Unlike a pad_map it has no other modes, which each load would carry.
struct zero_extension : plain_map<zero_extension> {
  index_t length;

  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank> source(const coords<Rank>& position) const {
    return position;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool covers(const coords<Rank>& position) const {
    return static_cast<std::uint64_t>(position[-1]) < static_cast<std::uint64_t>(length);
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& position, index_t count) const {
    return position[-1] >= 0 && position[-1] + count <= length;
  }
};

// The phases repeat every `up` outputs. So the signals are folded into rows of whole such periods, and then a column
// has the same taps in every row. A tile is some adjacent columns of some adjacent rows, of one signal or several.
template <int Rank>
struct polyphase_tiles {
  coords<Rank> extents;  // of the outputs
  int tile_rows, tile_columns;
  index_t columns, row_samples, rows_per_signal, rows, tiles_across, size;

  // A tile's columns are a multiple of `step`, and at most `widest`.
  template <class Real>
  polyphase_tiles(const polyphase<Real>& filter, const coords<Rank>& outputs, int rows_in_tile, int widest, int step)
      : extents{outputs}, tile_rows{rows_in_tile} {
    // Rows start at multiples of the step, which aligns stores, unless that leaves too few of them for a tile.
    const index_t fair_share = row_count(extents) * extents[-1] / tile_rows;
    index_t unit = filter.up;
    while (unit % step != 0 && 2 * unit <= greater<index_t>(fair_share, widest)) unit *= 2;
    columns = lesser(greater<index_t>(lesser<index_t>(widest, fair_share) / unit, 1) * unit, extents[-1]);
    row_samples = columns / filter.up * filter.down;
    rows_per_signal = ceil_div(extents[-1], columns);
    rows = row_count(extents) * rows_per_signal;
    tiles_across = ceil_div<index_t>(columns, widest);
    tile_columns = static_cast<int>(ceil_div(columns, tiles_across * step)) * step;
    size = ceil_div<index_t>(rows, tile_rows) * tiles_across;
  }

  PHASOR_DETAIL_INLINE index_t first_column(index_t tile) const { return tile % tiles_across * tile_columns; }

  struct row {
    coords<Rank> start;  // of its outputs in the tile
    index_t sample;      // that it is later than its signal's first row
    int count;           // of those outputs; 0 past the last row, which it repeats
  };
  PHASOR_DETAIL_INLINE row row_of(index_t tile, int nth) const {
    const index_t wanted = tile / tiles_across * tile_rows + nth, index = lesser(wanted, rows - 1);
    const index_t in_signal = index % rows_per_signal, column = first_column(tile),
                  first = in_signal * columns + column;
    const index_t left = wanted < rows ? lesser(columns - column, extents[-1] - first) : 0;
    return {along_row(row_start(index / rows_per_signal, extents), first), in_signal * row_samples,
            static_cast<int>(clamped<index_t>(left, 0, tile_columns))};
  }
};

}  // namespace phasor::detail
