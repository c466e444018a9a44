// Each op of group `core` as public calls. Built for each executor and each precision, which is CONFORMANCE_REAL.
#include "tensors.hpp"

namespace conformance {
namespace {

array transform(const test_case& c) {
  const index_t n = c.integer("n");
  const ph::fft_norm norm = norm_of(c);
  if (c.is("op", "rfft")) return along_axis(c, [&](const auto& x) { return ph::rfft<1>(x, n, norm); });
  if (c.is("op", "irfft")) return along_axis<complex>(c, [&](const auto& z) { return ph::irfft<1>(z, n, norm); });
  if (c.is("op", "fft")) return along_axis<complex>(c, [&](const auto& z) { return ph::fft<1>(z, n, norm); });
  return along_axis<complex>(c, [&](const auto& z) { return ph::ifft<1>(z, n, norm); });
}

array frame(const test_case& c) {
  const array x = c.input("x");
  const index_t length = c.integer("win_length");
  const index_t padding = c.is("pad_end", "true") ? length - 1 : 0;
  return unbatched(ph::frame(ph::pad(signals(x), 0, padding), length, c.integer("hop")), x, 1);
}

array window(const test_case& c) {
  const ph::framing framing{c.integer("win_length"), framing_of(c)};
  const ph::tensor<real, 1> samples{ex, framing.window().shape()};
  ph::assign(ex, samples, framing.window());
  return downloaded(samples, {samples.size()});
}

template <class Length>
array framed_op(const test_case& c, Length n_fft) {
  if (c.is("op", "synthesis")) {
    array magnitude = c.input("mag"), phase = c.input("phase");
    const extents batch = match_batches(magnitude, 2, phase, 2);
    const auto spectrum = framed<real>(magnitude) * ph::exp(ph::j * framed<real>(phase));
    return unbatched(ph::overlap_add(window_of(c) * ph::irfft(spectrum, n_fft), c.integer("hop")), batch);
  }
  const ph::framing framing{n_fft, framing_of(c)};
  const auto length = length_of(c);
  if (c.is("op", "istft")) {
    const array spectrum = c.input("spectrum");
    return unbatched(ph::istft(framed<complex>(spectrum), framing, length), spectrum, 2);
  }
  array x = c.input("x");
  if (c.is("op", "stft")) return unbatched(ph::stft(signals(x), framing), x, 1);
  array mask = c.input("mask");
  const extents batch = match_batches(x, 1, mask, 2);
  return unbatched(ph::istft(ph::stft(signals(x), framing) * framed<complex>(mask), framing, length), batch);
}

template <class Real>
array framed_op(const test_case& c) {
  const auto run = [&](auto n_fft) { return framed_op(c, n_fft); };
  if constexpr (std::is_same_v<Real, double>) return with_length<256, 384, ph::runtime_length>(c, run);
  else return with_length<256, 384, 400, 512, 960, 1024, 2048, 4096, ph::runtime_length>(c, run);
}

}  // namespace

template <>
results run_core_op<real>(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "window") return {{"", window(c)}};
  if (op == "fft" || op == "ifft" || op == "rfft" || op == "irfft") return {{"", transform(c)}};
  if (op == "frame") return {{"", frame(c)}};
  if (op == "synthesis" || op == "stft" || op == "istft" || op == "mask") return {{"", framed_op<real>(c)}};
  if (op != "overlap_add") return {};
  const array frames = c.input("frames");
  return {{"", unbatched(ph::overlap_add(framed<real>(frames), c.integer("hop")), frames, 2)}};
}

}  // namespace conformance
