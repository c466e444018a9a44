// The fused kernel: each group takes a run of consecutive rows, evaluates them and hands them to a sink.
//
// A sink has
//   shared_bytes                            what each group needs to carry state between rows
//   halo()                                  how many rows before a run must be evaluated again to rebuild that state
//   take(row, state, part, first, owned)    `first`: no earlier row counts; `owned`: this group writes the row
#pragma once
#include <phasor/expr/axis_maps.hpp>
#include <phasor/kernels/destination.hpp>
#include <phasor/kernels/prefetch.hpp>

namespace phasor::detail {

template <class Destination>
struct store_sink {
  static constexpr int shared_bytes = 0;
  Destination to;

  index_t halo() const { return 0; }

  template <class Row, class V, class Layout>
  PHASOR_DETAIL_DEVICE void take(const Row& row, std::byte* /*state*/, const Layout& layout,
                                 const fragment<V, Layout>& part, bool /*first*/, bool owned) const {
    if (owned) to.store(row.start, layout, part);
  }
};

struct block_shape {
  int groups, threads, shared_bytes;
};

template <class Design, class Layout, int Rank, class Source, class Sink>
struct row_kernel {
  using design = Design;
  using point = complex<typename Design::real>;
  static constexpr int block_threads = Design::block_threads, blocks_per_sm = Design::blocks_per_sm;

  // Shared memory: perhaps the twiddles, then each group's sink state, then each group's exchange buffer.
  static constexpr int shared_twiddles = Design::shares_twiddles ? Design::twiddle_count : 0;
  static constexpr int twiddle_bytes = ceil_div<int>(shared_twiddles * sizeof(point), 128) * 128;
  static constexpr int state_bytes = ceil_div(Sink::shared_bytes, 16) * 16;

  static constexpr block_shape shape_with(int groups) {
    return {groups, Design::within_warp ? groups / greater(Design::groups_per_warp, 1) * warp_size : block_threads,
            twiddle_bytes + groups * (state_bytes + Design::exchange_size * static_cast<int>(sizeof(point)))};
  }

  // Where shared memory is short, a block of separate warps has fewer of them.
  static constexpr block_shape shape_within(int shared_bytes) {
    int groups = Design::groups_per_block;
    while (Design::within_warp && groups > Design::groups_per_warp && shape_with(groups).shared_bytes > shared_bytes)
      groups /= 2;
    return shape_with(groups);
  }

  Source source;
  Sink sink;
  coords<Rank> extents;
  index_t rows;
  int halo;
  int run = 1;  // rows per group
  const point* twiddles = nullptr;
  block_shape per_block{};

  index_t blocks() const { return ceil_div<index_t>(ceil_div<index_t>(rows, run), per_block.groups); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int groups = Design::within_warp ? per_block.groups : Design::groups_per_block;
    std::byte* const states = block.shared() + twiddle_bytes;
    auto* const exchanges = reinterpret_cast<point*>(states + groups * state_bytes);
    group<Design, Block> g{block, block.thread(), exchanges, twiddles};
    if constexpr (Design::shares_twiddles) {
      auto* const table = reinterpret_cast<point*>(block.shared());
      for (int i = block.thread(); i < shared_twiddles; i += per_block.threads) table[i] = twiddles[i];
      block.sync(call_site{});
      g.twiddles = table;
    }

    int in_block = 0;
    if constexpr (Design::within_warp) {
      const int warp = block.thread() / warp_size, lane = block.thread() % warp_size;
      if (lane >= Design::groups_per_warp * Design::threads) return;  // too few lanes are left for another group
      in_block = warp * Design::groups_per_warp + lane / Design::threads;
      g.thread = lane % Design::threads;
    } else if constexpr (Design::columns > 1) {
      in_block = block.thread() % Design::columns;
      g.thread = block.thread() / Design::columns;
    }
    g.exchange += in_block * Design::exchange_size;
    walk(g, states + in_block * state_bytes, (block.index() * groups + in_block) * run);
  }

 private:
  // Columns are taken in the order in which they lie in memory, unless the sink needs them in their own.
  static constexpr bool reorders = Design::axis < -2 && Design::axis >= -Rank && Sink::shared_bytes == 0;

  // Only a sink with state has runs that are long enough.
  static constexpr bool prefetches = Design::prefetches && Sink::shared_bytes > 0;

  PHASOR_DETAIL_DEVICE coords<Rank> locate(index_t row) const {
    if constexpr (reorders) {
      const swap_map<Design::axis, -2> order{};
      return order.source(row_start(row, order.source(extents)));
    } else {
      return row_start(row, extents);
    }
  }

  // Every group makes the same number of steps, to keep a warp together. Steps before the first row or after the last
  // repeat that row and write nothing.
  template <class Group>
  PHASOR_DETAIL_DEVICE void walk(const Group& g, std::byte* state, index_t begin) const {
    const int first_step = -static_cast<int>(lesser<index_t>(halo, begin));
    const int last_step = opaque(static_cast<int>(clamped<index_t>(rows - 1 - begin, -halo - 1, run)));
    coords<Rank> start = locate(lesser(begin + first_step, rows - 1));
    const row_context<Group, Rank> row{g, start};
    const Layout layout = layout_for<Layout>::make(g.thread, extents[-1]);
    PHASOR_DETAIL_ROLLED
    for (int step = -halo; step < run; ++step) {
      const bool moves_on = step >= first_step && step < last_step;
      if constexpr (prefetches) {
        coords<Rank> next = start;
        next_row(next, extents);
        if (moves_on) prefetch(source, g, next, layout.extent());
      }
      sink.take(row, state, layout, fetch(source, row, layout), step <= first_step, step >= 0 && step <= last_step);
      if (!moves_on) continue;
      if constexpr (reorders) start = locate(begin + step + 1);
      else next_row(start, extents);
    }
  }
};

}  // namespace phasor::detail
