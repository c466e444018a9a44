// CTC's arrays and arithmetic, which the kernels and the host's loops share.
//
// An item's lattice has a position for each label and one more. A position has two states: its label, and the blank
// before it. The backward walk is the forward one over the frames and labels in reverse.
#pragma once
#include <phasor/ctc/split_log.hpp>
#include <phasor/kernels/elements.hpp>

namespace phasor {

/// What became of one item of a CTC batch. From `bad_frame_count` on, its loss is NaN.
enum class ctc_status : std::uint8_t {
  ok,                  ///< the lengths and labels are valid, and an alignment exists
  impossible,          ///< no alignment has any probability, as when there are too few frames
  bad_frame_count,     ///< negative, or more than the logits have
  bad_label_count,     ///< negative, or more than the labels have
  label_is_blank,      ///< within the item's length
  label_out_of_range,  ///< negative, or not below the number of classes
};

namespace detail {

// The sum of exp(logit - peak) over some classes. As a reduction, it finds both in one pass.
template <class Real>
struct softmax_sum {
  Real peak, sum;
};

struct start_softmax_sum {
  template <class Real>
  PHASOR_DETAIL_INLINE softmax_sum<Real> operator()(Real logit) const {
    return {logit, 1};
  }
};

struct join_softmax_sums {
  template <class Real>
  PHASOR_DETAIL_INLINE softmax_sum<Real> operator()(softmax_sum<Real> a, softmax_sum<Real> b) const {
    const softmax_sum<Real> high = a.peak < b.peak ? b : a, low = a.peak < b.peak ? a : b;
    const Real weight = low.peak == -split_log<Real>::infinity ? 0 : std::exp(low.peak - high.peak);
    return {high.peak, high.sum + low.sum * weight};
  }
};

// What all the positions need of one frame, in one load.
template <class Real>
struct alignas(16) ctc_frame {
  Real peak, log2_sum;
  split_log<Real> blank;

  PHASOR_DETAIL_INLINE Real log2_softmax(Real logit) const {
    return (logit - peak) * static_cast<Real>(1.4426950408889634) - log2_sum;
  }
  PHASOR_DETAIL_INLINE Real softmax(Real logit) const { return std::exp2(log2_softmax(logit)); }
  PHASOR_DETAIL_INLINE split_log<Real> emission(Real logit) const {
    return split_log<Real>::from_log2(log2_softmax(logit));
  }
};

// The probabilities of the paths that have come to one position.
template <class Real>
struct ctc_states {
  using probability = split_log<Real>;
  probability blank, label;

  PHASOR_DETAIL_INLINE static ctc_states at_start(int position) {
    return {position == 0 ? probability::one() : probability::zero(), probability::zero()};
  }

  // The paths that may go on to each state, given the previous position's label. A repeat needs the blank between.
  PHASOR_DETAIL_INLINE ctc_states arrivals(probability previous, bool repeats) const {
    const probability to_blank = blank + previous;
    return {to_blank, label + (repeats ? blank : to_blank)};
  }
  PHASOR_DETAIL_INLINE ctc_states operator*(const ctc_states& emitted) const {
    return {blank * emitted.blank, label * emitted.label};
  }
  PHASOR_DETAIL_INLINE ctc_states normalised() const { return {blank.normalised(), label.normalised()}; }
};

// An item that is not `ok` has no frames and no labels, so nothing more of it is read.
struct ctc_item {
  int frames, labels;
  ctc_status status;
};

// One direction of an item. Steps and positions count along it.
struct ctc_walk : ctc_item {
  bool backward;

  PHASOR_DETAIL_INLINE int frame(int step) const { return backward ? frames - 1 - step : step; }
  PHASOR_DETAIL_INLINE int label_index(int position) const { return backward ? labels - 1 - position : position; }
};

// What a position emits, and whether the one before it emits the same.
struct ctc_position {
  int label;
  bool repeats;
};

// A label, in the list of an item's labels by class. `earlier` and `later` count the others of its class.
struct alignas(16) ctc_occurrence {
  int index, label, earlier, later;
};

// The caller's integers, which only the first stage reads.
template <class FrameCount, class Label, class LabelCount>
struct ctc_targets {
  strided<const FrameCount, 1> frame_counts;
  strided<const Label, 2> labels;
  strided<const LabelCount, 1> label_counts;
};

// The functions work on the first item, so they are called on `at(item)`.
template <class Logit>
struct ctc_problem {
  using real = computed_t<Logit>;
  using probability = split_log<real>;
  using states = ctc_states<real>;

  index_t batch;
  int most_frames, classes, most_labels, blank;
  bool zero_infinity;
  strided<const Logit, 3> logits;
  strided<real, 1> loss;
  strided<ctc_status, 1> status;  // may have no data

  // Scratch, in the order in which it is filled. The last three are null without a gradient.
  softmax_sum<real>* sums;    // [batch, most_frames]
  int* labels;                // [batch, most_labels]
  ctc_item* item;             // [batch]
  ctc_frame<real>* frames;    // [batch, most_frames]
  ctc_occurrence* by_class;   // [batch, most_labels]
  probability* label_states;  // [lattices, 2 directions, most_frames, most_labels]
  probability* total;         // [batch]

  PHASOR_DETAIL_INLINE bool has_gradient() const { return total != nullptr; }

