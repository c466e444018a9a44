// The CPU's forward complex transform, of any length in O(n log n). Its points are either lanes, with a row in each, or
// the complex numbers of one row, which it spreads over the lanes itself.
#pragma once
#include <phasor/fft/design.hpp>
#include <phasor/fft/host_passes.hpp>

namespace phasor::detail {

// How a plan uses the processor's vectors.
struct lane_use {
  int bytes;
  bool within_row;  // or else for a row in each lane
};

// Into how many interleaved parts a row divides, at most one for each lane.
constexpr int parts_of_row(index_t n, int lane_count) {
  int parts = lane_count;
  while (n % parts != 0) --parts;
  return parts;
}

// For lengths with no prime factor above 7. Within a row it is the four-step algorithm: each lane transforms a part,
// and after twiddles and a transposition, each lane combines one point of all the parts.
template <class Real>
class smooth_fft {
 public:
  smooth_fft(index_t n, lane_use use)
      : lane_count_{use.bytes / int{sizeof(Real)}},
        across_parts_{use.within_row ? parts_of_row(n, lane_count_) : 1, use.bytes},
        along_parts_{n / across_parts_.size(), use.bytes} {
    if (!use.within_row) return;
    twiddles_.resize(static_cast<std::size_t>(2 * lane_count_ * along_parts_.size()));
    for (index_t k = 0; k < along_parts_.size(); ++k) {
      for (int lane = 0; lane < lane_count_; ++lane) {
        const complex<Real> root{unit_root(-k * point_in_lane(lane, lane_count_, 16 / sizeof(Real)), n)};
        twiddles_[2 * k * lane_count_ + lane] = root.re;
        twiddles_[(2 * k + 1) * lane_count_ + lane] = root.im;
      }
    }
  }

  index_t size() const { return along_parts_.size() * across_parts_.size(); }
  index_t work_lanes() const { return twiddles_.empty() ? size() : 2 * along_parts_.size() + lane_count_; }
  std::size_t bytes() const { return along_parts_.bytes() + across_parts_.bytes() + sizeof(Real) * twiddles_.size(); }

  // Lanes are transformed in place, so `in` is `out`.
  template <class Lanes>
  void run(const Lanes* /*in*/, Lanes* out, Lanes* work, prefetch_queue& ahead) const {
    along_parts_.run(out, work, ahead);
  }

  // A part must have a point for each lane.
  template <class Lanes>
  void run(const complex<Real>* in, complex<Real>* out, Lanes* work, prefetch_queue& ahead) const {
    Lanes* const spare = work + along_parts_.size();
    const bool as_is = across_parts_.size() == Lanes::count && along_parts_.has_wide_start();
    if (!as_is) deal(in, work);
    along_parts_.run(work, spare, ahead, as_is ? in : nullptr);
    combine(work, out, spare, ahead);
  }

 private:
  // Lanes that have no part get later points of the row, or zeros past its end. Their results are dropped.
  template <class Lanes>
  void deal(const complex<Real>* row, Lanes* to) const {
    compiled_for(typename Lanes::width{}, [row, to, n = size(), parts = across_parts_.size()]() mutable {
      for (; n >= Lanes::count; n -= parts, row += parts) store_points(to++, load_points<Lanes>(row));
      complex<Real> end[2 * Lanes::count];
      for (int i = 0; n > 0 && i < 2 * Lanes::count; ++i) end[i] = i < n ? row[i] : 0;
      for (index_t i = 0; i < n; i += parts) store_points(to++, load_points<Lanes>(end + i));
    });
  }

  // With a part for each lane, the transform across them stays in registers.
  template <class Lanes>
  void combine(const Lanes* parts, complex<Real>* row, Lanes* spare, prefetch_queue& ahead) const {
    constexpr int count = Lanes::count;
    compiled_for(typename Lanes::width{}, [=, this, &ahead, length = along_parts_.size(), factors = twiddles_.data()] {
      in_whole_steps<count>(length, [&](index_t k) {
        ahead.fetch_pieces<count / 2>();
        Lanes z[count];
        turn(parts + k, factors + 2 * count * k, z);
        if (across_parts_.size() == count) {
          dft<forward>(z);
          unrolled<count>([&](int i) { store_points(row + k + i * length, z[i]); });
        } else {
          unrolled<count>([&](int i) { store_points(spare + i, z[i]); });
          across_parts_.run(spare, spare + count, ahead);
          for (index_t i = 0; i < across_parts_.size(); ++i) store_points(row + k + i * length, spare[i]);
        }
      });
    });
  }

