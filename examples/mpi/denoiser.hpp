// Spectral subtraction, a piece at a time. However a recording is cut, the pieces have the same bits.
#pragma once
#include <functional>

#include "raw_audio.hpp"

struct denoiser {
  bool on_gpu = false;
  std::function<std::vector<float>(const raw_audio& noisy, std::int64_t begin, std::int64_t end)> clean;
};

// `noise_db` is the level of white noise to remove, relative to an RMS of 1.
denoiser make_denoiser(double noise_db, int rank_in_node);