  PHASOR_DETAIL_INLINE ctc_problem at(index_t index, index_t lattice) const {
    ctc_problem one = *this;
    one.logits.origin += index * logits.strides[0];
    one.loss.origin += index * loss.strides[0];
    one.status.origin += index * status.strides[0];
    one.sums += index * most_frames;
    one.labels += index * most_labels;
    one.item += index;
    one.frames += index * most_frames;
    if (has_gradient()) {
      one.by_class += index * most_labels;
      one.label_states += lattice * 2 * most_frames * most_labels;
      one.total += index;
    }
    return one;
  }

  PHASOR_DETAIL_INLINE real logit(int frame, int label) const {
    return convert<real>(*logits.address(coords<3>{{0, frame, label}}));
  }

  // ---- Checking an item and setting it up. `first` and `stride` share a loop out among threads.

  template <class Targets>
  PHASOR_DETAIL_INLINE ctc_item measure(const Targets& targets, index_t index) const {
    const auto frame_count = static_cast<index_t>(+*targets.frame_counts.address(coords<1>{{index}}));
    const auto label_count = static_cast<index_t>(+*targets.label_counts.address(coords<1>{{index}}));
    if (frame_count < 0 || frame_count > most_frames) return {0, 0, ctc_status::bad_frame_count};
    if (label_count < 0 || label_count > most_labels) return {0, 0, ctc_status::bad_label_count};
    return {static_cast<int>(frame_count), static_cast<int>(label_count),
            label_count > frame_count ? ctc_status::impossible : ctc_status::ok};
  }

  // Returns the worst status so far.
  template <class Targets>
  PHASOR_DETAIL_INLINE ctc_status copy_labels(const Targets& targets, index_t index, const ctc_item& measured,
                                              int first, int stride) const {
    ctc_status worst = measured.status;
    for (int i = first; i < measured.labels; i += stride) {
      const auto label = static_cast<index_t>(+*targets.labels.address(coords<2>{{index, i}}));
      if (label < 0 || label >= classes) worst = ctc_status::label_out_of_range;
      else if (label == blank) worst = greater(worst, ctc_status::label_is_blank);
      labels[i] = static_cast<int>(label);
    }
    return worst;
  }

  PHASOR_DETAIL_INLINE void set_up(const ctc_item& measured, ctc_status worst, int first, int stride) const {
    const ctc_item checked = worst == ctc_status::ok ? measured : ctc_item{0, 0, worst};
    if (first == 0) *item = checked;
    for (int frame = first; frame < checked.frames; frame += stride) {
      const softmax_sum<real> all = sums[frame];
      ctc_frame<real> made{all.peak, std::isfinite(all.peak) ? std::log2(all.sum) : real{NAN}, {}};
      made.blank = made.emission(logit(frame, blank));
      frames[frame] = made;
    }
    for (int i = first; i < checked.labels && has_gradient(); i += stride) list_by_class(i, checked.labels);
  }

  // A stable sort by counting. Its cost, labels squared, is below a walk's, since no item has fewer frames than labels.
  PHASOR_DETAIL_INLINE void list_by_class(int index, int count) const {
    const int label = labels[index];
    int lower = 0, earlier = 0, equal = 0;
    for (int other = 0; other < count; ++other) {
      lower += labels[other] < label;
      equal += labels[other] == label;
      earlier += labels[other] == label && other < index;
    }
    by_class[lower + earlier] = {index, label, earlier, equal - earlier - 1};
  }

  // ---- Walking the lattice.

  // Positions past the labels emit the blank, and nothing reads their label states.
  PHASOR_DETAIL_INLINE ctc_position position_of(const ctc_walk& walk, int position) const {
    if (position >= walk.labels) return {blank, false};
    const int label = labels[walk.label_index(position)];
    return {label, position > 0 && label == labels[walk.label_index(position - 1)]};
  }

  // The forward walk keeps a state after its emission and the backward one before, so that their product has it once.
  PHASOR_DETAIL_INLINE index_t kept_at(bool backward, int frame, int index) const {
    return ((backward ? index_t{most_frames} : 0) + frame) * most_labels + index;
  }

  // `paths` is the probability of all the alignments together.
  PHASOR_DETAIL_INLINE void finish(ctc_status outcome, probability paths) const {
    if (outcome != ctc_status::ok) paths = probability::zero();
    else if (paths.is_zero()) outcome = ctc_status::impossible;
    real value = NAN;
    if (outcome == ctc_status::ok) value = greater(static_cast<real>(0 - paths.log()), real{0});
    if (outcome == ctc_status::impossible) value = zero_infinity ? 0 : probability::infinity;
    *loss.address(coords<1>{}) = value;
    if (status.data) *status.address(coords<1>{}) = outcome;
    if (has_gradient()) *total = paths;
  }

  // ---- The gradient: a class's softmax, less the share of the paths that emit it at this frame. Each path emits
  // something, so the blank's share is what the labels leave, and its states need not be kept.

  PHASOR_DETAIL_INLINE bool has_slope(int frame) const { return frame < item->frames && !total->is_zero(); }

  // The cap keeps it finite even for a loss so large that the whole parts are rounded.
  PHASOR_DETAIL_INLINE real share(int frame, int index, probability inverse_total) const {
    const probability through = label_states[kept_at(false, frame, index)] * label_states[kept_at(true, frame, index)];
    return lesser((through * inverse_total).value(), real{1});
  }
};

}  // namespace detail
}  // namespace phasor
