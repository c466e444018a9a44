// The products of each pair of a spectrum's channels, and the Hermitian matrices that their sums make.
//
// The pairs become an axis of the frame. So a kernel transforms each channel once and keeps it in a window, a weight is
// computed once for all the pairs, and a sum over time accumulates like any other.
#pragma once
#include <phasor/ops/axes.hpp>
#include <phasor/ops/functions.hpp>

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

template <int Rank, class X>
auto for_each_pair(const X& x) {
  return make_node(for_each_pair_op{}, with_rank<Rank - 1>(as_node(x)));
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
};

// Each sum of pairs is divided by `of_weight` times its total weight, plus `added`.
template <class Sums>
auto hermitian_matrices(const Sums& sums, index_t channels, double of_weight, double added) {
  return make_node(hermitian_op{{static_cast<int>(channels)}, of_weight, added}, sums);
}

}  // namespace phasor::detail
