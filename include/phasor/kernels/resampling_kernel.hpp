// Polyphase resampling on a GPU. A block brings a tile's samples into shared memory, with the rows side by side. A team
// of threads takes 4 adjacent columns, and brings their taps there too. Each of its threads then sums those columns of
// 4 rows, as in a matrix product: two 16-byte loads feed 16 multiply-adds.
#pragma once
#include <cmath>
#include <phasor/fft/group.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/polyphase.hpp>

namespace phasor::detail {

// Spelt out, so that it rounds alike in every kernel.
template <class V, class Real>
PHASOR_DETAIL_INLINE V multiply_add(const V& sample, Real tap, const V& sum) {
  if constexpr (nonreal<V>) return {std::fma(sample.re, tap, sum.re), std::fma(sample.im, tap, sum.im)};
  else return std::fma(sample, tap, sum);
}

template <class V, int Rank, class Source>
struct resampling_kernel {
  using Real = precision_t<V>;
  static constexpr const char* name = "resampling";
  static constexpr int block_threads = 128, blocks_per_sm = 4, rank = Rank;
  static constexpr int own_rows = 16 / sizeof(V), own_columns = 4;  // of a thread
  static constexpr int team_size = 8, teams = block_threads / team_size, tile_rows = team_size * own_rows;
  static constexpr int pitch = team_size + 1;  // odd, like that of the teams' taps, to keep clear of bank conflicts
  using samples_of_rows = packet<V, own_rows>;
  using taps_of_columns = packet<Real, own_columns>;

  destination<Rank, V> to;
  Source source;
  index_t length;
  polyphase<Real> filter;
  polyphase_tiles<Rank> tiles{filter, to.extents, tile_rows, widest_tile(filter), own_columns};
  int steps = filter.span(own_columns), width = samples_for(filter, tiles.tile_columns);

  // As many columns as shared memory has room for, in up to 4 rounds of the teams; 0 if the filter is too long.
  static int widest_tile(const polyphase<Real>& filter) {
    constexpr int round = teams * own_columns;
    int columns = 4 * round;
    while (columns > 0 && bytes_for(filter, columns) > 48 << 10) columns -= columns > round ? round : own_columns;
    return columns;
  }

  index_t blocks() const { return tiles.size; }
  int shared_bytes() const { return static_cast<int>(bytes_for(filter, tiles.tile_columns)); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int team = block.thread() / team_size, member = block.thread() % team_size;
    auto* const samples = reinterpret_cast<samples_of_rows*>(block.shared());
    auto* const taps = reinterpret_cast<taps_of_columns*>(samples + width * pitch) + team * (steps | 1);
    PHASOR_DETAIL_ROLLED
    for (index_t tile = block.index(); tile < tiles.size; tile += block.count()) {
      // Each lane works out one row, and tells the others.
      const auto row = tiles.row_of(tile, block.thread() % tile_rows);
      const auto first = filter.support_of(tiles.first_column(tile));
      coords<Rank> oldest = row.start;
      oldest[-1] = row.sample + first.oldest;
      const index_t start = dot(row.start, item<0>(to.arrays).strides);
      output_row outputs[own_rows];
      unrolled<own_rows>([&](int r) {
        outputs[r] = {block.shuffle(start, member * own_rows + r), block.shuffle(row.count, member * own_rows + r)};
      });
      load_samples(block, oldest, samples);

      PHASOR_DETAIL_ROLLED
      for (int round = 0; round < tiles.tile_columns; round += teams * own_columns) {
        const int own = round + team * own_columns;
        column columns[own_columns];
        unrolled<own_columns>([&](int c) { columns[c] = filter.after(first, own + c); });
        if (own < tiles.tile_columns) load_taps(columns, member, taps);
        block.sync({});
        if (own < tiles.tile_columns) {
          V sums[own_rows][own_columns]{};
          add_up(columns, samples + columns[0].shift * pitch + member, taps, sums);
          unrolled<own_rows>([&](int r) { store(sums[r], outputs[r], own); });
        }
        block.sync({});
      }
    }
  }

 private:
  using column = typename polyphase<Real>::nearby;
  struct output_row {
    index_t start;
    int count;
  };

  static int samples_for(const polyphase<Real>& filter, int columns) {
    return filter.span(columns - own_columns + 1) - filter.taps + filter.span(own_columns);
  }
  static std::size_t bytes_for(const polyphase<Real>& filter, int columns) {
    return sizeof(samples_of_rows) * pitch * samples_for(filter, columns) +
           sizeof(taps_of_columns) * lesser(columns / own_columns, teams) * (filter.span(own_columns) | 1);
  }

