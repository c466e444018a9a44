// What to write, for the calls that NumPy's and PyTorch's habits suggest. expr/misuse.hpp has the mechanism.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/expr/misuse.hpp>

// Any other call of `function` on an array gets this sentence, unless one of its arguments gets advice of its own.
#define PHASOR_DETAIL_USAGE(function, sentence)                                                            \
  template <int... Axes>                                                                                   \
  auto(function)(detail::array_or_non_array, detail::checked_argument = {}, detail::checked_argument = {}, \
                 detail::checked_argument = {}, detail::checked_argument = {}) {                           \
    constexpr bool valid = sizeof...(Axes) == SIZE_MAX;                                                    \
    static_assert(valid, "phasor: " sentence);                                                             \
    return detail::refused<std::bool_constant<valid>>::see_the_error_above;                                \
  }

// For a function whose array comes after these parameters.
#define PHASOR_DETAIL_ARRAY_AFTER(function, ...)                                                 \
  PHASOR_DETAIL_LAST_RESORT(function, __VA_ARGS__, detail::non_array, detail::any_argument = {}, \
                            detail::any_argument = {})

namespace phasor {

// ---- The executor comes first.

PHASOR_DETAIL_USAGE(assign, "pass an executor first: assign(ex, destination, e).")
PHASOR_DETAIL_USAGE(prepare, "pass an executor first: prepare(ex, destination, e).")
PHASOR_DETAIL_USAGE(evaluate, "pass an executor first: evaluate(ex, e).")
PHASOR_DETAIL_USAGE(to_vector, "pass an executor first: to_vector(ex, e).")
PHASOR_DETAIL_USAGE(griffin_lim, "pass an executor first: griffin_lim(ex, magnitude, framing).")

// ---- Axes are template arguments.

PHASOR_DETAIL_USAGE(sum, "write sum<-1>(x), or sum<-1>(x, keepdims).")
PHASOR_DETAIL_USAGE(mean, "write mean<-1>(x), or mean<-1>(x, keepdims).")
PHASOR_DETAIL_USAGE(argmin, "write argmin<-1>(x), or argmin<-1>(x, keepdims).")
PHASOR_DETAIL_USAGE(argmax, "write argmax<-1>(x), or argmax<-1>(x, keepdims).")
PHASOR_DETAIL_USAGE(median, "write median<-1>(x), or median<-1>(x, keepdims).")
PHASOR_DETAIL_USAGE(min, "write min<-1>(x[, keepdims]) along an axis, or minimum(a, b).")
PHASOR_DETAIL_USAGE(max, "write max<-1>(x[, keepdims]) along an axis, or maximum(a, b).")
PHASOR_DETAIL_USAGE(var, "write var<-1>(x[, keepdims][, ddof]).")
PHASOR_DETAIL_USAGE(standardize, "write standardize<-1>(x[, epsilon]).")
PHASOR_DETAIL_USAGE(softmax, "write softmax<-1>(x).")
PHASOR_DETAIL_USAGE(cumsum, "write cumsum<-1>(x).")
PHASOR_DETAIL_USAGE(flip, "write flip<-1>(x).")
PHASOR_DETAIL_USAGE(roll, "write roll<-1>(x, shift).")
PHASOR_DETAIL_USAGE(slice, "write slice<-1>(x, start, stop[, step]).")
PHASOR_DETAIL_USAGE(pad, "write pad<-1>(x, before, after[, pad_mode]).")
PHASOR_DETAIL_USAGE(concat, "write concat<-1>(a, b, ...).")
PHASOR_DETAIL_USAGE(stack, "write stack<-1>(a, b, ...).")
PHASOR_DETAIL_USAGE(squeeze, "write squeeze<-1>(x).")
PHASOR_DETAIL_USAGE(unsqueeze, "write unsqueeze<-1>(x).")
PHASOR_DETAIL_USAGE(smooth, "write smooth<-1>(x, window[, pad_mode]).")
PHASOR_DETAIL_USAGE(median_filter, "write median_filter<-1>(x, width[, pad_mode]).")
PHASOR_DETAIL_USAGE(maximum_filter, "write maximum_filter<-1>(x, width[, pad_mode]).")
PHASOR_DETAIL_USAGE(minimum_filter, "write minimum_filter<-1>(x, width[, pad_mode]).")
PHASOR_DETAIL_USAGE(take, "write take<-1>(x, indices).")
PHASOR_DETAIL_USAGE(take_along_axis, "write take_along_axis<-1>(x, indices).")
PHASOR_DETAIL_USAGE(interpolate, "write interpolate<-1>(x, positions).")
PHASOR_DETAIL_USAGE(diff, "write diff<-1>(x[, order]).")
PHASOR_DETAIL_USAGE(unwrap, "write unwrap<-1>(x[, options]).")
PHASOR_DETAIL_USAGE(deltas, "write deltas<-2>(x[, width]).")
PHASOR_DETAIL_USAGE(clip_below_peak, "write clip_below_peak<-2, -1>(x, range).")
PHASOR_DETAIL_USAGE(fftshift, "write fftshift<-1>(x).")
PHASOR_DETAIL_USAGE(ifftshift, "write ifftshift<-1>(x).")
PHASOR_DETAIL_USAGE(fft, "write fft<-1>(x[, n][, fft_norm]).")
PHASOR_DETAIL_USAGE(ifft, "write ifft<-1>(x[, n][, fft_norm]).")
PHASOR_DETAIL_USAGE(rfft, "write rfft<-1>(x[, n][, fft_norm]).")
PHASOR_DETAIL_USAGE(irfft, "write irfft<-1>(x[, n][, fft_norm]).")
PHASOR_DETAIL_USAGE(convolve, "write convolve<-1>(x, kernel[, convolve_mode]).")
PHASOR_DETAIL_USAGE(correlate, "write correlate<-1>(x, kernel[, convolve_mode]).")
PHASOR_DETAIL_USAGE(permute, "write permute<0, 2, 1>(x).")

// ---- The other functions whose first argument is an array.

PHASOR_DETAIL_USAGE(stft, "pass a framing: stft(x, framing{n_fft, {.hop = hop}}).")
PHASOR_DETAIL_USAGE(istft, "pass a framing: istft(x, framing{n_fft, {.hop = hop}}[, length][, two_sided]).")
PHASOR_DETAIL_USAGE(reshape, "write reshape(x, {rows, columns}).")
PHASOR_DETAIL_USAGE(broadcast_to, "write broadcast_to(x, {rows, columns}).")
PHASOR_DETAIL_USAGE(frame, "write frame(x, length, hop).")
PHASOR_DETAIL_USAGE(overlap_add, "write overlap_add(frames, hop).")
PHASOR_DETAIL_USAGE(clip, "write clip(x, low, high).")
PHASOR_DETAIL_USAGE(where, "write where(condition, a, b).")
PHASOR_DETAIL_USAGE(polar, "write polar(magnitude, phase).")
PHASOR_DETAIL_USAGE(let, "write let(x, formula).")
PHASOR_DETAIL_USAGE(view_as_complex, "write view_as_complex(x).")
PHASOR_DETAIL_USAGE(view_as_real, "write view_as_real(z).")
PHASOR_DETAIL_USAGE(hilbert, "write hilbert(x[, n]).")
PHASOR_DETAIL_USAGE(resample, "write resample(x, length).")
PHASOR_DETAIL_USAGE(welch, "write welch(x, n_fft[, options[, two_sided]]).")
PHASOR_DETAIL_USAGE(dct, "write dct(x[, count][, fft_norm]).")
PHASOR_DETAIL_USAGE(mfcc, "write mfcc(mel_power, count[, range]).")
PHASOR_DETAIL_USAGE(power_to_decibels, "write power_to_decibels(power[, floor]).")
PHASOR_DETAIL_USAGE(decibels_to_power, "write decibels_to_power(level).")
PHASOR_DETAIL_USAGE(preemphasis, "write preemphasis(x[, coefficient]).")
PHASOR_DETAIL_USAGE(deemphasis, "write deemphasis(x[, coefficient]).")
PHASOR_DETAIL_USAGE(ratio_mask, "write ratio_mask(target, other[, exponent]).")
PHASOR_DETAIL_USAGE(complex_ratio_mask, "write complex_ratio_mask(target, mixture[, epsilon]).")
PHASOR_DETAIL_USAGE(sigmoid_mask, "write sigmoid_mask(logits[, floor]).")
PHASOR_DETAIL_USAGE(subtraction_mask, "write subtraction_mask(spectrum, noise_power[, options]).")
PHASOR_DETAIL_USAGE(wiener_mask, "write wiener_mask(spectrum, noise_power[, options[, state]]).")
PHASOR_DETAIL_USAGE(gate_mask, "write gate_mask(spectrum, threshold_power[, options[, state]]).")
PHASOR_DETAIL_USAGE(hpss_masks, "write hpss_masks(spectrum[, options]).")
PHASOR_DETAIL_USAGE(separate, "write separate(mixture, masks).")
PHASOR_DETAIL_USAGE(beamform, "write beamform(spectrum, weights).")
PHASOR_DETAIL_USAGE(spatial_covariance, "write spatial_covariance(spectrum[, mask]).")
PHASOR_DETAIL_USAGE(mvdr_weights, "write mvdr_weights(speech, noise[, options]).")
PHASOR_DETAIL_USAGE(matmul, "write matmul(a, b), of two arrays.")
PHASOR_DETAIL_USAGE(solve, "write solve(a, b), of two arrays.")
PHASOR_DETAIL_USAGE(phase_vocoder, "write phase_vocoder(spectrum, rate, framing).")
PHASOR_DETAIL_USAGE(stft_adjoint, "write stft_adjoint(gradient, framing, samples).")
PHASOR_DETAIL_USAGE(istft_adjoint, "write istft_adjoint(gradient, framing, frames).")
PHASOR_DETAIL_USAGE(fft2, "write fft2(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(ifft2, "write ifft2(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(rfft2, "write rfft2(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(irfft2, "write irfft2(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(fftn, "write fftn(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(ifftn, "write ifftn(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(rfftn, "write rfftn(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(irfftn, "write irfftn(x[, sizes][, fft_norm]).")
PHASOR_DETAIL_USAGE(cast, "write cast<float>(x).")
PHASOR_DETAIL_USAGE(map, "the functor comes first: map(functor, x, ...).")
PHASOR_DETAIL_USAGE(filtfilt, "the filter comes first: filtfilt<-1>(filter, x[, options]).")
PHASOR_DETAIL_USAGE(filter, "the functor comes first: filter<-1>(functor, x, before, after).")

// Options in braces convert to nothing else.
template <int... Axes>
auto stft(detail::array_or_non_array x, const framing_options& /*options*/) {
  return stft<Axes...>(x);
}

// ---- Arrays in other places.

template <class T>
void cast(detail::non_array);

PHASOR_DETAIL_ARRAY_AFTER(evaluate, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(to_vector, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(griffin_lim, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(filter, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(filtfilt, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(map, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(map, detail::other_argument, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(reduce, detail::other_argument, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(recur, detail::other_argument, detail::other_argument)
PHASOR_DETAIL_ARRAY_AFTER(recur, detail::other_argument, detail::other_argument, detail::other_argument)

}  // namespace phasor
