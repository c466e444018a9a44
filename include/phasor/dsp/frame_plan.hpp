// The arithmetic of an STFT's frames under a convention. Whatever depends only on the options is worked out once.
#pragma once
#include <optional>
#include <phasor/dsp/convention.hpp>
#include <phasor/dsp/sides.hpp>

namespace phasor::detail {

// The arguments of pad_to.
struct signal_padding {
  index_t length;
  pad_to_options options;
};

// How many frames a number of samples gives. Kernels count them too, for a ragged batch.
struct frame_counter {
  // As wide as the rest, since functors are compared by their bytes.
  enum ending : index_t { whole_frames, every_sample, every_hop };  // NOLINT(performance-enum-size)

  index_t span, hop, margin;
  ending end;

  PHASOR_DETAIL_INLINE index_t operator()(index_t samples) const {
    const index_t padded = samples + 2 * margin;
    if (end == every_hop) return ceil_div(padded, hop);
    if (padded < span) return end == every_sample && samples > 0 ? 1 : 0;
    return 1 + (padded - span + (end == every_sample ? hop - 1 : 0)) / hop;
  }
};

class frame_plan {
 public:
  [[gnu::cold]] frame_plan(index_t n_fft, index_t hop, const window& given, const convention& rules)
      : n_fft_{n_fft},
        hop_{hop},
        rules_{rules},
        window_{rules.symmetric_odd_windows ? symmetric_if_odd(given) : given},
        span_{rules.span == frame_span::fft ? n_fft : given.size()},
        margin_{rules.center ? span_ / 2 : 0},
        analysis_{placed(span_, scale())},
        full_analysis_{span_ == n_fft ? analysis_ : placed(n_fft, scale())},
        uncovered_{first_uncovered(window_.samples(), hop)} {
    if (uncovered_ >= 0) return;  // only the inverse objects
    // Dividing by the squares of the scaled window undoes the scaling too.
    const double undo = rules.envelope == envelope::none ? 1 / scale() : scale();
    synthesis_.emplace(placed(n_fft, undo), hop, rules.envelope, rules.envelope_floor * undo * undo);
    if (rules.refuse_uncovered_ends) measure_bare_ends();
  }

  index_t n_fft() const { return n_fft_; }
  index_t hop() const { return hop_; }
  index_t span() const { return span_; }      // samples in a frame
  index_t margin() const { return margin_; }  // samples added at each end
  const convention& rules() const { return rules_; }
  const window& unscaled_window() const { return window_; }
  const window& analysis() const { return analysis_; }
  const window& full_analysis() const { return full_analysis_; }  // with zeros up to n_fft

  const synthesis_window& synthesis() const {
    if (!synthesis_) refuse_inverse("istft", window_.size(), hop_, uncovered_);
    return *synthesis_;
  }

  frame_counter counter() const {
    using enum frame_counter::ending;
    const auto padded_to = rules_.end_padding == end_padding::last_hop ? every_hop : every_sample;
    return {span_, hop_, margin_, rules_.pad_end ? padded_to : whole_frames};
  }

  index_t frames(index_t samples) const {
    require_at_least(0, samples, "stft", "the number of samples");
    checked_size("stft", 1, hop_, checked_size("stft", 2, margin_, samples));
    return counter()(samples);
  }

  index_t samples(index_t frames) const {
    require_at_least(0, frames, "istft", "the number of frames");
    return greater<index_t>(spanned_length(frames, span_, hop_) - 2 * margin_, 0);
  }

  // The signal with its margins, then zeros to the end of the last frame.
  signal_padding padding(index_t samples) const {
    const index_t count = frames(samples);
    if (count == 0 && !rules_.allow_no_frames)
      fail<shape_error>({"stft: a signal of ", samples, " samples is too short for a frame of ", span_});
    const pad_mode mode = rules_.pad_mode;
    const bool once = rules_.refuse_repeated_padding && mode != pad_mode::edge;
    const index_t needed = mode == pad_mode::constant || margin_ == 0 ? 0
                           : once                                     ? margin_ + (mode == pad_mode::reflect)
                                                                      : 1;
    if (samples < needed)
      fail<shape_error>(
          {"stft: a signal of ", samples, " samples is too short to be padded with ", margin_, " of its own"});
    return padding(margin_, count);
  }

