// hilbert, resample and welch, with SciPy's meanings.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/dsp/filters.hpp>
#include <phasor/dsp/sides.hpp>
#include <phasor/math/generators.hpp>
#include <phasor/math/statistics.hpp>

namespace phasor {

/// What `welch` subtracts from each frame before windowing it.
enum class detrend_mode : unsigned char {
  none,      ///< nothing
  constant,  ///< the frame's mean
  linear,    ///< the frame's least-squares line
};

/// The units of the result of `welch`.
enum class psd_scaling : unsigned char {
  density,   ///< power per hertz
  spectrum,  ///< the power of a tone at each bin
};

/// How `welch` combines the periodograms of its frames.
enum class psd_average : unsigned char {
  mean,    ///< their mean
  median,  ///< their median, corrected for its bias; it stores every periodogram in scratch
};

/// The options of `welch`, with SciPy's defaults. Fields are only ever appended.
struct welch_options {
  std::optional<index_t> hop{};                   ///< by default half the window, rounded up
  std::optional<phasor::window> window{};         ///< at most n_fft long; by default `hann(n_fft)`
  double sample_rate = 1;                         ///< in hertz, for `psd_scaling::density`
  psd_scaling scaling = psd_scaling::density;     ///< the units of the result
  detrend_mode detrend = detrend_mode::constant;  ///< what is subtracted from each frame
};

namespace detail {

// A trend that is not wanted is fitted to no samples, which gives zero and reads nothing.
template <class Frames>
auto detrended(const Frames& frames, detrend_mode kind) {
  const auto width = frames.extent(-1);  // as an index_t, it would have every program instantiate the next line
  const auto time = (2 * iota(width) - (width - 1)) * 0.5;
  const double spread = static_cast<double>(width) * (static_cast<double>(width) * static_cast<double>(width) - 1) / 12;
  const auto fitted = [&](const auto& terms, bool wanted) { return slice(terms, 0, wanted ? width : 0); };
  const auto centred_frames = frames - level_of<axis_bit(-1)>(fitted(frames, kind != detrend_mode::none), width);
  const auto moment = sum<-1>(fitted(centred_frames * time, kind == detrend_mode::linear), keepdims);
  return centred_frames - time * moment / greater(spread, 0.5);
}

// The expected median of this many powers of noise, over their mean.
inline double median_bias(index_t count) {
  double bias = 1;
  for (index_t even = 2; even < count; even += 2)
    bias += 1 / static_cast<double>(even + 1) - 1 / static_cast<double>(even);
  return bias;
}

}  // namespace detail

/// SciPy's `hilbert`: the complex analytic signal of the real `x`, which is cut or zero-padded to `n` samples along the
/// axis. `n` is an integer or `fixed<N>`. Throws `shape_error` for an `n` below 1.
template <int Axis = -1, expression X, detail::transform_length Length>
auto hilbert(const X& x, Length n) {
  static_assert(!detail::nonreal<detail::value_of<X>>, "phasor: hilbert takes real values.");
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const auto spectrum = fft<axis>(x, n);
  return ifft<axis>(spectrum * detail::one_sided_weights<axis>(n, n, 2), n);
}
/// SciPy's `hilbert`: the complex analytic signal of the real `x`, with its shape, by a transform of run-time length.
/// Throws `shape_error` for an empty axis.
template <int Axis = -1, expression X>
auto hilbert(const X& x) {
  return hilbert<Axis>(x, x.extent(Axis));
}

/// SciPy's Fourier `resample`, which takes `x` as one period and changes the axis from `from` samples to `to`. Each is
/// an integer or `fixed<N>`. Throws `shape_error` if the axis does not have `from` samples, or for a length below 1.
template <int Axis = -1, expression X, detail::transform_length From, detail::transform_length To>
auto resample(const X& x, From from, To to) {
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const index_t before = from, after = to;
  if (x.extent(axis) != before)
    detail::fail<shape_error>(
        {"resample: the shape ", x.shape(), " does not have ", before, " samples along axis ", Axis});
  detail::require_at_least(1, detail::lesser(before, after), "resample", "each length");

  // The shorter signal's Nyquist bin is two of the longer one's.
  const auto is_nyquist = 2 * detail::counting_along<axis>(before / 2 + 1) == detail::lesser(before, after);
  const auto weights = where(is_nyquist, after < before ? 2.0 : after > before ? 0.5 : 1.0, 1.0);
  return detail::on_parts(x, [&](const auto& part) {
    return irfft<axis>(rfft<axis>(part, from, fft_norm::forward) * weights, to, fft_norm::forward);
  });
}
/// SciPy's Fourier `resample`, which takes `x` as one period and changes the axis to `to` samples. The forward
/// transform has a run-time length. Throws `shape_error` for a length below 1.
template <int Axis = -1, expression X, detail::transform_length To>
auto resample(const X& x, To to) {
  return resample<Axis>(x, x.extent(Axis), to);
}

/// SciPy's `welch`: the averaged periodogram of overlapping frames. Real [..., samples] gives the one-sided
/// [..., n_fft / 2 + 1]. A complex signal, or `two_sided`, gives [..., n_fft] in the order of `fft`.
///
/// Throws `shape_error` if the window is longer than `n_fft` or the signal, or for a hop below 1, and `argument_error`
/// if the scaling's divisor is not positive and finite.
template <psd_average Average = psd_average::mean, expression X, detail::transform_length Length,
          detail::sides_choice Sides = detail::one_sided>
auto welch(const X& x, Length n_fft, const welch_options& options = {}, Sides /*sides*/ = {}) {
  using namespace detail;
  require_at_least(1, n_fft, "welch", "n_fft");
  const window taper = options.window ? *options.window : hann(n_fft);
  const index_t width = taper.size(), hop = options.hop.value_or(width - width / 2);
  require_at_least(width, n_fft, "welch", "n_fft, to hold the window,");
  require_at_least(width, x.extent(axis_from_end<-1, X::rank>()), "welch",
                   "the number of samples, to fill the window,");
  require_at_least(1, hop, "welch", "the hop");

  double weight = 0, energy = 0;
  for (const double sample : taper.samples()) weight += sample, energy += sample * sample;
  const double divisor = options.scaling == psd_scaling::density ? options.sample_rate * energy : weight * weight;
  if (!std::isfinite(divisor) || divisor <= 0)
    throw argument_error{"welch: the sample rate must be positive and finite, and the window must not sum to zero"};

  const auto power = abs2(to_bins<Sides>(detrended(frame(x, width, hop), options.detrend) * taper, n_fft));
  const auto sides = [&] {
    if constexpr (is_two_sided<sides_for<value_of<X>, Sides>>) return 1.0;
    else return one_sided_weights<-1>(power.extent(-1), n_fft, 2);
  }();
  if constexpr (Average == psd_average::mean)
    return sum<-2>(power) * (sides / (divisor * static_cast<double>(power.extent(-2))));
  else return median<-2>(power) * (sides / (divisor * median_bias(power.extent(-2))));
}

}  // namespace phasor
