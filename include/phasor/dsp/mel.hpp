// Mel filterbanks: triangles at equal steps of pitch.
#pragma once

#include <optional>
#include <phasor/ops/filterbank.hpp>
#include <phasor/ops/functions.hpp>

namespace phasor {

/// The mapping from hertz to mels.
enum class mel_scale : unsigned char {
  slaney,  ///< linear up to 1 kHz, and logarithmic above
  htk,     ///< 2595 log10(1 + f / 700)
};

/// The ways in which libraries' mel banks differ. The defaults are librosa's. Fields are only ever appended.
struct mel_convention {
  mel_scale scale = mel_scale::slaney;  ///< the mapping from hertz to mels
  bool unit_area = true;                ///< each triangle has an area of 1 over hertz, rather than a height of 1
  bool straight_in_mel = false;         ///< its sides are straight over mels, rather than over hertz
  bool last_bin_is_nyquist = false;     ///< the last bin is taken to lie at half the rate, even for an odd n_fft

  /// The preset that matches the mel filterbank of the library with this name. Kaldi's is `tensorflow`.
  static const mel_convention librosa, torchaudio, tensorflow;
};

inline constexpr mel_convention mel_convention::librosa{};
inline constexpr mel_convention mel_convention::torchaudio{
    .scale = mel_scale::htk, .unit_area = false, .last_bin_is_nyquist = true};
inline constexpr mel_convention mel_convention::tensorflow{
    .scale = mel_scale::htk, .unit_area = false, .straight_in_mel = true, .last_bin_is_nyquist = true};

/// The options of `mel_filterbank`. Fields are only ever appended.
struct mel_options {
  double sample_rate = 0;        ///< in hertz; it must be given
  index_t bands = 0;             ///< the number of triangles; it must be given
  double low = 0;                ///< where the first triangle starts, in hertz
  std::optional<double> high{};  ///< where the last one ends; by default half the sample rate
  mel_convention convention{};   ///< which library's filterbank to match
  /// Accepts frequencies outside 0 to half the sample rate, and more bands than bins, as librosa and torchaudio do. A
  /// band that holds no bin is all zeros.
  bool allow_empty_bands = false;
};

namespace detail {

// Slaney's scale has 15 mels up to 1 kHz, and 27 more for each factor of 6.4.
inline double mel_of(double hertz, mel_scale scale) {
  if (scale == mel_scale::htk) return 2595 * std::log10(1 + hertz / 700);
  return hertz < 1000 ? 15 * hertz / 1000 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

inline double hertz_of(double mel, mel_scale scale) {
  if (scale == mel_scale::htk) return 700 * (std::pow(10, mel / 2595) - 1);
  return mel < 15 ? 1000 * mel / 15 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

// `top` is where the last triangle ends.
[[gnu::cold]] inline void check_mel_options(index_t n_fft, const mel_options& options, double top) {
  require_at_least(1, n_fft, "mel_filterbank", "n_fft");
  require_at_least(1, options.bands, "mel_filterbank", "the number of bands");
  const index_t bins = n_fft / 2 + 1;
  table_size("mel_filterbank", greater(options.bands, bins), band_fields);
  if (!std::isfinite(options.sample_rate) || options.sample_rate <= 0)
    fail<argument_error>({"mel_filterbank: the sample rate must be positive, not ", printed(options.sample_rate)});
  for (const double hertz : {options.low, top})
    if (!std::isfinite(mel_of(hertz, options.convention.scale)))
      fail<argument_error>({"mel_filterbank: the frequency ", printed(hertz), " is not on the mel scale"});

  const char* const unless = ", unless allow_empty_bands is set";
  const bool strict = !options.allow_empty_bands;
  if (strict && options.bands > bins)
    fail<shape_error>({"mel_filterbank: ", options.bands, " bands are more than the ", bins, " bins of n_fft ", n_fft,
                       ", which is refused", unless});
  if (strict && (top < 0 || top > options.sample_rate / 2))
    fail<argument_error>({"mel_filterbank: the highest frequency must be from 0 to ", printed(options.sample_rate / 2),
                          ", not ", printed(top), unless});
  if (options.low >= top || (strict && options.low < 0))
    fail<argument_error>({"mel_filterbank: the lowest frequency must be from 0 to below ", printed(top), ", not ",
                          printed(options.low), options.low < top ? unless : ""});
}

}  // namespace detail

/// A bank of triangular filters, evenly spaced in mels, from the n_fft / 2 + 1 bins of a real transform to
/// `options.bands` bands.
///
/// Throws `shape_error` for no bands or more bands than bins, and `argument_error` for a rate that is not positive, or
/// for frequencies that are out of order or outside 0 to half the rate. `allow_empty_bands` lifts the limits on bins
/// and range.
[[gnu::cold]] inline filterbank mel_filterbank(index_t n_fft, const mel_options& options) {
  using namespace detail;
  const double top = options.high.value_or(options.sample_rate / 2);
  check_mel_options(n_fft, options, top);
  const index_t bands = options.bands, bins = n_fft / 2 + 1;
  const mel_convention& rules = options.convention;

  const double first = mel_of(options.low, rules.scale);
  const double step = (mel_of(top, rules.scale) - first) / static_cast<double>(bands + 1);
  std::vector<double> corners = zeroed_table("mel_filterbank", bands + 2);
  for (index_t i = 0; i < bands + 2; ++i) {
    corners[i] = hertz_of(first + step * static_cast<double>(i), rules.scale);
    if (i > 0 && corners[i] <= corners[i - 1])
      fail<argument_error>({"mel_filterbank: the frequencies are too close together for ", bands, " bands"});
  }

  const index_t period = rules.last_bin_is_nyquist && n_fft > 1 ? n_fft / 2 * 2 : n_fft;
  const double bin_width = options.sample_rate / static_cast<double>(period);
  const auto measured = [&](double hertz) { return rules.straight_in_mel ? mel_of(hertz, rules.scale) : hertz; };
  const auto weight = [&](index_t band, index_t bin) {
    const double start = measured(corners[band]), peak = measured(corners[band + 1]),
                 stop = measured(corners[band + 2]);
    const double height = rules.unit_area ? 2 / (corners[band + 2] - corners[band]) : 1;
    const double at = measured(bin_width * static_cast<double>(bin));
    return height * greater(0.0, lesser((at - start) / (peak - start), (stop - at) / (stop - peak)));
  };
  const auto bin_below = [&](double hertz) {
    return static_cast<index_t>(clamped(hertz / bin_width, 0.0, static_cast<double>(bins - 1)));
  };
  const auto reach = [&](index_t band) {
    return input_range{bin_below(corners[band]), bin_below(corners[band + 2]) + 1};
  };
  return filterbank{make_banded("mel_filterbank", bands, bins, weight, reach)};
}

}  // namespace phasor
