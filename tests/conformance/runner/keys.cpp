#include "keys.hpp"

#include <phasor/ops/functions.hpp>

namespace conformance {

namespace ph = phasor;

ph::fft_norm norm_of(const test_case& c) {
  using enum ph::fft_norm;
  return c.choice<ph::fft_norm>("norm", {{"backward", backward}, {"ortho", ortho}, {"forward", forward}});
}

ph::window window_of(const test_case& c) {
  const ph::index_t length = c.integer("win_length");
  const auto kind = c.is("periodic", "true") ? ph::symmetry::periodic : ph::symmetry::symmetric;
  if (c.is("window", "vorbis")) return ph::vorbis(length);
  if (c.is("window", "sqrt_hann")) return ph::sqrt(ph::hann(length, kind));
  if (c.is("window", "kaiser"))  // tf.signal has only the symmetric one
    return ph::kaiser(length, c.number("beta"), c.is("convention", "tensorflow") ? ph::symmetry::symmetric : kind);
  return c.choice<decltype(&ph::hann)>(
      "window", {{"hann", ph::hann}, {"hamming", ph::hamming}, {"blackman", ph::blackman}, {"bartlett", ph::bartlett}})(
      length, kind);
}

ph::pad_mode pad_mode_of(const test_case& c, const std::string& key) {
  using enum ph::pad_mode;
  return c.choice<ph::pad_mode>(key, {{"constant", c.is("boundary", "constant") ? edge : constant},
                                      {"zeros", constant},
                                      {"reflect", reflect},
                                      {"even", reflect},
                                      {"symmetric", symmetric},
                                      {"edge", edge},
                                      {"replicate", edge},
                                      {"wrap", wrap},
                                      {"circular", wrap}});
}

ph::framing_options framing_of(const test_case& c) {
  ph::framing_options options{.hop = c.has("hop") ? c.integer("hop") : 1, .window = window_of(c)};
  options.convention = c.choice<ph::convention>("convention", {{"tensorflow", ph::convention::tensorflow},
                                                               {"torch", ph::convention::torch},
                                                               {"librosa", ph::convention::librosa},
                                                               {"scipy", ph::convention::scipy}});
  if (c.has("center")) options.center = c.is("center", "true");
  if (c.is("convention", "scipy")) options.center = c.has("boundary");
  for (const char* key : {"pad_mode", "boundary"})
    if (c.has(key)) options.pad_mode = pad_mode_of(c, key);
  for (const char* key : {"pad_end", "padded"})
    if (c.has(key)) options.pad_end = c.is(key, "true");
  if (c.is("normalized", "true")) options.scaling = ph::stft_scaling::normalized;
  if (c.is("scaling", "psd")) options.scaling = ph::stft_scaling::psd;
  if (c.is("inverse_window", "dual")) options.envelope = ph::envelope::steady;
  return options;
}

ph::welch_options welch_of(const test_case& c) {
  return {c.integer("hop"), window_of(c), c.number("sample_rate"),
          c.choice<ph::psd_scaling>("scaling",
                                    {{"density", ph::psd_scaling::density}, {"spectrum", ph::psd_scaling::spectrum}}),
          c.choice<ph::detrend_mode>("detrend", {{"none", ph::detrend_mode::none},
                                                 {"constant", ph::detrend_mode::constant},
                                                 {"linear", ph::detrend_mode::linear}})};
}

std::optional<ph::index_t> length_of(const test_case& c) {
  return c.has("length") ? std::optional{c.integer("length")} : std::nullopt;
}

ph::filterbank mel_of(const test_case& c) {
  auto rules = c.choice<ph::mel_convention>("convention", {{"librosa", ph::mel_convention::librosa},
                                                           {"torch", ph::mel_convention::torchaudio},
                                                           {"tensorflow", ph::mel_convention::tensorflow}});
  rules.scale = c.choice<ph::mel_scale>("mel_scale", {{"slaney", ph::mel_scale::slaney}, {"htk", ph::mel_scale::htk}});
  rules.unit_area = c.has("mel_norm");
  return ph::mel_filterbank(c.integer("n_fft"),
                            {c.number("sample_rate"), c.integer("n_mels"), c.number("fmin"), c.number("fmax"), rules});
}

}  // namespace conformance
