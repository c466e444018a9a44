// frame: a signal as overlapping rows, without a copy.
#pragma once
#include <phasor/expr/view.hpp>

namespace phasor {
namespace detail {

// [..., frame, sample] from [..., frame * hop + sample].
struct frame_map : plain_map<frame_map> {
  static constexpr const char* name = "frame";
  static constexpr int axes = 2, added_axes = 1;
  index_t hop, step, frames, length;

  template <int Rank>
  shape<Rank + 1> shape_of(const shape<Rank>& from) const {
    auto extents = leading<Rank + 1>(extents_of(from));
    extents[-2] = frames;
    extents[-1] = length;
    return shape<Rank + 1>{extents};
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE coords<Rank - 1> source(const coords<Rank>& position) const {
    auto sample = leading<Rank - 1>(position);
    sample[-1] = hop * position[-2] + step * position[-1];
    return sample;
  }
  template <int Rank>
  PHASOR_DETAIL_INLINE bool is_run(const coords<Rank>& /*position*/, index_t /*count*/) const {
    return step == 1;
  }
  bool operator==(const frame_map&) const = default;
};

template <class G, int Rank>
auto adjoint(const frame_map& map, const G& g, const shape<Rank>& from) {
  return summed_frames(g, greater<index_t>(map.hop, 1), from[-1]);
}

}  // namespace detail

/// [..., samples] as [..., frames, length], with a frame every `hop` samples. Samples after the last whole frame are
/// dropped, so a shorter signal has no frames. Throws `shape_error` for a `length` or `hop` below 1.
template <expression X>
auto frame(const X& x, index_t length, index_t hop) {
  detail::require_at_least(1, length, "frame", "the frame length");
  detail::require_at_least(1, hop, "frame", "the hop");
  const index_t samples = x.extent(detail::axis_from_end<-1, X::rank>());
  const index_t frames = samples < length ? 0 : 1 + (samples - length) / hop;
  return detail::view_through(detail::frame_map{{}, frames > 1 ? hop : 0, length > 1 ? 1 : 0, frames, length},
                              detail::as_node(x));
}

}  // namespace phasor
