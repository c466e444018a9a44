// The baselines for formulas that look at other frames, made like those of spectral.hpp.
#pragma once
#include "harness/referee.hpp"

namespace bench::baseline {

inline constexpr float noise_power = 50, wiener_smoothing = 0.98F;
inline constexpr int smoothed_frames = 5;
inline constexpr float pcen_weight = 0.025F, pcen_epsilon = 1e-6F, pcen_gain = 0.98F, pcen_bias = 2;

// A round trip under the decision-directed Wiener filter.
contender wiener(const sizes& size, const float* x);

// A round trip under the mean of power / (power + noise) over the nearest frames, with zeros beyond the ends.
contender smooth(const sizes& size, const float* x);

// sqrt(energy / (epsilon + level)^gain + bias) of 80 mel bands, whose level follows their energy from 1.
contender pcen(const sizes& size, const float* x, const std::vector<double>& weights);

// Each bin's mean power.
contender noise_profile(const sizes& size, const float* x);

// The Wiener filter on one more hop of one signal at each call, after the earlier samples, which are whole frames.
contender stream(const sizes& size, const float* earlier, int earlier_samples, const float* chunk);

}  // namespace bench::baseline
