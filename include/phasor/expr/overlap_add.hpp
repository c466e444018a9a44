// overlap_add: frames summed into a signal.
#pragma once
#include <optional>
#include <phasor/expr/leaf.hpp>

namespace phasor {

/// Which part of the sum to keep.
struct overlap_add_options {
  index_t offset = 0;               ///< samples dropped from the start
  std::optional<index_t> length{};  ///< zeros follow the last frame; by default, all that is left
};

namespace detail {

struct no_envelope {
  bool operator==(const no_envelope&) const = default;
};

// For frames that are already divided by `steady`, which is the sum of `squares` over all frames that could overlap.
// Only the samples near the ends, which fewer frames reach, are left to correct.
struct envelope_tables {
  table squares, steady;
  double floor;   // a sample whose envelope is no more than this is not divided by it
  bool corrects;  // false leaves the ends tapered
  bool operator==(const envelope_tables&) const = default;
};

// What a stream adds to a sum: the frames of earlier chunks, and the promise of later ones.
struct overlap_history {
  const void* sums = nullptr;  // what earlier frames left from this sum's first sample on, for each signal in C order
  index_t pitch = 0;           // elements from one signal's sums to the next
  index_t frames = 0;          // how many there were
  bool open = false;           // the last frame's tail is not final, and keeps the steady envelope
  bool operator==(const overlap_history&) const = default;
};

template <class Envelope>
struct overlap_add_op {
  static constexpr op_kind kind = op_kind::overlap_add;
  template <class Value>
  using result = stored_t<decltype(std::declval<Value>() + std::declval<Value>())>;

  index_t hop, offset, length;
  Envelope envelope;
  overlap_history history{};

  template <int Rank>
  shape<Rank - 1> shape_of(const shape<Rank>& frames) const {
    auto extents = leading<Rank - 1>(extents_of(frames));
    extents[-1] = length;
    return shape<Rank - 1>{extents};
  }
  bool operator==(const overlap_add_op&) const = default;
};

// The factor by which the sum's envelope corrects each of its samples, which is 1 except near the ends. Its operand is
// the number of frames, with a last axis of extent 1.
template <class Real>
struct edge_gain_op {
  static constexpr op_kind kind = op_kind::index_view;
  template <class Count>
  using result = Real;

  overlap_add_op<envelope_tables> sum;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& frames) const {
    return with_extent(frames, -1, sum.length);
  }
  bool operator==(const edge_gain_op&) const = default;
};

// How many samples `frames` frames span.
inline index_t spanned_length(index_t frames, index_t width, index_t hop) {
  return frames == 0 ? greater<index_t>(width - hop, 0) : checked_size("overlap_add", frames - 1, hop, width);
}

template <class E, class Envelope>
auto overlap_added(const E& frames, index_t hop, const overlap_add_options& options, const Envelope& envelope) {
  static_assert(E::rank >= 2, "phasor: overlap_add takes [..., frames, samples], which is rank 2 or more.");
  require_at_least(1, hop, "overlap_add", "the hop");
  require_at_least(0, options.offset, "overlap_add", "the offset");
  const index_t spanned = spanned_length(frames.extent(-2), frames.extent(-1), hop);
  const index_t length = options.length.value_or(greater<index_t>(spanned - options.offset, 0));
  require_at_least(0, length, "overlap_add", "the length");
  checked_size("overlap_add", frames.extent(-2), hop, checked_size("overlap_add", 1, options.offset, length));
  return make_node(overlap_add_op<Envelope>{hop, options.offset, length, envelope}, frames);
}

}  // namespace detail

/// [..., frames, width] as [..., (frames - 1) * hop + width]. Each sample is summed in frame order.
template <expression Frames>
auto overlap_add(const Frames& frames, index_t hop, const overlap_add_options& options = {}) {
  return detail::overlap_added(detail::as_node(frames), hop, options, detail::no_envelope{});
}

}  // namespace phasor
