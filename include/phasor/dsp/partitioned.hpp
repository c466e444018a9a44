// Convolution with a long filter at the latency of a short block: uniformly partitioned overlap-save.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/dsp/stream_buffer.hpp>
#include <phasor/ops/reductions.hpp>
#include <phasor/ops/roll.hpp>

namespace phasor {

/// Taps [..., taps] that are cut into partitions of one block, and transformed once, for a `partitioned_stream`. T is
/// their element type, and their other axes broadcast against the signal's. Copies share the spectra.
template <class T, int Rank, class Length>
class partitioned_filter {
 public:
  /// The taps' element type.
  using value_type = T;

  /// The block is `fixed<N>` or an integer, and the transforms are twice as long. Throws `shape_error` if there are no
  /// taps, or for a block below 1.
  template <executor Executor, expression Taps>
  partitioned_filter(const Executor& ex, const Taps& taps, Length block)
      : taps_{taps.extent(detail::axis_from_end<-1, Taps::rank>())}, block_{block} {
    detail::require_at_least(1, taps_, "partitioned_filter", "the number of taps");
    detail::require_at_least(1, block, "partitioned_filter", "the block length");
    detail::table_size("partitioned_filter", block, 2);
    const auto padded = pad_to(cast<T>(taps), detail::ceil_div<index_t>(taps_, block) * block);
    responses_ = evaluate(ex, spectrum(frame(padded, block, block)));
  }

  /// The number of taps.
  index_t taps() const { return taps_; }
  /// The block length. A stream holds back fewer samples than this.
  index_t block() const { return block_; }

 private:
  template <executor, class, int>
  friend class partitioned_stream;
  static constexpr int rank = Rank;

  auto two_blocks() const {
    if constexpr (std::integral<Length>) return 2 * block();
    else return fixed<2 * detail::fixed_value<Length>>;
  }
  template <class X>
  auto spectrum(const X& x) const {
    if constexpr (detail::nonreal<T>) return fft(x, two_blocks());
    else return rfft(x, two_blocks());
  }
  template <class X>
  auto samples(const X& x) const {
    if constexpr (detail::nonreal<T>) return ifft(x, two_blocks());
    else return irfft(x, two_blocks());
  }

  index_t taps_;
  Length block_;
  tensor<complex<detail::precision_t<T>>, Rank + 1> responses_;  // [..., partitions, bins]
};

template <executor Executor, expression Taps, detail::transform_length Length>
partitioned_filter(const Executor&, const Taps&, Length)
    -> partitioned_filter<detail::kept_as<Taps>, Taps::rank, Length>;

/// Applies a `partitioned_filter` to a signal that arrives in chunks, with a latency of one block. The pushes and the
/// flush together give the full convolution, which is bit-identical for any sizes of chunk.
template <executor Executor, class Filter, int BatchRank = 0>
class partitioned_stream {
  using Sample = typename Filter::value_type;
  using Bin = complex<detail::precision_t<Sample>>;
  static constexpr int result_batch_rank = detail::greater(BatchRank, Filter::rank - 1);

 public:
  /// A stream of chunks [batch..., samples]. A push grows the buffer only if its chunk is longer than `largest_chunk`,
  /// than the block and than all before it. Throws `shape_error` unless the batch broadcasts against the taps' other
  /// axes.
  partitioned_stream(const Executor& ex, const Filter& filter, const shape<BatchRank>& batch = {},
                     index_t largest_chunk = 0)
      : ex_{ex},
        filter_{filter},
        inputs_{batch},
        kept_{ex, inputs_.shape_for(2 * filter.block())},
        outputs_{result_batch(filter, batch)},
        spectra_{ex, shape<BatchRank + 2>{detail::with_axis<-1>(detail::extents_of(inputs_.shape_for(partitions())),
                                                                bins())}},
        total_{ex, outputs_.shape_for(bins())} {
    detail::require_at_least(0, largest_chunk, "partitioned_stream", "the largest chunk");
    const index_t room = detail::checked_size("partitioned_stream", 3, filter.block(), largest_chunk);
    inputs_.rows(ex, room);
    outputs_.rows(ex, detail::greater(room, (partitions() + 1) * filter.block()));
    reset();
  }

