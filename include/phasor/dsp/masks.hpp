// Masks: gains to multiply a spectrum [..., frames, bins] by. They use only public nodes, so copy one to start your
// own.
#pragma once
#include <phasor/core/host_math.hpp>
#include <phasor/dsp/filters.hpp>
#include <phasor/math/statistics.hpp>
#include <phasor/ops/dual_functions.hpp>
#include <phasor/ops/recur.hpp>

namespace phasor {

// In each of these, fields are only ever appended.

/// The options of `subtraction_mask`.
struct subtraction_options {
  double strength = 1;  ///< the over-subtraction factor, at least 0
  double floor = 0;     ///< the minimum gain, from 0 to 1
};

/// The options of `wiener_mask`.
struct wiener_options {
  double smoothing = 0.98;  ///< the weight of the previous frame in the a priori SNR, from 0 to 1
  double floor = 0;         ///< the minimum gain, from 0 to 1
};

/// The options of `gate_mask`.
struct gate_options {
  window across_bins{std::vector{1.0, 2.0, 1.0}};  ///< the weights that smooth the gate over frequency
  double attack = 0, release = 0.5;                ///< the fraction of a rise, or of a fall, that remains a frame later
  double floor = 0;                                ///< the minimum gain, from 0 to 1
};

/// The options of `hpss_masks`, with librosa's defaults.
struct hpss_options {
  index_t frames = 31, bins = 31;                     ///< the widths of the harmonic and the percussive median filters
  double exponent = 2;                                ///< of the soft mask; infinity gives a binary one
  double harmonic_margin = 1, percussive_margin = 1;  ///< above 1, a residual is left that neither mask takes
};

/// The two lazy masks of `hpss_masks`.
template <class Harmonic, class Percussive>
struct hpss_result {
  Harmonic harmonic;      ///< the gains that keep sustained tones
  Percussive percussive;  ///< the gains that keep transients
};

namespace detail {

// No quotient is above 1, since -ffast-math turns an infinite one into NaN.
template <class Real>
struct share_of_sum {
  static constexpr Real binary_from = 1e30F;  // such an exponent leaves nothing of any ratio below 1
  Real exponent, in_silence;

  template <class A, class B, class T = dual_or_t<Real, A, B>>
  PHASOR_HOST_DEVICE T operator()(A of_target, B of_other) const {
    const auto target = static_cast<T>(of_target), other = static_cast<T>(of_other);
    if (exponent >= binary_from) return target > other;
    if (target == 0 && other == 0) return in_silence;
    const bool weaker = target < other;
    const T ratio = (weaker ? target : other) / (weaker ? other : target);
    const T power = exponent == 2 ? ratio * ratio : std::pow(ratio, exponent);
    return (weaker ? power : 1) / (1 + power);
  }
};

// The state is the last frame's clean power, which steadies the estimate of this frame's.
template <class Real>
struct decision_directed {
  Real smoothing, floor;

  PHASOR_HOST_DEVICE Real operator()(Real& clean, Real power, Real noise) const {
    const Real estimate = smoothing * clean + (1 - smoothing) * chosen<Real>(power > noise, power - noise, 0);
    const Real share = estimate / (estimate + noise),
               gain = chosen<Real>(noise > 0, chosen(share > floor, share, floor), 1);
    clean = gain * gain * power;
    return gain;
  }
};

// The state is how far open the gate is.
template <class Real>
struct follow_gate {
  Real attack, release, floor;

