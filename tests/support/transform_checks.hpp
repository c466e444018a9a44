// Checks of the transforms of one length, for any executor and either kind of length.
#pragma once
#include "testing.hpp"

// Input rows are whole, short and long in turn, which covers NumPy's `n`.
template <class Real, class Length>
void check_real_transforms(const test_executor& ex, Length length) {
  const index_t n = length;
  CAPTURE(n);
  dice random{static_cast<unsigned>(n)};
  for (const index_t width : {n, random.between(1, n), n + 3}) {
    CAPTURE(width);
    const auto x = make_sample<Real>(ex, random, ph::shape{3, width});
    CHECK(error_of(ex, ph::rfft(x.tensor, length),
                   each_row(x.rows(), [&](const auto& row) { return reference::rfft(row, n); })) < tolerance<Real>);
    const auto spectra = ph::to_vector(ex, ph::rfft(x.tensor, length));
    for (index_t i = 0; i < std::ssize(spectra); ++i)
      if (2 * (i % (n / 2 + 1)) % n == 0)
        CHECK((spectra[i].im == 0 && !std::signbit(spectra[i].im)));  // DC and Nyquist
    const auto bins = make_sample<ph::complex<Real>>(ex, random, ph::shape{3, width / 2 + 1});
    CHECK(error_of(ex, ph::irfft(bins.tensor, length),
                   each_row(bins.rows(), [&](const auto& row) { return reference::irfft(row, n); })) < tolerance<Real>);
  }
}

template <class Real, class Length>
void check_complex_transforms(const test_executor& ex, Length length) {
  const index_t n = length;
  CAPTURE(n);
  dice random{static_cast<unsigned>(n)};
  for (const index_t width : {n, random.between(1, n), n + 3}) {
    CAPTURE(width);
    const auto z = make_sample<ph::complex<Real>>(ex, random, ph::shape{3, width});
    for (const int sign : {-1, 1}) {
      const auto expected = each_row(z.rows(), [&](const auto& row) { return reference::dft(row, n, sign); });
      CHECK((sign < 0 ? error_of(ex, ph::fft(z.tensor, length), expected)
                      : error_of(ex, ph::ifft(z.tensor, length, ph::fft_norm::forward), expected)) < tolerance<Real>);
    }
  }
}
