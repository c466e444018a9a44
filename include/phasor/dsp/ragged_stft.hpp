// The STFT of a ragged batch and its inverse. Each item gives what it would alone, and lengths never visit the host.
#pragma once

#include <phasor/dsp/stft.hpp>
#include <phasor/ops/ragged_pad.hpp>

namespace phasor {

/// The STFT of a ragged batch [batch..., samples], as a ragged [batch..., frames, bins] whose lengths are the frame
/// counts. Each item gives what it would alone, and one that is too short for a frame has none. Throws `shape_error` if
/// the padded width is too short for `stft`.
template <class Values, class Lengths, index_t N, detail::sides_choice Sides = detail::one_sided>
auto stft(const ragged<Values, Lengths>& x, const framing<N>& by, Sides /*sides*/ = {}) {
  using namespace detail;
  static_assert(ragged<Values, Lengths>::axis == -1, "phasor: stft takes a length for each signal.");
  const frame_plan& plan = framing_access::plan(by);
  const signal_padding padding = plan.padding(x.values.extent(-1));
  const auto signal = pad_to(x, padding.length, padding.options);
  const ragged frames{frame(signal, plan.span(), plan.hop()), map(plan.counter(), bounded_lengths(x))};
  return ragged{to_bins<Sides>(fill_padding(frames) * plan.analysis(), by.n_fft()), frames.lengths};
}

/// The inverse STFT of a ragged [batch..., frames, bins], as a ragged [batch..., longest] with these `lengths`. It is
/// real unless `two_sided` is passed. Throws `shape_error` for another number of bins, and `argument_error` if the
/// window and hop have no inverse.
template <class Values, class Counts, index_t N, expression Lengths, detail::sides_choice Sides = detail::one_sided>
auto istft(const ragged<Values, Counts>& spectrum, const framing<N>& by, const Lengths& lengths, index_t longest,
           Sides /*sides*/ = {}) {
  using namespace detail;
  static_assert(ragged<Values, Counts>::axis == -2, "phasor: istft takes a number of frames for each spectrum.");
  static_assert(Lengths::rank == Counts::rank, "phasor: istft takes a length for each signal.");
  const frame_plan& plan = framing_access::plan(by);
  plan.check_bins<Sides>("istft", spectrum.values.shape());
  const synthesis_window& window = plan.synthesis();

  // Each item's envelope ends in its own place. Correcting the frames for that leaves a plain sum.
  const index_t spanned = spanned_length(spectrum.values.extent(-2), plan.n_fft(), plan.hop());
  const auto gain = window.edge_gain<real_t<Values>>(bounded_lengths(spectrum), 0, spanned);
  const auto frames =
      from_bins<Sides>(fill_padding(spectrum), by.n_fft()) * (window.weights() * frame(gain, plan.n_fft(), plan.hop()));
  return zero_padded(overlap_add(frames, plan.hop(), {.offset = plan.margin(), .length = longest}), lengths);
}

/// The inverse STFT of a ragged [batch..., frames, bins], as a ragged batch in which each item has the default length
/// of `istft`. It throws as the overload with lengths does.
template <class Values, class Counts, index_t N, detail::sides_choice Sides = detail::one_sided>
auto istft(const ragged<Values, Counts>& spectrum, const framing<N>& by, Sides sides = {}) {
  const detail::frame_plan& plan = detail::framing_access::plan(by);
  const auto lengths = (detail::bounded_lengths(spectrum) - 1) * plan.hop() + (plan.span() - 2 * plan.margin());
  return istft(spectrum, by, maximum(lengths, 0), by.samples(spectrum.values.extent(-2)), sides);
}

}  // namespace phasor
