// A group is the threads that hold one row: part of a warp, a whole block, or for a column every few threads of one.
//
// It runs on a `Block`, which is a CUDA block (exec/cuda_launch.hpp) or the test emulator's:
//   thread(), index(), count()     the thread in its block, the block in its grid, the blocks in the grid
//   shared()                       dynamic shared memory
//   sync(site), sync_warp(site)    barriers
//   shuffle(value, lane)           another lane's value
//   add_atomically(counter, n)     to an int in shared or global memory
#pragma once
#include <phasor/fft/design.hpp>
#include <phasor/fft/layout.hpp>

namespace phasor::detail {

// Names a barrier, so that the emulator can report one that threads disagree on, or leave one out.
struct call_site {
  PHASOR_DETAIL_INLINE constexpr call_site(const char* in = __builtin_FILE(), int at = __builtin_LINE())
      : file{in}, line{at} {}
  const char* file;
  int line;
};

// Combines the values of `count` adjacent lanes, of which this is number `index`, as a tree. Only lane 0 gets the
// total.
template <class Block, class V, class Combine>
PHASOR_DETAIL_DEVICE V combine_lanes(const Block& block, V value, const Combine& combine, int index, int count) {
  const int lane = block.thread() % warp_size;
  for (int distance = 1; distance < count; distance *= 2) {
    const bool paired = index + distance < count;
    const V other = block.shuffle(value, paired ? lane + distance : lane);
    if (paired) value = combine(value, other);
  }
  return value;
}

// A group's buffer is aligned only for its points, so a wider type may have to start a little way in.
template <class V, int Count, class Design, std::size_t Point = sizeof(complex<typename Design::real>)>
inline constexpr bool fits_exchange =
    sizeof(V) * Count + greater(alignof(V), Point) - Point <= Point * Design::exchange_size;

template <class Design, class Block>
struct group {
  using design = Design;
  using point = complex<typename Design::real>;
  static constexpr int threads = Design::threads;

  Block block;
  int thread;
  point* exchange;        // shared memory; whoever writes to it syncs first
  const point* twiddles;  // laid out by Design::write_twiddles

  PHASOR_DETAIL_DEVICE void sync(call_site site = {}) const {
    if constexpr (Design::within_warp) block.sync_warp(site);
    else block.sync(site);
  }

  // The buffers are spaced for points. A real value for each bin leaves room to space those rows too.
  template <class V, int Count>
  static constexpr bool staggers = sizeof(V) == 4 && Design::groups_per_warp > 1 && Count <= Design::points + 1 &&
                                   fits_exchange<V, Count + warp_size, Design>;

  template <class V, int Count>
  PHASOR_DETAIL_DEVICE V* exchange_as() const {
    static_assert(fits_exchange<V, Count, Design>);
    auto* start = reinterpret_cast<std::byte*>(exchange);
    if constexpr (staggers<V, Count>) {
      constexpr unsigned pitch = Design::exchange_size * sizeof(point) / sizeof(V) % warp_size;
      constexpr unsigned shift = banks_between_rows(threads) + warp_size - pitch;
      start += static_cast<unsigned>(block.thread()) % warp_size / threads * shift % warp_size * sizeof(V);
    }
    if constexpr (alignof(V) > alignof(point)) start += -reinterpret_cast<std::uintptr_t>(start) % alignof(V);
    return reinterpret_cast<V*>(start);
  }

  // The value from the thread that has the mirror images of this one's points, which may be this one.
  PHASOR_DETAIL_DEVICE point mirror(point value) const {
    if constexpr (Design::mirrors_in_thread) return value;
    else return block.shuffle(value, block.thread() % warp_size - thread + bin_layout<Design>{thread}.mirror_thread());
  }

  // All the threads' values combined. Each thread gets the same bits.
  template <class V, class Combine>
  PHASOR_DETAIL_DEVICE V combine_all(V value, const Combine& combine) const {
    constexpr int lanes = Design::takes_columns ? 1 : lesser(threads, warp_size), parts = threads / lanes;
    value = combine_lanes(block, value, combine, thread % lanes, lanes);
    if constexpr (Design::within_warp) {
      return block.shuffle(value, block.thread() % warp_size - thread);
    } else {
      V* const of_part = exchange_as<V, parts>();
      sync();
      if (thread % lanes == 0) of_part[thread / lanes] = value;
      sync();
      value = of_part[0];
      for (int part = 1; part < parts; ++part) value = combine(value, of_part[part]);
      return value;
    }
  }

  // Lays a row out in memory, in order, once the group has finished with what was there.
  template <class V, class Layout>
  PHASOR_DETAIL_DEVICE void write_row(V* row, const fragment<V, Layout>& part) const {
    sync();
    for_each_owned(Layout{thread}, [&](int slot, place position) { *position.in(row) = part[slot]; });
  }

  // The same in the exchange buffer, for the next pass of a transform.
  template <class V, class Layout>
  PHASOR_DETAIL_DEVICE void exchange_row(const fragment<V, Layout>& part) const {
    write_row(exchange_as<V, Layout::size>(), part);
    sync();
  }
};

}  // namespace phasor::detail
