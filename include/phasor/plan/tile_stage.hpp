// A stage whose transforms run in the executor's FFT, a tile of rows at a time, so that scratch stays bounded. For each
// tile, the steps fill its buffers, and then a pointwise pass goes to the destination.
//
// Under an overlap-add, a tile repeats the halo of frames before its own. Where that would be more than a quarter of
// it, each tile instead hands its unfinished sums to the next. Either way a sample is summed in frame order.
#pragma once
#include <phasor/kernels/overlap.hpp>
#include <phasor/kernels/passes.hpp>

namespace phasor::detail {

// The overlap-add of the rows that are tiled. Any other reads its frames from memory.
template <class E>
concept sums_tiles = requires(E e) { e.carried_end; } && reads_tile<E>;

template <class Backend, class Destination, class Source>
class tile_stage {
 public:
  // `overlap` says which output samples each row finishes. Rows that are simply stored are one frame each.
  tile_stage(const Destination& to, const Source& source, const tile_steps<Backend>& steps, index_t rows,
             const overlap_geometry& overlap)
      : to_{to}, source_{source}, steps_{steps}, overlap_{overlap}, rows_{rows} {}

  template <class F>
  void for_each_transform(const F& f) {
    steps_.for_each_transform(f);
  }

  // Tiles hold a power of two of rows, so that few FFT plans serve every shape.
  void fit_tiles(std::size_t budget, index_t least_rows = 1) {
    const index_t halo = overlap_.halo();
    capacity_ = 1;
    while (capacity_ < rows_ && (capacity_ < least_rows || steps_.bytes_for(2 * capacity_) <= budget)) capacity_ *= 2;
    carries_ = capacity_ < rows_ && capacity_ < 4 * halo;
    if (carries_) capacity_ = lesser(capacity_, ceil_pow2(overlap_.frames));
    while (carries_ && capacity_ > least_rows && scratch_bytes() > budget) capacity_ /= 2;
    step_ = carries_ || capacity_ >= rows_ ? capacity_ : capacity_ - halo;
  }

  index_t rows() const { return rows_; }
  index_t tiles() const { return rows_ / series_rows() * tiles_in_series(); }
  index_t capacity() const { return capacity_; }
  index_t rows_in_last_tile() const { return rows_ - first_row(tiles() - 1); }
  std::size_t scratch_bytes() { return steps_.bytes_for(capacity_) + 2 * carried_bytes(); }

  // How many tiles hand on their sums, which takes a pass of its own; and over how many a frame's terms are handed on.
  index_t carrying_tiles() const { return carries_ ? tiles() - rows_ / overlap_.frames : 0; }
  index_t reach() const { return carries_ ? ceil_div(overlap_.halo(), step_) : 0; }

  // A task is a run of tiles, so that a thread reads on where it stopped, and seldom has to catch up over the reach of
  // the carried sums. Each thread's `share` is still several tasks, since cores differ in speed.
  index_t tiles_in_task(index_t share) const {
    return greater(clamped(share, reach(), 16 * reach()), clamped<index_t>(share / 8, 1, 64));
  }

  // The worker has pointwise, reduce and recur like a backend, zero(data, bytes) and fft<Real>(tile_fft, in, out,
  // rows). The scratch must come from the tile before, or from `catch_up`.
  template <class Worker>
  void run(Worker& worker, index_t tile, std::byte* scratch) {
    tile_stage{*this}.advance(worker, tile, scratch, true);
  }

  // Leaves in the scratch the sums that earlier tiles would have handed to this one.
  template <class Worker>
  void catch_up(Worker& worker, index_t tile, std::byte* scratch) {
    const index_t from = tile - lesser(reach(), tile % tiles_in_series());
    if (from < tile) worker.zero(carried_into(from, scratch), carried_bytes());
    for (index_t earlier = from; earlier < tile; ++earlier) tile_stage{*this}.advance(worker, earlier, scratch, false);
  }

  // Also points the last pass at them.
  template <class Worker>
  void fill_buffers(Worker& worker, std::byte* scratch, index_t first, index_t end) {
    point_at_tile(source_, steps_.fill(worker, {first, end, rows_}, {}, scratch, capacity_), capacity_, first);
  }

