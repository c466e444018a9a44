// The arithmetic of overlap-add, and its evaluator for frames that can be read in any order.
#pragma once
#include <phasor/kernels/elements.hpp>
#include <phasor/kernels/overlap_margins.hpp>

namespace phasor::detail {

// Frame f finishes the `hop` samples from f * hop on, and the last frame all that follow.
struct overlap_geometry {
  index_t frames, width, hop, offset, length;
  index_t earlier = 0;  // in a stream, the frames before frame 0
  bool open = false;    // and whether more will follow
  // Where margins are folded, the samples at each end that may take terms from them. The last frame finishes the tail.
  index_t head = 0, tail = 0;

  // How many earlier frames reach into the samples that a frame finishes.
  index_t halo() const {
    index_t most = (width - 1) / hop;
    if (head > 0) {
      const index_t last = head > length - tail ? frames - 1 : finished_by(offset + head - 1);
      most = greater(most, last - first_reaching(offset - head + 1));
    }
    if (tail > 0) most = greater(most, frames - 1 - first_reaching(offset + length - tail));
    return clamped<index_t>(most, 0, greater<index_t>(frames - 1, 0));
  }

  // The frames from the first of these to before the second finish exactly a hop of output samples, with no margin.
  index_t first_whole_hop() const { return ceil_div(offset + head, hop); }
  index_t whole_hops() const {
    const index_t end = hop > width ? 0 : lesser((offset + length - tail) / hop, frames - 1);
    return tail > 0 ? lesser(end, first_reaching(offset + length)) : end;
  }

  // The samples that earlier frames have terms for and leave to this one, counted from the start of frame 0.
  position_range unfinished_before(index_t frame) const {
    if (head + tail == 0) return {frame * hop, frame * hop + most_unfinished()};
    const index_t first = offset + first_finished_by(frame);
    return {first, lesser(first + most_unfinished(), offset + length)};
  }
  index_t most_unfinished() const { return head + tail == 0 ? width - hop : width; }

  // The first output sample that this frame or a later one finishes.
  PHASOR_DETAIL_INLINE index_t first_finished_by(index_t frame) const {
    return frame == frames ? length : clamped<index_t>(frame * hop - offset, 0, length - tail);
  }

  // An output position, counted from the start of frame 0; and the frame that finishes such a sample.
  PHASOR_DETAIL_INLINE index_t sample_at(index_t position) const { return offset + (length == 1 ? 0 : position); }
  PHASOR_DETAIL_INLINE index_t finished_by(index_t sample) const { return lesser(sample / hop, frames - 1); }
  PHASOR_DETAIL_INLINE index_t first_reaching(index_t sample) const {
    return greater<index_t>((sample - width + hop) / hop, 0);
  }

  // Whether `count` output samples each have all the frames that could overlap them.
  PHASOR_DETAIL_INLINE bool is_steady(index_t position, index_t count) const {
    return length > 1 && offset + position >= width - hop && offset + position + count <= frames * hop;
  }

  // Calls f(frame, index in frame) for all that add to the sample `index` places into `last`, oldest first.
  template <class F>
  PHASOR_DETAIL_INLINE void for_each_term(index_t last, index_t index, const F& f) const {
    if (index >= width) return;
    PHASOR_DETAIL_ROLLED
    for (index_t back = lesser(last, (width - 1 - index) / hop); back >= 0; --back) f(last - back, index + back * hop);
  }
};

struct flat_envelope {
  static constexpr bool corrects = false;

  flat_envelope uncorrected() const { return {}; }

  template <class V>
  PHASOR_DETAIL_INLINE V corrected(V sum, const overlap_geometry& /*geometry*/, index_t /*frame*/,
                                   index_t /*index*/) const {
    return sum;
  }
};

// Trades the steady envelope, by which the frames are already divided, for the true one where frames are missing.
template <class Real>
struct window_envelope {
  const Real *squares, *steady;
  Real floor;
  bool corrects;

  window_envelope uncorrected() const { return {squares, steady, floor, false}; }

