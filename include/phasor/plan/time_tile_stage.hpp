// A tile_stage for a formula that looks at other frames. For each span of some signals, the steps fill their windows,
// and then a pointwise pass writes what those frames finish.
#pragma once
#include <phasor/kernels/overlap.hpp>
#include <phasor/kernels/window_passes.hpp>
#include <phasor/plan/timeline.hpp>

namespace phasor::detail {

// How signals and their frames are cut into tiles. A series is the tiles that hand a state on to each other.
class time_cut {
 public:
  index_t signals = 1, capacity = 1, tiles_in_series = 1;

  time_cut() = default;

  // A GPU takes many signals `side_by_side`, since a recurrence has a thread for each line. A core takes one, unless
  // they are short. The capacity is a power of two, so that few FFT plans serve every shape.
  [[gnu::noinline]] time_cut(const timeline& time, index_t most_rows, index_t least_rows, bool side_by_side)
      : all_signals_{time.signals}, whole_{time.span()} {
    const index_t frames = whole_.size(), shortest = lesser(greater<index_t>(4 * time.halo(), 1), frames);
    const index_t rows = greater(floor_pow2(most_rows), least_rows);
    const auto channels = greater<index_t>(time.most(&time_window::channels), 1);
    const index_t each = time.rows_for(side_by_side ? clamped<index_t>(64, shortest, frames) : frames);
    signals = clamped<index_t>(rows / channels / each, 1, all_signals_);
    const index_t lines = signals * channels;
    capacity = ceil_pow2(lines * clamped(rows / lines, time.rows_for(shortest), time.rows_for(frames)));
    length_ = capacity / lines >= time.rows_for(frames) ? frames : greater(capacity / lines - time.halo(), shortest);

    const index_t period = time.period();
    series_ = length_ == frames ? frames : greater<index_t>(length_ / period, 1) * period;
    tiles_in_series = ceil_div(series_, length_);
  }

  index_t tiles() const { return ceil_div(all_signals_, signals) * series_count() * tiles_in_series; }

  time_tile tile(index_t index) const {
    const index_t series = index / tiles_in_series, first = series / series_count() * signals;
    const index_t start = whole_.begin + series % series_count() * series_,
                  begin = start + index % tiles_in_series * length_;
    const index_t end = lesser(begin + length_, lesser(start + series_, whole_.end));
    return {{first, lesser(first + signals, all_signals_), all_signals_}, {begin, end}, end == whole_.end, signals};
  }

 private:
  index_t series_count() const { return ceil_div(whole_.size(), series_); }

  index_t all_signals_ = 1;
  time_span whole_;
  index_t length_ = 1, series_ = 1;
};

// `overlap` says which positions along the destination's `Axis` each frame finishes. Without a source, the result is a
// recurrence's last state.
template <int Axis, class Backend, class Destination, class Source>
class time_tile_stage {
 public:
  time_tile_stage(const Destination& to, const Source& source, const tile_steps<Backend>& steps, const timeline& time,
                  const overlap_geometry& overlap)
      : to_{to}, source_{source}, steps_{steps}, time_{time}, overlap_{overlap} {}

  template <class F>
  void for_each_transform(const F& f) {
    steps_.for_each_transform(f);
  }

  void fit_tiles(std::size_t budget, index_t least_rows = 1) {
    cut_ = {time_, static_cast<index_t>(budget) / greater<index_t>(steps_.row_bytes(), 1), least_rows, Backend::fuses};
  }

  index_t rows() const { return time_.signals * time_.span().size(); }
  index_t tiles() const { return cut_.tiles(); }
  index_t capacity() const { return cut_.capacity; }
  index_t rows_in_last_tile() const { return cut_.capacity; }
  std::size_t scratch_bytes() const {
    return steps_.bytes_for(capacity()) +
           padded_scratch_bytes(checked_size("scratch", cut_.signals, steps_.state_bytes));
  }

  // The tiles of a series must run in order, on one scratch. As in a tile_stage, short series are taken several at
  // once.
  index_t tiles_in_task(index_t share) const {
    return greater<index_t>(lesser<index_t>(share / 8, 64) / cut_.tiles_in_series, 1) * cut_.tiles_in_series;
  }
  template <class Worker>
  void catch_up(Worker& /*worker*/, index_t /*tile*/, std::byte* /*scratch*/) {}

  template <class Worker>
  void run(Worker& worker, index_t index, std::byte* scratch) {
    time_tile tile = cut_.tile(index);
    if (tile.span.size() <= 0) return;
    tile.states = scratch + steps_.bytes_for(capacity());
    std::byte* const buffers = steps_.fill(worker, {}, tile, scratch, capacity());
    if constexpr (!std::is_same_v<Source, no_value>) {
      const time_span frames = tile.span.within(overlap_.frames);
      const index_t first = overlap_.first_finished_by(frames.begin);
      auto source = shifted<Axis>(source_, first);
      point_at_windows(source, tile, buffers, capacity());
      passes_over<Worker>{tile.signals, &worker}.pointwise(
          part_of<Axis>(to_, first, overlap_.first_finished_by(frames.end) - first), source);
    }
  }

 private:
  Destination to_;
  Source source_;
  tile_steps<Backend> steps_;
  const timeline& time_;
  overlap_geometry overlap_;
  time_cut cut_;
};

}  // namespace phasor::detail
