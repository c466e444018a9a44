// Polyphase resampling on the host. A tile is transposed, so that each of its rows has a lane of two vectors; a complex
// row has one of each. Then every tap is a broadcast, every load is aligned, and no sum crosses lanes.
#pragma once
#include <phasor/kernels/host_lookahead.hpp>
#include <phasor/kernels/host_loops.hpp>
#include <phasor/kernels/polyphase.hpp>

namespace phasor::detail {

// Outputs that are summed together, for enough independent multiply-adds to hide their latency.
inline constexpr int host_columns = 4;

// A transposed tile: where the two vectors of one sample or output are.
template <class Real>
struct vector_pairs {
  Real* first;
  index_t step, second;
};

template <class Real, int Bytes>
void resample_in_lanes(constant<Bytes> bytes, const polyphase<Real>& filter, index_t first_column, int columns,
                       vector_pairs<Real> from, vector_pairs<Real> to, prefetch_queue* ahead) {
  using Lanes = lanes<Real, Bytes>;
  compiled_for(bytes, [=] {
    const auto first = filter.support_of(first_column);
    for (int column = 0; column < columns; column += host_columns) {
      typename polyphase<Real>::nearby own[host_columns];
      Lanes sums[host_columns]{};
      unrolled<host_columns>([&](int c) { own[c] = filter.after(first, column + c); });
      for (int tap = 0; tap < filter.taps; tap += 6) ahead->fetch_pieces<2>();  // about what these columns move
      for (index_t tap = 0; tap < filter.taps; ++tap)
        unrolled<host_columns>([&](int c) {
          const Real* const sample = from.first + (own[c].shift + tap) * from.step;
          sums[c] += Lanes{Lanes::at(sample).numbers, Lanes::at(sample + from.second).numbers} * own[c].taps[tap];
        });
      unrolled<host_columns>([&](int c) {
        Real* const output = to.first + (column + c) * to.step;
        Lanes::at(output).numbers = sums[c].re;
        Lanes::at(output + to.second).numbers = sums[c].im;
      });
    }
  });
}

template <class V, int Rank, class Source>
struct resampling_loop {
  using Real = precision_t<V>;
  static constexpr int parts = nonreal<V> ? 2 : 1, most_taps = 4096, task_products = 1 << 22;

  destination<Rank, V> to;
  Source source;
  polyphase<Real> filter;
  int vector_bytes = widest_vectors();
  polyphase_tiles<Rank> tiles{filter, to.extents, 2 * vector_bytes / int{sizeof(V)}, widest_tile(), host_columns};
  int width = filter.span(tiles.tile_columns);
  index_t tiles_in_task = ceil_div(task_products / tiles.tile_rows / filter.taps, tiles.tile_columns);

  index_t tasks() const { return ceil_div(tiles.size, tiles_in_task); }

  // For the widest tile, so that a stream's chunks all take the same scratch.
  std::size_t work_bytes() const {
    const int columns = widest_tile(), samples = filter.span(columns);
    return sizeof(V) * tiles.tile_rows * (samples + columns + greater(samples, columns));
  }

  void operator()(index_t task, std::byte* work) const {
    lookahead ahead{work, work_bytes()};
    for (index_t tile = task * tiles_in_task; tile < lesser((task + 1) * tiles_in_task, tiles.size); ++tile) {
      if (tiles.first_column(tile) == 0) follow_rows(ahead, tile);
      with_vectors(vector_bytes,
                   [&](auto bytes) { resample_tile(bytes, tile, reinterpret_cast<Real*>(work), ahead.queue); });
    }
  }

 private:
  // Wide enough for most of its samples to be its own, and not its neighbours' too.
  int widest_tile() const {
    const index_t outputs = index_t{greater(512, 2 * filter.taps)} * filter.up / filter.down;
    return static_cast<int>(clamped<index_t>(outputs / host_columns * host_columns, host_columns, 256));
  }

  // The next tiles' rows are fetched while these are summed.
  void follow_rows(lookahead& ahead, index_t tile) const {
    auto first = tiles.row_of(tile, 0), next = tiles.row_of(tile, tiles.tile_rows);
    const auto element = [&](const auto& row) { return dot(row.start, packed_strides(to.extents)); };
    ahead.queue.clear();
    if (next.count == 0) return;
    ahead.follow(to, scalar_evaluator<V>{}, {element(first), element(next)});
    first.start[-1] = first.sample, next.start[-1] = next.sample;
    follow_reads(ahead, source, first.start, next.start);
  }

  template <int Bytes>
  void resample_tile(constant<Bytes> bytes, index_t tile, Real* work, prefetch_queue& ahead) const {
    using Lanes = lanes<Real, Bytes>;
    constexpr int count = Lanes::count;
    const int columns = tiles.tile_columns;
    const vector_pairs<Real> samples{work, parts * count, parts == 2 ? count : count * width};
    const vector_pairs<Real> outputs{work + 2 * count * width, parts * count, parts == 2 ? count : count * columns};
    Real* const staged = outputs.first + 2 * count * columns;  // one vector's rows, as they lie in memory
    const auto lanes_of = [](const vector_pairs<Real>& pairs, int vector) {
      return reinterpret_cast<Lanes*>(pairs.first + vector * pairs.second);
    };

    typename polyphase_tiles<Rank>::row rows[2 / parts][count];
    const index_t column = tiles.first_column(tile), oldest = filter.support_of(column).oldest;
    for (int vector = 0; vector < 2 / parts; ++vector) {
      int used = 1;  // the lanes after the last row that has outputs repeat it
      for (int r = 0; r < count; ++r) {
        rows[vector][r] = tiles.row_of(tile, vector * count + r);
        if (rows[vector][r].count > 0) used = r + 1;
      }
      for (int r = 0; r < used; ++r)
        load_row(rows[vector][r].start, rows[vector][r].sample + oldest, staged + r * width * parts);
      load_rows({staged, used, width * parts, width * parts}, lanes_of(samples, vector));
    }
    resample_in_lanes(bytes, filter, column, columns, samples, outputs, &ahead);
    for (int vector = 0; vector < 2 / parts; ++vector) {
      store_rows(lanes_of(outputs, vector), {staged, count, columns * parts, columns * parts});
      for (int r = 0; r < count; ++r)
        if (const host_chunk<Rank> chunk{rows[vector][r].start, rows[vector][r].count}; chunk.count > 0)
          store_chunk(to, chunk, reinterpret_cast<const V*>(staged) + r * columns);
    }
  }

  // The operand's own loops take the part that lies within the signal.
  [[gnu::noinline]] PHASOR_DETAIL_SAME_BITS void load_row(coords<Rank> position, index_t oldest, Real* numbers) const {
    V* const values = reinterpret_cast<V*>(numbers);
    const auto begin = clamped<index_t>(-oldest, 0, width);
    const auto end = clamped<index_t>(source.map.length - oldest, begin, width);
    for (index_t i = 0; i < begin; ++i) values[i] = V{};
    for (index_t i = begin; i < end; i += host_chunk_size) {
      position[-1] = oldest + i;
      const host_chunk<Rank> chunk{position, static_cast<int>(lesser<index_t>(end - i, host_chunk_size))};
      evaluate_chunk(item<0>(source.operands), chunk, values + i);
    }
    for (index_t i = end; i < width; ++i) values[i] = V{};
  }
};

}  // namespace phasor::detail
