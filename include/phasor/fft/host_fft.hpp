// The CPU's FFT: any length in O(n log n). Plans are immutable, so threads share them and bring their own work area.
#pragma once
#include <phasor/fft/butterfly.hpp>
#include <phasor/fft/design.hpp>
#include <phasor/fft/kind.hpp>
#include <vector>

namespace phasor::detail {

// Stockham passes, for lengths with no prime factor above 7.
template <class Real>
class smooth_fft {
  using point = complex<Real>;

 public:
  explicit smooth_fft(index_t n) : n_{n}, twiddles_(static_cast<std::size_t>(n)) {
    for (index_t span = 1; span < n; span *= radix_after(span))
      write_pass_twiddles(twiddles_.data(), span, radix_after(span));
  }

  index_t size() const { return n_; }

  // Overwrites both buffers, and returns the one that holds the result.
  template <int Sign>
  point* run(point* data, point* spare) const {
    for (index_t span = 1; span < n_; std::swap(data, spare)) {
      const int radix = radix_after(span);
      switch (radix) {
        case 2: pass<Sign, 2>(span, data, spare); break;
        case 3: pass<Sign, 3>(span, data, spare); break;
        case 4: pass<Sign, 4>(span, data, spare); break;
        case 5: pass<Sign, 5>(span, data, spare); break;
        default: pass<Sign, 7>(span, data, spare); break;
      }
      span *= radix;
    }
    return data;
  }

 private:
  int radix_after(index_t span) const {
    for (const int radix : {4, 2, 3, 5})
      if (n_ / span % radix == 0) return radix;
    return 7;
  }

  template <int Sign, int Radix>
  [[gnu::flatten]] void pass(index_t span, const point* __restrict in, point* __restrict out) const {
    const index_t butterflies = n_ / Radix;
    const point* __restrict const factors = twiddles_.data();
    for (index_t start = 0; start < butterflies; start += span) {
      for (index_t k = 0; k < span; ++k) {
        point u[Radix];
        unrolled<Radix>([&](int r) {
          u[r] = in[start + k + r * butterflies];
          if (r > 0) u[r] = twiddled<Sign>(u[r], factors[twiddle_index(span, r, k)]);
        });
        dft<Sign>(u);
        unrolled<Radix>([&](int r) { out[start * Radix + k + r * span] = u[r]; });
      }
    }
  }

  index_t n_;
  std::vector<point> twiddles_;
};

// Any length: one with a large prime factor becomes a convolution with a chirp, of a smooth length (Bluestein).
template <class Real>
class complex_fft {
  using point = complex<Real>;

 public:
  explicit complex_fft(index_t n) : n_{n}, smooth_{is_smooth(n) ? n : next_smooth(2 * n - 1)} {
    if (!is_smooth(n)) make_chirp();
  }

  index_t work_size() const { return chirp_.empty() ? n_ : 2 * smooth_.size(); }
  std::size_t bytes() const { return sizeof(point) * (smooth_.size() + chirp_.size() + chirp_spectrum_.size()); }

  // Overwrites `data` and `work`, and returns where in them the result is.
  template <int Sign>
  point* run(point* data, point* work) const {
    if (chirp_.empty()) return smooth_.template run<Sign>(data, work);
    const index_t size = smooth_.size();
    for (index_t i = 0; i < size; ++i) work[i] = i < n_ ? twiddled<Sign>(data[i], chirp_[i]) : point{};
    point* const spectrum = smooth_.template run<forward>(work, work + size);
    for (index_t i = 0; i < size; ++i) spectrum[i] = twiddled<Sign>(spectrum[i], chirp_spectrum_[i]);
    const point* const convolved = smooth_.template run<inverse>(spectrum, spectrum == work ? work + size : work);
    for (index_t i = 0; i < n_; ++i) data[i] = twiddled<Sign>(convolved[i], chirp_[i]);
    return data;
  }

 private:
  static index_t next_smooth(index_t n) {
    while (!is_smooth(n)) ++n;
    return n;
  }

