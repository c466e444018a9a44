// The host's counterparts of the CTC kernels, each for one item.
#pragma once
#include <phasor/ctc/problem.hpp>

namespace phasor::detail {

// `states` has room for every position. Returns the probability of all the paths.
template <class Logit, class Real>
split_log<Real> ctc_walk_on_this_thread(const ctc_problem<Logit> one, const ctc_walk walk, ctc_states<Real>* states) {
  for (int position = 0; position <= walk.labels; ++position) states[position] = ctc_states<Real>::at_start(position);
  const auto arrivals = [&](int position, bool repeats) {
    return states[position].arrivals(position > 0 ? states[position - 1].label : split_log<Real>::zero(), repeats);
  };
  for (int step = 0; step < walk.frames; ++step) {
    const int frame = walk.frame(step);
    const ctc_frame<Real> scale = one.frames[frame];
    for (int position = walk.labels; position >= 0; --position) {  // so that each reads the last step's neighbour
      const ctc_position own = one.position_of(walk, position);
      const ctc_states<Real> arrived = arrivals(position, own.repeats);
      const ctc_states<Real> state =
          arrived * ctc_states<Real>{scale.blank, scale.emission(one.logit(frame, own.label))};
      states[position] = step % 8 == 7 ? state.normalised() : state;
      if (one.has_gradient() && position < walk.labels)
        one.label_states[one.kept_at(walk.backward, frame, walk.label_index(position))] =
            walk.backward ? arrived.label : state.label;
    }
  }
  return arrivals(walk.labels, false).blank;
}

template <class Logit, class Slope>
void ctc_gradient_on_this_thread(const ctc_problem<Logit> one, const strided<Slope, 3> gradient, index_t index) {
  using Real = computed_t<Logit>;
  for (int frame = 0; frame < one.most_frames; ++frame) {
    const auto store = [&](int label, Real value) {
      *gradient.address(coords<3>{{index, frame, label}}) = convert<Slope>(value);
    };
    if (!one.has_slope(frame)) {
      for (int label = 0; label < one.classes; ++label) store(label, 0);
      continue;
    }
    const ctc_frame<Real> scale = one.frames[frame];
    const auto write = [&](int label, double share) {
      store(label, scale.softmax(one.logit(frame, label)) - static_cast<Real>(share));
    };
    for (int label = 0; label < one.classes; ++label) write(label, 0);

    const split_log<Real> inverse_total = one.total->inverse();
    double of_labels = 0, of_class = 0;
    for (int i = 0; i < one.item->labels; ++i) {
      const ctc_occurrence own = one.by_class[i];
      of_class += one.share(frame, own.index, inverse_total);
      if (own.later > 0) continue;
      write(own.label, of_class);
      of_labels += of_class;
      of_class = 0;
    }
    write(one.blank, 1 - of_labels);
  }
}

}  // namespace phasor::detail
