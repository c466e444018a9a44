#include "baselines/spectral.hpp"
#include "mel.hpp"

namespace bench {
namespace {

void log_mel(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<400>(size), size);
  const ph::filterbank mel = mel_input(judge, size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] { return ph::log10(ph::maximum(mel(ph::abs2(ph::stft(x, framing))), 1e-10)); };
  contest entries = contest_of(size, formula, baseline::log_mel(size, x.data(), mel.weights()));
  entries.tolerance = 1e-5;  // the logarithm of a faint band magnifies its error
  measure(judge, entries);
}

const workload log_mel_400{"log_mel_400", {.n_fft = 400, .hop = 160, .batch = 128, .frames = 3000}, log_mel};

}  // namespace
}  // namespace bench
