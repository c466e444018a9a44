// The inverse STFT of frames that arrive in chunks.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/dsp/stream_buffer.hpp>

namespace phasor {

/// The inverse STFT of frames that arrive in chunks. The pushes and the flush together give the samples of `istft` of
/// the whole spectrum. `Sample` is `float` or `double`, or a `complex` of one, which takes two-sided frames.
template <executor Executor, index_t N, int BatchRank = 0, detail::floating Sample = float>
class istft_stream {
 public:
  /// [batch..., samples] in the stream's own memory, valid until the next push or flush.
  using view_type = tensor_view<const Sample, BatchRank + 1, Executor::space>;

  /// A stream of chunks [batch..., frames, bins]. A push grows the buffer only if it has more than `most_frames`, and
  /// than all before it. Throws `argument_error` if the window and hop have no inverse.
  istft_stream(const Executor& ex, const framing<N>& by, const shape<BatchRank>& batch = {}, index_t most_frames = 0)
      : ex_{ex},
        by_{by},
        synthesis_{plan().synthesis()},
        held_{detail::greater<index_t>(by.hop() + plan().margin() - plan().span(), 0)},
        buffer_{batch},
        kept_{ex, buffer_.shape_for(held_ + plan().n_fft() - by.hop())} {
    detail::require_at_least(0, most_frames, "istft_stream", "the number of frames");
    buffer_.rows(ex, detail::checked_size("istft_stream", most_frames, by.hop(), kept_.extent(-1)));
    assign(ex, kept_, Sample{0});
  }

  /// Adds the frames [batch..., frames, bins], and returns the samples that are now final, which may be none. Throws
  /// `shape_error` for another batch shape or number of bins.
  template <expression Spectrum>
  view_type push(const Spectrum& spectrum) {
    return advance(spectrum, [&](const auto& to, const auto& sum) { assign(ex_, to, sum); });
  }

  /// Pushes `spectrum` and does `assign(ex, destination, e)` in one assignment, so that the two share their work. This
  /// is how a mask's recurrence saves its state. Both may be tied. It throws what either call would.
  template <expression Spectrum, class Destination, class E>
  view_type push(const Spectrum& spectrum, const Destination& destination, const E& e) {
    const auto after = [](const auto& first, const auto& others) {
      return detail::as_tied(others).parts.apply([&](const auto&... rest) { return tie(first, rest...); });
    };
    return advance(spectrum,
                   [&](const auto& to, const auto& sum) { assign(ex_, after(to, destination), after(sum, e)); });
  }

  /// Returns the last samples, and resets the stream. There are `samples` of them, or by default the rest of what
  /// `istft` gives without a length. Throws `shape_error` for a negative count.
  view_type flush(std::optional<index_t> samples = {}) {
    if (samples) detail::require_at_least(0, *samples, "istft_stream", "the number of samples to flush");
    const index_t frames = frames_, count = samples.value_or(by_.samples(frames) - given(frames));
    plan().check_ends_are_covered(frames, detail::checked_size("istft_stream", 1, given(frames), count));

    const index_t begin = to_skip(frames), length = detail::greater(begin + count, held_);
    const auto rows = buffer_.rows(ex_, length);
    const shape<BatchRank + 2> no_frames{
        detail::with_axis<-2>(detail::extents_of(buffer_.shape_for(plan().n_fft())), 0)};
    assign(ex_, slice(rows, 0, held_), slice(kept_, 0, held_));
    assign(ex_, slice(rows, held_, end),
           continued(detail::packed_leaf(kept_.data(), no_frames), length - held_, frames, false));
    reset();
    return view_of(slice(rows, begin, begin + count));
  }

  /// Discards the state, for a new signal.
  void reset() { frames_ = 0; }

  /// The delay in samples: sample t is returned with frame (t + latency()) / hop. Output lags input by at most this
  /// plus the latency of the `stft_stream`.
  index_t latency() const { return plan().margin() + held_; }

  /// Whether every push of this many frames now queues the same work, so that one can be captured in a CUDA graph and
  /// replayed.
  bool is_steady(index_t frames) const {
    return frames_ * by_.hop() >= detail::greater(plan().n_fft(), latency()) && frames >= 0 &&
           frames <= (buffer_.capacity() - kept_.extent(-1)) / by_.hop();
  }

 private:
  using sides = detail::sides_for<Sample>;

  const detail::frame_plan& plan() const { return detail::framing_access::plan(by_); }

  // After this many frames: how many samples have been given out, and how much of the margin is still to drop.
  index_t given(index_t frames) const { return detail::greater<index_t>(frames * by_.hop() - latency(), 0); }
  index_t to_skip(index_t frames) const { return detail::greater<index_t>(latency() - frames * by_.hop(), 0); }

  // The rows are the held samples, then the sum. What is not given out is kept, and the next sum starts from it.
  template <class Spectrum, class Assign>
  view_type advance(const Spectrum& spectrum, const Assign& assign_sum) {
    static_assert(Spectrum::rank == BatchRank + 2, "phasor: a chunk has the stream's batch axes, frames and bins.");
    static_assert(
        std::is_same_v<detail::transform_precision_t<detail::value_of<Spectrum>>, detail::precision_t<Sample>>,
        "phasor: the spectrum's precision is not the stream's.");
    buffer_.check_batch("istft_stream", spectrum.shape());
    plan().template check_bins<sides>("istft_stream", spectrum.shape(),
                                      "; for two_sided frames, make a stream of complex samples");
    const index_t frames = frames_ + spectrum.extent(-2), finished = spectrum.extent(-2) * by_.hop();
    plan().check_ends_are_covered(frames, given(frames));

    const auto rows = buffer_.rows(ex_, finished == 0 ? 0 : finished + kept_.extent(-1));
    const auto sum = slice(rows, held_, end);
    assign_sum(sum, continued(detail::from_bins<sides>(spectrum, by_.n_fft()), sum.extent(-1), frames_, true));
    if (finished > 0) {
      assign(ex_, slice(rows, 0, held_), slice(kept_, 0, held_));
      assign(ex_, kept_, slice(rows, finished, end));
    }
    return view_of(slice(rows, to_skip(std::exchange(frames_, frames)), finished));
  }

  // The expression has the type that istft gives, so both run one kernel and get the same bits.
  template <class Frames>
  auto continued(const Frames& frames, index_t length, index_t earlier, bool open) const {
    return detail::continuing(overlap_add(frames, synthesis_, {.length = length}),
                              {slice(kept_, held_, end).op.data, kept_.extent(-1), earlier, open});
  }

  template <class Leaf>
  static view_type view_of(const Leaf& rows) {
    return {rows.op.data, rows.shape(), rows.op.strides};
  }

  Executor ex_;
  framing<N> by_;
  synthesis_window synthesis_;
  index_t held_;  // finished samples that may yet turn out to be in the last margin, which a long hop reaches into
  detail::stream_buffer<Sample, BatchRank> buffer_;
  tensor<Sample, BatchRank + 1> kept_;
  index_t frames_ = 0;
};

}  // namespace phasor
