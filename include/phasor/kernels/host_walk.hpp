// The chunks in which the host evaluates an array, and the order in which it takes them.
#pragma once
#include <phasor/kernels/host_blocks.hpp>
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

// In elements. A chunk has room for a vector's worth of rows of 257 bins.
inline constexpr int host_step = 8, host_chunk_size = host_step * 264;

// `count` elements of each of `rows` adjacent rows.
template <int Rank>
struct host_chunk {
  coords<Rank> start;
  int count, rows = 1;

  coords<Rank> row(int index) const {
    coords<Rank> position = start;
    if constexpr (Rank > 1) position[-2] += index;
    return position;
  }
  template <int OtherRank>
  host_chunk<OtherRank> from(const coords<OtherRank>& other_start) const {
    return {other_start, count, rows};
  }
};

template <class T, int Rank>
index_t row_pitch(const strided<T, Rank>& array) {
  if constexpr (Rank > 1) return array.strides[-2];
  else return 0;
}

template <class T, int Rank, int R>
block_of<T> block_in(const strided<T, Rank>& array, const host_chunk<R>& chunk) {
  return {array.address(chunk.start), row_pitch(array), array.strides[-1]};
}

// Whether an array's share of the chunk is one stretch of memory.
template <class T, int Rank, int R>
bool is_packed_in(const strided<T, Rank>& array, const host_chunk<R>& chunk) {
  return array.has_unit_stride() && (chunk.rows == 1 || row_pitch(array) == chunk.count);
}

// Whether it is an array's columns that are adjacent elements.
template <class T, int Rank>
bool lies_across(const strided<T, Rank>& array) {
  if constexpr (Rank > 1) return array.strides[-2] == 1 && array.strides[-1] != 0 && array.strides[-1] != 1;
  else return false;
}

// Cuts a range into whole rows, as many at a time as fit in a chunk. Long rows are cut up, and taken `band` at a time.
template <int Rank>
class chunk_walk {
 public:
  chunk_walk(const coords<Rank>& extents, element_range range, int band)
      : extents_{extents}, range_{range}, band_{band} {}

  [[gnu::noinline]] bool next(host_chunk<Rank>& chunk) {
    if (start_[-1] == end_column_) {
      if (range_.begin == range_.end) return false;
      start_rows();
    }
    chunk = {start_, static_cast<int>(lesser<index_t>(end_column_ - start_[-1], width_)), rows_};
    start_[-1] += chunk.count;
    return true;
  }

 private:
  void start_rows() {
    start_ = position_of_element(range_.begin, extents_);
    const index_t left = range_.end - range_.begin, count = lesser(left, extents_[-1] - start_[-1]);
    const auto fit = static_cast<int>(host_chunk_size / count);
    if constexpr (Rank > 1) {
      const index_t there = start_[-1] > 0 ? 1 : lesser(left / count, extents_[-2] - start_[-2]);
      const int step = fit >= widest_step ? widest_step : host_step;
      rows_ = static_cast<int>(lesser<index_t>(fit >= step ? fit - fit % step : greater(fit, band_), there));
    }
    width_ = rows_ <= fit ? host_chunk_size : host_chunk_size / rows_ / widest_step * widest_step;
    end_column_ = start_[-1] + count;
    range_.begin += rows_ * count;
  }

  static constexpr int widest_step = 16;  // floats in a vector
  coords<Rank> extents_, start_{};
  element_range range_;
  index_t end_column_ = 0;
  int band_, rows_ = 1, width_ = 0;
};

}  // namespace phasor::detail
