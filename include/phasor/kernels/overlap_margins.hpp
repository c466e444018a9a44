// The margins of an overlap-add that is the gradient of a padded signal. Their terms go to the samples that padding
// copied. All positions count from the start of frame 0.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

struct position_range {
  index_t begin, end;

  PHASOR_DETAIL_INLINE position_range within(const position_range& other) const {
    return {greater(begin, other.begin), lesser(end, other.end)};
  }
  PHASOR_DETAIL_INLINE bool is_empty() const { return begin >= end; }
};

struct overlap_margin {
  position_range positions;
  index_t pivot;
  bool repeats;  // every position copies the sample `pivot`; otherwise position p copies `pivot - p`

  PHASOR_DETAIL_INLINE index_t copied_by(index_t position) const { return repeats ? pivot : pivot - position; }

  PHASOR_DETAIL_INLINE position_range copies_of(const position_range& samples) const {
    if (!repeats) return positions.within({pivot + 1 - samples.end, pivot + 1 - samples.begin});
    return samples.begin <= pivot && pivot < samples.end ? positions : position_range{};
  }
};

// It takes the place of an envelope. A sample's terms are added frame by frame, and those of one frame in the order:
// its own, the head's, the tail's.
struct folded_margins {
  static constexpr bool corrects = false;
  overlap_margin head, tail;

  folded_margins uncorrected() const { return *this; }

  PHASOR_DETAIL_INLINE bool were_copied(const position_range& samples) const {
    return !head.copies_of(samples).is_empty() || !tail.copies_of(samples).is_empty();
  }

  // From the first of these samples and their copies to the last.
  PHASOR_DETAIL_INLINE position_range with_copies(const position_range& samples) const {
    const position_range before = head.copies_of(samples), after = tail.copies_of(samples);
    return {before.is_empty() ? samples.begin : before.begin, after.is_empty() ? samples.end : after.end};
  }

  // Calls f(position) for each term of the sample among a frame's positions.
  template <class F>
  PHASOR_DETAIL_INLINE void for_each_term(index_t sample, const position_range& frame, const F& f) const {
    const position_range own{sample, sample + 1};
    PHASOR_DETAIL_ROLLED
    for (int part = 0, parts = were_copied(own) ? 3 : 1; part < parts; ++part) {
      const position_range terms = frame.within(part == 0   ? own
                                                : part == 1 ? head.copies_of(own)
                                                            : tail.copies_of(own));
      PHASOR_DETAIL_ROLLED
      for (index_t position = terms.begin; position < terms.end; ++position) f(position);
    }
  }
};

template <class Envelope>
concept folds_margins = std::is_same_v<Envelope, folded_margins>;

}  // namespace phasor::detail
