// hilbert, resample and welch, with SciPy's meanings.
#pragma once
#include <phasor/dsp/block_convolution.hpp>
#include <phasor/dsp/filters.hpp>
#include <phasor/dsp/sides.hpp>
#include <phasor/math/generators.hpp>
#include <phasor/math/statistics.hpp>

namespace phasor {

/// What is subtracted from each frame before its window.
enum class detrend_mode : unsigned char { none, constant, linear };

/// `density` is power per hertz, and `spectrum` the power of a tone at each bin.
enum class psd_scaling : unsigned char { density, spectrum };

enum class psd_average : unsigned char { mean, median };

/// Fields are only ever appended.
struct welch_options {
  std::optional<index_t> hop{};            ///< by default half the window, rounded up
  std::optional<phasor::window> window{};  ///< at most n_fft long; by default `hann(n_fft)`
  double sample_rate = 1;
  psd_scaling scaling = psd_scaling::density;
  detrend_mode detrend = detrend_mode::constant;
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

/// The analytic signal of real x, cut or padded with zeros to n samples.
template <int Axis = -1, expression X, detail::transform_length Length>
auto hilbert(const X& x, Length n) {
  static_assert(!detail::nonreal<detail::value_of<X>>, "phasor: hilbert takes real values.");
  constexpr int axis = detail::axis_from_end<Axis, X::rank>();
  const auto spectrum = fft<axis>(x, n);
  return ifft<axis>(spectrum * detail::one_sided_weights<axis>(n, n, 2), n);
}
template <int Axis = -1, expression X>
auto hilbert(const X& x) {
  return hilbert<Axis>(x, x.extent(Axis));
}

/// One period of x, which has `from` samples, at `to` samples. Both may be `fixed<N>`.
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
template <int Axis = -1, expression X, detail::transform_length To>
auto resample(const X& x, To to) {
  return resample<Axis>(x, x.extent(Axis), to);
}

/// Welch's estimate of the power spectrum. Real [..., samples] give the one-sided [..., n_fft / 2 + 1]; complex ones,
/// or `two_sided`, give [..., n_fft] in the order of `fft`.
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
