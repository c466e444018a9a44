// overlap_add and overlap_save: frames summed or joined into a signal.
#pragma once
#include <optional>
#include <phasor/kernels/overlap_add_sink.hpp>
#include <phasor/ops/frame.hpp>
#include <phasor/ops/pad.hpp>

namespace phasor {

/// Which part of the sum `overlap_add` keeps.
struct overlap_add_options {
  index_t offset = 0;               ///< samples dropped from the start
  std::optional<index_t> length{};  ///< zeros follow the last frame; by default, all that is left
};

namespace detail {

struct no_envelope {
  bool operator==(const no_envelope&) const = default;

  template <class V, class Tables>
  flat_envelope lower(Tables& /*tables*/) const {
    return {};
  }
};

// For frames that are already divided by `steady`, which is the sum of `squares` over all frames that could overlap.
// Only the samples near the ends, which fewer frames reach, are left to correct.
struct envelope_tables {
  table squares, steady;
  setting<double> floor;  // a sample whose envelope is no more than this is not divided by it
  bool corrects;          // false leaves the ends tapered
  bool operator==(const envelope_tables&) const = default;

  template <class V, class Tables, class Real = precision_t<V>>
  window_envelope<Real> lower(Tables& tables) const {
    return {tables.template table<Real>(squares), tables.template table<Real>(steady), static_cast<Real>(floor.value),
            corrects};
  }
};

// What a stream adds to a sum: the frames of earlier chunks, and the promise of later ones.
struct overlap_history {
  const void* sums = nullptr;  // what earlier frames left from this sum's first sample on, for each signal in C order
  index_t pitch = 0;           // elements from one signal's sums to the next
  index_t frames = 0;          // how many there were
  bool open = false;           // the last frame's tail is not final, and keeps the steady envelope
  bool operator==(const overlap_history&) const = default;
};

// How many samples `frames` frames span.
inline index_t spanned_length(index_t frames, index_t width, index_t hop) {
  return frames == 0 ? greater<index_t>(width - hop, 0) : checked_size("overlap_add", frames - 1, hop, width);
}

// If it `Trims`, it takes only the first `hop` samples of each frame. Unlike a slice, that leaves a row in registers.
template <class Envelope, bool Trims = false>
struct overlap_add_op {
  static constexpr const char* name = "overlap_add";
  static constexpr footprint needs{
      .axes = 1, .operands = reads::elsewhere, .result = gives::costly_elements, .added_axes = -1, .ends_kernel = true};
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

  template <class E>
  overlap_geometry geometry(const E& e) const {
    return {operand_of(e).extent(-2),
            Trims ? hop : operand_of(e).extent(-1),
            hop,
            offset,
            length,
            history.frames,
            history.open};
  }

  template <class Tables, class E, class Frames, class V = typename E::value_type>
  auto lower(Tables& tables, const E& e, const Frames& frames) const {
    auto edges = envelope.template lower<V>(tables);
    return overlap_add_evaluator<V, E::rank, decltype(edges), Frames>{
        {}, geometry(e), edges, carried<E::rank>(e), {{frames}}};
  }

  // The same, of frames that a tile or a window holds.
  template <class Tables, class E, class Frames>
  auto sum_of_held(Tables& tables, const E& e, const Frames& frames) const {
    return lower(tables, e, frames);
  }

  // How a group takes frames from this evaluator: as they lie in its registers, or else in the widest layout for them.
  template <class Design, class Frames>
  using layout = std::conditional_t<
      fused<Frames> && !Trims, layout_of<Frames>,
      clipped<first_type_t<layout_of<Frames>, std::conditional_t<nonreal<typename Frames::value_type>,
                                                                 bin_layout<Design>, sample_layout<Design>>>>>;

  template <class Layout, class Tables, class E, class Epilogue, class Destination, class V = typename E::value_type>
  auto sink(Tables& tables, const E& e, const Epilogue& epilogue, const Destination& to) const {
    auto edges = envelope.template lower<V>(tables);
    return overlap_add_sink<V, Layout, decltype(edges), Epilogue, Destination>{
        geometry(e), edges, carried<Destination::rank>(e), epilogue, to};
  }

  template <int Nth, class G, class Y, class Frames>
  auto gradient(const G& g, const Y& /*y*/, const Frames& x) const {
    if (history != overlap_history{}) throw argument_error{"vjp: a chunk of a stream has no gradient"};
    const index_t frames = x.extent(-2), width = Trims ? hop : x.extent(-1);
    const auto corrected = [&] {
      if constexpr (std::is_same_v<Envelope, no_envelope>) return g;
      else return g * edge_gain<real_t<G>>(envelope, hop, frames, offset, length);
    }();
    const auto framed = view_through(frame_map{{}, frames > 1 ? hop : 0, width > 1 ? 1 : 0, frames, width},
                                     pad_to(corrected, spanned_length(frames, width, hop), {.before = offset}));
    if constexpr (Trims) return pad_to(framed, x.extent(-1));
    else return framed;
  }

 private:
  // What a stream's earlier frames left, as an array of this rank.
  template <int Rank, class E, class V = typename E::value_type>
  strided<const V, Rank> carried(const E& e) const {
    if (!history.sums) return {};
    coords<E::rank> extents = e.shape();
    extents[-1] = history.pitch;
    return {static_cast<const V*>(history.sums), trailing<Rank>(packed_strides(extents))};
  }
};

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

// The adjoint of cutting a signal of this length into frames.
template <class G>
auto summed_frames(const G& frames, index_t hop, index_t length) {
  return overlap_added(frames, hop, {.length = length}, no_envelope{});
}

// A sum that goes on from where a stream's last one stopped.
template <class Sum>
Sum continuing(Sum sum, const overlap_history& history) {
  sum.op.history = history;
  return sum;
}

}  // namespace detail

/// The sum of frames that start `hop` samples apart: [..., frames, width] as [..., (frames - 1) * hop + width], or the
/// part of that which `options` names. Each sample is summed in frame order. Throws a `shape_error` if the hop is below
/// 1, or the offset or the length is negative.
template <expression Frames>
auto overlap_add(const Frames& frames, index_t hop, const overlap_add_options& options = {}) {
  return detail::overlap_added(detail::as_node(frames), hop, options, detail::no_envelope{});
}

/// The first `hop` samples of each frame, end to end: [..., frames, width] as [..., frames * hop], or so long a part of
/// it. Throws a `shape_error` if the hop is below 1 or above the width, or the length is negative.
template <expression Frames>
auto overlap_save(const Frames& frames, index_t hop, std::optional<index_t> length = {}) {
  using namespace detail;
  static_assert(Frames::rank >= 2, "phasor: overlap_save takes [..., frames, samples], which is rank 2 or more.");
  if (hop < 1 || hop > frames.extent(-1))
    fail<shape_error>({"overlap_save: a hop of ", hop, " does not fit frames of shape ", frames.shape()});
  const index_t samples = length.value_or(frames.extent(-2) * hop);
  require_at_least(0, samples, "overlap_save", "the length");
  return make_node(overlap_add_op<no_envelope, true>{hop, 0, samples, {}}, as_node(frames));
}

}  // namespace phasor
