// What a block does for one span of a signal's frames: each step adds the frames that are new to its window, and then
// the root is evaluated for the span itself. The windows lie in one piece of memory for each signal.
//
// Groups share out the frames of a step. For a recurrence the block turns: each thread takes a line, and walks the
// frames in order.
#pragma once
#include <phasor/kernels/block_of_groups.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/kernels/row_program.hpp>

namespace phasor::detail {

// As a row program's memory_step, but for several frames. Beneath an operation along channels it has a window for
// each, and rows with `RowRank` axes of its own.
template <class V, int FrameRank, class Source, class Tag, bool Movable, int RowRank>
struct window_step {
  using value_type = V;
  using source_type = Source;
  static constexpr bool in_registers = false, is_single = !std::is_void_v<Tag>, is_movable = Movable;
  static constexpr int time_axis = -FrameRank - 1, row_rank = RowRank;
  Source source;
  coords<FrameRank> extents;
  time_window window;
  coords<RowRank + 1> signals = filled<RowRank + 1>(1);  // the extents before time
};

// Whole elements, whole 16-byte units, and for the groups of a warp different banks.
template <class V>
constexpr index_t window_row_bytes(index_t elements) {
  constexpr index_t size = sizeof(V);
  if constexpr (std::is_same_v<V, no_value>) return 0;
  else if constexpr (16 % size == 0) return padded_slot_bytes(ceil_div<index_t>(elements * size, 16) * 16);
  else return ceil_div<index_t>(elements, 16) * 16 * size;
}

// A kernel counts frames in 32 bits, since clamping a few windows in 64 takes as many instructions as a transform. A
// reach that is cut to the farthest still covers every frame from any span.
inline constexpr int most_kernel_frames = 500'000'000, farthest_kernel_reach = 2 * most_kernel_frames;

struct kernel_span {
  int begin, end;

  PHASOR_DETAIL_DEVICE kernel_span within(index_t frames) const {
    return {clamped(begin, 0, static_cast<int>(frames)), clamped(end, 0, static_cast<int>(frames))};
  }
  PHASOR_DETAIL_DEVICE kernel_span in(const time_window& window) const {
    return kernel_span{begin + static_cast<int>(window.reach.first), end + static_cast<int>(window.reach.last)}.within(
        window.frames);
  }
};

// The threads that work on a signal together: one block, or the same thread of each of several.
template <class Group, int Rank>
struct crew {
  const Group& group;
  int in_block, groups;  // this group, and the block's
  int part, parts;       // this block, and the crew's
  coords<Rank> signal;
  std::byte* slots;

  // Calls f(row, frame) for this group's frames. To keep a warp together, a group past the last frame repeats that.
  template <class F>
  PHASOR_DETAIL_DEVICE void for_each_frame(const kernel_span& frames, const F& f) const {
    const int in_warp = in_block % greater(Group::design::groups_per_warp, 1);
    PHASOR_DETAIL_ROLLED
    for (int frame = frames.begin + part * groups + in_block; frame - in_warp < frames.end; frame += parts * groups) {
      coords<Rank> start = signal;
      start[-2] = lesser(frame, frames.end - 1);
      f(row_context<Group, Rank>{group, start, slots}, frame);
    }
  }

  // Calls f(line) for this thread's share of so many.
  template <class F>
  PHASOR_DETAIL_DEVICE void for_each_line(int lines, const F& f) const {
    PHASOR_DETAIL_ROLLED
    for (int line = (part * groups + in_block) * Group::threads + group.thread; line < lines;
         line += parts * groups * Group::threads)
      f(line);
  }
};

// A span, and the memory of the windows as they are for it.
struct time_round {
  std::byte* memory;
  index_t signal;
  kernel_span span, previous;
  bool is_first;  // the windows are empty

  PHASOR_DETAIL_DEVICE kernel_span new_frames(const time_window& window) const {
    return {is_first ? span.in(window).begin : previous.in(window).end, span.in(window).end};
  }

  // Where the frames of a channel start.
  PHASOR_DETAIL_DEVICE std::byte* rows_of(const time_window& window, index_t channel) const {
    return memory + window.offset + channel * window.channel_rows * window.row_bytes;
  }

  template <class V, int Rank>
  PHASOR_DETAIL_DEVICE void point(strided<V, Rank>& array, int time_axis, const time_window& window,
                                  index_t channel = 0) const {
    array.data = reinterpret_cast<V*>(rows_of(window, channel));
    array.origin = -span.in(window).begin * array.strides[time_axis];
  }
};

template <class Root, class... Steps>
struct time_program {
  using root_type = Root;
  template <class Step>
  using instances_of = instances<Step, most_instances<Step, Root, Steps...>()>;
  template <class Step>
  static constexpr bool takes_memory = false;
  static constexpr int step_count = sizeof...(Steps);

  Root root;
  pack<instances_of<Steps>...> steps{};

  // Calls f(step) for each, after those that it reads.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F>
  PHASOR_DETAIL_INLINE void for_each_step(const F& f) const {
    steps.apply([&](const instances_of<Steps>&... all) { (for_each_instance(all, f), ...); });
  }

