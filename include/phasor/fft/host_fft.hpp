// The CPU's FFT of a batch of rows. Plans are immutable, so threads share them and bring their own work area.
#pragma once
#include <phasor/fft/forward_fft.hpp>
#include <phasor/fft/kind.hpp>

namespace phasor::detail {

// The forward and inverse transforms of one length, real or complex, without scaling.
template <class Real>
class host_fft_plan {
 public:
  host_fft_plan(index_t n, bool real)
      : n_{n},
        points_{real && n % 2 == 0 ? n / 2 : n},
        fft_{points_},
        in_lanes_{has_vectors() && points_ <= most_points_in_lanes} {
    if (!packed()) return;
    real_twiddles_.resize(static_cast<std::size_t>(points_ / 2 + 1));
    write_real_twiddles(real_twiddles_.data(), points_);
  }

  index_t rows_at_once() const { return in_lanes_ ? lane_count<Real> : 1; }
  std::size_t work_bytes() const { return 2 * buffer_size() * rows_at_once() * sizeof(complex<Real>); }
  std::size_t bytes() const { return fft_.bytes() + sizeof(complex<Real>) * real_twiddles_.size(); }

  // The rows are packed. An irfft ignores the imaginary parts of the DC and Nyquist bins.
  void run(fft_kind kind, const void* in, void* out, index_t rows, void* work) const {
    const index_t in_width = input_extent(kind, n_) * (kind == fft_kind::rfft ? 1 : 2);
    const index_t out_width = output_extent(kind, n_) * (kind == fft_kind::irfft ? 1 : 2);
    const auto run_on = [&](auto* data) {
      for (index_t row = 0; row < rows; row += rows_at_once()) {
        load_rows({static_cast<const Real*>(in) + row * in_width, rows - row, in_width, in_width}, data);
        store_rows(transform(kind, data, data + buffer_size()),
                   {static_cast<Real*>(out) + row * out_width, rows - row, out_width, out_width});
      }
    };
    if (in_lanes_) run_on(static_cast<lanes<Real>*>(work));
    else run_on(static_cast<complex<Real>*>(work));
  }

 private:
  // Longer rows would outgrow the cache. The length alone decides, so a row has the same bits in any batch.
  static constexpr index_t most_points_in_lanes = 2048;

  // An even number of samples is packed two to a point; an odd number is transformed as complex values.
  bool packed() const { return points_ != n_; }
  // With room for the Nyquist bin, in whole vectors.
  index_t buffer_size() const { return (fft_.buffer_size() / lane_count<Real> + 1) * lane_count<Real>; }

  // Real rows come and go two samples to a point. An inverse is the forward transform of points 0, -1, -2, ...
  template <class Point>
  Point* transform(fft_kind kind, Point* data, Point* spare) const {
    if (kind == fft_kind::ifft) {
      for (index_t k = 1; 2 * k < n_; ++k) std::swap(data[k], data[n_ - k]);
    } else if (kind == fft_kind::irfft) {
      data[0].im = Point{}.im;
      if (packed()) {
        data[points_].im = Point{}.im;
        untangle_real<inverse>(data);
      } else {
        for (index_t k = 1; 2 * k < n_; ++k) data[k] = conj(data[n_ - k] = data[k]);
      }
    } else if (kind == fft_kind::rfft && !packed()) {
      for (index_t i = n_ - 1; i >= 0; --i) data[i] = Point{numbers_of(data)[i], Point{}.im};
    }

    Point* const z = fft_.run(data, spare);

    if (kind == fft_kind::rfft && packed()) {
      z[points_] = z[0];
      untangle_real<forward>(z);
    } else if (kind == fft_kind::rfft) {
      z[0].im = Point{}.im;
    } else if (kind == fft_kind::irfft && !packed()) {
      for (index_t i = 0; i < n_; ++i) numbers_of(z)[i] = z[i].re;
    }
    return z;
  }

  // In place, on points_ + 1 elements. For the inverse it also reverses them.
  template <int Sign, class Point>
  void untangle_real(Point* z) const {
    compiled_for(z, [z, last = points_, factors = real_twiddles_.data()] {
      for (index_t k = 0; k <= last / 2; ++k) {
        const auto pair = untangled_pair<Sign>(z[k], z[last - k], factors[k], Real(Sign == forward ? 0.5 : 1));
        z[k] = Sign == forward ? pair.low : pair.high;
        z[last - k] = Sign == forward ? pair.high : pair.low;
      }
    });
  }

  index_t n_, points_;
  forward_fft<Real> fft_;
  bool in_lanes_;
  std::vector<complex<Real>> real_twiddles_;
};

}  // namespace phasor::detail