  PHASOR_HOST_DEVICE Real operator()(Real& open, Real target) const {
    open = target + chosen(target > open, attack, release) * (open - target);
    return floor + (1 - floor) * open;
  }
};

}  // namespace detail

/// The ideal ratio mask |target|^p / (|target|^p + |other|^p), elementwise, where p is `exponent`. It is 0.5 where both
/// are 0, and an infinite exponent gives the binary mask. Throws `argument_error` for a negative exponent.
template <expression Target, expression Other>
auto ratio_mask(const Target& target, const Other& other, double exponent = 2) {
  using Real = real_t<Target>;
  detail::require_within(0, INFINITY, exponent, "ratio_mask", "the exponent");
  return map(detail::share_of_sum<Real>{static_cast<Real>(exponent), 0.5}, abs(target), abs(other));
}

/// The complex ratio mask `target * conj(mixture) / (abs2(mixture) + epsilon)`, elementwise, which turns the mixture
/// into the target. Throws `argument_error` for a negative `epsilon`.
template <expression Target, expression Mixture>
auto complex_ratio_mask(const Target& target, const Mixture& mixture, double epsilon = 1e-12) {
  detail::require_within(0, INFINITY, epsilon, "complex_ratio_mask", "epsilon");
  return let(mixture, [&](const auto& X) { return target * conj(X) / (abs2(X) + epsilon); });
}

/// `floor + (1 - floor) * sigmoid(logits)`, elementwise. Throws `argument_error` for a floor outside 0 to 1.
template <expression Logits>
auto sigmoid_mask(const Logits& logits, double floor = 0) {
  detail::require_within(0, 1, floor, "sigmoid_mask", "the floor");
  return floor + (1 - floor) * sigmoid(logits);
}

/// The gains of power spectral subtraction, sqrt(1 - strength * noise_power / |spectrum|^2), and at least the floor.
/// `noise_power` is a number or an expression that broadcasts. Throws `argument_error` for an option out of range.
template <expression Spectrum, detail::operand Noise>
auto subtraction_mask(const Spectrum& spectrum, const Noise& noise_power, const subtraction_options& options = {}) {
  detail::require_within(0, INFINITY, options.strength, "subtraction_mask", "the strength");
  detail::require_within(0, 1, options.floor, "subtraction_mask", "the floor");
  const auto power = maximum(abs2(spectrum), (std::numeric_limits<real_t<Spectrum>>::min)());
  return sqrt(maximum(1 - options.strength * noise_power / power, options.floor * options.floor));
}

/// Ephraim and Malah's decision-directed Wiener filter, as a `recurrence` whose `values` are the gains for `spectrum`
/// [..., frames, bins]. `noise_power` is a number or an expression that broadcasts. `state` is the previous frame's
/// clean power: a number, or [..., 1, bins] from an earlier chunk. Throws `argument_error` for an option that is
/// outside 0 to 1.
template <expression Spectrum, detail::operand Noise, detail::operand State = double>
auto wiener_mask(const Spectrum& spectrum, const Noise& noise_power, const wiener_options& options = {},
                 const State& state = {}) {
  using Real = real_t<Spectrum>;
  detail::require_within(0, 1, options.smoothing, "wiener_mask", "the smoothing");
  detail::require_within(0, 1, options.floor, "wiener_mask", "the floor");
  const detail::decision_directed<Real> step{static_cast<Real>(options.smoothing), static_cast<Real>(options.floor)};
  return recur(step, state, abs2(spectrum), cast<Real>(noise_power));
}

/// Spectral gating, as a `recurrence` whose `values` are the gains for `spectrum` [..., frames, bins]: 1 where the
/// power is above `threshold_power`, smoothed over bins and then over frames. `state` is how far open the gate is: a
/// number, or [..., 1, bins] from an earlier chunk. Throws `argument_error` for an option outside 0 to 1.
template <expression Spectrum, detail::operand Threshold, detail::operand State = double>
auto gate_mask(const Spectrum& spectrum, const Threshold& threshold_power, const gate_options& options = {},
               const State& state = {}) {
  using Real = real_t<Spectrum>;
  detail::require_within(0, 1, options.attack, "gate_mask", "the attack");
  detail::require_within(0, 1, options.release, "gate_mask", "the release");
  detail::require_within(0, 1, options.floor, "gate_mask", "the floor");
  const detail::follow_gate<Real> step{static_cast<Real>(options.attack), static_cast<Real>(options.release),
                                       static_cast<Real>(options.floor)};
  return recur(step, state, smooth(cast<Real>(abs2(spectrum) > threshold_power), options.across_bins));
}

/// librosa's harmonic/percussive separation by median filtering: two real masks with the shape of `spectrum`
/// [..., frames, bins]. Throws `shape_error` for a width below 1, and `argument_error` for a negative exponent or a
/// margin below 1.
template <expression Spectrum>
auto hpss_masks(const Spectrum& spectrum, const hpss_options& options = {}) {
  using Real = real_t<Spectrum>;
  detail::require_within(0, INFINITY, options.exponent, "hpss_masks", "the exponent");
  detail::require_within(1, INFINITY, options.harmonic_margin, "hpss_masks", "the harmonic margin");
  detail::require_within(1, INFINITY, options.percussive_margin, "hpss_masks", "the percussive margin");
  const bool leaves_residual = options.harmonic_margin > 1 || options.percussive_margin > 1;
  const detail::share_of_sum<Real> share{static_cast<Real>(options.exponent), leaves_residual ? 0.0F : 0.5F};

  const auto tones = median_filter<-2>(abs(spectrum), options.frames);
  const auto strikes = median_filter<-1>(abs(spectrum), options.bins);
  auto harmonic = map(share, tones, strikes * options.harmonic_margin);
  auto percussive = map(share, strikes, tones * options.percussive_margin);
  return hpss_result<decltype(harmonic), decltype(percussive)>{harmonic, percussive};
}

/// Applies `masks` [..., sources, frames, bins] to one `mixture` [..., frames, bins], which gives a spectrum for each
/// source. Throws `shape_error` if they do not broadcast.
template <expression Spectrum, expression Masks>
auto separate(const Spectrum& mixture, const Masks& masks) {
  static_assert(Masks::rank >= 3, "phasor: separate takes masks of shape [..., sources, frames, bins].");
  return unsqueeze<-3>(mixture) * masks;
}

/// The sum of `conj(weights) * spectrum` over the microphones: [..., microphones, frames, bins] to [..., frames, bins].
/// `weights` is [..., microphones, 1 or frames, bins]. Throws `shape_error` if they do not broadcast.
template <expression Spectrum, expression Weights>
auto beamform(const Spectrum& spectrum, const Weights& weights) {
  static_assert(Weights::rank >= 3, "phasor: beamform takes weights of shape [..., microphones, 1 or frames, bins].");
  return sum<-3>(conj(weights) * spectrum);
}

}  // namespace phasor
