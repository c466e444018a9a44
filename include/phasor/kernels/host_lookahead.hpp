// Lets the host's memory work while it computes. A tile's passes read and write arrays in short bursts, and its
// transforms touch none, so a core would wait for one and then the other. Instead each pass says what it will need for
// the next tile, and the transforms fetch that as they go.
#pragma once
#include <phasor/core/host_prefetch.hpp>
#include <phasor/kernels/host_staging.hpp>

namespace phasor::detail {

// A pass is expected to go on where it stops, and for as long again.
class lookahead {
 public:
  prefetch_queue queue;

  // The tile's own buffers are in the cache already.
  lookahead(const std::byte* tile, std::size_t bytes)
      : tile_{reinterpret_cast<std::uintptr_t>(tile)}, tile_bytes_{bytes} {}

  template <class Destination, class Source>
  void follow(const Destination& to, const Source& source, element_range range) {
    const auto first = position_of_element(range.begin, to.extents);
    const auto last = position_of_element(range.end - 1, to.extents);
    elements_ = range.end - range.begin;
    to.arrays.apply([&](const auto&... array) { (this->follow_array(array, first, last), ...); });
    follow_reads(*this, source, first, last);
  }

  template <class T, int Rank, int R>
  void follow_array(const strided<T, Rank>& array, const coords<R>& first, const coords<R>& last) {
    constexpr index_t size = sizeof(T), piece = prefetch_queue::piece_bytes;
    const index_t begin = array.origin + dot(first, array.strides), end = array.origin + dot(last, array.strides) + 1;
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(array.data) + begin * size;
    if (address - tile_ < tile_bytes_) return;
    if (end - begin <= sparsest * elements_) {
      queue.push({address + (end - begin) * size, piece, (end - begin) * size / piece});
    } else if constexpr (Rank > 1) {
      const index_t bytes = lies_across(array) ? (last[-2] + 1 - first[-2]) * size : 0;
      for (index_t offset = 0; offset < bytes; offset += piece)
        queue.push({address + bytes + offset + prefetch_queue::line_bytes - 1, array.strides[-1] * size,
                    last[-1] + 1 - first[-1]});
    }
  }

 private:
  static constexpr index_t sparsest = 8;  // as one of so many interleaved channels
  std::uintptr_t tile_;
  std::size_t tile_bytes_;
  index_t elements_ = 0;
};

// Follows the arrays that e reads for its elements from `first` to `last`, as far as it is plain which those are.
template <class E, int R>
void follow_reads(lookahead& ahead, const E& e, const coords<R>& first, const coords<R>& last) {
  if constexpr (is_array<E>) {
    ahead.follow_array(e.memory, first, last);
  } else if constexpr (is_elementwise<E>) {
    for_each_operand(e, [&](const auto& from) { follow_reads(ahead, from, first, last); });
  } else if constexpr (is_index_view<E>) {
    if (e.map.covers(first) && e.map.covers(last))
      follow_reads(ahead, item<0>(e.operands), e.map.source(first), e.map.source(last));
  }
}

}  // namespace phasor::detail
