// Any part of an STFT or its inverse from only the input that it needs, so that a long signal can be shared out.
#pragma once
#include <phasor/dsp/stft.hpp>

namespace phasor {

/// The samples or frames from `begin` up to, but not including, `end`.
struct index_range {
  index_t begin = 0, end = 0;  ///< the first index, and one past the last

  /// The number of indices.
  index_t size() const { return end - begin; }
  bool operator==(const index_range&) const = default;
};

namespace detail {

inline void require_range(const char* operation, const char* unit, index_range range, index_t total) {
  if (range.begin < 0 || range.end < range.begin)
    fail<shape_error>({operation, ": [", range.begin, ", ", range.end, ") is not a range of ", unit});
  if (range.end > total)
    fail<shape_error>({operation, ": there are ", total, " ", unit, ", so a range cannot end at ", range.end});
}

inline void require_part(const char* operation, const char* unit, index_t given, index_range needed) {
  if (given != needed.size())
    fail<shape_error>({operation, ": this part needs the ", needed.size(), " ", unit, " [", needed.begin, ", ",
                       needed.end, "), but was given ", given});
}

// How far in from an end of the signal lie the samples that `copies` of its margin there are made of.
inline index_t reach_of_margin(pad_mode mode, index_t copies, index_t samples) {
  if (copies <= 0) return 0;
  if (mode == pad_mode::wrap) return samples;
  return mode == pad_mode::edge ? 1 : lesser(copies + (mode == pad_mode::reflect), samples);
}

inline index_range samples_needed(const char* operation, const frame_plan& plan, index_t samples, index_range frames) {
  plan.padding(samples);  // refuses what stft would
  require_range(operation, "frames", frames, plan.frames(samples));
  const index_t start = frames.begin * plan.hop() - plan.margin();
  const pad_mode mode = plan.rules().pad_mode;
  const index_t copied = mode == pad_mode::constant || samples == 0 ? 0 : plan.margin();
  const index_t low = greater(start, -copied);
  const index_t high = lesser(start + spanned_length(frames.size(), plan.span(), plan.hop()), samples + copied);
  if (frames.size() == 0 || low >= high) return {};
  return {clamped<index_t>(low, 0, samples - reach_of_margin(mode, high - samples, samples)),
          clamped<index_t>(high, reach_of_margin(mode, -low, samples), samples)};
}

inline index_range frames_needed(const char* operation, const frame_plan& plan, index_t frames, index_range samples) {
  require_at_least(0, frames, operation, "the number of frames");
  require_range(operation, "samples", samples, max_elements);
  const index_t first = ceil_div(greater<index_t>(samples.begin + plan.margin() - plan.n_fft() + 1, 0), plan.hop());
  const index_t stop = lesser(ceil_div(samples.end + plan.margin(), plan.hop()), frames);
  return samples.size() == 0 || first >= stop ? index_range{} : index_range{first, stop};
}

}  // namespace detail

/// The samples that `stft` reads for the range `frames` of a signal with `samples` samples, including those that its
/// padding copies. With `pad_mode::wrap`, a frame that reaches the padding needs the whole signal. Throws `shape_error`
/// for a range that is reversed or out of bounds, or a signal that `stft` would refuse.
template <index_t N>
index_range samples_needed(const framing<N>& by, index_t samples, index_range frames) {
  return detail::samples_needed("samples_needed", detail::framing_access::plan(by), samples, frames);
}

/// The frames that `istft` reads for the range `samples` of its result, from a spectrum with `frames` frames. Throws
/// `shape_error` for a range that is reversed or negative.
template <index_t N>
index_range frames_needed(const framing<N>& by, index_t frames, index_range samples) {
  return detail::frames_needed("frames_needed", detail::framing_access::plan(by), frames, samples);
}

// Each of these two has the type of the whole transform, so both run one kernel and get the same bits.

/// The range `frames` of the STFT of a signal with `samples` samples, as [..., frames.size(), bins]. The last axis of
/// `x` holds exactly the `samples_needed`. Except through cuFFT, it is bit-identical to that part of `stft`. Throws
/// `shape_error` for a bad range, or another extent of `x`.
template <expression X, index_t N, detail::sides_choice Sides = detail::one_sided>
auto stft_part(const X& x, const framing<N>& by, index_t samples, index_range frames, Sides /*sides*/ = {}) {
  using namespace detail;
  const frame_plan& plan = framing_access::plan(by);
  const index_range held = detail::samples_needed("stft_part", plan, samples, frames);
  require_part("stft_part", "samples", x.extent(axis_from_end<-1, X::rank>()), held);
  const index_t before = held.begin + plan.margin() - frames.begin * plan.hop();
  return stft_padded<Sides>(x, plan.padding(before, frames.size()), by);
}

/// The range `samples` of the inverse STFT of `frames` frames, as [..., samples.size()]. `spectrum` holds exactly the
/// `frames_needed`. Except through cuFFT, it is bit-identical to that part of `istft`. Throws `shape_error` for a bad
/// range or another number of frames, and otherwise what `istft` would.
template <expression Spectrum, index_t N, detail::sides_choice Sides = detail::one_sided>
auto istft_part(const Spectrum& spectrum, const framing<N>& by, index_t frames, index_range samples,
                Sides /*sides*/ = {}) {
  static_assert(Spectrum::rank >= 2, "phasor: istft_part takes [..., frames, bins], which is rank 2 or more.");
  using namespace detail;
  const frame_plan& plan = framing_access::plan(by);
  plan.check_bins<Sides>("istft_part", spectrum.shape());
  const synthesis_window& weights = plan.synthesis();
  const index_range held = detail::frames_needed("istft_part", plan, frames, samples);
  require_part("istft_part", "frames", spectrum.extent(-2), held);
  plan.check_ends_are_covered(frames, samples.end);
  // Every frame that reaches these samples is here, so their envelope is the same as in the whole.
  const index_t offset = samples.begin + plan.margin() - held.begin * plan.hop();
  return overlap_add(from_bins<Sides>(spectrum, by.n_fft()), weights, {.offset = offset, .length = samples.size()});
}

}  // namespace phasor