  template <class Step, class Crew>
  PHASOR_DETAIL_DEVICE static void slide(const Step& step, const Crew& all, const time_round& round) {
    for_each_channel(step, all, round,
                     [&](const auto& /*own*/, index_t channel) { slide(step.window, channel, all, round); });
  }

  template <class Step, class Crew>
  PHASOR_DETAIL_DEVICE void fill(const Step& step, const Crew& all, const time_round& round) const {
    for_each_channel(step, all, round, [&](const auto& own, index_t channel) { fill(step, channel, own, round); });
  }

  template <class E>
  PHASOR_DETAIL_DEVICE E with_windows(E e, const time_round& round) const {
    for_each_slot<Steps...>(e, steps, [&]<class Step>(auto& memory, const Step& step) {
      const time_window& window = step.window;
      round.point(memory, Step::time_axis, window);
      if constexpr (Step::row_rank > 0) {  // its strides count signals
        const index_t each = window.channel_rows * window.row_bytes / index_t{sizeof(typename Step::value_type)};
        PHASOR_DETAIL_UNROLL
        for (int axis = 0; axis + 1 < Step::row_rank; ++axis) memory.strides[axis] *= each;
        memory.origin -= round.signal * window.channels * each;
      }
    });
    return e;
  }

 private:
  // Calls f(crew, channel) for each of the step's windows.
  template <class Step, class Group, int Rank, class F>
  PHASOR_DETAIL_DEVICE static void for_each_channel(const Step& step, const crew<Group, Rank>& all,
                                                    const time_round& round, const F& f) {
    if constexpr (Step::row_rank == 0) {
      f(all, 0);
    } else {
      PHASOR_DETAIL_ROLLED
      for (index_t channel = 0; channel < step.window.channels; ++channel)
        f(crew<Group, Step::row_rank + 1>{all.group, all.in_block, all.groups, all.part, all.parts,
                                          row_start(round.signal * step.window.channels + channel, step.signals),
                                          all.slots},
          channel);
    }
  }

  // Moves the frames that are still needed to the start of the window. Each thread moves its own column of them.
  template <class Crew>
  PHASOR_DETAIL_DEVICE static void slide(const time_window& window, index_t channel, const Crew& crew,
                                         const time_round& round) {
    using unit = packet<std::byte, 16>;
    const kernel_span before = round.previous.in(window);
    const int begin = round.span.in(window).begin, pitch = static_cast<int>(window.row_bytes / index_t{sizeof(unit)});
    if (begin == before.begin || begin >= before.end) return;
    crew.for_each_line(pitch, [&](int line) {
      unit* to = reinterpret_cast<unit*>(round.rows_of(window, channel)) + line;
      PHASOR_DETAIL_ROLLED
      for (int frame = begin; frame < before.end; ++frame, to += pitch) *to = to[index_t{begin - before.begin} * pitch];
    });
  }

  template <class Step, class Crew>
  PHASOR_DETAIL_DEVICE void fill(const Step& step, index_t channel, const Crew& crew, const time_round& round) const {
    using Source = typename Step::source_type;
    const time_window& window = step.window;
    const kernel_span frames = round.new_frames(window);
    Source source = with_windows(step.source, round);
    if constexpr (walks_lines<Source>) {
      const bool passes_state_on = window.frames == 0 && round.is_first;
      if (frames.begin == frames.end && !passes_state_on) return;
      round.point(source.values, Source::axis, window, channel);
      source.carried.data = reinterpret_cast<typename Source::carried_type*>(round.memory + window.state_offset +
                                                                             channel * window.state_bytes);
      source.span = {frames.begin, frames.end};
      const index_t first = Source::has_values ? 0 : source.segment_at(frames.begin);  // only totals have segments
      const index_t last = Source::has_values ? 0 : source.segment_at(frames.end - 1);
      crew.for_each_line(static_cast<int>(frame_size(step.extents)), [&](int line) {
        auto walk = at_element(leading<Source::rank>(crew.signal), line, step.extents);
        PHASOR_DETAIL_ROLLED
        for (walk[Source::axis] = first; walk[Source::axis] <= last; ++walk[Source::axis]) walk_line(source, walk);
      });
    } else {
      const int begin = round.span.in(window).begin;
      crew.for_each_frame(frames, [&](const auto& row, int frame) {
        auto* const to = reinterpret_cast<typename Step::value_type*>(round.rows_of(window, channel) +
                                                                      (frame - begin) * window.row_bytes);
        if constexpr (filler<Source>) source.fill(row, to);
        else publish(source, row, step.extents, to);
      });
    }
  }

  PHASOR_DETAIL_CALLS_ANYTHING
  template <class Step, int Most, class F>
  PHASOR_DETAIL_INLINE static void for_each_instance(const instances<Step, Most>& all, const F& f) {
    if constexpr (Most == 1) {
      if (all.count > 0) f(all.at[0]);
    } else {
      PHASOR_DETAIL_ROLLED
      for (int i = 0; i < all.count; ++i) f(all.at[i]);
    }
  }
};

}  // namespace phasor::detail