  /// Takes a chunk [batch..., samples], and returns the whole blocks that it completes, which may be none. They are a
  /// view that is valid until the next push or flush. Throws `shape_error` for another batch shape.
  template <expression Chunk>
  auto push(const Chunk& chunk) {
    const auto signal = inputs_.gather("partitioned_stream", ex_, kept(), chunk);
    const index_t arrived = waiting_ + chunk.extent(-1), complete = arrived - arrived % filter_.block();
    const auto result = convolved(signal, complete);
    waiting_ = arrived - complete;
    assign(ex_, kept(), slice(signal, complete, end));
    return result;
  }

  /// Returns the samples of the unfinished block and the filter's tail, and resets the stream.
  auto flush() {
    const auto result = convolved(kept(), waiting_ + filter_.taps() - 1);
    reset();
    return result;
  }

  /// Discards the state, for a new signal.
  void reset() {
    assign(ex_, kept_, Sample{});
    assign(ex_, spectra_, 0);
    waiting_ = 0;
  }

 private:
  static shape<result_batch_rank> result_batch(const Filter& filter, const shape<BatchRank>& batch) {
    using namespace detail;
    const auto of_taps = leading<Filter::rank - 1>(extents_of(filter.responses_.shape()));
    auto extents = trailing<result_batch_rank>(extents_of(batch), 1);
    for (int axis = 1 - Filter::rank; axis < 0; ++axis) {
      if (extents[axis] == 1) extents[axis] = of_taps[axis];
      else if (of_taps[axis] != 1 && of_taps[axis] != extents[axis])
        fail<shape_error>({"partitioned_stream: the batch shape ", batch, " does not broadcast against the taps' ",
                           shape<Filter::rank - 1>{of_taps}});
    }
    return shape<result_batch_rank>{extents};
  }

  index_t partitions() const { return filter_.responses_.extent(-2); }
  index_t bins() const { return filter_.responses_.extent(-1); }

  // The last whole block, and the samples since.
  auto kept() const { return slice(kept_, 0, filter_.block() + waiting_); }

  // So many samples, from a signal that starts a block before them and goes on with zeros.
  template <class Signal>
  auto convolved(const Signal& signal, index_t length) {
    const index_t block = filter_.block();
    const auto rows = outputs_.rows(ex_, detail::ceil_div(length, block) * block);
    for (index_t start = 0; start < length; start += block) {
      newest_ = (newest_ == 0 ? partitions() : newest_) - 1;
      const auto slot = squeeze<-2>(slice<-2>(spectra_, newest_, newest_ + 1));
      assign(ex_, slot, filter_.spectrum(pad_to(signal, 2 * block, {.before = -start})));
      assign(ex_, total_, sum<-2>(roll<-2>(spectra_, -newest_) * filter_.responses_));
      assign(ex_, slice(rows, start, start + block), slice(filter_.samples(total_), block, end));
    }
    return slice(rows, 0, length);
  }

  Executor ex_;
  Filter filter_;
  detail::stream_buffer<Sample, BatchRank> inputs_;
  tensor<Sample, BatchRank + 1> kept_;
  detail::stream_buffer<Sample, result_batch_rank> outputs_;
  // The delay line, [batch..., partitions, bins]: a ring in which each block's spectrum replaces the oldest.
  tensor<Bin, BatchRank + 2> spectra_;
  // Stored, since within the inverse's kernel the threads of one transform would add up all the partitions.
  tensor<Bin, result_batch_rank + 1> total_;
  index_t newest_ = 0, waiting_ = 0;
};

template <executor Executor, class T, int Rank, class Length, int BatchRank = 0>
partitioned_stream(const Executor&, const partitioned_filter<T, Rank, Length>&, const shape<BatchRank>& = {},
                   index_t = 0) -> partitioned_stream<Executor, partitioned_filter<T, Rank, Length>, BatchRank>;

}  // namespace phasor
