// A spectrogram of bounded size, however long the sound, and the noise that it shows.
#pragma once
#include <cstdint>
#include <vector>

#include "common/audio.hpp"
#include "common/picture.hpp"

// Tens of milliseconds.
inline std::int64_t frame_length(int rate) { return rate <= 32000 ? 512 : 2048; }

// At most a few thousand frames.
spectrogram survey(const recording& like, const block_source& source);

// The mean power of the stationary noise, [channels, bins]; 0 where there is too little sound to tell.
std::vector<float> estimate_noise(const spectrogram& heard);
