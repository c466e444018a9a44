// The STFT of a signal that arrives in chunks.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/dsp/stream_buffer.hpp>

namespace phasor {

/// The STFT of a signal that arrives in chunks. The pushes and the flush together give the frames of `stft` of the
/// whole signal. `Sample` is `float` or `double`, or a `complex` of one, whose frames have all n_fft bins.
template <executor Executor, index_t N, int BatchRank = 0, detail::floating Sample = float>
class stft_stream {
 public:
  /// A stream of chunks [batch..., samples]. A push grows the buffer only if its chunk is longer than `largest_chunk`
  /// and than all before it. Throws `argument_error` for centring with `pad_mode::wrap`.
  stft_stream(const Executor& ex, const framing<N>& by, const shape<BatchRank>& batch = {}, index_t largest_chunk = 0)
      : ex_{ex}, by_{by}, buffer_{batch}, kept_{ex, buffer_.shape_for(plan().span() + 1)} {
    detail::require_at_least(0, largest_chunk, "stft_stream", "the largest chunk");
    if (plan().margin() > 0 && plan().rules().pad_mode == pad_mode::wrap)
      throw argument_error{"stft_stream: pad_mode::wrap starts with the end of the signal, so it cannot be streamed"};
    buffer_.rows(ex, detail::checked_size("stft_stream", 1, kept_.extent(-1), largest_chunk));
  }

  /// Takes a chunk [batch..., samples] of any length, and returns the frames [batch..., frames, bins] that it
  /// completes. They are lazy, so that a mask and the inverse fuse with them, and are valid until the next push. Throws
  /// `shape_error` for another batch shape.
  template <expression Chunk>
  auto push(const Chunk& chunk) {
    static_assert(
        detail::nonreal<Sample> || !detail::nonreal<detail::value_of<Chunk>>,
        "phasor: this stream takes real samples, so make an stft_stream<Executor, N, BatchRank, complex<float>>.");
    const auto signal = buffer_.gather("stft_stream", ex_, history(done_), chunk);
    const progress next = after(chunk.extent(-1));
    assign(ex_, history(next), slice(signal, next.first_kept - done_.first_kept, end));
    return frames_of(signal, std::exchange(done_, next), next.frames);
  }

  /// Returns the frames that the end of the signal completes, and resets the stream. Throws `shape_error` if the whole
  /// signal is too short for `stft`.
  auto flush() {
    plan().padding(done_.samples);  // refuses what stft would
    const progress last = std::exchange(done_, {});
    return frames_of(history(last), last, by_.frames(last.samples));
  }

  /// Discards the state, for a new signal.
  void reset() { done_ = {}; }

  /// The delay in samples: frame f is returned with sample f * hop + latency(). Padding that is not constant holds back
  /// frame 0 by one more sample.
  index_t latency() const { return plan().span() - plan().margin() - 1; }

  /// Whether every push of this many samples now queues the same work, so that one can be captured in a CUDA graph and
  /// replayed.
  bool is_steady(index_t samples) const {
    return samples >= 0 && samples % by_.hop() == 0 && done_.frames > 0 && done_.first_kept > 0 &&
           kept_.extent(-1) + samples <= buffer_.capacity();
  }

 private:
  // Replays leave these counts behind by whole hops, which changes nothing that is worked out from them.
  struct progress {
    index_t samples = 0, frames = 0, first_kept = 0;
  };

  const detail::frame_plan& plan() const { return detail::framing_access::plan(by_); }
  auto history(const progress& at) const { return slice(kept_, 0, at.samples - at.first_kept); }

  // What is kept is the start of the next frame on, and enough to mirror at the end.
  progress after(index_t more) const {
    const index_t samples = done_.samples + more, margin = plan().margin(), spare = samples + margin - plan().span();
    const bool can_pad = plan().rules().pad_mode == pad_mode::constant || samples > margin;
    const index_t frames = spare < 0 || !can_pad ? 0 : 1 + spare / by_.hop();
    return {samples, frames, detail::greater<index_t>(detail::lesser(frames * by_.hop(), samples - 1) - margin, 0)};
  }

  // The expression has the type that stft gives a tensor, so both run one kernel and get the same bits.
  template <class Signal>
  auto frames_of(const Signal& signal, const progress& from, index_t end_frame) const {
    const index_t before = from.first_kept + plan().margin() - from.frames * by_.hop();
    return detail::stft_padded(signal, plan().padding(before, end_frame - from.frames), by_);
  }

  Executor ex_;
  framing<N> by_;
  detail::stream_buffer<Sample, BatchRank> buffer_;
  tensor<Sample, BatchRank + 1> kept_;
  progress done_;
};

}  // namespace phasor
