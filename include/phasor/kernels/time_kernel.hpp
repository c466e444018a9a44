// The fused kernel for a formula that looks at other frames. It runs a time_program in one of two ways, with the same
// instructions and so with the same results:
//   on the chip   A block takes a run of one signal's frames, one for each group at a time. The windows are in shared
//                 memory, or if they spill in the block's own scratch, and barriers lie between the steps.
//   in phases     Many blocks share a long span of each signal. The windows are in scratch, and each step is a launch.
#pragma once
#include <phasor/kernels/overlap_add_sink.hpp>
#include <phasor/kernels/row_kernel.hpp>
#include <phasor/kernels/store_sinks.hpp>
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
  static constexpr int rank = Destination::rank;
  Epilogue after;
  Destination to;
  int halo;
  time_span interior;  // frames that finish a whole hop, with nothing carried and no envelope to correct

  window_sum_sink(const overlap_geometry& geometry, const Epilogue& epilogue, const Destination& destination)
      : after{epilogue},
        to{destination},
        halo{static_cast<int>(geometry.halo())},
        interior{greater(geometry.first_whole_hop(), (geometry.width - 1) / geometry.hop), geometry.whole_hops()} {}

  PHASOR_DETAIL_INLINE const Epilogue& epilogue() const { return after; }

  template <class Row, class Sum, class V = typename Sum::value_type>
  PHASOR_DETAIL_DEVICE void operator()(const Row& row, const Sum& sum, std::byte* /*state*/,
                                       const run_step& step) const {
    if (!step.is_owned()) return;
    const overlap_geometry& geometry = sum.geometry;
    const auto& frames = item<0>(sum.operands).memory;
    coords<rank> start = leading<rank>(row.start);
    if (const index_t frame = row.start[-2];
        frame < interior.begin || frame >= interior.end || !frames.has_unit_stride()) {
      const index_t end = geometry.first_finished_by(frame + 1);
      PHASOR_DETAIL_ROLLED
      for (start[-1] = geometry.first_finished_by(frame) + row.group.thread; start[-1] < end;
           start[-1] += row.group.threads)
        to.store(start, after.at(summed_position<rank, V>{start, sum.at(start)}));
      return;
    }

    using Piece = clipped<point_layout<typename Row::design>>;
    const auto hop = static_cast<int>(geometry.hop), width = static_cast<int>(geometry.width);
    const index_t to_earlier = hop - frames.strides[-2];
    start[-1] = row.start[-2] * hop - geometry.offset;
    PHASOR_DETAIL_ROLLED
    for (int first = 0; first < hop; first += Piece::size, start[-1] += Piece::size) {
      fragment<V, Piece> sums{};
      const auto* terms = frames.address(row.start) + (first + halo * to_earlier);
      PHASOR_DETAIL_ROLLED
      for (int back = halo; back >= 0; --back, terms -= to_earlier)
        for_each_owned(Piece{{row.group.thread}, lesser(hop, width - back * hop) - first},
                       [&](int slot, place position) { sums[slot] = sums[slot] + *position.in(terms); });
      const Piece finished{{row.group.thread}, lesser(hop - first, Piece::size)};
      to.store(start, finished, make_fragment<typename Epilogue::value_type, Piece>([&](int slot) {
                 return after.at(summed_position<rank, V>{along_row(start, finished.position(slot)), sums[slot]});
               }));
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

    const bool in_phases = work.phase != time_launch::every_phase;
    PHASOR_DETAIL_ROLLED
    for (index_t job = block.index(); job < work.signals * work.parts; job += block.count()) {
      const index_t signal = job / work.parts;
      const auto part = static_cast<int>(job - signal * work.parts), run = static_cast<int>(work.run);
      const crew<group<Design, Block>, Rank> all{g,
                                                 in_block,
                                                 per_block.groups,
                                                 in_phases ? part : 0,
                                                 in_phases ? static_cast<int>(work.parts) : 1,
                                                 start_of(work.first_signal + signal),
                                                 slots};
      std::byte* const memory = windows ? windows + (in_phases ? signal : block.index()) * signal_bytes : on_chip;
      const int begin = static_cast<int>(work.span.begin) + (in_phases ? 0 : part * run);
      const auto end = static_cast<int>(lesser(begin + work.run, work.span.end));
      const int stride = in_phases ? run : per_block.groups;
      PHASOR_DETAIL_ROLLED
      for (int time = begin; time < end; time += lesser(stride, end - time))
        run_round(all, {memory,
                        work.first_signal + signal,
                        {time, time + lesser(stride, end - time)},
                        {time - stride, time},
                        time == (in_phases ? static_cast<int>(whole.begin) : begin)});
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
      program.for_each_step([&](const auto& step) { Program::slide(step, all, round); });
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
      const kernel_span frames = round.span.within(extents[-2]);
      all.for_each_frame(frames, [&](const auto& row, int frame) {
        sink(row, root, nullptr, run_step{0, 0, frame < frames.end ? 0 : -1});
      });
      block.sync({});
    }
  }
};

}  // namespace phasor::detail
