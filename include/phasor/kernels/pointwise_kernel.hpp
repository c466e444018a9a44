// The kernel for expressions without a fused transform.
#pragma once
#include <phasor/fft/design.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/fragments.hpp>
#include <phasor/kernels/overlap.hpp>
#include <phasor/kernels/packets.hpp>

namespace phasor::detail {

// Elements [begin, end) of a destination, counted in C order.
struct element_range {
  index_t begin, end;
};

// Rows are cut into chunks of `width` elements, so that positions are worked out once per chunk. A row's last
// chunk may have up to `slack` more.
template <int Rank>
class chunking {
 public:
  struct chunk {
    coords<Rank> start;
    int count;
  };

  chunking(const coords<Rank>& extents, element_range range, int width, int slack = 0)
      : range_{range}, width_{width}, per_row_{ceil_div<index_t>(greater<index_t>(extents[-1] - slack, 1), width)} {
    const auto chunk_of = [&](index_t element) {
      return element / extents[-1] * per_row_ + lesser(element % extents[-1] / width, per_row_ - 1);
    };
    first_ = chunk_of(range.begin);
    size_ = chunk_of(range.end - 1) + 1 - first_;
  }

  PHASOR_DETAIL_INLINE index_t size() const { return size_; }

  PHASOR_DETAIL_INLINE chunk get(index_t index, const coords<Rank>& extents) const {
    const index_t row = (first_ + index) / per_row_, nth = first_ + index - row * per_row_;
    const index_t begin = greater(nth * width_, range_.begin - row * extents[-1]);
    const index_t end = lesser(nth + 1 == per_row_ ? extents[-1] : (nth + 1) * width_, range_.end - row * extents[-1]);
    return {along_row(row_start(row, extents), begin), static_cast<int>(end - begin)};
  }

 private:
  element_range range_;
  int width_;
  index_t per_row_, first_, size_;
};

// `lanes` adjacent threads share a chunk: a warp for long rows, fewer for short ones.
struct chunk_layout {
  static constexpr int width = 1, slots = 8;
  int thread, lanes;

  PHASOR_DETAIL_DEVICE bool owns(int /*slot*/) const { return true; }
  PHASOR_DETAIL_DEVICE place position(int slot) const { return {thread + slot * lanes, 0}; }
};

inline int lane_bits_for(index_t row_length) {
  int bits = 0;
  while ((1 << bits) < warp_size && (chunk_layout::slots << bits) < row_length) ++bits;
  return bits;
}

// A chunk's positions within a frame that may cover only part of it.
struct frame_layout : chunk_layout {
  int shift, frame_width;

  PHASOR_DETAIL_DEVICE int extent() const { return frame_width; }
  PHASOR_DETAIL_DEVICE int index(int slot) const { return chunk_layout::position(slot).base + shift; }
  PHASOR_DETAIL_DEVICE bool owns(int slot) const { return 0 <= index(slot) && index(slot) < frame_width; }
  PHASOR_DETAIL_DEVICE place position(int slot) const { return {clamped(index(slot), 0, frame_width - 1), 0}; }
};

template <class E, int Rank>
PHASOR_DETAIL_DEVICE auto load_chunk(const E& e, const coords<Rank>& start, const clipped<chunk_layout>& layout) {
  return load_fragment(e, start, layout);
}

template <class V, int SumRank, class Envelope, class Frames, int Rank>
PHASOR_DETAIL_DEVICE auto load_chunk(const overlap_add_evaluator<V, SumRank, Envelope, Frames>& e,
                                     const coords<Rank>& start, const clipped<chunk_layout>& layout) {
  if (!e.is_interior(start, layout.count)) return load_each(e, start, layout);
  fragment<V, clipped<chunk_layout>> sums{};
  e.for_each_frame(start, layout.count, [&](const coords<Rank + 1>& frame, int shift) {
    const frame_layout in_frame{layout, shift, static_cast<int>(e.geometry.width)};
    const auto terms = load_fragment(item<0>(e.operands), frame, in_frame);
    for_each_owned(in_frame, [&](int slot, place /*position*/) { sums[slot] = sums[slot] + terms[slot]; });
  });
  return sums;
}

template <class Destination, class Source>
struct pointwise_kernel {
  static constexpr int block_threads = 256, blocks_per_sm = 1, rank = Destination::rank;
  static constexpr int width = packet_width<Destination, Source>;
  Destination to;
  Source source;
  int lane_bits;
  bool takes_packets;
  chunking<rank> chunks;
  int rounds = 1;  // chunks for each thread

  // A spectrum is one bin longer than a power of two, and that bin should not cost a chunk of its own.
  pointwise_kernel(const Destination& destination, const Source& from, element_range range)
      : to{with_merged_axes(destination, from)},
        source{from},
        lane_bits{lane_bits_for(to.extents[-1] - 1)},
        takes_packets{rows_are_packets<width>(to, from)},
        chunks{to.extents, range, chunk_layout::slots << lane_bits, 1 << lane_bits} {}

  index_t blocks() const { return ceil_div<index_t>(chunks.size(), (block_threads >> lane_bits) * rounds); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int chunks_per_block = block_threads >> lane_bits, whole = chunk_layout::slots << lane_bits;
    PHASOR_DETAIL_ROLLED
    for (index_t index = block.index() * chunks_per_block + (block.thread() >> lane_bits); index < chunks.size();
         index += block.count() * chunks_per_block) {
      const auto [start, count] = chunks.get(index, to.extents);
      const auto lanes = unhoisted(chunk_layout{block.thread() & ((1 << lane_bits) - 1), 1 << lane_bits});
      if (width > 1 && takes_packets && count >= whole && start[-1] % width == 0) {
        move_packets(start, lanes);
      } else {
        const clipped<chunk_layout> layout{lanes, lesser(count, whole)};
        to.store(start, layout, load_chunk(source, start, layout));
      }
      if (const int extra = whole + lanes.thread; extra < count)
        to.store(along_row(start, extra), source.at(along_row(start, extra)));
    }
  }

 private:
  PHASOR_DETAIL_DEVICE void move_packets([[maybe_unused]] const coords<rank>& start,
                                         [[maybe_unused]] const chunk_layout& lanes) const {
    if constexpr (width > 1) {
      constexpr int count = chunk_layout::slots / width;
      const auto position = [&](int nth) { return along_row(start, lanes.position(nth).base * width); };
      packet<typename Source::value_type, width> values[count];
      PHASOR_DETAIL_UNROLL
      for (int nth = 0; nth < count; ++nth) values[nth] = packet_at<width>(source, position(nth));
      to.for_each_array([&](const auto& array, auto pick) {
        PHASOR_DETAIL_UNROLL
        for (int nth = 0; nth < count; ++nth)
          store_packet<width>(array.address(position(nth)), [&](int i) { return pick(values[nth].values[i]); });
      });
    }
  }
};

}  // namespace phasor::detail
