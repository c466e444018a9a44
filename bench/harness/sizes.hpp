// The dimensions of a workload.
#pragma once

namespace bench {

// Those that a workload does not have are 0.
struct sizes {
  int n_fft = 0, hop = 0, batch = 0, frames = 0, iterations = 0;

  int bins() const { return n_fft / 2 + 1; }
  int samples() const { return (frames - 1) * hop + n_fft; }  // that the frames span
};

}  // namespace bench
