// Weighted overlap-add: window the frames, sum them, and divide by the overlapped squares of the window.
#pragma once
#include <phasor/dsp/window.hpp>
#include <phasor/ops/edge_gain.hpp>
#include <phasor/ops/operators.hpp>

namespace phasor {

/// What the overlap-added frames are divided by.
enum class envelope : unsigned char {
  none,    ///< nothing: TensorFlow's default
  steady,  ///< the sum of the squared windows far from the ends, so that the ends taper
  exact,   ///< the sum of the squared windows of the actual frames, so that the ends are restored too
};

namespace detail {

struct synthesis_access;

// For each sample of a window, the sum of the squares that overlap it far from either end of a signal.
inline std::vector<double> steady_envelope(const std::vector<double>& weights, index_t hop) {
  const auto length = static_cast<index_t>(weights.size());
  std::vector<double> sums = zeroed_table("synthesis_window", length);
  for (index_t i = 0; i < length; ++i) sums[i % hop] += weights[i] * weights[i];
  for (index_t i = hop; i < length; ++i) sums[i] = sums[i - hop];
  return sums;
}

// PyTorch's bound, taken relative to the window's peak so that scaling the window changes nothing.
inline double vanishing_envelope(const std::vector<double>& weights) {
  double peak = 0;
  for (const double weight : weights) peak = greater(peak, weight * weight);
  return 1e-11 * peak;
}

// The first sample of each hop that no frame weighs; -1 if there is none.
inline index_t first_uncovered(const std::vector<double>& weights, index_t hop) {
  const std::vector<double> sums = steady_envelope(weights, hop);
  const auto length = static_cast<index_t>(weights.size());
  const double vanishing = vanishing_envelope(weights);
  for (index_t i = 0; i < lesser(hop, length); ++i)
    if (sums[i] <= vanishing) return i;
  return hop > length ? length : -1;
}

[[noreturn]] inline void refuse_inverse(const char* operation, index_t window_length, index_t hop, index_t sample) {
  fail<argument_error>({operation, ": a window of length ", window_length, " with hop ", hop,
                        " cannot be inverted, since no frame covers sample ", sample});
}

}  // namespace detail

/// A window and a hop with the tables for weighted overlap-add, which `overlap_add` takes in place of a hop.
class synthesis_window {
 public:
  /// Near the ends of the signal, a sample whose exact envelope is at most `floor` is left undivided. Throws
  /// `shape_error` for a hop below 1, and `argument_error` if the window and hop leave gaps (the NOLA condition).
  synthesis_window(const window& shape, index_t hop, envelope kind = envelope::exact, double floor = 0)
      : hop_{checked_hop(shape, hop)},
        envelope_{squares_of(shape),
                  detail::table{detail::steady_envelope(shape.samples(), hop)},
                  {floor},
                  kind == envelope::exact},
        weights_{kind == envelope::none ? shape : divided(shape, envelope_.steady)} {}

  /// The samples from one frame to the next.
  index_t hop() const { return hop_; }

  /// What frames are multiplied by. Unless the envelope is `none`, this is TensorFlow's `inverse_stft_window_fn`.
  const window& weights() const { return weights_; }

  /// The factors [..., length] by which `overlap_add` of `frames` frames corrects the samples from `offset` on, in
  /// addition to `weights()`. They are 1 except near the ends. `frames` is an integer, or an array with one for each
  /// signal. Throws `shape_error` for a negative offset or length.
  template <std::floating_point Real = float, detail::operand Count>
  auto edge_gain(const Count& frames, index_t offset, index_t length) const {
    return detail::edge_gain<Real>(envelope_, hop_, frames, offset, length);
  }

 private:
  friend detail::synthesis_access;

  static index_t checked_hop(const window& shape, index_t hop) {
    detail::require_at_least(1, hop, "synthesis_window", "the hop");
    const index_t uncovered = detail::first_uncovered(shape.samples(), hop);
    if (uncovered >= 0) detail::refuse_inverse("synthesis_window", shape.size(), hop, uncovered);
    return hop;
  }

  static detail::table squares_of(const window& shape) {
    std::vector<double> squares = detail::copied_table("synthesis_window", shape.samples());
    for (double& square : squares) square *= square;
    return detail::table{std::move(squares)};
  }

  static window divided(const window& shape, const detail::table& by) {
    std::vector<double> quotients = detail::copied_table("synthesis_window", shape.samples());
    for (std::size_t i = 0; i < quotients.size(); ++i) quotients[i] /= by.values()[i];
    return window{std::move(quotients)};
  }

  index_t hop_;
  detail::envelope_tables envelope_;
  window weights_;
};

struct detail::synthesis_access {
  static const envelope_tables& envelope(const synthesis_window& of) { return of.envelope_; }
};

/// Weighted overlap-add: windows `frames` [..., frames, width], sums them and divides by the envelope, which gives the
/// least-squares signal [..., samples]. Throws `shape_error` if the width is not the window's, or for a negative offset
/// or length.
template <expression Frames>
auto overlap_add(const Frames& frames, const synthesis_window& by, const overlap_add_options& options = {}) {
  if (frames.extent(-1) != by.weights().size())
    detail::fail<shape_error>(
        {"overlap_add: frames of shape ", frames.shape(), " do not fit a window of shape ", by.weights().shape()});
  return detail::overlap_added(frames * by.weights(), by.hop(), options, detail::synthesis_access::envelope(by));
}

}  // namespace phasor
