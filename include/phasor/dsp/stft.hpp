// The short-time Fourier transform and its inverse, as compositions of pad, frame, window, FFT and overlap-add.
#pragma once
#include <phasor/dsp/frame_plan.hpp>
#include <phasor/ops/frame.hpp>

namespace phasor {

/// The options of a `framing`. Fields are only ever appended.
struct framing_options {
  index_t hop = 0;                             ///< samples from one frame to the next; it must be given
  std::optional<phasor::window> window{};      ///< at most n_fft long; by default `hann(n_fft)`
  phasor::convention convention{};             ///< which library's STFT to match
  std::optional<bool> center{};                ///< overrides `convention.center`
  std::optional<phasor::pad_mode> pad_mode{};  ///< overrides `convention.pad_mode`
  std::optional<bool> pad_end{};               ///< overrides `convention.pad_end`
  std::optional<stft_scaling> scaling{};       ///< overrides `convention.scaling`
  std::optional<phasor::envelope> envelope{};  ///< overrides `convention.envelope`
};

template <index_t N>
class framing;

namespace detail {

[[gnu::cold]] inline frame_plan plan_frames(index_t n_fft, const framing_options& options) {
  require_at_least(1, n_fft, "framing", "n_fft");
  table_size("framing", n_fft);
  require_at_least(1, options.hop, "framing", "the hop");
  if (options.window && options.window->size() > n_fft)
    fail<shape_error>(
        {"framing: a window of shape ", options.window->shape(), " does not fit frames of shape (", n_fft, ")"});
  convention rules = options.convention;
  rules.center = options.center.value_or(rules.center);
  rules.pad_mode = options.pad_mode.value_or(rules.pad_mode);
  rules.pad_end = options.pad_end.value_or(rules.pad_end);
  rules.scaling = options.scaling.value_or(rules.scaling);
  rules.envelope = options.envelope.value_or(rules.envelope);
  return {n_fft, options.hop, options.window ? *options.window : hann(n_fft), rules};
}

struct framing_access {
  template <index_t N>
  static const frame_plan& plan(const framing<N>& of) {
    return of.plan_;
  }
};

template <class Sides = one_sided, class E, index_t N>
auto stft_padded(const E& signal, const signal_padding& padding, const framing<N>& by) {
  const frame_plan& plan = framing_access::plan(by);
  const auto frames = frame(pad_to(signal, padding.length, padding.options), plan.span(), plan.hop());
  return to_bins<Sides>(frames * plan.analysis(), by.n_fft());
}

}  // namespace detail

/// The FFT length, hop, window and convention of an STFT. Making one computes its tables, so make it once. `framing<N>`
/// has the length `fixed<N>`, which fuses, and `framing<>` has a run-time length.
template <index_t N = runtime_length>
class framing {
 public:
  /// `n_fft` is `fixed<N>` or an integer. Throws `shape_error` for a length or hop below 1 or a window longer than
  /// `n_fft`, and `argument_error` for a scaling that divides by 0.
  framing(detail::length_type<N> n_fft, const framing_options& options)
      : n_fft_{n_fft}, plan_{detail::plan_frames(n_fft, options)} {}

  /// The FFT length, as `fixed<N>` or an integer.
  detail::length_type<N> n_fft() const { return n_fft_; }
  /// The bins of a one-sided spectrum, n_fft / 2 + 1.
  index_t bins() const { return plan_.n_fft() / 2 + 1; }
  /// The samples from one frame to the next.
  index_t hop() const { return plan_.hop(); }
  /// The analysis window, before any scaling or zero-padding.
  const phasor::window& window() const { return plan_.unscaled_window(); }
  /// The convention, with the options' overrides applied.
  const phasor::convention& convention() const { return plan_.rules(); }

  /// How many frames `stft` makes of this many samples.
  index_t frames(index_t samples) const { return plan_.frames(samples); }

  /// How many samples `istft` makes of this many frames, unless it is given a length.
  index_t samples(index_t frames) const { return plan_.samples(frames); }

 private:
  friend detail::framing_access;

  detail::length_type<N> n_fft_;
  detail::frame_plan plan_;
};

template <index_t N>
framing(fixed_length<N>, const framing_options&) -> framing<N>;
framing(index_t, const framing_options&) -> framing<>;

/// The short-time Fourier transform: [..., samples] to complex [..., frames, bins]. A real signal gives n_fft / 2 + 1
/// bins, unless `two_sided` is passed, and a complex one gives all n_fft. Throws `shape_error` if the signal is too
/// short for a frame or for its padding, as the convention decides.
template <expression X, index_t N, detail::sides_choice Sides = detail::one_sided>
auto stft(const X& x, const framing<N>& by, Sides /*sides*/ = {}) {
  const index_t samples = x.extent(detail::axis_from_end<-1, X::rank>());
  return detail::stft_padded<Sides>(x, detail::framing_access::plan(by).padding(samples), by);
}

/// The inverse STFT, by weighted overlap-add: [..., frames, n_fft / 2 + 1] to real [..., length], or with `two_sided`
/// [..., frames, n_fft] to complex. `length` is by default `by.samples(frames)`, and samples past the last frame are 0.
///
/// Throws `shape_error` for another number of bins, and `argument_error` if the window and hop leave a sample that no
/// frame covers.
template <expression Spectrum, index_t N, detail::sides_choice Sides = detail::one_sided>
auto istft(const Spectrum& spectrum, const framing<N>& by, std::optional<index_t> length = {}, Sides /*sides*/ = {}) {
  static_assert(Spectrum::rank >= 2, "phasor: istft takes [..., frames, bins], which is rank 2 or more.");
  const detail::frame_plan& plan = detail::framing_access::plan(by);
  plan.check_bins<Sides>("istft", spectrum.shape());
  const synthesis_window& weights = plan.synthesis();
  const index_t frames = spectrum.extent(-2), samples = length.value_or(by.samples(frames));
  plan.check_ends_are_covered(frames, samples);
  return overlap_add(detail::from_bins<Sides>(spectrum, by.n_fft()), weights,
                     {.offset = plan.margin(), .length = samples});
}
/// The inverse STFT with its default length: `istft(X, by, two_sided)` takes [..., frames, n_fft] to complex
/// [..., by.samples(frames)]. It throws as the overload with a length does.
template <expression Spectrum, index_t N, detail::sides_choice Sides>
auto istft(const Spectrum& spectrum, const framing<N>& by, Sides sides) {
  return istft(spectrum, by, std::nullopt, sides);
}

}  // namespace phasor
