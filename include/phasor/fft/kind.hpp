// The four transforms, and the rows that each takes and gives.
#pragma once
#include <phasor/fft/roots.hpp>
#include <type_traits>

namespace phasor::detail {

enum class fft_kind : unsigned char { fft, ifft, rfft, irfft };

template <fft_kind Kind, class Real>
using fft_input_t = std::conditional_t<Kind == fft_kind::rfft, Real, complex<Real>>;
template <fft_kind Kind, class Real>
using fft_output_t = std::conditional_t<Kind == fft_kind::irfft, Real, complex<Real>>;

constexpr bool is_real(fft_kind kind) { return kind == fft_kind::rfft || kind == fft_kind::irfft; }
constexpr int sign_of(fft_kind kind) { return kind == fft_kind::fft || kind == fft_kind::rfft ? forward : inverse; }
constexpr fft_kind opposite_of(fft_kind kind) {
  constexpr fft_kind opposites[] = {fft_kind::ifft, fft_kind::fft, fft_kind::irfft, fft_kind::rfft};
  return opposites[static_cast<int>(kind)];
}
constexpr index_t input_extent(fft_kind kind, index_t n) { return kind == fft_kind::irfft ? n / 2 + 1 : n; }
constexpr index_t output_extent(fft_kind kind, index_t n) { return kind == fft_kind::rfft ? n / 2 + 1 : n; }

constexpr const char* name_of(fft_kind kind) {
  constexpr const char* names[] = {"fft", "ifft", "rfft", "irfft"};
  return names[static_cast<int>(kind)];
}

}  // namespace phasor::detail
