// A cascade of second-order sections as a parallel scan.
//
// A thread holds a part: consecutive samples of one row, in registers. For each section in turn, it finds the state
// that its part would leave if it started from rest. The block scans those, which gives each part its true start, and
// the thread then filters its part from there. A block's parts are a tile, and a block goes through a segment of tiles.
//
// If the rows are too few to fill the GPU, each has several segments, and there are three launches: for the state that
// each segment would leave, for the scan of those, and for the values. The input is then read twice.
#pragma once
#include <phasor/fft/group.hpp>
#include <phasor/kernels/biquad.hpp>
#include <phasor/kernels/density.hpp>

namespace phasor::detail {

inline constexpr int warp_bits = 5, longest_part = 32, jump_levels = 60;

// What becomes of a section's state over some samples without input.
template <class Real>
struct alignas(16) state_jump {
  Real u_to_u, v_to_u, u_to_v, v_to_v;

  template <class V>
  PHASOR_DETAIL_INLINE section_state<V> operator()(const section_state<V>& from, const section_state<V>& plus) const {
    return {plus.u + from.u * u_to_u + from.v * v_to_u, plus.v + from.u * u_to_v + from.v * v_to_v};
  }
};

template <class Real>
struct section_jumps {
  struct alignas(16) two_states {
    section_state<Real> now, next;
  };
  two_states impulse[longest_part / 2];  // the states that follow a unit input
  state_jump<Real> over[jump_levels];    // over[k] spans 2^k samples
};

constexpr int ceil_log2(index_t x) { return x <= 1 ? 0 : 1 + ceil_log2(ceil_div<index_t>(x, 2)); }

// The state before this thread's part, given what its part leaves from rest. Adjacent threads take the same part of
// 2^row_bits rows, and only those of the first part use `first`. over[k] spans 2^k parts.
template <class Block, class V, class Real>
PHASOR_DETAIL_DEVICE section_state<V> scan_parts(const Block& block, section_state<V> left,
                                                 const section_state<V>& first, const state_jump<Real>* over,
                                                 int row_bits, section_state<V>* of_warps) {
  const int rows = 1 << row_bits, lane = block.thread() % warp_size, warp = block.thread() / warp_size;
  const auto from_below = [&](int lanes) { return block.shuffle(left, (lane - lanes) & (warp_size - 1)); };
  if (block.thread() < rows) left = over[0](first, left);
  PHASOR_DETAIL_UNROLL
  for (int k = 0; k < warp_bits; ++k)
    if (const section_state<V> earlier = from_below(rows << k); lane >= rows << k) left = over[k](earlier, left);
  const section_state<V> within_warp = from_below(rows);

  of_warps += lane & (rows - 1);
  if (lane >= warp_size - rows) of_warps[warp * rows] = left;
  block.sync({});
  section_state<V> entering{};
  const state_jump<Real> over_warp = over[warp_bits - row_bits];
  PHASOR_DETAIL_ROLLED
  for (int earlier = 0; earlier < warp; ++earlier) entering = over_warp(entering, of_warps[earlier * rows]);
  PHASOR_DETAIL_UNROLL
  for (int k = 0; k < warp_bits; ++k)
    if (lane & rows << k) entering = over[k](entering, {});
  if (lane < rows) return warp == 0 ? first : entering;
  return {entering.u + within_warp.u, entering.v + within_warp.v};
}

// The second launch, with a segment as each thread's part. In `to`, [rows, sections, segments], it finds the initial
// state followed by what each segment but the last leaves from rest, and leaves the state at the start of each.
template <class V>
struct segment_scan_kernel {
  using Real = precision_t<V>;
  using state = section_state<V>;
  static constexpr const char* name = "scan";
  static constexpr int block_threads = 1024, blocks_per_sm = 1, rank = 3;

  destination<rank, state> to;
  const section_jumps<Real>* jumps;
  const state_jump<Real>* couplings;  // [jump_levels, to section, from section]
  int segment_bits;
  index_t length = to.extents[2];
  int row_bits = clamped(ceil_log2(block_threads) - ceil_log2(length), 0, warp_bits);

