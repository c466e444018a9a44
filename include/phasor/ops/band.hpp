// One row of a banded matrix, and the order in which its terms are summed.
#pragma once
#include <phasor/fft/butterfly.hpp>
#include <phasor/fft/design.hpp>
#include <phasor/kernels/destination.hpp>
#include <vector>

namespace phasor::detail {

// Weights are stored, and where the operand has room taken, in groups of this many, so that they load together.
inline constexpr int band_group = 4;

// `count` terms of adjacent inputs, whose weights are from `offset` on. They start at input `start`, go round its
// group, and go round each of the other groups in the same way, upwards or downwards.
struct alignas(16) band {
  int start, count, offset;
  int order = band_group;  // the step from group to group, plus the turn: how far into its group `start` is

  PHASOR_DETAIL_INLINE int step() const { return order & -band_group; }
  PHASOR_DETAIL_INLINE int turn() const { return order & (band_group - 1); }
  PHASOR_DETAIL_INLINE bool has_wrapped(int in_group) const { return turn() >= band_group - in_group; }

  int first() const { return start - turn() - (step() > 0 ? 0 : count - band_group); }
  int input(int term) const { return start - turn() + term / band_group * step() + (term + turn()) % band_group; }
  int term_of(int index) const {
    const int along = index - first(), group = along / band_group;
    return (step() > 0 ? group : count / band_group - 1 - group) * band_group + ((along - turn()) & (band_group - 1));
  }

  template <class V, class Real>
  PHASOR_DETAIL_INLINE void add_terms(V& sum, const V* line, index_t stride, const Real* weights) const {
    const Real* weight = weights + offset;
    const V *const unwrapped = line + start * stride, *const wrapped = unwrapped - band_group * stride;
    const V* from[band_group];
    PHASOR_DETAIL_UNROLL_POINTS
    for (int i = 0; i < band_group; ++i) from[i] = has_wrapped(i) ? wrapped : unwrapped;
    const index_t onward = step() * stride;
    PHASOR_DETAIL_ROLLED
    for (int left = count; left >= band_group; weight += band_group) {
      const auto group = *reinterpret_cast<const packet<Real, band_group>*>(weight);
      PHASOR_DETAIL_UNROLL_POINTS
      for (int i = 0; i < band_group; ++i) sum += from[i][i * stride] * group.values[i];
      left -= band_group;
      if (left == 0) return;  // most bands of a mel bank have one group
      PHASOR_DETAIL_UNROLL_POINTS
      for (const V*& next : from) next += onward;
    }
    PHASOR_DETAIL_ROLLED
    for (int i = 0; i < (count & (band_group - 1)); ++i) sum += from[0][i * stride] * weight[i];
  }
};

// Chooses the order of each band in turn. If the inputs are the bins of a fused transform, the threads of a warp sum
// adjacent bands of a few rows at once, from shared memory. So each band takes the order that adds the fewest bank
// conflicts to those of the bands before it. Every executor then sums in that order.
class band_orders {
 public:
  explicit band_orders(index_t inputs)
      : lanes_{is_fixed_length(2 * (inputs - 1))
                   ? lesser(choose_design<float>(static_cast<int>(inputs - 1), 0).threads, warp_size)
                   : 0},
        reads_(static_cast<std::size_t>(lanes_ > 0 ? inputs : 0)) {}

  [[gnu::cold]] band next(const band& upwards) {
    if (lanes_ == 0) return upwards;
    if (placed_ == lanes_) placed_ = terms_ = 0;
    while (terms_ < upwards.count) reads_[terms_++] = {};

    const int choices = upwards.count > 0 && upwards.count % band_group == 0 ? 2 * band_group : 1;
    band best = upwards;
    index_t least = cost_of(best);
    for (int choice = 1; choice < choices && least > 0; ++choice) {
      band other = upwards;
      if (choice >= band_group) other.start += other.count - band_group, other.order = -band_group;
      other.start += choice % band_group, other.order += choice % band_group;
      if (const index_t cost = cost_of(other); cost < least) best = other, least = cost;
    }
    for_each_new_word(best,
                      [](warp_read& read, int bank) { read.deepest = greater(read.deepest, ++read.words[bank]); });
    together_[placed_++] = best;
    return best;
  }

 private:
  // One term of each of the bands so far. It takes a cycle for each word in its deepest bank.
  struct warp_read {
    int words[warp_size], deepest;
  };

  // The cycles that it adds, and among equals how much it adds to the squares of the banks' depths.
  index_t cost_of(const band& own) {
    constexpr index_t cycle = 1 << 20;
    index_t cost = 0;
    const warp_read* lengthened = nullptr;
    for_each_new_word(own, [&](const warp_read& read, int bank) {
      cost += 1 + 2 * read.words[bank];
      if (read.deepest > 0 && read.words[bank] == read.deepest && lengthened != &read)
        cost += cycle, lengthened = &read;
    });
    return cost;
  }

  // Threads that read the same word share it.
  template <class F>
  void for_each_new_word(const band& own, const F& f) {
    for (int term = 0; term < own.count; ++term) {
      bool is_shared = false;
      for (const band* other = together_; other != together_ + placed_; ++other)
        is_shared |= term < other->count && other->input(term) == own.input(term);
      for (int row = 0; row < warp_size / lanes_ && !is_shared; ++row)
        f(reads_[term], (own.input(term) + row * banks_between_rows(lanes_)) % warp_size);
    }
  }

  int lanes_;                   // that share a row
  int placed_ = 0, terms_ = 0;  // the bands that those have so far, and the terms of the widest
  band together_[warp_size];
  std::vector<warp_read> reads_;  // for each term
};

}  // namespace phasor::detail
