// A filter whose taps are transformed once, for whole signals and for chunks.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/dsp/stream_buffer.hpp>
#include <phasor/exec/assign.hpp>

namespace phasor {

/// An FIR filter along the last axis, by overlap-save, whose taps are transformed once. `T` is the taps' element type,
/// and their other axes broadcast against the signal's. Copies share the spectrum.
template <class T, int Rank, class Length = fixed_length<detail::fused_block>>
class fir_filter {
 public:
  /// The taps' element type.
  using value_type = T;

  /// Stores the spectrum of `taps` [..., taps] in the memory of `ex`. `block` is the FFT length, `fixed<N>` or an
  /// integer, and is best at least twice the number of taps. Throws `shape_error` for no taps, or more than `block`.
  template <executor Executor, expression Taps>
  fir_filter(const Executor& ex, const Taps& taps, Length block)
      : taps_{checked(taps.extent(-1), block)},
        block_{block},
        response_{evaluate(ex, detail::block_response<false>(cast<T>(taps), block))} {}

  /// With the default block, `fixed<4096>`. Throws `shape_error` for no taps, or more than 2,048.
  template <executor Executor, expression Taps>
  fir_filter(const Executor& ex, const Taps& taps) : fir_filter{ex, taps, default_block(taps.extent(-1))} {}

  /// The number of taps.
  index_t taps() const { return taps_; }

  /// The lazy convolution of `x` [..., samples], in the taps' precision, with the length that `mode` gives. Throws
  /// `shape_error` for an empty signal, or batch axes that do not broadcast against the taps'.
  template <expression X>
  auto operator()(const X& x, convolve_mode mode = convolve_mode::full) const {
    return part_of(x, detail::kept_part("fir_filter", mode, x.extent(detail::axis_from_end<-1, X::rank>()), taps_));
  }

 private:
  template <executor, class, int>
  friend class fir_stream;

  static constexpr const char* for_less_latency = "; to stream them in short blocks, use a partitioned_filter";

  static Length default_block(index_t taps) {
    if (2 * taps > Length{})
      detail::fail<shape_error>({"fir_filter: ", taps, " taps need a block length of their own, best ", 2 * taps,
                                 " or more", for_less_latency});
    return {};
  }

  static index_t checked(index_t taps, index_t block) {
    detail::require_at_least(1, taps, "fir_filter", "the number of taps");
    if (taps > block)
      detail::fail<shape_error>({"fir_filter: ", taps, " taps need a longer block than ", block, for_less_latency});
    return taps;
  }

  template <class X>
  auto part_of(const X& x, detail::stretch part) const {
    constexpr bool real = !detail::nonreal<T> && !detail::nonreal<detail::value_of<X>>;
    const auto response = slice(response_, 0, real ? block_ / 2 + 1 : end);
    return detail::filtered_in_blocks<real>(detail::matched_to<T>(x), response, taps_, block_, part);
  }

  index_t taps_;
  Length block_;
  tensor<complex<detail::precision_t<T>>, Rank + 1> response_;
};

template <executor Executor, expression Taps>
fir_filter(const Executor&, const Taps&) -> fir_filter<detail::kept_as<Taps>, Taps::rank>;
template <executor Executor, expression Taps, detail::transform_length Length>
fir_filter(const Executor&, const Taps&, Length) -> fir_filter<detail::kept_as<Taps>, Taps::rank, Length>;

/// Applies a `fir_filter` to a signal that arrives in chunks, with no added latency. The pushes and the flush together
/// give the filter's `full` result, to rounding.
template <executor Executor, class Filter, int BatchRank = 0>
class fir_stream {
  using Sample = typename Filter::value_type;

 public:
  /// A stream of chunks [batch..., samples]. A push grows the buffer only if its chunk is longer than `largest_chunk`
  /// and than all before it. Throws `shape_error` for a negative `largest_chunk`.
  fir_stream(const Executor& ex, const Filter& filter, const shape<BatchRank>& batch = {}, index_t largest_chunk = 0)
      : ex_{ex}, filter_{filter}, buffer_{batch}, kept_{ex, buffer_.shape_for(filter.taps() - 1)} {
    detail::require_at_least(0, largest_chunk, "fir_stream", "the largest chunk");
    buffer_.rows(ex, detail::checked_size("fir_stream", 1, kept_.extent(-1), largest_chunk));
    reset();
  }

  /// Filters a chunk [batch..., samples], and returns as many samples. They are lazy, and valid until the next push or
  /// flush. Throws `shape_error` for another batch shape.
  template <expression Chunk>
  auto push(const Chunk& chunk) {
    const auto signal = buffer_.gather("fir_stream", ex_, kept_, chunk);
    const auto result = filter_.part_of(signal, {kept_.extent(-1), chunk.extent(-1)});
    assign(ex_, kept_, slice(signal, chunk.extent(-1), end));
    return result;
  }

  /// Returns the filter's tail, the last `taps() - 1` samples, and resets the stream.
  auto flush() {
    const auto signal = buffer_.rows(ex_, kept_.extent(-1));
    assign(ex_, signal, kept_);
    reset();
    return filter_.part_of(signal, {kept_.extent(-1), kept_.extent(-1)});
  }

  /// Discards the state, for a new signal.
  void reset() { assign(ex_, kept_, Sample{}); }

 private:
  Executor ex_;
  Filter filter_;
  detail::stream_buffer<Sample, BatchRank> buffer_;
  tensor<Sample, BatchRank + 1> kept_;
};

template <executor Executor, class T, int Rank, class Length, int BatchRank = 0>
fir_stream(const Executor&, const fir_filter<T, Rank, Length>&, const shape<BatchRank>& = {}, index_t = 0)
    -> fir_stream<Executor, fir_filter<T, Rank, Length>, BatchRank>;

}  // namespace phasor
