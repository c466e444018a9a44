// A stage whose formula looks at other frames goes through time a span of frames at a time. Each value that it keeps
// has a window, which holds only the frames that the span needs of it.
#pragma once
#include <phasor/core/coords.hpp>

namespace phasor::detail {

// Frames `begin` to before `end`.
struct time_span {
  index_t begin = 0, end = 0;

  PHASOR_DETAIL_INLINE index_t size() const { return end - begin; }
  PHASOR_DETAIL_INLINE time_span within(index_t frames) const {
    return {clamped<index_t>(begin, 0, frames), clamped<index_t>(end, 0, frames)};
  }
};

// Frame t reads no frames but t + first to t + last.
struct time_reach {
  static constexpr index_t farthest = INT64_MAX / 4;
  index_t first = 0, last = 0;

  static time_reach everywhere() { return {-farthest, farthest}; }

  time_reach through(const time_reach& inner) const {
    return {clamped(first + inner.first, -farthest, farthest), clamped(last + inner.last, -farthest, farthest)};
  }
  time_reach with(const time_reach& other) const { return {lesser(first, other.first), greater(last, other.last)}; }
  bool operator==(const time_reach&) const = default;
};

struct time_window {
  time_reach reach;                      // of the stage's result into this value
  index_t frames;                        // that the value has
  index_t row_bytes;                     // of a frame; 0 if only a last state is wanted
  index_t state_bytes;                   // that a recurrence carries for one signal; 0 for any other value
  index_t segment;                       // a recurrence starts afresh after so many frames
  index_t channels;                      // signals that it has for each of the stage's
  index_t offset = 0, state_offset = 0;  // in the stage's memory
  index_t channel_rows = 0;              // that a time_kernel has room for

  PHASOR_DETAIL_INLINE time_span frames_for(const time_span& span) const {
    return time_span{span.begin + reach.first, span.end + reach.last}.within(frames);
  }
  index_t halo() const { return lesser(reach.last - reach.first, frames); }
  index_t rows_for(index_t span) const { return lesser(span + halo(), frames); }
};

}  // namespace phasor::detail
