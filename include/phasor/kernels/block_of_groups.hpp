// How a block is divided into groups. Its shared memory starts with the twiddles, if the design shares them.
#pragma once
#include <phasor/fft/group.hpp>

namespace phasor::detail {

// Few distinct sizes, and the groups of a warp start in different banks.
constexpr index_t padded_slot_bytes(index_t bytes) { return bytes <= 64 ? bytes : (bytes + 63) / 128 * 128 + 64; }

struct block_shape {
  int groups, threads, shared_bytes;
};

template <class Design>
struct block_of_groups {
  using point = complex<typename Design::real>;
  static constexpr int shared_twiddles = Design::shares_twiddles ? Design::twiddle_count : 0;
  static constexpr int twiddle_bytes = ceil_div<int>(shared_twiddles * sizeof(point), 128) * 128;
  static constexpr int exchange_bytes = Design::exchange_size * static_cast<int>(sizeof(point));

  // Larger slots would leave a multiprocessor too few warps, and go to global memory.
  static constexpr int most_shared_slot_bytes = greater(16 << 10, 4 * exchange_bytes);

  // Each group has `own_bytes` beside its exchange buffer.
  static constexpr block_shape shape_with(int groups, int own_bytes) {
    return {groups,
            Design::within_warp ? groups / greater(Design::groups_per_warp, 1) * warp_size : Design::block_threads,
            twiddle_bytes + groups * (own_bytes + exchange_bytes)};
  }

  // Numbers those threads of a block of warp designs that are in a group.
  PHASOR_DETAIL_DEVICE static unsigned member(unsigned thread) {
    return thread - thread / warp_size * (warp_size - Design::groups_per_warp * Design::threads);
  }

  // Turns g from the whole block into this thread's group, and gives that group's number. A thread that gets -1 is in
  // none, since too few lanes are left for another, and must exit.
  template <class Block>
  PHASOR_DETAIL_DEVICE static int join(group<Design, Block>& g, [[maybe_unused]] int block_threads) {
    const Block& block = g.block;
    if constexpr (Design::shares_twiddles) {
      auto* const table = reinterpret_cast<point*>(block.shared());
      copy_twiddles(table, g.twiddles, block.thread(), block_threads);
      block.sync(call_site{});
      g.twiddles = table;
    }

    int in_block = 0;
    if constexpr (Design::within_warp) {
      const auto thread = static_cast<unsigned>(block.thread());
      if (thread % warp_size >= Design::groups_per_warp * Design::threads) return -1;
      in_block = static_cast<int>(member(thread) / Design::threads);
      g.thread = static_cast<int>(member(thread) % Design::threads);
    } else if constexpr (Design::columns > 1) {
      in_block = block.thread() % Design::columns;
      g.thread = block.thread() / Design::columns;
    }
    g.exchange += in_block * Design::exchange_size;
    return in_block;
  }

 private:
  // A few loads are in flight at once, as a block may have only two rows to spread their latency over.
  PHASOR_DETAIL_DEVICE static void copy_twiddles(point* to, const point* from, int thread, int threads) {
    constexpr int batch = lesser(ceil_div(shared_twiddles, Design::block_threads), 4);
    PHASOR_DETAIL_ROLLED
    for (int first = thread; first < shared_twiddles; first += batch * threads) {
      point held[batch]{};
      PHASOR_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k)
        if (first + k * threads < shared_twiddles) held[k] = from[first + k * threads];
      PHASOR_DETAIL_UNROLL
      for (int k = 0; k < batch; ++k)
        if (first + k * threads < shared_twiddles) to[first + k * threads] = held[k];
    }
  }
};

}  // namespace phasor::detail