  // From some points, with a part in each lane, to the parts, with one of those points in each lane.
  template <class Lanes>
  PHASOR_DETAIL_HOST_INLINE static void turn(const Lanes* points, const Real* twiddles, Lanes* parts) {
    constexpr int count = Lanes::count;
    alignas(64) typename Lanes::vector re[count], im[count];
    unrolled<count>([&](auto lane) {
      constexpr int k = point_in_lane(decltype(lane)::value, count, Lanes::group);
      const Lanes z = points[k] * Lanes{Lanes::at(twiddles + 2 * k * count).numbers,
                                        Lanes::at(twiddles + (2 * k + 1) * count).numbers};
      re[lane] = z.re;
      im[lane] = z.im;
    });
    transpose<Lanes>(re);
    transpose<Lanes>(im);
    unrolled<count>([&](auto lane) {
      constexpr int part = point_in_lane(decltype(lane)::value, count, Lanes::group);
      parts[part] = {re[lane], im[lane]};
    });
  }

  int lane_count_;
  lane_fft<Real> across_parts_, along_parts_;
  std::vector<Real> twiddles_;  // as lanes, for each point of a part
};

// Any length: one with a large prime factor becomes a convolution with a chirp, of a smooth length (Bluestein).
template <class Real>
class forward_fft {
 public:
  forward_fft(index_t n, lane_use use)
      : n_{n},
        points_in_lanes_{use.within_row ? use.bytes / int{sizeof(Real)} : 1},
        smooth_{smooth_length(n, points_in_lanes_), use} {
    if (!is_smooth(n)) make_chirp(use);
  }

  // The length that is transformed in place of n. A convolution's is a multiple of `step`.
  static index_t smooth_length(index_t n, int step) {
    if (is_smooth(n)) return n;
    n = ceil_div<index_t>(2 * n - 1, step);
    while (!is_smooth(n)) ++n;
    return n * step;
  }

  index_t work_lanes() const { return smooth_.work_lanes() + (chirp_.empty() ? 0 : smooth_.size() / points_in_lanes_); }
  std::size_t bytes() const { return smooth_.bytes() + sizeof(complex<Real>) * (chirp_.size() + response_.size()); }

  template <class Point, class Lanes>
  void run(const Point* in, Point* out, Lanes* work, prefetch_queue& ahead) const {
    if (chirp_.empty()) return smooth_.run(in, out, work, ahead);
    auto* const padded = reinterpret_cast<Point*>(work + smooth_.work_lanes());
    multiply<Lanes>(in, chirp_, padded, 1, 1);
    memset(static_cast<void*>(padded + n_), 0, sizeof(Point) * (smooth_.size() - n_));
    smooth_.run(padded, padded, work, ahead);
    multiply<Lanes>(padded, response_, padded, 1, -1);  // between two conjugations, a forward transform is the inverse
    smooth_.run(padded, padded, work, ahead);
    multiply<Lanes>(padded, chirp_, out, -1, 1);
  }

 private:
  // The signs are those of the imaginary parts, before and after.
  template <class Lanes, class Point>
  static void multiply(const Point* in, const std::vector<complex<Real>>& by, Point* out, Real before, Real after) {
    compiled_for(typename Lanes::width{}, [=, factors = by.data(), count = static_cast<index_t>(by.size())] {
      in_whole_steps<points_in<Lanes, Point>>(count, [&](index_t k) {
        const auto z = load_points<Lanes>(in + k);
        const Lanes product = Lanes{z.re, z.im * before} * load_factors<Lanes, Point>(factors + k);
        store_points(out + k, Lanes{product.re, product.im * after});
      });
    });
  }

  void make_chirp(lane_use use) {
    const index_t size = smooth_.size();
    response_.resize(static_cast<std::size_t>(size));
    for (index_t i = 0, square = 0; i < n_; square = (square + 2 * i + 1) % (2 * n_), ++i) {
      chirp_.emplace_back(unit_root(-square, 2 * n_));
      response_[i] = response_[(size - i) % size] = conj(chirp_.back()) / size;
    }
    with_vectors(use.bytes, [&](auto bytes) {
      using Lanes = lanes<Real, decltype(bytes)::value>;
      prefetch_queue nothing;
      std::vector<Lanes> work(static_cast<std::size_t>(work_lanes()));
      if (use.within_row) return smooth_.run(response_.data(), response_.data(), work.data(), nothing);
      Lanes* const copies = work.data() + smooth_.work_lanes();
      for (index_t i = 0; i < size; ++i) copies[i] = load_factors<Lanes, Lanes>(&response_[i]);
      smooth_.run(copies, copies, work.data(), nothing);
      for (index_t i = 0; i < size; ++i) response_[i] = {copies[i].re[0], copies[i].im[0]};
    });
  }

  index_t n_;
  int points_in_lanes_;
  smooth_fft<Real> smooth_;
  std::vector<complex<Real>> chirp_, response_;
};

}  // namespace phasor::detail
