// The phase vocoder, which changes a sound's speed and keeps its pitch.
#pragma once
#include <phasor/dsp/stft.hpp>
#include <phasor/ops/cast.hpp>
#include <phasor/ops/gather.hpp>
#include <phasor/ops/recur.hpp>

namespace phasor {
namespace detail {

template <class Real>
struct polar_form {
  Real magnitude;
  complex<Real> direction;

  // The second way is for zeros, and for what a square cannot hold.
  PHASOR_DETAIL_INLINE static polar_form of(complex<Real> z) {
    const Real power = phasor::abs2(z), magnitude = std::sqrt(power);
    if (Real{0x1p-100} < power && power < Real{0x1p100}) return {magnitude, z * (1 / magnitude)};
    return {phasor::abs(z), unit_phasor(phasor::angle(z))};
  }
};

// The textbook adds up phases, which soon outgrow a float. Whole turns do not matter, so this multiplies unit phasors
// instead, and the advance that the hop leads one to expect cancels out.
struct vocoder_step {
  double frames;

  template <class Real>
  PHASOR_DETAIL_INLINE complex<Real> operator()(complex<Real>& phase, complex<Real> earlier, complex<Real> later,
                                                double position) const {
    const auto from = polar_form<Real>::of(position < frames ? earlier : 0);
    const auto to = polar_form<Real>::of(position < frames - 1 ? later : 0);
    const complex<Real> now = position == 0 ? from.direction : phase;
    phase = now * (to.direction * phasor::conj(from.direction));
    phase = phase * (Real{1.5} - phasor::abs2(phase) / 2);  // back to the unit circle
    const auto fraction = static_cast<Real>(position - std::floor(position));
    return now * ((1 - fraction) * from.magnitude + fraction * to.magnitude);
  }
};

}  // namespace detail

/// librosa's and torchaudio's `phase_vocoder`: time-stretches a complex spectrum [..., frames, bins] to play `rate`
/// times as fast at the same pitch, as [..., ceil(frames / rate), bins]. Throws `argument_error` for a rate that is not
/// positive and finite, and `shape_error` if the bins are not those of the framing.
template <expression Spectrum, index_t N>
auto phase_vocoder(const Spectrum& spectrum, double rate, const framing<N>& by) {
  using namespace detail;
  constexpr bool is_spectrum = Spectrum::rank >= 2 && nonreal<value_of<Spectrum>>;
  static_assert(is_spectrum, "phasor: phase_vocoder takes a complex spectrum [..., frames, bins].");
  if constexpr (!is_spectrum) {
    return refused<Spectrum>::see_the_error_above;
  } else {
    if (const bool usable = rate > 0 && std::isfinite(rate); !usable)
      fail<argument_error>({"phase_vocoder: the rate must be positive and finite, not ", printed(rate)});
    if (const index_t n_fft = by.n_fft(); spectrum.extent(-1) != by.bins() && spectrum.extent(-1) != n_fft)
      fail<shape_error>({"phase_vocoder: a spectrum of shape ", spectrum.shape(), " does not have the ", by.bins(),
                         " or ", n_fft, " bins of n_fft ", n_fft});
    const auto frames = static_cast<double>(spectrum.extent(-2));
    if (frames / rate > static_cast<double>(max_elements))
      fail<shape_error>({"phase_vocoder: a rate of ", printed(rate), " gives too many frames"});

    const auto stretched = with_extent(spectrum.shape(), -2, static_cast<index_t>(std::ceil(frames / rate)));
    const auto positions = cast<double>(iota(stretched[-2])) * rate;
    const auto earlier = cast<index_t>(positions);
    using Z = stored_t<value_of<Spectrum>>;
    const auto bins = cast<Z>(spectrum);
    return recur<-2>(vocoder_step{frames}, cast<Z>(0), take<-2>(bins, earlier), take<-2>(bins, earlier + 1),
                     unsqueeze<-1>(positions))
        .values;
  }
}

}  // namespace phasor
