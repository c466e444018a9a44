// Greedy CTC decoding, as a lazy expression.
#pragma once
#include <phasor/ctc/options.hpp>
#include <phasor/ops/axes.hpp>
#include <phasor/ops/cumsum.hpp>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/ragged.hpp>
#include <phasor/ops/reductions.hpp>
#include <phasor/ops/roll.hpp>

namespace phasor {
namespace detail {

// A frame's best class, and how many frames up to and including it give no label.
struct best_class {
  index_t label, dropped;
};

struct make_best_class {
  PHASOR_DETAIL_INLINE best_class operator()(index_t label, index_t dropped) const { return {label, dropped}; }
};

// A label moves back by the number of frames dropped before it, so the one that lands here is the nearest whose
// distance is at least that. A binary search finds it, or else the zeros past the end.
struct close_gaps {
  PHASOR_DETAIL_INLINE index_t operator()(const neighbours<best_class>& around) const {
    int low = 0;
    for (int high = around.after(); low < high;) {
      const int middle = (low + high) / 2;
      if (around[middle].dropped <= middle) high = middle;
      else low = middle + 1;
    }
    return around[low].label;
  }
};

}  // namespace detail

/// Best-path decoding: takes the most likely class of each frame, merges repeats and removes blanks. Ragged logits
/// [..., frames, classes] give a lazy ragged batch of `index_t` labels [..., frames], padded with 0. Throws
/// `argument_error` if the blank is not a class.
template <class Logits, class FrameCounts>
auto ctc_greedy_decode(const ragged<Logits, FrameCounts>& logits, const ctc_options& options = {}) {
  static_assert(ragged<Logits, FrameCounts>::axis == -2,
                "phasor: CTC takes logits [..., frames, classes], with a frame count for each item.");
  const index_t frames = logits.values.extent(-2);
  const index_t blank = detail::blank_class("ctc_greedy_decode", options.blank, logits.values.extent(-1));
  const auto best = argmax<-1>(logits.values);
  const auto frame = iota(frames);
  const auto gives_label =
      frame < unsqueeze<-1>(detail::bounded_lengths(logits)) && best != blank && (frame == 0 || best != roll(best, 1));
  const auto marked = map(detail::make_best_class{}, best, cumsum(!gives_label));
  return ragged{filter(detail::close_gaps{}, marked, 0, frames, pad_mode::constant), sum<-1>(gives_label)};
}

}  // namespace phasor
