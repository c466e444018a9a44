// The products of each pair of a spectrum's channels, and the Hermitian matrices that their sums make.
//
// The pairs become an axis of the frame. So a kernel transforms each channel once and keeps it in a window, a weight is
// computed once for all the pairs, and a sum over time accumulates like any other.
#pragma once
#include <phasor/ops/axes.hpp>
#include <phasor/ops/functions.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

// The channels stand in a circle, and a pair's number is its first channel plus `channels` times the distance on to
// its second. Of the two orders of a pair, the one with the lower number is kept.
struct pair_numbering {
  int channels;

  PHASOR_DETAIL_INLINE int count() const { return channels * (channels + 1) / 2; }
  PHASOR_DETAIL_INLINE int of(int first, int second) const {
    return first + channels * (second - first + (second < first ? channels : 0));
  }
  PHASOR_DETAIL_INLINE int first(int pair) const { return pair % channels; }
  PHASOR_DETAIL_INLINE int second(int pair) const {
    const int onward = pair % channels + pair / channels;
    return onward < channels ? onward : onward - channels;
  }
  bool operator==(const pair_numbering&) const = default;
};

// ---- [..., channels, frames, bins] to [..., frames, pairs, bins].

// A channel with itself has no imaginary part, so 1 stands there, and a weighted sum gets its total weight for nothing.
template <class Spectrum>
struct pairs_evaluator {
  using value_type = typename Spectrum::value_type;
  static constexpr const char* step_name = "pairs of channels";
  pair_numbering pairs;
  pack<Spectrum> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const int first = pairs.first(static_cast<int>(position[-2])),
              second = pairs.second(static_cast<int>(position[-2]));
    return product(item<0>(operands).at(in(first, position)), item<0>(operands).at(in(second, position)),
                   first == second);
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    return item<0>(operands).is_run(in(0, position), count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    const int first = pairs.first(static_cast<int>(position[-2])),
              second = pairs.second(static_cast<int>(position[-2]));
    return [a = item<0>(operands).run(in(first, position)), b = item<0>(operands).run(in(second, position)),
            is_own = first == second](place offset) { return product(a(offset), b(offset), is_own); };
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE static coords<R> in(int channel, coords<R> position) {
    position[-2] = position[-3];
    position[-3] = channel;
    return position;
  }
  PHASOR_DETAIL_INLINE static value_type product(value_type a, value_type b, bool is_own) {
    const value_type z = a * phasor::conj(b);
    return {z.re, chosen<precision_t<value_type>>(is_own, 1, z.im)};
  }
};

struct channel_pairs_op {
  static constexpr const char* name = "spatial_covariance";
  static constexpr footprint needs{.operands = reads::repeatedly, .added_axes = 1, .loops_over = -3};
  template <class Value>
  using result = Value;

  pair_numbering pairs;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(with_extent(from, -3, from[-2]), -2, pairs.count());
  }
  bool operator==(const channel_pairs_op&) const = default;

  template <class E, class Spectrum>
  pairs_evaluator<Spectrum> over_windows(const E& /*e*/, const Spectrum& spectrum) const {
    return {pairs, {{spectrum}}};
  }
  template <class Tables, class E, class Spectrum>
  pairs_evaluator<Spectrum> lower(Tables& /*tables*/, const E& e, const Spectrum& spectrum) const {
    return over_windows(e, spectrum);
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return adjoint(*this, g, x);
  }
};

// For complex elements, and few enough channels for an int to count their pairs.
template <class X>
auto channel_pairs(const X& x) {
  return make_node(channel_pairs_op{{static_cast<int>(x.extent(-3))}}, as_node(x));
}

// ---- [..., frames, bins] to [..., frames, 1, bins], with the new axis within the frame.

struct for_each_pair_op : view_op<insert_map<-2>> {
  static constexpr const char* name = "spatial_covariance";
  static constexpr footprint needs{.axes = 2, .operands = reads::repeatedly, .added_axes = 1};
};

// Beside a stored spectrum there is no window to hold x, so it is computed for each pair rather than stored whole.
template <class Spectrum, class X>
auto for_each_pair(const X& x) {
  const auto frames = with_rank<Spectrum::rank - 1>(as_node(x));
  if constexpr (has_frames<node_of<Spectrum>> || has_frames<node_of<X>>) return make_node(for_each_pair_op{}, frames);
  else return unsqueeze<-2>(frames);
}

// A product, whose rule knows that the weights are broadcast along the pairs.
struct weigh_pairs : builtin<domain::any, formulas::multiply_formula> {
  template <int Nth, class G, class Y, class Pairs, class Weights>
  auto gradient(const G& g, const Y& /*y*/, const Pairs& pairs, const Weights& weights) const {
    if constexpr (Nth == 0) return g * weights;
    else return sum<-2>(real(g * conj(pairs)), keepdims);
  }
};

