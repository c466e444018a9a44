// The CPU's forward transform of lanes: Stockham passes, for lengths with no prime factor above 7.
#pragma once
#include <phasor/core/host_prefetch.hpp>
#include <phasor/fft/butterfly.hpp>
#include <phasor/fft/lanes.hpp>
#include <vector>

namespace phasor::detail {

template <class Real>
class lane_fft {
 public:
  lane_fft(index_t n, int vector_bytes) : n_{n}, twiddles_(static_cast<std::size_t>(n)) {
    for (index_t span = 1; span < n; span *= radices_.back()) {
      radices_.push_back(radix_for(n / span, vector_bytes));
      write_pass_twiddles(twiddles_.data(), span, radices_.back());
    }
  }

  index_t size() const { return n_; }
  std::size_t bytes() const { return sizeof(complex<Real>) * twiddles_.size(); }

  // The passes go to and fro between the two buffers, and the last, which can work in place, ends in `data`.
  template <class Lanes>
  void run(Lanes* data, Lanes* spare, prefetch_queue& ahead, const complex<Real>* row = nullptr) const {
    Lanes* in = data;
    index_t span = 1;
    for (const int radix : radices_) {
      Lanes* const out = in == data && span * radix < n_ ? spare : data;
      if (span == 1 && has_wide_start()) row ? wide_first_pass(row, out, ahead) : wide_first_pass(in, out, ahead);
      else if (radix == 8) pass<8>(span, in, out, ahead);
      else if (radix == 4) pass<4>(span, in, out, ahead);
      else if (radix == 2) pass<2>(span, in, out, ahead);
      else if (radix == 3) pass<3>(span, in, out, ahead);
      else if (radix == 5) pass<5>(span, in, out, ahead);
      else pass<7>(span, in, out, ahead);
      in = out;
      span *= radix;
    }
  }

  // If so, `run` can be given a row, and takes its lanes from the adjacent points of that instead of from `data`.
  bool has_wide_start() const { return n_ > 1 && radices_[0] >= 8; }

 private:
  // Only AVX-512 has the registers for so many points.
  static constexpr bool has_radix_16(int vector_bytes) { return vector_bytes == 64; }

  // Of the radices that divide what is left, the largest that leaves no lone factor of 2 behind.
  int radix_for(index_t left, int vector_bytes) const {
    const index_t twos = left & -left;
    if (left == n_ && has_radix_16(vector_bytes) && twos >= 16 && twos != 32) return 16;
    if (twos >= 8 && twos != 16) return 8;
    for (const int radix : {4, 2, 3, 5})
      if (left % radix == 0) return radix;
    return 7;
  }

  template <class Point, class Lanes>
  void wide_first_pass(const Point* in, Lanes* out, prefetch_queue& ahead) const {
    if (radices_[0] == 8) pass<8, true>(1, in, out, ahead);
    else if constexpr (has_radix_16(Lanes::width::value)) pass<16, true>(1, in, out, ahead);
  }

  // From transforms of length `span` to ones Radix times as long. The first pass needs no twiddles.
  template <int Radix, bool First = false, class Point, class Lanes>
  void pass(index_t span, const Point* in, Lanes* out, prefetch_queue& ahead) const {
    constexpr int step = points_in<Lanes, Point>;
    compiled_for(typename Lanes::width{}, [=, &ahead, butterflies = n_ / Radix, factors = twiddles_.data()] {
      const index_t length = First ? 1 : span;
      for (index_t start = 0; start < butterflies; start += length) {
        for (index_t k = 0; k < length; ++k) {
          ahead.fetch_pieces<Radix / 2>();
          Lanes u[Radix];
          unrolled<Radix>([&](int r) {
            u[r] = load_points<Lanes>(in + (start + k + r * butterflies) * step);
            if (!First && r > 0) u[r] = twiddled<forward>(u[r], factors[twiddle_index(length, r, k)]);
          });
          dft<forward>(u);
          unrolled<Radix>([&](int r) { store_points(out + start * Radix + k + r * length, u[r]); });
        }
      }
    });
  }

  index_t n_;
  std::vector<int> radices_;
  std::vector<complex<Real>> twiddles_;
};

}  // namespace phasor::detail