 private:
  // Points the evaluators at this tile, and so uses the stage up.
  template <class Worker>
  void advance(Worker& worker, index_t tile, std::byte* scratch, bool stores) {
    const index_t first = first_row(tile), end = end_row(tile);
    fill_buffers(worker, scratch, first, end);
    if (carries_) carry(worker, tile, scratch);
    const element_range finished{first_element(first_own_row(tile)), first_element(end)};
    if (stores && finished.begin < finished.end) worker.pointwise(to_, source_, finished);
  }

  // Limits the sum to this tile's frames and what it was handed, and hands on the samples that later frames reach.
  template <class Worker>
  void carry(Worker& worker, index_t tile, std::byte* scratch) {
    const index_t signal = tile / tiles_in_series(), start = signal * overlap_.frames;
    const index_t first = first_row(tile) - start, end = end_row(tile) - start;
    const position_range taken = overlap_.unfinished_before(first), left = overlap_.unfinished_before(end);
    const index_t count = left.end - left.begin;
    bool hands_on = end < overlap_.frames && count > 0;
    for_each_evaluator(source_, [&]<class E>(E& sum) {
      if constexpr (sums_tiles<E>) {
        using V = typename E::value_type;
        sum.first_frame = first;
        sum.end_frame = end;
        if (first > 0) {
          sum.carried = {reinterpret_cast<const V*>(carried_into(tile, scratch)), {}, -taken.begin};
          sum.carried.strides[-1] = 1;
          sum.carried_end = taken.end;
        }
        if (!std::exchange(hands_on, false)) return;  // any other sum is equal to the first

        E unfinished = sum;
        unfinished.envelope = sum.envelope.uncorrected();
        unfinished.geometry.offset = left.begin;
        unfinished.geometry.length = count;
        strided<V, Destination::rank> row{reinterpret_cast<V*>(carried_into(tile + 1, scratch)), {}};
        row.strides[-1] = 1;
        destination<Destination::rank, V> next{to_.extents, pack_of(row)};
        next.extents[-1] = count;
        worker.pointwise(next, unfinished, {signal * count, (signal + 1) * count});
      }
    });
  }

  // A series is the rows that are cut into tiles together. Sums are carried within one signal only.
  index_t series_rows() const { return carries_ ? overlap_.frames : rows_; }
  index_t tiles_in_series() const { return ceil_div(series_rows(), step_); }

  index_t first_own_row(index_t tile) const {
    return tile / tiles_in_series() * series_rows() + tile % tiles_in_series() * step_;
  }
  index_t first_row(index_t tile) const {
    return greater<index_t>(first_own_row(tile) - (carries_ ? 0 : overlap_.halo()), 0);
  }
  index_t end_row(index_t tile) const { return first_own_row(tile + 1); }
  index_t first_element(index_t row) const {
    return row / overlap_.frames * overlap_.length + overlap_.first_finished_by(row % overlap_.frames);
  }

  // After the steps' scratch come two rows of carried sums, which the tiles use in turn.
  std::size_t carried_bytes() {
    std::size_t bytes = 0;
    for_each_evaluator(source_, [&]<class E>(const E& /*sum*/) {
      if constexpr (sums_tiles<E>) bytes = sizeof(typename E::value_type) * overlap_.most_unfinished();
    });
    return carries_ ? padded_scratch_bytes(bytes) : 0;
  }
  std::byte* carried_into(index_t tile, std::byte* scratch) {
    return scratch + steps_.bytes_for(capacity_) + tile % 2 * carried_bytes();
  }

  Destination to_;
  Source source_;
  tile_steps<Backend> steps_;
  overlap_geometry overlap_;
  index_t rows_, capacity_ = 1, step_ = 1;
  bool carries_ = false;
};

// With 512-point transforms, about 16,000 rows: smaller tiles lose to launch gaps, and larger ones gain nothing.
inline constexpr std::size_t gpu_tile_bytes = std::size_t{112} << 20;

}  // namespace phasor::detail
