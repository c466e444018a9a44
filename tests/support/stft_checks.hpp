// A seeded random STFT problem in any convention, checked against the reference.
#pragma once
#include "testing.hpp"

struct stft_problem {
  reference::stft_options reference;
  ph::framing_options options;
  index_t samples;
};

// Hops are odd or even and seldom divide n_fft, and windows overlap enough for the inverse to be well conditioned.
inline stft_problem random_problem(dice& random, index_t n_fft) {
  const std::string library = random.pick({"tensorflow", "torch", "librosa", "scipy"});
  const bool tensorflow = library == "tensorflow", scipy = library == "scipy";
  const index_t width = random.coin() ? n_fft : random.between(n_fft / 4, n_fft / 2) * 2;
  const index_t hop = random.between(std::max<index_t>(width / 9, 1), width / 2);
  const bool center = !tensorflow && (library == "torch" || random.coin()), scaled = random.coin();
  const bool pad_end = (tensorflow || scipy) && random.coin(), reflect = random.coin();
  const ph::window window = center && random.coin() ? ph::hann(width) : ph::kaiser(width, 2);

  ph::framing_options options{.hop = hop, .window = window, .center = center, .pad_end = pad_end};
  options.pad_mode = reflect ? ph::pad_mode::reflect : ph::pad_mode::constant;
  options.convention = tensorflow           ? ph::convention::tensorflow
                       : scipy              ? ph::convention::scipy
                       : library == "torch" ? ph::convention::torch
                                            : ph::convention::librosa;
  if (scaled && tensorflow) options.envelope = ph::envelope::steady;
  if (scaled && scipy) options.scaling = ph::stft_scaling::psd;
  if (scaled && library == "torch") options.scaling = ph::stft_scaling::normalized;
  const index_t samples = n_fft + hop * random.between(0, 12) + random.between(0, hop);
  return {{library, n_fft, hop, window.samples(), center, pad_end, reflect ? "reflect" : "constant", scaled},
          options,
          samples};
}

// istft(stft(x) * mask) for two signals.
template <class Real, class Length>
void check_masking(const test_executor& ex, Length n_fft, unsigned seed) {
  CAPTURE(seed);
  dice random{seed};
  const stft_problem problem = random_problem(random, n_fft);
  const ph::framing framing{n_fft, problem.options};
  const auto x = make_sample<Real>(ex, random, ph::shape{2, problem.samples});
  const auto spectrum = ph::stft(x.tensor, framing);
  const auto mask = make_sample<Real>(ex, random, spectrum.shape(), 0, 1);
  const reference::row bins =
      each_row(x.rows(), [&](const auto& row) { return reference::join(reference::stft(row, problem.reference)); });
  CHECK(error_of(ex, spectrum, bins) < tolerance<Real>);

  // Past the last frame there are zeros. The samples just before it have too little weight to compare under Hann.
  const index_t natural = framing.samples(spectrum.extent(-2));
  const bool weighted_to_the_end = problem.reference.window[0] > 0 && problem.reference.library != "torch";
  const index_t length =
      natural + (weighted_to_the_end && random.coin() ? random.between(0, 2 * n_fft) : -random.between(0, natural / 2));
  const auto expected = each_row(reference::split(times(bins, mask.flat), spectrum.size() / 2), [&](const auto& item) {
    return reference::istft(reference::split(item, framing.bins()), problem.reference, length);
  });
  const auto masked = ph::istft(spectrum * mask.tensor, framing, length);
  CHECK(error_of(ex, masked, expected) < tolerance<Real>);
  if constexpr (!std::is_integral_v<Length>) {
    const ph::schedule schedule = ph::explain(masked);
    CHECK((schedule.kernels == 1 && schedule.fused_transforms == 2 && schedule.scratch_bytes == 0));
  }
}

template <class Length>
auto synthesis(const ph::tensor<float, 3>& magnitude, const ph::tensor<float, 3>& phase, Length n_fft, index_t hop) {
  return ph::overlap_add(ph::hann(n_fft) * ph::irfft(magnitude * ph::exp(ph::j * phase), n_fft), hop);
}

template <class Length>
void check_synthesis(const test_executor& ex, Length n_fft, index_t hop, index_t frames) {
  CAPTURE(hop);
  dice random{static_cast<unsigned>(hop)};
  const ph::shape shape{3, frames, n_fft / 2 + 1};
  const auto magnitude = make_sample<float>(ex, random, shape, 0, 1),
             phase = make_sample<float>(ex, random, shape, -1e3, 1e3);
  const auto bins =
      zip(magnitude.flat, phase.flat, [](auto r, auto angle) { return std::polar(r.real(), angle.real()); });
  const auto windowed = each_row(reference::split(bins, shape[-1]), [&](const auto& row) {
    return times(reference::irfft(row, n_fft), exact(ph::hann(n_fft).samples()));
  });
  const auto expected = each_row(reference::split(windowed, frames * n_fft), [&](const auto& item) {
    return reference::overlap_add(reference::split(item, n_fft), hop);
  });
  CHECK(error_of(ex, synthesis(magnitude.tensor, phase.tensor, n_fft, hop), expected) < 1e-6);
}
