// A mask and features that are stored as [batch, bins, frames], as PyTorch, torchaudio and librosa keep them.
#include "baselines/spectral.hpp"
#include "mel.hpp"

namespace bench {
namespace {

void mask_bins_first(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<512>(size), size);
  const auto x = random_signal(judge, size);
  const auto gain = random_input(judge, "gain", ph::shape{size.batch, size.bins(), size.frames}, 0, 1);
  const auto formula = [&] { return ph::istft(ph::stft(x, framing) * ph::permute<0, 2, 1>(gain), framing); };
  measure(judge, contest_of(size, formula, baseline::mask_bins_first(size, x.data(), gain.data())));
}

void log_mel_bins_first(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<400>(size), size);
  const ph::filterbank mel = mel_input(judge, size);
  const auto x = random_signal(judge, size);
  const auto formula = [&] { return ph::permute<0, 2, 1>(log_mel_of(x, framing, mel)); };
  contest entries = contest_of(size, formula, baseline::log_mel_bins_first(size, x.data(), mel.weights()));
  entries.tolerance = log_mel_tolerance;
  measure(judge, entries);
}

const workload bins_first[] = {
    {"mask_512_bins_first", {.n_fft = 512, .hop = 256, .batch = 256, .frames = 1000}, mask_bins_first},
    {"log_mel_400_bins_first", {.n_fft = 400, .hop = 160, .batch = 128, .frames = 3000}, log_mel_bins_first},
};

}  // namespace
}  // namespace bench
