// The STFT, a stored real mask and the inverse.
#pragma once
#include "baselines/spectral.hpp"
#include "harness/trial.hpp"
#include "peers/cufftdx_peer.hpp"

namespace bench {

template <ph::index_t N>
void mask(referee& judge, const sizes& size) {
  const auto framing = plain_framing(length_of<N>(size), size);
  const auto x = random_signal(judge, size);
  const auto gain = random_bins(judge, size, "gain", 0, 1);
  const auto formula = [&] { return ph::istft(ph::stft(x, framing) * gain, framing); };
  contest entries = contest_of(size, formula, baseline::mask(size, x.data(), gain.data()));
  if (N != ph::runtime_length) entries.peers = cufftdx_peer::mask(size, x.data(), gain.data());
  measure(judge, entries);
}

}  // namespace bench