  index_t blocks() const { return ceil_div(to.extents[0], index_t{1} << row_bits); }
  int shared_bytes() const { return static_cast<int>(sizeof(state)) * block_threads / warp_size << row_bits; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const index_t row = (block.index() << row_bits) + (block.thread() & ((1 << row_bits) - 1));
    const index_t segment = block.thread() >> row_bits, sections = to.extents[1];
    const bool exists = row < to.extents[0] && segment < length;
    const auto own = [&](index_t section) { return item<0>(to.arrays).address(coords<rank>{{row, section, segment}}); };
    PHASOR_DETAIL_ROLLED
    for (index_t section = 0; section < sections; ++section) {
      const state first = exists && segment == 0 ? *own(section) : state{};
      state left{};
      if (exists && segment + 1 < length) {
        left = own(section)[1];
        // As the earlier sections ring on, they feed this one.
        for (index_t from = 0; from < section; ++from)
          left = couplings[(segment_bits * sections + section) * sections + from](*own(from), left);
      }
      const state start = scan_parts(block, left, first, jumps[section].over + segment_bits, row_bits,
                                     reinterpret_cast<state*>(block.shared()));
      if (exists) *own(section) = start;
      block.sync({});
    }
  }
};

// The first launch if it `finds_totals`, and the last.
template <class Job>
struct cascade_kernel : Job {
  using V = typename Job::value_type;
  using Real = precision_t<V>;
  using state = section_state<V>;
  using Job::rank;
  using Job::section_count;
  using Job::to;
  static constexpr const char* name = "iir_filter";
  static constexpr int block_threads = 128, blocks_per_sm = 4, warps = block_threads / warp_size;
  static constexpr int held = longest_part * sizeof(float) / sizeof(V), held_bits = ceil_log2(held);
  static constexpr int tile_bits = ceil_log2(block_threads * held);
  static constexpr int pitch = held + 1;  // of the parts in shared memory: odd, to keep clear of bank conflicts

  const section_jumps<Real>* jumps;
  index_t length;
  bool reads_across, writes_across;  // adjacent rows lie closer in memory than adjacent samples
  int row_bits;                      // a block has 2^row_bits adjacent rows
  int segment_bits;
  coords<rank> grid;  // the blocks' rows, and the segments
  index_t grid_rows;
  strided<state, rank + 1> starts{};
  bool finds_totals = false;

  cascade_kernel(const Job& job, const section_jumps<Real>* tables, bool may_split)
      : Job{job},
        jumps{tables},
        length{to.extents[-1]},
        reads_across{densest_axes(&job.source(), probe_within(to.extents)) == axis_bit(-2)},
        writes_across{densest_axes(to) == axis_bit(-2)},
        row_bits{reads_across || writes_across ? warp_bits : clamped(tile_bits - ceil_log2(length), 0, warp_bits)},
        grid{to.extents} {
    row_bits = lesser(row_bits, ceil_log2(to.extents[-2]));
    while (shared_bytes() > 44 << 10) --row_bits;
    grid[-2] = ceil_div(grid[-2], index_t{1} << row_bits);
    grid_rows = row_count(grid);

    // The cuts depend on the arrays alone, so every GPU gives the same bits.
    constexpr index_t enough_blocks = 256, wanted_blocks = 4096, most = segment_scan_kernel<V>::block_threads;
    const index_t wanted = may_split && grid_rows < enough_blocks ? wanted_blocks / grid_rows : 1;
    segment_bits = greater(ceil_log2(ceil_div(length, lesser(wanted, most))), tile_bits - row_bits);
    grid[-1] = greater<index_t>(ceil_div(length, index_t{1} << segment_bits), 1);
  }

  PHASOR_DETAIL_INLINE index_t blocks() const { return grid_rows * grid[-1]; }
  int shared_bytes() const {
    return static_cast<int>(sizeof(V) * block_threads * pitch +
                            (sizeof(state) * (2 * warps + section_count) << row_bits));
  }

  // Threads past the last row repeat it and write nothing, which keeps the block together.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const int in_block = block.thread() & ((1 << row_bits) - 1), part = block.thread() >> row_bits;
    const int parts = block_threads >> row_bits;
    state* const carried = reinterpret_cast<state*>(staged(block) + block_threads * pitch) + in_block;
    PHASOR_DETAIL_ROLLED
    for (index_t index = block.index(); index < blocks(); index += block.count()) {
      coords<rank> corner = position_of_element(index, grid);
      const index_t segment = corner[-1];
      corner[-2] <<= row_bits;
      corner[-1] = 0;
      const bool exists = corner[-2] + in_block < to.extents[-2];
      coords<rank> row = corner;
      row[-2] = lesser(corner[-2] + in_block, to.extents[-2] - 1);
      const auto start_of = [&](int section) { return starts.address(Job::in_state(row, section, segment)); };

      PHASOR_DETAIL_ROLLED
      for (int section = part; section < section_count; section += parts) {
        const state known = starts.data && !finds_totals ? *start_of(section) : this->start(row, section);
        carried[section << row_bits] = finds_totals ? state{} : known;
        if (finds_totals && segment == 0 && exists) *start_of(section) = known;
      }
      corner[-1] = segment << segment_bits;
      const index_t end = lesser(corner[-1] + (index_t{1} << segment_bits), length);
      do {
        // The samples from this thread's first to the row's end, if the thread has that end and its state is wanted.
        const index_t rest = length - corner[-1] - part * held;
        const bool finishes = this->last_state.data && exists && rest <= held && (rest > 0 || part == 0);
        filter_tile(block, corner, carried, row, finishes ? static_cast<int>(rest) : -1);
        corner[-1] += parts * held;
      } while (corner[-1] < end);
      if (finds_totals && exists)
        for (int section = part; section < section_count; section += parts)
          start_of(section)[1] = carried[section << row_bits];
    }
  }

