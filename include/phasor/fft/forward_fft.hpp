// The CPU's forward complex transform, of any length in O(n log n), on complex numbers or on lanes of them.
#pragma once
#include <phasor/fft/butterfly.hpp>
#include <phasor/fft/design.hpp>
#include <phasor/fft/lanes.hpp>
#include <vector>

namespace phasor::detail {

// Stockham passes, for lengths with no prime factor above 7.
template <class Real>
class stockham_fft {
 public:
  explicit stockham_fft(index_t n)
      : n_{n},
        parts_{has_vectors() && n % lane_count<Real> == 0 ? lane_count<Real> : 1},
        twiddles_(static_cast<std::size_t>(n)) {
    for (index_t span = 1; span < n; span *= radix_after(span))
      write_pass_twiddles(twiddles_.data(), span, radix_after(span));
  }

  index_t size() const { return n_; }

  // Overwrites both buffers, and returns the one that holds the result.
  template <class Point>
  Point* run(Point* data, Point* spare) const {
    if (!std::is_same_v<Point, complex<Real>> || parts_ == 1) return passes(1, n_, data, spare);
    // All passes but the last transform interleaved parts of the row, so a lone row fills the lanes with those.
    const index_t part = n_ / parts_;
    auto *const dealt = reinterpret_cast<lanes<Real>*>(spare), *const other = reinterpret_cast<lanes<Real>*>(data);
    deal(reinterpret_cast<const Real*>(data), part, dealt);
    lanes<Real>* const transformed = passes(1, part, dealt, other);
    if (transformed == other) std::swap(data, spare);
    store_rows(transformed, {reinterpret_cast<Real*>(data), parts_, 2 * part, 2 * part});
    return passes(part, n_, data, spare);
  }

 private:
  int radix_after(index_t span) const {
    const index_t left = n_ / parts_ / span;
    if (left == 1) return parts_;
    if (left % 8 == 0 && left != 16) return 8;
    for (const int radix : {4, 2, 3, 5})
      if (left % radix == 0) return radix;
    return 7;
  }

  // From transforms of length `span` to one of length n.
  template <class Point>
  Point* passes(index_t span, index_t n, Point* data, Point* spare) const {
    for (; span < n; std::swap(data, spare)) {
      const int radix = radix_after(span);
      switch (radix) {
        case 2: pass<2>(span, n, data, spare); break;
        case 3: pass<3>(span, n, data, spare); break;
        case 4: pass<4>(span, n, data, spare); break;
        case 5: pass<5>(span, n, data, spare); break;
        case 7: pass<7>(span, n, data, spare); break;
        default: span == 1 ? pass<8, true>(span, n, data, spare) : pass<8>(span, n, data, spare); break;
      }
      span *= radix;
    }
    return data;
  }

  // The first pass needs no twiddles.
  template <int Radix, bool First = false, class Point>
  void pass(index_t span, index_t n, const Point* in, Point* out) const {
    compiled_for(in, [=, butterflies = n / Radix, factors = twiddles_.data()] {
      for (index_t start = 0; start < butterflies; start += span) {
        for (index_t k = 0; k < (First ? 1 : span); ++k) {
          Point u[Radix];
          unrolled<Radix>([&](int r) {
            u[r] = in[start + k + r * butterflies];
            if (!First && r > 0) u[r] = twiddled<forward>(u[r], factors[twiddle_index(span, r, k)]);
          });
          dft<forward>(u);
          unrolled<Radix>([&](int r) { out[start * Radix + k + r * span] = u[r]; });
        }
      }
    });
  }

  index_t n_;
  int parts_;
  std::vector<complex<Real>> twiddles_;
};

// Any length: one with a large prime factor becomes a convolution with a chirp, of a smooth length (Bluestein).
template <class Real>
class forward_fft {
 public:
  explicit forward_fft(index_t n) : n_{n}, smooth_{is_smooth(n) ? n : next_smooth(2 * n - 1)} {
    if (!is_smooth(n)) make_chirp();
  }

  // The points in each of run's buffers.
  index_t buffer_size() const { return smooth_.size(); }
  std::size_t bytes() const {
    return sizeof(complex<Real>) * (smooth_.size() + chirp_.size() + chirp_spectrum_.size());
  }

  // Overwrites both buffers, and returns the one that holds the result.
  template <class Point>
  Point* run(Point* data, Point* spare) const {
    if (chirp_.empty()) return smooth_.run(data, spare);
    multiply(data, chirp_, 1, 1);
    for (index_t i = n_; i < smooth_.size(); ++i) data[i] = Point{};
    if (smooth_.run(data, spare) != data) std::swap(data, spare);
    multiply(data, chirp_spectrum_, 1, -1);  // between two conjugations, a forward transform is the inverse
    data = smooth_.run(data, spare);
    multiply(data, chirp_, -1, 1);
    return data;
  }

 private:
  static index_t next_smooth(index_t n) {
    while (n % lane_count<Real> != 0 || !is_smooth(n)) ++n;
    return n;
  }

  // The signs are those of the imaginary parts, before and after.
  template <class Point>
  static void multiply(Point* z, const std::vector<complex<Real>>& by, Real before, Real after) {
    compiled_for(z, [=, factors = by.data(), count = by.size()] {
      for (std::size_t i = 0; i < count; ++i) {
        const Point product = twiddled<forward>(Point{z[i].re, z[i].im * before}, factors[i]);
        z[i] = {product.re, product.im * after};
      }
    });
  }

  void make_chirp() {
    const index_t size = smooth_.size();
    std::vector<complex<Real>> filter(static_cast<std::size_t>(2 * size));
    for (index_t i = 0, square = 0; i < n_; square = (square + 2 * i + 1) % (2 * n_), ++i) {
      chirp_.emplace_back(unit_root(-square, 2 * n_));
      filter[i] = filter[(size - i) % size] = conj(chirp_.back()) / size;
    }
    const complex<Real>* const spectrum = smooth_.run(filter.data(), filter.data() + size);
    chirp_spectrum_.assign(spectrum, spectrum + size);
  }

  index_t n_;
  stockham_fft<Real> smooth_;
  std::vector<complex<Real>> chirp_, chirp_spectrum_;
};

}  // namespace phasor::detail
