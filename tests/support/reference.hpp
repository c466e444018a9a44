// Slow, obvious signal processing in long double, which shares no code with phasor.
#pragma once
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace reference {

using index = std::int64_t;
using number = std::complex<long double>;
using row = std::vector<number>;
using rows = std::vector<row>;

rows split(const row& flat, index width);
row join(const rows& parts);

// Unscaled, of x cut or padded to n.
row dft(row x, index n, int sign);
row rfft(const row& x, index n);
row irfft(row bins, index n);
row overlap_add(const rows& frames, index hop);

// NumPy's modes, by name.
row pad(const row& x, index before, index after, const std::string& mode);

// Each library's STFT, from the table in docs/conventions.md. Options that a library lacks are ignored.
struct stft_options {
  std::string library;
  index n_fft, hop;
  std::vector<double> window;
  bool center, pad_end;
  std::string pad_mode;
  bool scaled;  // torch: normalized; scipy: psd rather than spectrum; tensorflow: the dual window on the way back
};

rows stft(const row& x, const stft_options& options);
row istft(const rows& spectrum, const stft_options& options, index length);

// The L2 norm of the difference over that of `expected`; infinite if the sizes differ, NaN if a value is.
double relative_error(const row& actual, const row& expected);

}  // namespace reference