 private:
  template <class Block>
  PHASOR_DETAIL_DEVICE static V* staged(const Block& block) {
    return reinterpret_cast<V*>(block.shared());
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void filter_tile(const Block& block, const coords<rank>& corner, state* carried,
                                        const coords<rank>& row, int rest) const {
    const bool writes = this->values().data && !finds_totals;
    const int rows = 1 << row_bits;
    V* const own = staged(block) + block.thread() * pitch;
    state* const of_warps = reinterpret_cast<state*>(staged(block) + block_threads * pitch) + section_count * rows;
    load_tile(block, corner);
    block.sync({});
    V samples[held];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < held; ++i) samples[i] = own[i];

    PHASOR_DETAIL_ROLLED
    for (int section = 0; section < section_count; ++section) {
      const section_jumps<Real>& known = jumps[section];
      state left{};
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < held; i += 2) {
        const auto after = known.impulse[(held - 1 - i) / 2];
        left.u = left.u + samples[i] * after.next.u + samples[i + 1] * after.now.u;
        left.v = left.v + samples[i] * after.next.v + samples[i + 1] * after.now.v;
      }
      // Sections take turns with two buffers, so that one barrier is enough for each.
      const state first = block.thread() < rows ? carried[section * rows] : state{};
      state now =
          scan_parts(block, left, first, known.over + held_bits, row_bits, of_warps + section % 2 * warps * rows);
      if (block.thread() >= block_threads - rows) carried[section * rows] = known.over[held_bits](now, left);

      const biquad<Real> filter = this->sections[section];
      if (rest >= 0) {
        state last = now;
        PHASOR_DETAIL_UNROLL
        for (int i = 0; i < held; ++i)
          if (V sample = samples[i]; i < rest) filter.step(last.u, last.v, sample);
        this->finish(row, section, last);
      }
      if (!writes && section + 1 == section_count) break;
      PHASOR_DETAIL_UNROLL
      for (V& sample : samples) filter.step(now.u, now.v, sample);
    }

    if (writes) {
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < held; ++i) own[i] = samples[i];
      block.sync({});
      store_tile(block, corner);
    }
    block.sync({});
  }

  // ---- Between global and shared memory. A whole tile of one row takes next to no index arithmetic.

  PHASOR_DETAIL_DEVICE bool is_whole_tile(const coords<rank>& corner) const {
    return row_bits == 0 && corner[-1] + block_threads * held <= length;
  }
  template <class Block>
  PHASOR_DETAIL_DEVICE static V& nth_staged(const Block& block, int nth) {
    return (staged(block) + block.thread() + block.thread() / held)[nth * (block_threads / held * pitch)];
  }

  // Calls f(staged value, position, whether the array has it), with adjacent threads at adjacent addresses.
  template <class Block, class F>
  PHASOR_DETAIL_DEVICE void for_each_staged(const Block& block, const coords<rank>& corner, bool across,
                                            const F& f) const {
    const int time_bits = tile_bits - row_bits;
    const auto rows = static_cast<int>(lesser<index_t>(to.extents[-2] - corner[-2], warp_size));
    const auto times = static_cast<int>(lesser<index_t>(length - corner[-1], block_threads * held));
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int nth = 0; nth < held; ++nth) {
      const int element = nth * block_threads + block.thread();
      const int row = across ? element & ((1 << row_bits) - 1) : element >> time_bits;
      const int time = across ? element >> row_bits : element & ((1 << time_bits) - 1);
      coords<rank> position = along_row(corner, time);
      position[-2] += row;
      f(staged(block)[((time >> held_bits << row_bits) + row) * pitch + (time & (held - 1))], position,
        row < rows && time < times);
    }
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void load_tile(const Block& block, const coords<rank>& corner) const {
    if (is_whole_tile(corner) && this->source().is_run(corner, block_threads * held)) {
      const auto element = this->source().run(corner);
      V loaded[held];
      PHASOR_DETAIL_UNROLL
      for (int nth = 0; nth < held; ++nth) loaded[nth] = element(place{block.thread(), nth * block_threads});
      PHASOR_DETAIL_UNROLL
      for (int nth = 0; nth < held; ++nth) nth_staged(block, nth) = loaded[nth];
    } else {
      for_each_staged(block, corner, reads_across, [&](V& value, const coords<rank>& position, bool exists) {
        value = exists ? V{this->source().at(position)} : V{};
      });
    }
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void store_tile(const Block& block, const coords<rank>& corner) const {
    if (is_whole_tile(corner)) {
      V* const first = this->values().address(along_row(corner, block.thread()));
      const index_t step = block_threads * this->values().strides[-1];
      PHASOR_DETAIL_UNROLL
      for (int nth = 0; nth < held; ++nth) first[nth * step] = nth_staged(block, nth);
    } else {
      for_each_staged(block, corner, writes_across, [&](const V& value, const coords<rank>& position, bool exists) {
        if (exists) *this->values().address(position) = value;
      });
    }
  }
};

}  // namespace phasor::detail