  // A warp reads along the rows of one member at a time.
  template <class Block>
  PHASOR_DETAIL_DEVICE void load_samples(const Block& block, const coords<Rank>& oldest,
                                         samples_of_rows* samples) const {
    const int lane = block.thread() % warp_size;
    PHASOR_DETAIL_ROLLED
    for (int member = block.thread() / warp_size; member < team_size; member += block_threads / warp_size) {
      coords<Rank> starts[own_rows];
      bool are_runs = true;
      unrolled<own_rows>([&](int r) {
        starts[r] = block.shuffle(oldest, member * own_rows + r);
        are_runs &= source.is_run(starts[r], width);
      });
      if (are_runs) copy_rows<8>(lane, samples + member, [&](int r, place at) { return source.run(starts[r])(at); });
      else copy_rows<2>(lane, samples + member, [&](int r, place at) { return source.at(along_row(starts[r], at)); });
    }
  }

  // So many loads from each row go together, and their latencies overlap.
  template <int Together, class Load>
  PHASOR_DETAIL_DEVICE void copy_rows(int lane, samples_of_rows* samples, const Load& load) const {
    PHASOR_DETAIL_ROLLED
    for (int first = lane; first < width; first += Together * warp_size) {
      samples_of_rows loaded[Together]{};
      unrolled<Together>([&](int i) {
        if (const place at{first, i * warp_size}; at.is_before(width))
          unrolled<own_rows>([&](int r) { loaded[i].values[r] = load(r, at); });
      });
      unrolled<Together>([&](int i) {
        if (place{first, i * warp_size}.is_before(width)) samples[(first + i * warp_size) * pitch] = loaded[i];
      });
    }
  }

  // A team takes one sample at each step, from its first column's oldest on. Column c starts so many steps later.
  PHASOR_DETAIL_DEVICE static int lag(const column* columns, int c) { return columns[c].shift - columns[0].shift; }
  PHASOR_DETAIL_DEVICE bool is_tap(int tap) const {
    return static_cast<unsigned>(tap) < static_cast<unsigned>(filter.taps);
  }

  PHASOR_DETAIL_DEVICE void load_taps(const column* columns, int member, taps_of_columns* taps) const {
    constexpr int together = 4;
    PHASOR_DETAIL_ROLLED
    for (int step = member; step < steps; step += together * team_size) {
      taps_of_columns loaded[together];
      unrolled<own_columns>([&](int c) {
        const int tap = step - lag(columns, c);
        unrolled<together>([&](int i) {
          const place at{tap, i * team_size};
          loaded[i].values[c] = is_tap(tap + at.offset) ? *at.in(columns[c].taps) : 0;
        });
      });
      unrolled<together>([&](int i) {
        if (step + i * team_size < steps) taps[step + i * team_size] = loaded[i];
      });
    }
  }

  // The first and last few samples count for only some columns. A tap of zero would not keep a NaN out of the others.
  PHASOR_DETAIL_DEVICE void add_up(const column* columns, const samples_of_rows* samples, const taps_of_columns* taps,
                                   V (&sums)[own_rows][own_columns]) const {
    const auto add = [&](int step, bool is_for_all) {
      const samples_of_rows sample = samples[step * pitch];
      const taps_of_columns tap = taps[step];
      unrolled<own_columns>([&](int c) {
        if (is_for_all || is_tap(step - lag(columns, c)))
          unrolled<own_rows>([&](int r) { sums[r][c] = multiply_add(sample.values[r], tap.values[c], sums[r][c]); });
      });
    };
    int step = 0;
    PHASOR_DETAIL_ROLLED
    for (; step < steps - filter.taps; ++step) add(step, false);
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (; step < filter.taps; ++step) add(step, true);
    PHASOR_DETAIL_ROLLED
    for (; step < steps; ++step) add(step, false);
  }

  // The row's columns from `first` on.
  PHASOR_DETAIL_DEVICE void store(const V* sums, const output_row& row, int first) const {
    const strided<V, Rank>& array = item<0>(to.arrays);
    V* const start = array.data + (array.origin + row.start);
    if (array.has_unit_stride() && first + own_columns <= row.count &&
        reinterpret_cast<std::uintptr_t>(start) % 16 == 0)
      unrolled<own_columns / own_rows>([&](int part) {
        store_packet<own_rows>(start + first + part * own_rows, [&](int c) { return sums[part * own_rows + c]; });
      });
    else
      unrolled<own_columns>([&](int c) {
        if (first + c < row.count) start[(first + c) * array.strides[-1]] = sums[c];
      });
  }
};

}  // namespace phasor::detail
