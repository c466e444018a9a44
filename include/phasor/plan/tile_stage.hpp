// A region whose transforms run in the executor's FFT, a tile of rows at a time, so that scratch stays bounded.
// For each tile: per transform, a pointwise pass into scratch and the FFT; then a pointwise pass to the destination.
// Reductions along the rows, and the operands of filters, get a pass and a buffer each.
#pragma once
#include <phasor/kernels/overlap.hpp>
#include <phasor/kernels/reduction.hpp>
#include <phasor/kernels/tile.hpp>

namespace phasor::detail {

// At some lengths cuFFT packs two real rows into one complex transform, and a NaN in one spoils both (seen at 1103).
// It does not say which, so only even, smooth lengths are trusted.
constexpr bool may_pair_rows(index_t n) { return n % 2 != 0 || !is_smooth(n); }

template <class Destination, class Source, int Rank>
class tile_stage {
 public:
  // `overlap` says which output samples each row finishes. Rows that are simply stored are one frame each.
  tile_stage(const Destination& to, const Source& source, const coords<Rank>& extents, const overlap_geometry& overlap)
      : to_{to}, source_{source}, extents_{extents}, overlap_{overlap}, rows_{row_count(extents)} {}

  // Calls f(evaluator) for each distinct buffer, in the order of their numbers.
  template <class F>
  void for_each_buffer(const F& f) {
    for_each_evaluator(source_, [&]<class E>(E& e) {
      if constexpr (has_buffer<E>)
        if (!e.repeated) f(e);
    });
  }

  template <class F>
  void for_each_transform(const F& f) {
    for_each_buffer([&]<class E>(E& e) {
      if constexpr (tiled<E>) f(e);
    });
  }

  // Tiles hold a power of two of rows, so that few FFT plans serve every shape.
  void fit_tiles(std::size_t budget, bool for_cufft, index_t least_rows = 1) {
    for_each_evaluator(source_, [&]<class E>(E& e) {
      if constexpr (tiled<E>) e.as_complex = for_cufft && is_real(E::tiled_kind) && may_pair_rows(e.n);
    });
    least_rows = greater(least_rows, 4 * overlap_.halo());
    capacity_ = 1;
    while (capacity_ < rows_ && (capacity_ < least_rows || bytes_for(2 * capacity_) <= budget)) capacity_ *= 2;
    step_ = capacity_ >= rows_ ? rows_ : capacity_ - overlap_.halo();
  }

  index_t rows() const { return rows_; }
  index_t tiles() const { return ceil_div(rows_, step_); }
  index_t capacity() const { return capacity_; }
  index_t rows_in_last_tile() const { return rows_ - first_row(tiles() - 1); }
  std::size_t scratch_bytes() { return bytes_for(capacity_); }

  // The worker has pointwise and reduce(destination, source, range), zero(data, bytes) and fft(evaluator, in, out,
  // rows).
  template <class Worker>
  void run(Worker& worker, index_t tile, std::byte* scratch) {
    const index_t first = first_row(tile), end = end_row(tile);
    for_each_evaluator(source_, [&]<class E>(E& e) {
      if constexpr (has_buffer<E>) {
        auto* const out = reinterpret_cast<typename E::value_type*>(scratch + buffer_offset(e.buffer, capacity_));
        const auto rows = tile_of<const typename E::value_type>(out, extents_, e.output_format(), first);
        if constexpr (tiled<E>) e.result.memory = rows;
        else e.memory = rows;
        if (e.repeated) return;

        if constexpr (tiled<E>) {
          using Input = fft_input_t<E::tiled_kind, typename E::real>;
          auto* const in = reinterpret_cast<Input*>(scratch);
          const row_format format = e.input_format();
          if (format.step > 1) worker.zero(in, sizeof(Input) * (end - first) * format.pitch);  // the imaginary parts
          fill(worker, in, format, item<0>(e.operands), first, end);
          worker.fft(e, in, out, end - first);
        } else if (e.width > 0) {
          fill(worker, out, e.output_format(), item<0>(e.operands), first, end);
        }
      }
    });
    const element_range finished{first_element(tile * step_), first_element(end)};
    if (finished.begin < finished.end) worker.pointwise(to_, source_, finished);
  }

 private:
  template <class Worker, class T, class E>
  void fill(Worker& worker, T* buffer, const row_format& format, const E& e, index_t first, index_t end) const {
    destination<Rank, T> rows{extents_, pack_of(tile_of(buffer, extents_, format, first))};
    rows.extents[-1] = format.width;
    if constexpr (reduces<E>) worker.reduce(rows, e, {first * format.width, end * format.width});
    else worker.pointwise(rows, e, {first * format.width, end * format.width});
  }

  index_t first_row(index_t tile) const { return greater<index_t>(tile * step_ - overlap_.halo(), 0); }
  index_t end_row(index_t tile) const { return lesser((tile + 1) * step_, rows_); }
  index_t first_element(index_t row) const {
    return row / overlap_.frames * overlap_.length + overlap_.first_finished_by(row % overlap_.frames);
  }

  // Scratch is one input buffer, which the transforms use in turn, then the other buffers.
  std::size_t buffer_offset(int buffer, index_t rows) {
    const auto aligned = [&](index_t width, std::size_t element) {
      const index_t bytes = checked_size("fft", rows, checked_size("fft", width, static_cast<index_t>(element)));
      return ceil_div<std::size_t>(bytes, 256) * 256;
    };
    std::size_t input = 0, results = 0;
    for_each_buffer([&]<class E>(const E& e) {
      if constexpr (tiled<E>)
        input = greater(input, aligned(e.input_format().pitch, sizeof(fft_input_t<E::tiled_kind, typename E::real>)));
      if (e.buffer < buffer) results += aligned(e.output_format().pitch, sizeof(typename E::value_type));
    });
    return input + results;
  }
  std::size_t bytes_for(index_t rows) { return buffer_offset(INT32_MAX, rows); }

  Destination to_;
  Source source_;
  coords<Rank> extents_;
  overlap_geometry overlap_;
  index_t rows_, capacity_ = 1, step_ = 1;
};

// With 512-point transforms, about 16,000 rows: smaller tiles lose to launch gaps, and larger ones gain nothing.
inline constexpr std::size_t gpu_tile_bytes = std::size_t{112} << 20;

}  // namespace phasor::detail
