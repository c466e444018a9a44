// The multi-resolution STFT loss (Yamamoto, Song and Kim, 2020), with which vocoders and enhancers are trained.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/ops/spectral_distance.hpp>

namespace phasor {

/// The weights of a loss's terms, for the magnitudes x of the prediction and y of the target. Norms and means are over
/// the whole batch. The defaults are auraloss's. Fields are only ever appended.
struct stft_loss_options {
  double spectral_convergence = 1;  ///< of the Euclidean norm of y - x over that of y
  double log_magnitude = 1;         ///< of the mean of |log x - log y|
  double linear_magnitude = 0;      ///< of the mean of |x - y|
  double epsilon = 1e-8;  ///< the least squared magnitude; a bin below it is raised to it, and has no gradient
};

namespace detail {

template <index_t N>
framing<N> parallel_wavegan_framing() {
  static_assert(N == 512 || N == 1024 || N == 2048, "phasor: pass a framing for each resolution of this loss.");
  constexpr index_t hop = N == 512 ? 50 : N / 1024 * 120, width = N == 512 ? 240 : N / 1024 * 600;
  return {fixed<N>, {.hop = hop, .window = hann(width), .convention = convention::torch}};
}

inline const stft_loss_options& checked(const stft_loss_options& options) {
  for (const double weight : {options.spectral_convergence, options.log_magnitude, options.linear_magnitude})
    require_within(-1e30, 1e30, weight, "multi_resolution_stft_loss", "a weight");
  require_within(1e-30, 1e30, options.epsilon, "multi_resolution_stft_loss", "epsilon");
  return options;
}

}  // namespace detail

/// The mean over several STFTs of a distance between their magnitudes, equal to auraloss's `MultiResolutionSTFTLoss`.
///
/// `multi_resolution_stft_loss distance{}` has the resolutions of Parallel WaveGAN: FFT lengths of 1024, 2048 and 512,
/// hops of 120, 240 and 50, and Hann windows of 600, 1200 and 240 samples, in `convention::torch`. For others, pass a
/// `framing` for each, after the options if there are any. The constructors throw an `argument_error` for a weight
/// outside [-1e30, 1e30] or an epsilon outside [1e-30, 1e30].
template <index_t... Ns>
  requires(sizeof...(Ns) > 0)
class multi_resolution_stft_loss {
 public:
  /// With Parallel WaveGAN's resolutions.
  multi_resolution_stft_loss() : multi_resolution_stft_loss{stft_loss_options{}} {}
  /// With Parallel WaveGAN's resolutions and these weights.
  explicit multi_resolution_stft_loss(const stft_loss_options& options)
      : multi_resolution_stft_loss{options, detail::parallel_wavegan_framing<Ns>()...} {}
  /// With these resolutions.
  explicit multi_resolution_stft_loss(const framing<Ns>&... resolutions)
      : multi_resolution_stft_loss{stft_loss_options{}, resolutions...} {}
  /// With these weights and resolutions.
  multi_resolution_stft_loss(const stft_loss_options& options, const framing<Ns>&... resolutions)
      : options_{detail::checked(options)}, resolutions_{{resolutions}...} {}

  /// The loss, of rank 0, for two real signals [..., samples] of one shape. It is in double if either of them is.
  /// Throws a `shape_error` if the shapes differ or are empty, or if `stft` refuses so few samples.
  template <expression Prediction, expression Target>
  auto operator()(const Prediction& prediction, const Target& target) const {
    using namespace detail;
    constexpr bool are_signals = Prediction::rank == Target::rank && Target::rank > 0 &&
                                 !nonreal<value_of<Prediction>> && !nonreal<value_of<Target>>;
    static_assert(are_signals, "phasor: multi_resolution_stft_loss takes two real signals [..., samples] of one rank.");
    if constexpr (!are_signals) {
      return refused<Target>::see_the_error_above;
    } else {
      if (prediction.shape() != target.shape())
        fail<shape_error>({"multi_resolution_stft_loss: a prediction of shape ", prediction.shape(),
                           " does not fit a target of shape ", target.shape()});
      using Real = std::common_type_t<real_t<Prediction>, real_t<Target>>;
      const auto x = cast<Real>(prediction);
      const auto y = map(as_target{}, cast<Real>(target));
      return resolutions_.apply(
          [&](const framing<Ns>&... by) { return (... + this->template share<Real>(stft(x, by), stft(y, by))); });
    }
  }

 private:
  template <class Real, class X, class Y>
  auto share(const X& bins, const Y& target) const {
    using namespace detail;
    if (bins.size() == 0)
      fail<shape_error>({"multi_resolution_stft_loss: spectra of shape ", bins.shape(), " have no bins to compare"});
    const double each = 1.0 / sizeof...(Ns), each_bin = each / static_cast<double>(bins.size());
    const distance_weights<Real> weights{static_cast<Real>(options_.spectral_convergence * each),
                                         static_cast<Real>(options_.log_magnitude * each_bin),
                                         static_cast<Real>(options_.linear_magnitude * each_bin)};
    return spectral_distance(bins, target, weights, static_cast<Real>(options_.epsilon));
  }

  stft_loss_options options_;
  detail::pack<framing<Ns>...> resolutions_;
};

multi_resolution_stft_loss() -> multi_resolution_stft_loss<1024, 2048, 512>;
multi_resolution_stft_loss(const stft_loss_options&) -> multi_resolution_stft_loss<1024, 2048, 512>;

}  // namespace phasor
