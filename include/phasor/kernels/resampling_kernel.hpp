// Polyphase resampling on a GPU. A block brings a tile's samples and taps into shared memory, with the rows side by
// side. A thread then sums 4 adjacent outputs of 4 rows, as in a matrix product: two 16-byte loads feed 16
// multiply-adds.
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
  static constexpr int team = 8;                                    // threads that share their columns
  static constexpr int pitch = team + 1;                            // odd, to keep clear of bank conflicts
  using samples_of_rows = packet<V, own_rows>;
  using taps_of_columns = packet<Real, own_columns>;

  destination<Rank, V> to;
  Source source;
  index_t length;
  polyphase<Real> filter;
  polyphase_tiles<Rank> tiles{filter, to.extents, team* own_rows, most_teams(filter) * own_columns, own_columns};
  int teams = tiles.tile_columns / own_columns, steps = filter.span(own_columns), width = width_for(filter, teams);

  // As many as shared memory has room for; 0 if the filter is too long.
  static int most_teams(const polyphase<Real>& filter) {
    int count = block_threads / team;
    while (count > 0 && bytes_for(filter, count) > 48 << 10) --count;
    return count;
  }

  PHASOR_DETAIL_INLINE index_t blocks() const { return tiles.size(); }
  int shared_bytes() const { return static_cast<int>(bytes_for(filter, teams)); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int own_team = block.thread() / team, member = block.thread() % team;
    auto* const samples = reinterpret_cast<samples_of_rows*>(block.shared());
    auto* const taps = reinterpret_cast<taps_of_columns*>(samples + width * pitch) + own_team * (steps | 1);
    PHASOR_DETAIL_ROLLED
    for (index_t tile = block.index(); tile < blocks(); tile += block.count()) {
      if (tile != block.index()) block.sync({});
      const auto first = filter.support_of(tiles.first_column(tile));
      const auto row_of_lane = tiles.row_of(tile, block.thread() % tiles.tile_rows);
      coords<Rank> oldest = row_of_lane.start;
      oldest[-1] = row_of_lane.sample + first.oldest;
      load_samples(block, oldest, samples);

      column columns[own_columns];
      unrolled<own_columns>([&](int c) { columns[c] = filter.after(first, own_team * own_columns + c); });
      if (own_team < teams) load_taps(columns, member, taps);
      block.sync({});

      V sums[own_rows][own_columns]{};
      if (own_team < teams) add_up(columns, samples + columns[0].shift * pitch + member, taps, sums);
      V* const outputs = item<0>(to.arrays).address(row_of_lane.start);
      unrolled<own_rows>([&](int r) {
        const int lane = member * own_rows + r;
        store(sums[r], block.shuffle(outputs, lane), own_team * own_columns, block.shuffle(row_of_lane.count, lane));
      });
    }
  }

 private:
  using column = typename polyphase<Real>::nearby;

  static int width_for(const polyphase<Real>& filter, int count) {
    return filter.span((count - 1) * own_columns + 1) - filter.taps + filter.span(own_columns);
  }
  static std::size_t bytes_for(const polyphase<Real>& filter, int count) {
    return sizeof(samples_of_rows) * pitch * width_for(filter, count) +
           sizeof(taps_of_columns) * count * (filter.span(own_columns) | 1);
  }

  // A warp reads along a few rows at once. Lane i has the position of row i's oldest sample.
  template <class Block>
  PHASOR_DETAIL_DEVICE void load_samples(const Block& block, const coords<Rank>& oldest,
                                         samples_of_rows* samples) const {
    constexpr int together = 4;  // so that their latencies overlap
    PHASOR_DETAIL_ROLLED
    for (int member = block.thread() / warp_size; member < team; member += block_threads / warp_size) {
      coords<Rank> starts[own_rows];
      unrolled<own_rows>([&](int r) { starts[r] = block.shuffle(oldest, member * own_rows + r); });
      PHASOR_DETAIL_ROLLED
      for (int first = block.thread() % warp_size; first < width; first += together * warp_size) {
        samples_of_rows loaded[together];
        unrolled<together>([&](int i) {
          const int sample = lesser(first + i * warp_size, width - 1);
          unrolled<own_rows>([&](int r) { loaded[i].values[r] = source.at(along_row(starts[r], sample)); });
        });
        unrolled<together>([&](int i) {
          if (first + i * warp_size < width) samples[(first + i * warp_size) * pitch + member] = loaded[i];
        });
      }
    }
  }

  // At each step a team takes one sample, from its first column's oldest on. Which tap of column c meets it?
  PHASOR_DETAIL_DEVICE static unsigned tap_at(int step, const column* columns, int c) {
    return step - (columns[c].shift - columns[0].shift);
  }
  PHASOR_DETAIL_DEVICE bool is_tap(unsigned tap) const { return tap < static_cast<unsigned>(filter.taps); }

  PHASOR_DETAIL_DEVICE void load_taps(const column* columns, int member, taps_of_columns* taps) const {
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int step = member; step < steps; step += team)
      store_packet<own_columns>(taps[step].values, [&](int c) {
        const unsigned tap = tap_at(step, columns, c);
        return is_tap(tap) ? columns[c].taps[tap] : Real{0};
      });
  }

  // The first and last few samples count for only some columns. A tap of zero would not keep a NaN out of the others.
  PHASOR_DETAIL_DEVICE void add_up(const column* columns, const samples_of_rows* samples, const taps_of_columns* taps,
                                   V (&sums)[own_rows][own_columns]) const {
    const auto add = [&](int step, bool is_for_all) {
      const samples_of_rows sample = samples[step * pitch];
      const taps_of_columns tap = taps[step];
      unrolled<own_columns>([&](int c) {
        if (is_for_all || is_tap(tap_at(step, columns, c)))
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

  // Columns from `first` on, of a row that has `count`.
  PHASOR_DETAIL_DEVICE void store(const V* sums, V* row, int first, int count) const {
    const index_t stride = item<0>(to.arrays).strides[-1];
    if (stride == 1 && first + own_columns <= count && reinterpret_cast<std::uintptr_t>(row) % 16 == 0)
      unrolled<own_columns / own_rows>([&](int part) {
        store_packet<own_rows>(row + first + part * own_rows, [&](int c) { return sums[part * own_rows + c]; });
      });
    else
      unrolled<own_columns>([&](int c) {
        if (first + c < count) row[(first + c) * stride] = sums[c];
      });
  }
};

}  // namespace phasor::detail
