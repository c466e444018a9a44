// Beamformers that are steered by masks: the covariance of the microphones in each bin, and weights for `beamform`.
#pragma once
#include <phasor/dsp/masks.hpp>
#include <phasor/ops/channel_pairs.hpp>
#include <phasor/ops/solve.hpp>

namespace phasor {

/// The options of `mvdr_weights`, with torchaudio's defaults. Fields are only ever appended.
struct mvdr_options {
  index_t reference = 0;           ///< the microphone whose speech is kept undistorted
  double diagonal_loading = 1e-7;  ///< times its trace, plus 1e-8, is added to the noise's diagonal; 0 adds nothing
  double epsilon = 1e-8;           ///< is added to the trace that divides the weights
};

namespace detail {

inline constexpr index_t most_microphones = 1024;

template <class Spectrum>
auto microphone_pairs(const Spectrum& spectrum) {
  constexpr bool valid = Spectrum::rank >= 3 && nonreal<value_of<Spectrum>>;
  static_assert(valid, "phasor: spatial_covariance takes a complex spectrum [..., microphones, frames, bins].");
  if constexpr (valid) {
    if (spectrum.extent(-3) > most_microphones)
      fail<shape_error>(
          {"spatial_covariance: the shape ", spectrum.shape(), " has more than ", most_microphones, " microphones"});
    return channel_pairs(cast<complex<real_t<Spectrum>>>(spectrum));
  } else {
    return refused<Spectrum>::see_the_error_above;
  }
}

template <class Matrices>
auto diagonal_of(const Matrices& matrices) {
  return where(counting_along<-2>(matrices.extent(-2)) == iota(matrices.extent(-1)), matrices, 0);
}

}  // namespace detail

/// The sum over the frames of each microphone's bin times the conjugate of each other's, as in torchaudio's `psd`.
/// Complex [..., microphones, frames, bins] gives Hermitian [..., bins, microphones, microphones]. Throws `shape_error`
/// for more than 1,024 microphones.
template <expression Spectrum>
auto spatial_covariance(const Spectrum& spectrum) {
  const auto sums = detail::pair_sums(detail::microphone_pairs(spectrum));
  return detail::hermitian_matrices(sums, spectrum.extent(-3), 0, 1);
}

/// The same with each frame weighted by a real mask [..., frames, bins], and divided by the mask's sum over the frames
/// plus 1e-10. Throws `shape_error` if the mask does not broadcast to the frames and bins of one microphone.
template <expression Spectrum, expression Mask>
auto spatial_covariance(const Spectrum& spectrum, const Mask& mask) {
  using namespace detail;
  constexpr bool valid = Mask::rank < Spectrum::rank && std::is_arithmetic_v<value_of<Mask>>;
  static_assert(valid,
                "phasor: spatial_covariance takes a real mask [..., frames, bins], with no axis of microphones.");
  if constexpr (valid) {
    const auto pairs = microphone_pairs(spectrum);
    const auto weights = for_each_pair<Spectrum>(mask);
    for (int axis = -Spectrum::rank; axis < 0; ++axis)
      if (const index_t own = weights.extent(axis);
          own != 1 && own != pairs.extent(axis) && (axis >= -3 || pairs.extent(axis) != 1))
        fail<shape_error>({"spatial_covariance: a mask of shape ", mask.shape(), " does not fit the spectrum of shape ",
                           spectrum.shape()});
    return hermitian_matrices(pair_sums(map(weigh_pairs{}, pairs, weights)), spectrum.extent(-3), 1, 1e-10);
  } else {
    return refused<Mask>::see_the_error_above;
  }
}

/// Souden's minimum variance distortionless beamformer, as in torchaudio's `mvdr_weights_souden`. The covariances of
/// the speech and of the noise, each [..., bins, microphones, microphones], give weights [..., microphones, 1, bins]
/// for `beamform`. Throws `shape_error` if they do not fit together or have more than 32 microphones, and
/// `argument_error` if the reference is not one of those or another option is negative.
template <expression Speech, expression Noise>
auto mvdr_weights(const Speech& speech, const Noise& noise, const mvdr_options& options = {}) {
  using namespace detail;
  constexpr bool valid = Speech::rank >= 3 && Noise::rank >= 2;
  static_assert(valid, "phasor: mvdr_weights takes covariances of shape [..., bins, microphones, microphones].");
  if constexpr (valid) {
    const auto microphones = speech.extent(-1);
    if (speech.extent(-2) != microphones || noise.extent(-2) != microphones || noise.extent(-1) != microphones)
      fail<shape_error>({"mvdr_weights: the shapes ", speech.shape(), " and ", noise.shape(),
                         " are not square matrices of one size"});
    rows_by_columns("mvdr_weights", speech.shape(), noise.shape(), "take fewer microphones");
    if (options.reference < 0 || options.reference >= microphones)
      fail<argument_error>(
          {"mvdr_weights: the reference ", options.reference, " is not one of the ", microphones, " microphones"});
    require_within(0, INFINITY, options.diagonal_loading, "mvdr_weights", "the diagonal loading");
    require_within(0, INFINITY, options.epsilon, "mvdr_weights", "epsilon");

    const auto loaded = let(noise, [&](const auto& matrices) {
      const auto trace = sum<-2, -1>(diagonal_of(real(matrices)), keepdims);
      const auto loading = options.diagonal_loading * trace + (options.diagonal_loading > 0 ? 1e-8 : 0);
      return matrices + where(counting_along<-2>(microphones) == iota(microphones), loading, 0);
    });
    // The default loading is so slight that rounding could undo it.
    const solve_op solver{.is_regular = options.diagonal_loading > 0};
    const auto columns = let(of_matrices(solver, loaded, as_node(speech)), [&](const auto& ratio) {
      const auto trace = sum<-2, -1>(diagonal_of(ratio), keepdims);
      return where(iota(microphones) == options.reference, ratio / (trace + options.epsilon), 0);
    });
    // A sum is stored, and this one with its bins adjacent, as each frame will read them.
    return sum<-2>(swapaxes<-3, -2>(swapaxes<-3, -1>(columns)), keepdims);
  } else {
    return refused<Speech>::see_the_error_above;
  }
}

}  // namespace phasor
