#include "baselines/spectral.hpp"
#include "mel.hpp"

namespace bench {
namespace {

void log_mel(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<400>(size), size);
  const ph::filterbank mel = mel_input(judge, size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] { return log_mel_of(x, framing, mel); };
  contest entries = contest_of(size, formula, baseline::log_mel(size, x.data(), mel.weights()));
  entries.tolerance = log_mel_tolerance;
  measure(judge, entries);
}

const workload log_mel_400{"log_mel_400", {.n_fft = 400, .hop = 160, .batch = 128, .frames = 3000}, log_mel};

}  // namespace
}  // namespace bench
