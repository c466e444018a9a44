// Mel filterbanks: triangles at equal steps of pitch.
#pragma once

#include <optional>
#include <phasor/dsp/filterbank.hpp>

namespace phasor {

enum class mel_scale : unsigned char {
  slaney,  ///< linear up to 1 kHz, and logarithmic above
  htk,     ///< 2595 log10(1 + f / 700)
};

/// The ways in which libraries' mel banks differ. The defaults are librosa's. Fields are only ever appended.
struct mel_convention {
  mel_scale scale = mel_scale::slaney;
  bool unit_area = true;             ///< each triangle has an area of 1 over hertz, rather than a height of 1
  bool straight_in_mel = false;      ///< its sides are straight over mels, rather than over hertz
  bool last_bin_is_nyquist = false;  ///< even for an odd n_fft

  static const mel_convention librosa, torchaudio, tensorflow;
};

inline constexpr mel_convention mel_convention::librosa{};
inline constexpr mel_convention mel_convention::torchaudio{
    .scale = mel_scale::htk, .unit_area = false, .last_bin_is_nyquist = true};
inline constexpr mel_convention mel_convention::tensorflow{
    .scale = mel_scale::htk, .unit_area = false, .straight_in_mel = true, .last_bin_is_nyquist = true};

/// Fields are only ever appended.
struct mel_options {
  double sample_rate = 0;
  index_t bands = 0;
  double low = 0;                ///< where the first triangle starts, in hertz
  std::optional<double> high{};  ///< where the last one ends; by default half the sample rate
  mel_convention convention{};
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

}  // namespace detail

/// For the n_fft / 2 + 1 bins of a real transform.
[[gnu::cold]] inline filterbank mel_filterbank(index_t n_fft, const mel_options& options) {
  using namespace detail;
  require_at_least(2, n_fft, "mel_filterbank", "n_fft");
  require_at_least(1, options.bands, "mel_filterbank", "the number of bands");
  const index_t bands = options.bands, bins = n_fft / 2 + 1;
  if (bands > bins)
    fail<shape_error>({"mel_filterbank: ", bands, " bands are more than the ", bins, " bins of n_fft ", n_fft});
  if (!std::isfinite(options.sample_rate) || options.sample_rate <= 0)
    fail<argument_error>({"mel_filterbank: the sample rate must be positive, not ", printed(options.sample_rate)});
  const double nyquist = options.sample_rate / 2, top = options.high.value_or(nyquist);
  require_within(0, nyquist, top, "mel_filterbank", "the highest frequency");
  if (const bool ordered = 0 <= options.low && options.low < top; !ordered)
    fail<argument_error>({"mel_filterbank: the lowest frequency must be from 0 to below ", printed(top), ", not ",
                          printed(options.low)});

  const mel_convention& rules = options.convention;
  const double first = mel_of(options.low, rules.scale);
  const double step = (mel_of(top, rules.scale) - first) / static_cast<double>(bands + 1);
  const auto corner = [&](index_t i) { return hertz_of(first + step * static_cast<double>(i), rules.scale); };
  const auto measured = [&](double hertz) { return rules.straight_in_mel ? mel_of(hertz, rules.scale) : hertz; };
  const double bin_width = options.sample_rate / static_cast<double>(rules.last_bin_is_nyquist ? n_fft / 2 * 2 : n_fft);

  std::vector<double> weights(static_cast<std::size_t>(checked_size("mel_filterbank", bands, bins)));
  for (index_t band = 0; band < bands; ++band) {
    const double start = measured(corner(band)), peak = measured(corner(band + 1)), stop = measured(corner(band + 2));
    const double height = rules.unit_area ? 2 / (corner(band + 2) - corner(band)) : 1;
    for (index_t bin = 0; bin < bins; ++bin) {
      const double at = measured(bin_width * static_cast<double>(bin));
      weights[band * bins + bin] =
          height * greater(0.0, lesser((at - start) / (peak - start), (stop - at) / (stop - peak)));
    }
  }
  return {bands, bins, std::move(weights)};
}

}  // namespace phasor