  void make_chirp() {
    const index_t size = smooth_.size();
    std::vector<point> filter(static_cast<std::size_t>(2 * size));
    for (index_t i = 0, square = 0; i < n_; square = (square + 2 * i + 1) % (2 * n_), ++i) {
      chirp_.emplace_back(unit_root(-square, 2 * n_));
      filter[i] = filter[(size - i) % size] = conj(chirp_.back()) / size;
    }
    const point* const spectrum = smooth_.template run<forward>(filter.data(), filter.data() + size);
    chirp_spectrum_.assign(spectrum, spectrum + size);
  }

  index_t n_;
  smooth_fft<Real> smooth_;
  std::vector<point> chirp_, chirp_spectrum_;
};

// The forward and inverse transforms of one length, real or complex, without scaling.
template <class Real>
class host_fft {
  using point = complex<Real>;

 public:
  host_fft(index_t n, bool real) : n_{n}, points_{real && n % 2 == 0 ? n / 2 : n}, fft_{points_} {
    if (points_ == n) return;
    real_twiddles_.resize(static_cast<std::size_t>(points_ / 2 + 1));
    write_real_twiddles(real_twiddles_.data(), points_);
  }

  // In complex elements.
  index_t work_size() const { return points_ + 1 + fft_.work_size(); }
  std::size_t bytes() const { return fft_.bytes() + sizeof(point) * real_twiddles_.size(); }

  template <fft_kind Kind>
  void run(const fft_input_t<Kind, Real>* in, fft_output_t<Kind, Real>* out, point* work) const {
    if constexpr (Kind == fft_kind::rfft) pack_samples(in, work);
    else if constexpr (Kind == fft_kind::irfft) pack_bins(in, work);
    else copy(in, work, n_);
    const point* const z = fft_.template run<sign_of(Kind)>(work, work + points_ + 1);
    if constexpr (Kind == fft_kind::rfft) unpack_bins(z, out);
    else if constexpr (Kind == fft_kind::irfft) unpack_samples(z, out);
    else copy(z, out, n_);
  }

 private:
  // An even number of samples is packed two to a point; an odd number is transformed as complex values.
  bool packed() const { return points_ != n_; }

  template <class From>
  static void copy(const From* from, point* to, index_t count) {
    for (index_t i = 0; i < count; ++i) to[i] = from[i];
  }

  void pack_samples(const Real* samples, point* z) const {
    if (!packed()) return copy(samples, z, n_);
    for (index_t i = 0; i < points_; ++i) z[i] = {samples[2 * i], samples[2 * i + 1]};
  }

  void unpack_samples(const point* z, Real* samples) const {
    if (packed()) memcpy(samples, z, sizeof(Real) * n_);
    else
      for (index_t i = 0; i < n_; ++i) samples[i] = z[i].re;
  }

  void unpack_bins(const point* z, point* bins) const {
    if (!packed()) return copy(z, bins, n_ / 2 + 1);
    mix<forward>(z[0], z[0], z, bins, Real(0.5));
  }

  // The imaginary parts of the DC and Nyquist bins are dropped.
  void pack_bins(const point* bins, point* z) const {
    if (packed()) return mix<inverse>(bins[0].re, bins[points_].re, bins, z, 1);
    z[0] = bins[0].re;
    for (index_t k = 1; k <= n_ / 2; ++k) z[n_ - k] = conj(z[k] = bins[k]);
  }

  // Writes points_ + 1 elements; `first` and `last` stand for the two ends of the input.
  template <int Sign>
  void mix(point first, point last, const point* in, point* out, Real scale) const {
    for (index_t k = 0; k <= points_ / 2; ++k) {
      const auto pair = mix_mirrored<Sign>(k ? in[k] : first, k ? in[points_ - k] : last, real_twiddles_[k], scale);
      out[k] = pair.low;
      out[points_ - k] = pair.high;
    }
  }

  index_t n_, points_;
  complex_fft<Real> fft_;
  std::vector<point> real_twiddles_;
};

}  // namespace phasor::detail
