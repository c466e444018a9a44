// Cepstral features: the DCT, MFCC, and their slopes over time.
#pragma once

#include <phasor/dsp/decibels.hpp>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/filterbank.hpp>
#include <phasor/ops/ragged_pad.hpp>
#include <phasor/ops/transform.hpp>

namespace phasor {
namespace detail {

[[gnu::cold]] inline banded_matrix dct_matrix(index_t count, index_t n, fft_norm norm) {
  if (count < 1 || count > n) fail<shape_error>({"dct: cannot take ", count, " coefficients of ", n, " values"});
  const double scale = 2 * scale_of(fft_kind::fft, 2 * n, norm);
  const double first_scale = norm == fft_norm::ortho ? scale / std::sqrt(2.0) : scale;
  return make_banded("dct", count, n, [&](index_t k, index_t i) {
    return k == 0 ? first_scale : scale * unit_root(k * (2 * i + 1), 4 * n).re;
  });
}

// The slope of the line that best fits the neighbours.
struct fitted_slope : builtin_functor {
  static constexpr const char* name = "deltas";
  static constexpr bool is_linear = true;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& around) const {
    using Real = precision_t<T>;
    T sum{};
    PHASOR_DETAIL_ROLLED
    for (int offset = 1; offset <= around.after(); ++offset) sum += (around[offset] - around[-offset]) * Real(offset);
    return sum * tap<Real>(1, around.before(), around.after());
  }

  template <class Real>
  PHASOR_DETAIL_INLINE static Real tap(int offset, int /*before*/, int after) {
    const auto span = static_cast<Real>(after);
    return static_cast<Real>(offset) * (3 / (span * (span + 1) * (2 * span + 1)));
  }
};

}  // namespace detail

/// The first `count` coefficients of SciPy's DCT-II of the last axis: [..., n] to [..., count]. Each call builds a
/// `count` by n matrix, so it suits short rows. Throws `shape_error` unless `count` is from 1 to n.
template <expression X>
auto dct(const X& x, index_t count, fft_norm norm = fft_norm::backward) {
  const index_t n = x.extent(detail::axis_from_end<-1, X::rank>());
  return filterbank{detail::dct_matrix(count, n, norm)}(x);
}

/// SciPy's DCT-II of the last axis, with the shape of `x`. Each call builds an n by n matrix, so it suits short rows.
/// Throws `shape_error` for an empty axis.
template <expression X>
auto dct(const X& x, fft_norm norm = fft_norm::backward) {
  return dct(x, x.extent(detail::axis_from_end<-1, X::rank>()), norm);
}

/// librosa's MFCCs: mel powers [..., frames, bands] to [..., frames, count]. It converts to decibels, clips them at
/// `range` below each item's peak, and takes an orthonormal DCT. Throws `shape_error` unless `count` is from 1 to the
/// number of bands, and `argument_error` for a negative range.
template <expression X>
auto mfcc(const X& mel_power, index_t count, double range = 80) {
  return dct(clip_below_peak(power_to_decibels(mel_power), range), count, fft_norm::ortho);
}

/// librosa's MFCCs of a ragged batch of mel powers [batch..., frames, bands], as a ragged [batch..., frames, count].
/// Each item's peak leaves its padding out. It throws as for a plain array.
template <class Values, class Lengths>
auto mfcc(const ragged<Values, Lengths>& mel_power, index_t count, double range = 80) {
  static_assert(ragged<Values, Lengths>::axis == -2, "phasor: mfcc takes a number of frames for each item.");
  const auto levels = clip_below_peak(ragged{power_to_decibels(mel_power.values), mel_power.lengths}, range);
  return ragged{dct(levels.values, count, fft_norm::ortho), levels.lengths};
}

/// Delta features, as in torchaudio's `compute_deltas`: the least-squares slope over `width` frames around each frame,
/// with the first and last repeated. The shape is kept. Throws `shape_error` unless `width` is odd and at least 3.
template <int Axis = -2, expression X>
auto deltas(const X& x, index_t width = 5) {
  static_assert(detail::floating<detail::value_of<X>>, "phasor: deltas takes floating-point elements.");
  if (width < 3 || width % 2 == 0)
    detail::fail<shape_error>({"deltas: the width must be odd and at least 3, not ", width});
  return filter<Axis>(detail::fitted_slope{}, x, width / 2, width / 2, pad_mode::edge);
}

/// Delta features along the ragged axis, with each item's own first and last frames repeated, as a ragged batch of the
/// same shape. Throws `shape_error` unless `width` is odd and at least 3.
template <class Values, class Lengths>
auto deltas(const ragged<Values, Lengths>& x, index_t width = 5) {
  constexpr int axis = ragged<Values, Lengths>::axis;
  const index_t frames = x.values.extent(axis);
  return detail::zero_padded(deltas<axis>(pad_to(x, frames, {.mode = pad_mode::edge}), width), x.lengths);
}

}  // namespace phasor
