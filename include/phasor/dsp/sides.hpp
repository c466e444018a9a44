// Which bins a spectrum has: those from 0 to half the sample rate, as a real signal needs, or all of them.
#pragma once
#include <phasor/ops/transform.hpp>

namespace phasor {

/// The type of `two_sided`.
struct two_sided_t {};

/// As the last argument of `stft`, `istft` and their like: the spectrum has all n_fft bins, in the order of `fft`.
inline constexpr two_sided_t two_sided{};

namespace detail {

struct one_sided {};

template <class T>
concept sides_choice = std::is_same_v<T, one_sided> || std::is_same_v<T, two_sided_t>;

// A complex signal's spectrum is two-sided whatever was asked for.
template <class Sample, class Asked = one_sided>
using sides_for = std::conditional_t<nonreal<Sample>, two_sided_t, Asked>;

template <class Sides>
inline constexpr bool is_two_sided = std::is_same_v<Sides, two_sided_t>;

template <class Sides, class Frames, class Length>
auto to_bins(const Frames& frames, Length n_fft) {
  if constexpr (is_two_sided<sides_for<value_of<Frames>, Sides>>) return fft(frames, n_fft);
  else return rfft(frames, n_fft);
}

template <class Sides, class Spectrum, class Length>
auto from_bins(const Spectrum& spectrum, Length n_fft) {
  if constexpr (is_two_sided<Sides>) return ifft(spectrum, n_fft);
  else return irfft(spectrum, n_fft);
}

}  // namespace detail
}  // namespace phasor
