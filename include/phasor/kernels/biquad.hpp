// A cascade of second-order sections, as both executors run it.
//
// SciPy's transposed direct form keeps the state (z1, z2). With poles near 1 or -1, those two are nearly opposite or
// equal, and the filter lives in the few bits by which they differ. So the state here is u = z1 and v = z2 + shift z1,
// where `shift` is that 1 or -1, or else 0: the delta form. Its coefficients are the poles' distances from `shift`,
// which a float holds well, and the powers of its transition matrix are well conditioned.
#pragma once
#include <phasor/kernels/iir_job.hpp>

namespace phasor::detail {

template <class V>
struct section_state {
  V u, v;
};

template <class Real>
struct alignas(16) biquad {
  Real direct, shift, input_to_u, input_to_v, u_to_u, u_to_v;
  section_state<Real> steady;  // once the cascade's input has been 1 for ever

  // Replaces the input by the output. The small terms are added up first. V may be a vector of the host's.
  template <class V>
  PHASOR_DETAIL_INLINE void step(V& u, V& v, V& sample) const {
    const V change_of_u = v + sample * input_to_u + u * u_to_u, change_of_v = sample * input_to_v + u * u_to_v;
    sample = sample * direct + u;
    u = u * shift + change_of_u;
    v = v * shift + change_of_v;
  }
};

template <class Job>
struct cascade_job : Job {
  using V = typename Job::value_type;
  const biquad<precision_t<V>>* sections;
  const double* scales;  // from each section's state here to SciPy's

  PHASOR_DETAIL_INLINE section_state<V> start(const coords<Job::rank>& row, int section) const {
    if (this->starts_steady) {
      const V level = this->source().at(row);
      return {level * sections[section].steady.u, level * sections[section].steady.v};
    }
    const auto z1 = in_precision<double>(this->initial(row, section, 0));
    const auto z2 = in_precision<double>(this->initial(row, section, 1));
    const double shift = sections[section].shift, scale = scales[section];
    return {convert<V>(z1 / scale), convert<V>((z2 + z1 * shift) / scale)};
  }

  PHASOR_DETAIL_INLINE void finish(const coords<Job::rank>& row, int section, const section_state<V>& state) const {
    const auto u = in_precision<double>(state.u), v = in_precision<double>(state.v);
    const double shift = sections[section].shift, scale = scales[section];
    *this->last_state.address(Job::in_state(row, section, 0)) = convert<V>(u * scale);
    *this->last_state.address(Job::in_state(row, section, 1)) = convert<V>((v - u * shift) * scale);
  }
};

inline constexpr int most_short_sections = 4;

// A few sections as the step of a `recur`. Those that a filter does not need pass their input on.
template <class V>
struct short_cascade {
  struct state {
    section_state<V> of[most_short_sections];
  };
  biquad<precision_t<V>> sections[most_short_sections];

  PHASOR_DETAIL_INLINE V operator()(state& carried, V sample) const {
    unrolled<most_short_sections>([&](int i) { sections[i].step(carried.of[i].u, carried.of[i].v, sample); });
    return sample;
  }
};

}  // namespace phasor::detail
