// The fused kernel for a formula that looks at other frames. It runs a time_program in one of two ways, with the same
// instructions and so with the same results:
//   on the chip   A block takes a run of one signal's frames, one for each group at a time. The windows are in shared
//                 memory, and barriers lie between the steps.
//   in phases     Many blocks share a long span of each signal. The windows are in scratch, and each step is a launch.
#pragma once
#include <phasor/kernels/overlap_add_sink.hpp>
#include <phasor/kernels/row_kernel.hpp>
#include <phasor/kernels/time_program.hpp>

namespace phasor::detail {

// For a stage whose result is a recurrence's last state, which the recurrence writes itself.
struct no_sink {
  static constexpr const char* name = "store";
};

// Each frame finishes a hop of samples, as the sum of its own and those of the frames before it in the window.
template <class Epilogue, class Destination>
struct window_sum_sink {
  static constexpr const char* name = "overlap-add";
  static constexpr int rank = Destination::rank, together = 4;
  Epilogue after;
  Destination to;
  int halo;

  PHASOR_DETAIL_INLINE const Epilogue& epilogue() const { return after; }

  template <class Row, class Sum, class V = typename Sum::value_type>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const Sum& sum, std::byte* /*state*/,
                                       const run_step& step) const {
    if (!step.is_owned()) return;
    const overlap_geometry& geometry = sum.geometry;
    const auto& frames = item<0>(sum.operands).memory;
    const int thread = row.group.thread, threads = row.group.threads;
    coords<rank> start = leading<rank>(row.start);
    start[-1] = geometry.first_finished_by(row.start[-2]);
    const index_t count = geometry.first_finished_by(row.start[-2] + 1) - start[-1];
    const auto finish = [&](index_t i, const V& value) {
      const summed_position<rank, V> position{along_row(start, i), value};
      to.store(position, after.at(position));
    };

    const bool is_whole_hop = count == geometry.hop && start[-1] + geometry.offset == row.start[-2] * geometry.hop;
    if (!is_whole_hop || geometry.hop > geometry.width || !frames.has_unit_stride() ||
        !sum.is_interior(start, static_cast<int>(count))) {
      PHASOR_DETAIL_ROLLED
      for (index_t i = thread; i < count; i += threads) finish(i, sum.at(along_row(start, i)));
      return;
    }

    const auto hop = static_cast<int>(count), width = static_cast<int>(geometry.width);
    const auto* const own = frames.address(row.start);
    PHASOR_DETAIL_ROLLED
    for (int first = thread; first < hop; first += together * threads) {
      V sums[together]{};
      PHASOR_DETAIL_ROLLED
      for (int back = halo; back >= 0; --back) {
        const auto* const terms = own + first + back * (hop - frames.strides[-2]);
        const int left = lesser(hop, width - back * hop) - first;
        PHASOR_DETAIL_UNROLL
        for (int i = 0; i < together; ++i)
          if (i * threads < left) sums[i] = sums[i] + terms[i * threads];
      }
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < together; ++i)
        if (first + i * threads < hop) finish(first + i * threads, sums[i]);
    }
  }
};

// What one launch does: `parts` blocks for each of some signals.
struct time_launch {
  static constexpr int every_phase = -1, sliding = 0;  // the steps follow from 1, and last the root
  index_t first_signal, signals, parts;
  time_span span;
  index_t run;  // frames for each block on the chip; in phases, for each span
  int phase = every_phase;
};

template <class Design, int Rank, class Program, class Sink>
struct time_kernel {
  using design = Design;
  using layout = block_of_groups<Design>;
  using point = complex<typename Design::real>;
  static constexpr bool has_sink = !std::is_same_v<Sink, no_sink>;

  // Twice the row kernel's groups may share a halo.
  static constexpr int most_groups = Design::within_warp ? 2 * Design::groups_per_block : 1;
  static constexpr int block_threads = layout::shape_with(most_groups, 0).threads;
  static constexpr int blocks_per_sm = greater(Design::blocks_per_sm * Design::block_threads / block_threads, 1);

  Program program;
  Sink sink;
  coords<Rank> extents;
  index_t slot_bytes;  // for each group, where a loop over channels needs them
  time_span whole{};
  time_launch work{};
  index_t most_blocks = INT32_MAX, signal_bytes = 0;
  bool slides = false;
  const point* twiddles = nullptr;
  block_shape per_block{};
  std::byte *windows = nullptr, *spilled = nullptr;  // where the windows and the slots are, if not in shared memory

  index_t blocks() const { return lesser(work.signals * work.parts, most_blocks); }
  std::size_t spilled_bytes() const { return static_cast<std::size_t>(most_blocks * per_block.groups * slot_bytes); }

  // Shared memory: the twiddles, the windows, each group's slots, and each group's exchange buffer.
  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    std::byte* const on_chip = block.shared() + layout::twiddle_bytes;
    std::byte* const shared_slots = on_chip + (windows ? 0 : signal_bytes);
    auto* const exchanges = reinterpret_cast<point*>(shared_slots + (spilled ? 0 : per_block.groups * slot_bytes));
    group<Design, Block> g{block, block.thread(), exchanges, twiddles};
    const int in_block = layout::join(g, per_block.threads);
    if (in_block < 0) return;
    std::byte* const slots =
        (spilled ? spilled + block.index() * per_block.groups * slot_bytes : shared_slots) + in_block * slot_bytes;

    PHASOR_DETAIL_ROLLED
    for (index_t job = block.index(); job < work.signals * work.parts; job += block.count()) {
      const index_t signal = job / work.parts, part = job - signal * work.parts;
      const crew<group<Design, Block>, Rank> all{g,
                                                 in_block,
                                                 per_block.groups,
                                                 windows ? part : 0,
                                                 windows ? work.parts : 1,
                                                 start_of(work.first_signal + signal),
                                                 slots};
      const index_t begin = work.span.begin + (windows ? 0 : part * work.run);
      const index_t end = lesser(begin + work.run, work.span.end), stride = windows ? work.run : per_block.groups;
      PHASOR_DETAIL_ROLLED
      for (index_t time = begin; time < end; time += stride)
        run_round(all, {windows ? windows + signal * signal_bytes : on_chip,
                        {time, lesser(time + stride, end)},
                        {time - stride, time},
                        time == (windows ? whole.begin : begin)});
    }
  }

 private:
  PHASOR_DETAIL_DEVICE coords<Rank> start_of(index_t signal) const {
    coords<Rank> signals = extents;
    signals[-2] = 1;
    return Rank > 2 ? row_start(signal, signals) : coords<Rank>{};
  }

  template <class Crew>
  PHASOR_DETAIL_DEVICE void run_round(const Crew& all, const time_round& round) const {
    const auto& block = all.group.block;
    int phase = time_launch::sliding;
    const auto is_due = [&] { return work.phase == phase++ || work.phase == time_launch::every_phase; };

    if (is_due() && slides && !round.is_first) {
      program.for_each_step([&](const auto& step) { Program::slide(step.window, all, round); });
      block.sync({});
    }
    program.for_each_step([&](const auto& step) {
      if (!is_due()) return;
      program.fill(step, all, round);
      block.sync({});
    });
    if constexpr (has_sink) {
      if (!is_due()) return;
      const auto root = program.with_windows(program.root, round);
      const time_span frames = round.span.within(extents[-2]);
      all.for_each_frame(frames, [&](const auto& row, index_t frame) {
        sink(row, root, nullptr, run_step{0, 0, frame < frames.end ? 0 : -1});
      });
      block.sync({});
    }
  }
};

}  // namespace phasor::detail
