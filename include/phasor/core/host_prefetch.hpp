// Memory that the host will soon need, and asks for a few cache lines at a time between other work. A processor takes
// only so many requests at once, and drops the rest or waits.
#pragma once
#include <phasor/core/config.hpp>
#include <utility>

namespace phasor::detail {

class prefetch_queue {
 public:
  static constexpr index_t line_bytes = 64, piece_bytes = 2 * line_bytes;

  // `count` pieces, `step` bytes apart. They need not lie within any array, and so are not pointers.
  struct pieces {
    std::uintptr_t address;
    index_t step, count;
  };

  // The last to come is fetched first. What does not fit is not fetched.
  void push(const pieces& more) {
    if (size_ == capacity || more.count <= 0) return;
    waiting_[size_++] = current_;
    current_ = more;
  }

  template <int Count>
  PHASOR_DETAIL_HOST_INLINE void fetch_pieces() {
    if (current_.count > 0) fetch(std::make_integer_sequence<int, 2 * Count>{});
  }

  void clear() { size_ = 0, current_ = {}; }

 private:
  // Into the second-level cache, since the first is too small to keep them.
  template <int... Lines>
  PHASOR_DETAIL_HOST_INLINE void fetch(std::integer_sequence<int, Lines...> /*lines*/) {
    constexpr int fetched = sizeof...(Lines) / 2;
    const auto [address, step, count] = current_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    (__builtin_prefetch(reinterpret_cast<const void*>(address + Lines / 2 * step + Lines % 2 * line_bytes), 0, 2), ...);
    if (count > fetched) current_.address += fetched * step, current_.count -= fetched;
    else current_ = waiting_[--size_];
  }

  static constexpr int capacity = 16;
  pieces current_{}, waiting_[capacity];
  int size_ = 0;
};

}  // namespace phasor::detail
