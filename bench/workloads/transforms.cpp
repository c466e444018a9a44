// One transform each, to or from a stored spectrum.
#include <numbers>

#include "baselines/spectral.hpp"
#include "harness/trial.hpp"
#include "peers/cufftdx_peer.hpp"

namespace bench {
namespace {

constexpr float pi = std::numbers::pi_v<float>;

void synthesis(referee& judge, const sizes& size) {
  const auto n_fft = length_of<512>(size);
  const ph::window window = ph::hann(n_fft);
  const auto magnitude = random_bins(judge, size, "magnitude", 0, 1),
             phase = random_bins(judge, size, "phase", -pi, pi);
  const auto formula = [&] {
    return ph::overlap_add(window * ph::irfft(magnitude * ph::exp(ph::j * phase), n_fft), size.hop);
  };
  contest entries = contest_of(size, formula, baseline::synthesis(size, magnitude.data(), phase.data(), false));
  entries.peers = cufftdx_peer::synthesis(size, magnitude.data(), phase.data());
  measure(judge, entries);
}

void istft(referee& judge, const sizes& size) {
  const ph::framing framing{length_of<512>(size), {.hop = size.hop, .convention = ph::convention::torch}};
  const auto magnitude = random_bins(judge, size, "magnitude", 0, 1),
             phase = random_bins(judge, size, "phase", -pi, pi);
  const auto formula = [&] { return ph::istft(magnitude * ph::exp(ph::j * phase), framing); };
  measure(judge, contest_of(size, formula, baseline::synthesis(size, magnitude.data(), phase.data(), true)));
}

void stft(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<512>(size), size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] { return ph::stft(x, framing); };
  measure(judge, contest_of(size, formula, baseline::stft(size, x.data())));
}

const workload transforms[] = {
    {"synthesis_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, synthesis},
    {"istft_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, istft},
    {"stft_512", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, stft},
};

}  // namespace
}  // namespace bench
