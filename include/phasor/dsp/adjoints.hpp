// The adjoints of the linear operations. Given the gradient of a loss at an operation's result, each gives the gradient
// at its input. As in PyTorch, the gradient at a complex value is d/dRe + j d/dIm.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/math/generators.hpp>
#include <phasor/ops/pad_adjoint.hpp>

namespace phasor {
namespace detail {

// Each bin but DC and Nyquist stands for two, which the inverse transform counts and the forward one does not.
template <int Axis, class X>
auto weighed_bins(const X& bins, index_t n, double paired) {
  constexpr int axis = axis_from_end<Axis, X::rank>();
  return bins * one_sided_weights<axis>(bins.extent(axis), n, paired);
}

// The norm that gives the other direction the same scale.
inline fft_norm opposite(fft_norm norm) {
  return norm == fft_norm::ortho ? norm : norm == fft_norm::backward ? fft_norm::forward : fft_norm::backward;
}

}  // namespace detail

/// The adjoint of `rfft<Axis>(x, n, norm)` for an x of n samples. It takes a gradient [..., n / 2 + 1] to real [...,
/// n]. Throws a `shape_error` if n is below 1.
template <int Axis = -1, expression G, detail::transform_length Length>
auto rfft_adjoint(const G& gradient, Length n, fft_norm norm = fft_norm::backward) {
  return irfft<Axis>(detail::weighed_bins<Axis>(gradient, n, 0.5), n, detail::opposite(norm));
}

/// The adjoint of `irfft<Axis>(X, n, norm)` for an X of n / 2 + 1 bins. It takes a real gradient [..., n] to
/// [..., n / 2 + 1]. Throws a `shape_error` if n is below 1.
template <int Axis = -1, expression G, detail::transform_length Length>
auto irfft_adjoint(const G& gradient, Length n, fft_norm norm = fft_norm::backward) {
  return detail::weighed_bins<Axis>(rfft<Axis>(gradient, n, detail::opposite(norm)), n, 2);
}

namespace detail {

template <class Sides, class G, class Length>
auto to_bins_adjoint(const G& gradient, Length n_fft) {
  if constexpr (is_two_sided<Sides>) return ifft(gradient, n_fft, fft_norm::forward);
  else return rfft_adjoint(gradient, n_fft);
}

}  // namespace detail

/// The adjoint of `frame(x, width, hop)` for an x of so many samples. It takes a gradient [..., frames, width] to
/// [..., samples]. Throws a `shape_error` if the hop is below 1 or `samples` is negative.
template <expression G>
auto frame_adjoint(const G& gradient, index_t hop, index_t samples) {
  return overlap_add(gradient, hop, {.length = samples});
}

/// The adjoint of `overlap_add(x, hop, {.offset = offset})`. It takes a gradient [..., samples] to [..., frames,
/// width], the shape of x. Throws a `shape_error` if the hop or the width is below 1, or `frames` or `offset` is
/// negative.
template <expression G>
auto overlap_add_adjoint(const G& gradient, index_t hop, index_t frames, index_t width, index_t offset = 0) {
  using namespace detail;
  require_at_least(0, frames, "overlap_add_adjoint", "the number of frames");
  require_at_least(1, width, "overlap_add_adjoint", "the width");
  require_at_least(1, hop, "overlap_add_adjoint", "the hop");
  require_at_least(0, offset, "overlap_add_adjoint", "the offset");
  return frame(pad_to(gradient, spanned_length(frames, width, hop), {.before = offset}), width, hop);
}

/// The adjoint of `overlap_add(x, by, {.offset = offset})`. It takes a gradient [..., samples] to [..., frames, width],
/// where the width is the window's. Throws a `shape_error` if `frames` or `offset` is negative.
template <expression G>
auto overlap_add_adjoint(const G& gradient, const synthesis_window& by, index_t frames, index_t offset = 0) {
  const auto edges = by.edge_gain<real_t<G>>(frames, offset, gradient.extent(-1));
  return overlap_add_adjoint(gradient * edges, by.hop(), frames, by.weights().size(), offset) * by.weights();
}

/// The adjoint of `istft` of so many frames. It takes a gradient [..., samples] to [..., frames, bins]. A complex
/// gradient, or `two_sided`, stands for the two-sided `istft`. Throws what `istft` would for this framing and length.
template <expression G, index_t N, detail::sides_choice Sides = detail::one_sided>
auto istft_adjoint(const G& gradient, const framing<N>& by, index_t frames, Sides /*sides*/ = {}) {
  const detail::frame_plan& plan = detail::framing_access::plan(by);
  const auto framed = overlap_add_adjoint(gradient, plan.synthesis(), frames, plan.margin());
  plan.check_ends_are_covered(frames, gradient.extent(-1));
  if constexpr (detail::is_two_sided<detail::sides_for<detail::value_of<G>, Sides>>)
    return fft(framed, by.n_fft(), fft_norm::forward);
  else return irfft_adjoint(framed, by.n_fft());
}

/// The adjoint of `stft` of so many samples. It takes a gradient [..., frames, bins] to [..., samples], which is real
/// unless `two_sided`. Throws a `shape_error` if `stft` would refuse that length or give other frames or bins.
template <expression G, index_t N, detail::sides_choice Sides = detail::one_sided>
auto stft_adjoint(const G& gradient, const framing<N>& by, index_t samples, Sides /*sides*/ = {}) {
  using namespace detail;
  static_assert(G::rank >= 2, "phasor: stft_adjoint takes [..., frames, bins], which is rank 2 or more.");
  const frame_plan& plan = framing_access::plan(by);
  plan.padding(samples);  // refuses what stft would
  const index_t frames = by.frames(samples), hop = by.hop(), margin = plan.margin();
  const index_t bins = is_two_sided<Sides> ? plan.n_fft() : by.bins();
  if (gradient.extent(-1) == plan.n_fft()) plan.check_bins<Sides>("stft_adjoint", gradient.shape());  // names the tag
  if (gradient.extent(-2) != frames || gradient.extent(-1) != bins)
    fail<shape_error>({"stft_adjoint: a gradient of shape ", gradient.shape(), " does not end in (", frames, ", ", bins,
                       "), as ", samples, " samples need"});

  const auto padded = overlap_add(to_bins_adjoint<Sides>(gradient, by.n_fft()) * plan.full_analysis(), hop);
  return pad_adjoint(pad_map<-1>::make(samples, margin, margin, padded.extent(-1), plan.rules().pad_mode), padded);
}

}  // namespace phasor
