// The CPU's FFT of a batch of rows. Plans are immutable, so threads share them and bring their own work area.
#pragma once
#include <phasor/fft/forward_fft.hpp>
#include <phasor/fft/kind.hpp>

namespace phasor::detail {

// The forward and inverse transforms of one length, real or complex, without scaling.
template <class Real>
class host_fft_plan {
 public:
  host_fft_plan(index_t n, bool real, int vector_bytes = widest_vectors())
      : n_{n},
        points_{real && n % 2 == 0 ? n / 2 : n},
        use_{vector_bytes, suits_one_row(points_, vector_bytes / int{sizeof(Real)})},
        fft_{points_, use_} {
    if (!packed()) return;
    real_twiddles_.resize(static_cast<std::size_t>(points_ / 2 + 1));
    write_real_twiddles(real_twiddles_.data(), points_);
  }

  index_t rows_at_once() const { return use_.within_row ? 1 : lane_count(); }
  std::size_t work_bytes() const {
    return static_cast<std::size_t>(buffer_lanes() + fft_.work_lanes()) * 2 * use_.bytes;
  }
  std::size_t bytes() const { return fft_.bytes() + sizeof(complex<Real>) * real_twiddles_.size(); }

  // The rows are packed. An irfft ignores the imaginary parts of the DC and Nyquist bins.
  void run(fft_kind kind, const void* in, void* out, index_t rows, void* work) const {
    prefetch_queue nothing;
    run(kind, in, out, rows, work, nothing);
  }

  // Meanwhile it fetches what is in the queue, at about a cache line for each two that it works on.
  void run(fft_kind kind, const void* in, void* out, index_t rows, void* work, prefetch_queue& ahead) const {
    const index_t in_width = input_extent(kind, n_) * (kind == fft_kind::rfft ? 1 : 2);
    const index_t out_width = output_extent(kind, n_) * (kind == fft_kind::irfft ? 1 : 2);
    with_vectors(use_.bytes, [&](auto bytes) {
      auto* const buffer = static_cast<lanes<Real, decltype(bytes)::value>*>(work);
      for (index_t row = 0; row < rows; row += rows_at_once()) {
        const Real* const from = static_cast<const Real*>(in) + row * in_width;
        Real* const to = static_cast<Real*>(out) + row * out_width;
        if (use_.within_row) {
          transform(kind, reinterpret_cast<const complex<Real>*>(from), static_cast<complex<Real>*>(work),
                    reinterpret_cast<complex<Real>*>(to), buffer + buffer_lanes(), ahead);
        } else {
          load_rows({from, rows - row, in_width, in_width}, buffer);
          transform(kind, buffer, buffer, buffer, buffer + buffer_lanes(), ahead);
          store_rows(buffer, {to, rows - row, out_width, out_width});
        }
      }
    });
  }

 private:
  // A row that is spread over the lanes stays in the first-level cache, but must fill most of them unless it is long.
  // The length alone decides, so a row has the same bits in any batch.
  static bool suits_one_row(index_t points, int lane_count) {
    const index_t n = forward_fft<Real>::smooth_length(points, lane_count);
    const index_t length = n / parts_of_row(n, lane_count), filled = ceil_div<index_t>(length, lane_count) * lane_count;
    return length >= lane_count && points > 2 * lane_count && (n > 2048 || 3 * n >= 2 * filled * lane_count);
  }

  // An even number of samples is packed two to a point; an odd number is transformed as complex values.
  bool packed() const { return points_ != n_; }
  index_t lane_count() const { return use_.bytes / int{sizeof(Real)}; }
  // With room for the Nyquist bin.
  index_t buffer_lanes() const { return (use_.within_row ? points_ / lane_count() : points_) + 1; }