  template <class V>
  PHASOR_DETAIL_INLINE V corrected(V sum, const overlap_geometry& geometry, index_t frame, index_t index) const {
    frame += geometry.earlier;
    const bool complete = index < geometry.hop ? index + (frame + 1) * geometry.hop >= geometry.width : geometry.open;
    if (!corrects || complete || index >= geometry.width) return sum;
    Real envelope = 0;
    geometry.for_each_term(frame, index, [&](index_t /*frame*/, index_t at) { envelope += squares[at]; });
    return sum * (envelope > floor ? steady[index] / envelope : steady[index]);
  }
};

template <class V, int Rank, class Envelope, class Frames>
struct overlap_add_evaluator : no_runs<overlap_add_evaluator<V, Rank, Envelope, Frames>> {
  using value_type = V;
  overlap_geometry geometry;
  Envelope envelope;
  strided<const V, Rank> carried;  // the sums that earlier frames left
  pack<Frames> operands;

  // A tile may add only some of the frames to what is carried, which ends before the sample `carried_end`.
  index_t first_frame = 0, end_frame = geometry.frames;
  index_t carried_end = geometry.earlier > 0 ? geometry.width - geometry.hop : 0;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    if (geometry.frames + geometry.earlier == 0) return V{};
    const index_t sample = geometry.sample_at(position[-1]);
    V sum = carried_at(position);
    auto term = leading<R + 1>(position);
    const auto add = [&](index_t frame, index_t at) {
      term[-2] = frame;
      term[-1] = at;
      sum = sum + item<0>(operands).at(term);
    };
    if constexpr (folds_margins<Envelope>) {
      for_each_frame(position, 1, [&](const coords<R + 1>& frame, int /*shift*/) {
        const index_t start = frame[-2] * geometry.hop;
        envelope.for_each_term(sample, {start, start + geometry.width},
                               [&](index_t at) { add(frame[-2], at - start); });
      });
      return sum;
    } else {
      const index_t last = geometry.finished_by(sample), newest = lesser(last, end_frame - 1);
      geometry.for_each_term(newest - first_frame, sample - newest * geometry.hop,
                             [&](index_t frame, index_t at) { add(first_frame + frame, at); });
      return envelope.corrected(sum, geometry, last, sample - last * geometry.hop);
    }
  }

  template <int R>
  PHASOR_DETAIL_INLINE V carried_at(const coords<R>& position) const {
    const index_t sample = geometry.sample_at(position[-1]);
    return sample < carried_end ? *carried.address(along_row(position, sample - position[-1])) : V{};
  }

  // Whether kernels can take a frame at a time rather than a sample at a time.
  PHASOR_DETAIL_INLINE bool adds_whole_frames() const {
    return 0 < geometry.width && geometry.width <= INT32_MAX / 2 && geometry.length > 1;
  }

  // Whether `count` samples from `start` on are also plain sums, with nothing carried and no envelope to correct.
  template <int R>
  PHASOR_DETAIL_INLINE bool is_interior(const coords<R>& start, int count) const {
    if constexpr (folds_margins<Envelope>)
      if (envelope.were_copied({geometry.offset + start[-1], geometry.offset + start[-1] + count})) return false;
    return adds_whole_frames() && geometry.is_steady(start[-1], count) && geometry.offset + start[-1] >= carried_end;
  }

  // Calls f(frame's start, shift) for each frame that reaches those samples or their copies, oldest first. Sample i of
  // them is element i + shift of the frame.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <int R, class F>
  PHASOR_DETAIL_INLINE void for_each_frame(const coords<R>& start, int count, const F& f) const {
    const index_t first = geometry.sample_at(start[-1]);
    position_range reached{first, first + count};
    if constexpr (folds_margins<Envelope>) reached = envelope.with_copies(reached);
    auto frame = leading<R + 1>(start);
    frame[-2] = greater(geometry.first_reaching(reached.begin), first_frame);
    PHASOR_DETAIL_ROLLED
    for (index_t shift = first - frame[-2] * geometry.hop; shift > first - reached.end && frame[-2] < end_frame;
         shift -= geometry.hop, ++frame[-2])
      f(frame, static_cast<int>(shift));
  }
};

}  // namespace phasor::detail
