// The arithmetic of overlap-add, and its evaluator for frames that can be read in any order.
#pragma once
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

// Frame f finishes the `hop` samples from f * hop on, and the last frame all that follow.
struct overlap_geometry {
  index_t frames, width, hop, offset, length;

  // How many earlier frames reach into the samples that a frame finishes.
  index_t halo() const { return clamped<index_t>((width - 1) / hop, 0, greater<index_t>(frames - 1, 0)); }

  // The first output sample that this frame or a later one finishes.
  PHASOR_DETAIL_INLINE index_t first_finished_by(index_t frame) const {
    return frame == frames ? length : clamped<index_t>(frame * hop - offset, 0, length);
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

  template <class V>
  PHASOR_DETAIL_INLINE V corrected(V sum, const overlap_geometry& geometry, index_t frame, index_t index) const {
    const bool complete = index < geometry.hop && index + (frame + 1) * geometry.hop >= geometry.width;
    if (!corrects || complete || index >= geometry.width) return sum;
    Real envelope = 0;
    geometry.for_each_term(frame, index, [&](index_t /*frame*/, index_t at) { envelope += squares[at]; });
    return sum * (envelope > floor ? steady[index] / envelope : steady[index]);
  }
};

template <class V, class Envelope, class Frames>
struct gather_evaluator {
  using value_type = V;
  overlap_geometry geometry;
  Envelope envelope;
  pack<Frames> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    V sum{};
    if (geometry.frames == 0) return sum;
    const index_t sample = geometry.offset + (geometry.length == 1 ? 0 : position[-1]);
    const index_t last = lesser(sample / geometry.hop, geometry.frames - 1), index = sample - last * geometry.hop;
    auto term = leading<R + 1>(position);
    geometry.for_each_term(last, index, [&](index_t frame, index_t at) {
      term[-2] = frame;
      term[-1] = at;
      sum = sum + item<0>(operands).at(term);
    });
    return envelope.corrected(sum, geometry, last, index);
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& /*position*/, index_t /*count*/) const {
    return false;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    return [this, position](place offset) { return at(along_row(position, offset)); };
  }

  // Whether `count` samples from `start` on are plain sums, with no envelope to correct, which kernels then take a
  // frame at a time rather than a sample at a time.
  template <int R>
  PHASOR_DETAIL_INLINE bool is_interior(const coords<R>& start, int count) const {
    const index_t first = geometry.offset + start[-1];
    return geometry.length > 1 && 0 < geometry.width && geometry.width <= INT32_MAX / 2 &&
           first >= geometry.width - geometry.hop && first + count <= geometry.frames * geometry.hop;
  }

  // Calls f(frame's start, shift) for each frame that reaches those samples, oldest first. Sample i of them is element
  // i + shift of the frame.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <int R, class F>
  PHASOR_DETAIL_INLINE void for_each_frame(const coords<R>& start, int count, const F& f) const {
    const index_t first = geometry.offset + start[-1];
    auto frame = leading<R + 1>(start);
    frame[-2] = (first - geometry.width + geometry.hop) / geometry.hop;
    PHASOR_DETAIL_ROLLED
    for (index_t shift = first - frame[-2] * geometry.hop; shift > -count; shift -= geometry.hop, ++frame[-2])
      f(frame, static_cast<int>(shift));
  }
};

}  // namespace phasor::detail
