// Gradients, normalisation and separation, as public calls. Built for each executor, in single precision.
#include "tensors.hpp"

namespace conformance {
namespace {

results layer_norm(const test_case& c) {
  const array x = c.input("x");
  if (c.text("axes") != "-2,-1") throw std::runtime_error{"layer_norm is only built for axes=-2,-1"};
  const auto normal = ph::standardize<-2, -1>(framed<real>(x), c.number("epsilon"));
  return {{"", downloaded(normal * framed<real>(c.input("gamma")) + framed<real>(c.input("beta")), x.shape)}};
}

template <class Length>
results mask_grad(const test_case& c, Length n_fft) {
  const ph::framing framing{n_fft, framing_of(c)};
  array x = c.input("x"), mask = c.input("mask");
  const extents batch = match_batches(x, 1, mask, 2);
  const auto gain = framed<complex>(mask);
  const auto X = ph::stft(signals(x), framing);
  const auto length = length_of(c);
  const auto G = ph::istft_adjoint(signals(c.input("grad_y")), framing, X.extent(-2));
  const array grad_x = unbatched(ph::stft_adjoint(G * conj(gain), framing, x.shape.back()), batch);
  const auto grad_gain = ph::evaluate(ex, G * conj(X));
  const array grad_mask = mask.is_complex ? unbatched(grad_gain, batch) : unbatched(ph::real(grad_gain), batch);
  return {{"y", unbatched(ph::istft(X * gain, framing, length), batch)},
          {"grad_x", summed_to(grad_x, c.input("x"))},
          {"grad_mask", summed_to(grad_mask, c.input("mask"))}};
}

template <class Length>
results synthesis_grad(const test_case& c, Length n_fft) {
  array mag = c.input("mag"), angles = c.input("phase");
  const extents batch = match_batches(mag, 2, angles, 2);
  const auto magnitude = framed<real>(mag), phase = framed<real>(angles);
  const ph::window window = window_of(c);
  const index_t hop = c.integer("hop");
  const auto y = ph::overlap_add(window * ph::irfft(magnitude * ph::exp(ph::j * phase), n_fft), hop);

  const auto frames = ph::overlap_add_adjoint(signals(c.input("grad_y")), hop, phase.extent(-2), n_fft);
  const auto turned = ph::irfft_adjoint(window * frames, n_fft) * ph::exp(-ph::j * phase);
  const ph::tensor<real, 3> grad_mag{ex, turned.shape()}, grad_phase{ex, turned.shape()};
  ph::assign(ex, ph::tie(grad_mag, grad_phase), ph::tie(ph::real(turned), magnitude * ph::imag(turned)));
  return {{"y", unbatched(y, batch)},
          {"grad_mag", summed_to(unbatched(grad_mag, batch), c.input("mag"))},
          {"grad_phase", summed_to(unbatched(grad_phase, batch), c.input("phase"))}};
}

template <class Length>
results hpss(const test_case& c, Length n_fft) {
  const ph::framing framing{n_fft, framing_of(c)};
  const array x = c.input("x");
  const auto X = ph::stft(signals(x), framing);
  const auto [harmonic, percussive] =
      ph::hpss_masks(X, {c.integer("median_frames"), c.integer("median_bins"), c.number("power"),
                         c.number("harmonic_margin"), c.number("percussive_margin")});
  const auto part = [&](const auto& mask) { return unbatched(ph::istft(X * mask, framing, x.shape.back()), x, 1); };
  return {{"harmonic", part(harmonic)}, {"percussive", part(percussive)}};
}

}  // namespace

results run_mask_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "layer_norm") return layer_norm(c);
  if (op == "mask_grad") return with_length<400, 512>(c, [&](auto n_fft) { return mask_grad(c, n_fft); });
  if (op == "synthesis_grad") return with_length<512>(c, [&](auto n_fft) { return synthesis_grad(c, n_fft); });
  if (op == "hpss") return with_length<256>(c, [&](auto n_fft) { return hpss(c, n_fft); });
  return {};
}

}  // namespace conformance