  // For so many frames, the first of which starts `before` the samples.
  signal_padding padding(index_t before, index_t frames) const {
    return {frames == 0 ? 0 : spanned_length(frames, span_, hop_), {before, margin_, rules_.pad_mode}};
  }

  template <class Sides, int Rank>
  void check_bins(const char* operation, const shape<Rank>& spectrum,
                  const char* if_two_sided = "; for a complex signal, pass two_sided") const {
    const index_t bins = is_two_sided<Sides> ? n_fft_ : n_fft_ / 2 + 1;
    if (spectrum[-1] != bins)
      fail<shape_error>({operation, ": a spectrum of shape ", spectrum, " does not have rows of shape (", bins,
                         "), as n_fft ", n_fft_, is_two_sided<Sides> ? " needs when two_sided" : " needs",
                         spectrum[-1] == n_fft_ ? if_two_sided : ""});
  }

  void check_ends_are_covered(index_t frames, index_t length) const {
    if (!rules_.refuse_uncovered_ends || frames == 0) return;
    const index_t total = spanned_length(frames, span_, hop_), end = margin_ + lesser(length, total - margin_);
    const index_t head = frames * hop_ < span_ ? total : bare_head_;  // with few frames, the two ends meet
    const auto check = [&](index_t from, index_t to) {
      for (index_t sample = greater(from, margin_); sample < lesser(to, end); ++sample)
        if (is_bare(sample, frames)) refuse_inverse("istft", window_.size(), hop_, sample - margin_);
    };
    check(0, head);
    check(total - bare_tail_, total);
  }

 private:
  // tf.signal ignores `periodic` for these two when the length is odd.
  static window symmetric_if_odd(const window& given) {
    if (given.size() % 2 == 0) return given;
    for (const auto make : {hann, hamming})
      if (make(given.size(), symmetry::periodic).samples() == given.samples())
        return make(given.size(), symmetry::symmetric);
    return given;
  }

  double scale() const {
    double sum = 0;
    for (const double weight : window_.samples()) sum += rules_.scaling == stft_scaling::psd ? weight * weight : weight;
    if (rules_.scaling == stft_scaling::none) return 1;
    if (rules_.scaling == stft_scaling::normalized) return 1 / std::sqrt(static_cast<double>(n_fft_));
    if (sum == 0) throw argument_error{"framing: this scaling divides by the window's sum, which is zero"};
    return 1 / (rules_.scaling == stft_scaling::psd ? std::sqrt(sum) : std::abs(sum));
  }

  index_t window_start() const { return (span_ - window_.size()) / 2; }

  window placed(index_t length, double factor) const {
    std::vector<double> samples = zeroed_table("framing", length);
    for (index_t i = 0; i < window_.size(); ++i) samples[window_start() + i] = window_.samples()[i] * factor;
    return window{std::move(samples)};
  }

  bool is_bare(index_t sample, index_t frames) const {
    const index_t offset = sample - window_start(), last = lesser(offset / hop_, frames - 1);
    double sum = 0;
    for (index_t i = offset - last * hop_; offset >= 0 && i <= offset && i < window_.size(); i += hop_) {
      sum += window_.samples()[i] * window_.samples()[i];
      if (sum > rules_.envelope_floor) return false;
    }
    return true;
  }

  // How far in from each end of a long signal there are bare samples, so that each istft looks only there.
  void measure_bare_ends() {
    const auto bare_length = [&](index_t end, index_t inward) {
      index_t bare = 0;
      for (index_t phase = 0; phase < hop_; ++phase) {
        double sum = 0;
        for (index_t i = phase; i < span_; i += hop_) {
          const index_t at = end + inward * i - window_start();
          if (0 <= at && at < window_.size()) sum += window_.samples()[at] * window_.samples()[at];
          if (sum > rules_.envelope_floor) break;
          bare = greater(bare, i + 1);
        }
      }
      return bare;
    };
    bare_head_ = bare_length(0, 1);
    bare_tail_ = bare_length(span_ - 1, -1);
  }

  index_t n_fft_, hop_;
  convention rules_;
  window window_;
  index_t span_, margin_;
  window analysis_, full_analysis_;
  index_t uncovered_, bare_head_ = 0, bare_tail_ = 0;
  std::optional<synthesis_window> synthesis_;
};

}  // namespace phasor::detail
