// Each op of group `complex` as public calls. Built for each executor, in single precision.
#include "tensors.hpp"

namespace conformance {
namespace {

template <class Length>
array two_sided_transform(const test_case& c, Length n_fft) {
  const ph::framing framing{n_fft, framing_of(c)};
  if (c.is("op", "stft")) return downloaded(ph::stft(batched<complex, 1>(c.input("x")), framing));
  return downloaded(ph::istft(framed<complex>(c.input("spectrum")), framing, length_of(c), ph::two_sided));
}

}  // namespace

results run_complex_op(const test_case& c) {
  const std::string& op = c.text("op");
  if (op == "stft" || op == "istft")
    return {{"", with_length<256, ph::runtime_length>(c, [&](auto n_fft) { return two_sided_transform(c, n_fft); })}};
  if (op == "welch") {
    const array x = c.input("x");
    return {{"", unbatched(ph::welch(batched<complex, 1>(x), c.integer("n_fft"), welch_of(c)), x, 1)}};
  }
  if (op != "phase_vocoder") return {};
  const array spectrum = c.input("spectrum");
  const ph::framing framing{c.integer("n_fft"), {.hop = c.integer("hop")}};
  return {{"", unbatched(ph::phase_vocoder(framed<complex>(spectrum), c.number("rate"), framing), spectrum, 2)}};
}

}  // namespace conformance