// ---- [..., frames, pairs, bins] to [..., 1, pairs, bins].

// A segment's sums are large, so all signals of this many frames or more have the same number of segments.
inline constexpr index_t long_signal_frames = 1024;

// Where the frames come from a transform, a block takes a segment.
struct segments_of_pairs {
  template <int Axis, int Rank>
  static segmenting of(const shape<Rank>& from) {
    constexpr index_t enough = 256, shortest = long_signal_frames / enough, most_sums = 1 << 20;
    const auto signals = greater<index_t>(row_count(leading<Rank - 2>(extents_of(from))), 1);
    const index_t most = lesser(enough, most_sums / greater<index_t>(from[-2] * from[-1], 1)) / signals;
    const auto segments = greater<index_t>(lesser(ceil_div(from[Axis], shortest), most), 1);
    return {greater<index_t>(ceil_div(from[Axis], segments), 1), segments};
  }
};

struct pair_sums_op : channel_reduce_op<-3, add_up, true> {
  template <class Run, class E>
  auto accumulated(Run& run, const E& e, arena& storage) const {
    return accumulate<axis_bit(-3), -3, true, segments_of_pairs>(run, *this, operand_of(e), storage);
  }

  // Where they are stored, a warp takes a segment of one pair.
  template <class Run, class E, int Rank, class V, class Pairs>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Pairs& pairs) const {
    const auto along_frames = [](index_t count) { return with_axis<-3>(filled<Rank - 1>(1), count); };
    const index_t frames = operand_of(e).extent(-3);
    const auto most = clamped<index_t>(2048 / greater<index_t>(row_count(to.extents), 1), 8, 256);
    const index_t segments = ceil_div(most * lesser(frames, long_signal_frames), long_signal_frames);
    reduction<V, Rank, axis_bit(-3), add_up, Pairs> pass{{}, {}, along_frames(frames), {{pairs}}};
    if (segments <= 1) return run.reduce(to, pass);

    pass.pieces_per_segment = ceil_div(frames, segments);
    coords<Rank> extents = to.extents;
    extents[-3] = segments;
    const strided<V, Rank> partial = run.template scratch<V>(extents);
    run.reduce(destination<Rank, V>{extents, {{partial}}}, pass);
    reduce_in_passes<axis_bit(-3)>(run, to, along_frames(segments),
                                   memory_evaluator<V, Rank>{{partial.data, partial.strides, partial.origin}});
  }
};

template <class Pairs>
auto pair_sums(const Pairs& pairs) {
  return make_node(pair_sums_op{}, pairs);
}

// ---- [..., 1, pairs, bins] to [..., bins, channels, channels].

template <class Sums>
struct hermitian_evaluator : no_runs<hermitian_evaluator<Sums>> {
  using value_type = typename Sums::value_type;
  using Real = precision_t<value_type>;
  pair_numbering pairs;
  Real of_weight, added;
  pack<Sums> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const bool is_one = pairs.channels == 1;  // and so may be broadcast
    const int row = is_one ? 0 : static_cast<int>(position[-2]), column = is_one ? 0 : static_cast<int>(position[-1]);
    const int given = pairs.of(row, column), reversed = pairs.of(column, row);
    const value_type sum = sum_of(lesser(given, reversed), position);
    const value_type element{sum.re, row == column ? 0 : given < reversed ? sum.im : -sum.im};
    return element / (of_weight * sum_of(0, position).im + added);
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE value_type sum_of(int pair, coords<R> position) const {
    position[-1] = position[-3];
    position[-2] = pair;
    position[-3] = 0;
    return item<0>(operands).at(position);
  }
};

// Its footprint lets no view move down into the sums, where it would part the pairs from their kernel.
struct hermitian_op {
  static constexpr const char* name = "spatial_covariance";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::elsewhere};
  template <class Value>
  using result = Value;

  pair_numbering pairs;
  double of_weight, added;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(with_extent(with_extent(from, -2, pairs.channels), -3, from[-1]), -1, pairs.channels);
  }
  bool operator==(const hermitian_op&) const = default;

  template <class Tables, class E, class Sums, class Real = precision_t<typename E::value_type>>
  hermitian_evaluator<Sums> lower(Tables& /*tables*/, const E& /*e*/, const Sums& sums) const {
    return {{}, pairs, static_cast<Real>(of_weight), static_cast<Real>(added), {{sums}}};
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    return adjoint(*this, g, x);
  }
};

// Each sum of pairs is divided by `of_weight` times its total weight, plus `added`.
template <class Sums>
auto hermitian_matrices(const Sums& sums, index_t channels, double of_weight, double added) {
  return make_node(hermitian_op{{static_cast<int>(channels)}, of_weight, added}, sums);
}

}  // namespace phasor::detail