  // Real rows come and go two samples to a point. For lanes, `in` and `out` are `z`. An inverse is the forward
  // transform of points 0, -1, -2, ...
  template <class Point, class Lanes>
  void transform(fft_kind kind, const Point* in, Point* z, Point* out, Lanes* work, prefetch_queue& ahead) const {
    constexpr index_t sample_numbers = Lanes::count / points_in<Lanes, Point>;
    if (kind == fft_kind::fft) {
      fft_.run(in, out, work, ahead);
    } else if (kind == fft_kind::ifft) {
      reverse<Lanes>(in, z, ahead);
      fft_.run(z, out, work, ahead);
    } else if (kind == fft_kind::rfft && packed()) {
      fft_.run(in, z, work, ahead);
      untangle<forward, Lanes>(z, out, ahead);
    } else if (packed()) {
      untangle<inverse, Lanes>(in, z, ahead);
      fft_.run(z, out, work, ahead);
    } else if (kind == fft_kind::rfft) {
      for (index_t i = n_ - 1; i >= 0; --i) {
        memmove(&z[i].re, numbers_of(in) + i * sample_numbers, sizeof z->re);
        z[i].im = Point{}.im;
      }
      fft_.run(z, z, work, ahead);
      z[0].im = Point{}.im;
      memmove(static_cast<void*>(out), z, sizeof(Point) * (n_ / 2 + 1));
    } else {
      z[0] = {in[0].re, Point{}.im};
      for (index_t k = 1; 2 * k < n_; ++k) z[k] = conj(z[n_ - k] = in[k]);
      fft_.run(z, z, work, ahead);
      for (index_t i = 0; i < n_; ++i) memmove(numbers_of(out) + i * sample_numbers, &z[i].re, sizeof z->re);
    }
  }

  // Takes points k and points_ - k from 1 up to the middle, and stores the two that f(k, low, high) gives for them.
  template <class Lanes, class Point, class F>
  void map_mirrored_pairs(const Point* in, Point* out, prefetch_queue& ahead, F f) const {
    compiled_for(typename Lanes::width{}, [=, &ahead, last = points_] {
      in_whole_steps<points_in<Lanes, Point>>(last / 2, [&](index_t i) {
        ahead.fetch_pieces<1>();
        const index_t k = i + 1;
        const mirrored_pair<Real, Lanes> pair = f(k, load_points<Lanes>(in + k), load_points<Lanes, -1>(in + last - k));
        store_points(out + k, pair.low);
        store_points<-1>(out + last - k, pair.high);
      });
    });
  }

  template <class Lanes, class Point>
  void reverse(const Point* in, Point* out, prefetch_queue& ahead) const {
    out[0] = in[0];
    map_mirrored_pairs<Lanes>(in, out, ahead, [](index_t /*k*/, const Lanes& low, const Lanes& high) {
      return mirrored_pair<Real, Lanes>{high, low};
    });
  }

  // As untangled_pair, with a factor for each lane. For the inverse it also reverses the points.
  template <int Sign, class Lanes, class Point>
  void untangle(const Point* in, Point* out, prefetch_queue& ahead) const {
    if constexpr (Sign == forward) {
      out[points_] = {in[0].re - in[0].im, Point{}.im};
      out[0] = {in[0].re + in[0].im, Point{}.im};
    } else {
      out[0] = {in[0].re + in[points_].re, in[0].re - in[points_].re};
    }
    map_mirrored_pairs<Lanes>(
        in, out, ahead, [roots = real_twiddles_.data()](index_t k, const Lanes& low, const Lanes& high) {
          const auto root = load_factors<Lanes, Point>(roots + k);
          const Lanes even = low + conj(high);
          const Lanes odd = quarter_turn<Sign>(low - conj(high)) * (Sign == forward ? root : conj(root));
          if constexpr (Sign == forward)
            return mirrored_pair<Real, Lanes>{(even + odd) * 0.5, (conj(even) - conj(odd)) * 0.5};
          else return mirrored_pair<Real, Lanes>{conj(even) - conj(odd), even + odd};
        });
  }

  index_t n_, points_;
  lane_use use_;
  forward_fft<Real> fft_;
  std::vector<complex<Real>> real_twiddles_;
};

}  // namespace phasor::detail
