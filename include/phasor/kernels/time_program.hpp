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

// As a row program's memory_step, but for several frames.
template <class V, int FrameRank, class Source, class Tag, bool Movable>
struct window_step {
  using value_type = V;
  using source_type = Source;
  static constexpr bool in_registers = false, is_single = !std::is_void_v<Tag>, is_movable = Movable;
  static constexpr int time_axis = -FrameRank - 1;
  Source source;
  coords<FrameRank> extents;
  time_window window;
};

// Whole elements, whole 16-byte units, and for the groups of a warp different banks.
template <class V>
constexpr index_t window_row_bytes(index_t elements) {
  constexpr index_t size = sizeof(V);
  if constexpr (std::is_same_v<V, no_value>) return 0;
  else if constexpr (16 % size == 0) return padded_slot_bytes(ceil_div<index_t>(elements * size, 16) * 16);
  else return ceil_div<index_t>(elements, 16) * 16 * size;
}

// The threads that work on a signal together: one block, or the same thread of each of several.
template <class Group, int Rank>
struct crew {
  const Group& group;
  int in_block, groups;  // this group, and the block's
  index_t part, parts;   // this block, and the crew's
  coords<Rank> signal;
  std::byte* slots;

  // Calls f(row, frame) for this group's frames. To keep a warp together, a group past the last frame repeats that.
  template <class F>
  PHASOR_DETAIL_DEVICE void for_each_frame(const time_span& frames, const F& f) const {
    const int in_warp = in_block % greater(Group::design::groups_per_warp, 1);
    PHASOR_DETAIL_ROLLED
    for (index_t frame = frames.begin + part * groups + in_block; frame - in_warp < frames.end;
         frame += parts * groups) {
      coords<Rank> start = signal;
      start[-2] = lesser(frame, frames.end - 1);
      f(row_context<Group, Rank>{group, start, slots}, frame);
    }
  }

  // Calls f(line) for this thread's share of so many.
  template <class F>
  PHASOR_DETAIL_DEVICE void for_each_line(index_t lines, const F& f) const {
    PHASOR_DETAIL_ROLLED
    for (index_t line = (part * groups + in_block) * Group::threads + group.thread; line < lines;
         line += parts * groups * Group::threads)
      f(line);
  }
};

// A span, and the memory of the windows as they are for it.
struct time_round {
  std::byte* memory;
  time_span span, previous;
  bool is_first;  // the windows are empty

  PHASOR_DETAIL_DEVICE time_span new_frames(const time_window& window) const {
    const time_span all = window.frames_for(span);
    return {is_first ? all.begin : window.frames_for(previous).end, all.end};
  }

  template <class V, int Rank>
  PHASOR_DETAIL_DEVICE void point(strided<V, Rank>& array, int time_axis, const time_window& window) const {
    array.data = reinterpret_cast<V*>(memory + window.offset);
    array.origin = -window.frames_for(span).begin * array.strides[time_axis];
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

  // Moves the frames that are still needed to the start of the window. Each thread moves its own column of them.
  template <class Crew>
  PHASOR_DETAIL_DEVICE static void slide(const time_window& window, const Crew& crew, const time_round& round) {
    using unit = packet<std::byte, 16>;
    const time_span before = window.frames_for(round.previous);
    const index_t begin = window.frames_for(round.span).begin, pitch = window.row_bytes / index_t{sizeof(unit)};
    if (begin == before.begin || begin >= before.end) return;
    crew.for_each_line(pitch, [&](index_t line) {
      unit* to = reinterpret_cast<unit*>(round.memory + window.offset) + line;
      PHASOR_DETAIL_ROLLED
      for (index_t frame = begin; frame < before.end; ++frame, to += pitch) *to = to[(begin - before.begin) * pitch];
    });
  }

  template <class Step, class Crew>
  PHASOR_DETAIL_DEVICE void fill(const Step& step, const Crew& crew, const time_round& round) const {
    using Source = typename Step::source_type;
    const time_window& window = step.window;
    const time_span frames = round.new_frames(window);
    Source source = with_windows(step.source, round);
    if constexpr (walks_lines<Source>) {
      if (frames.size() == 0 && !(window.frames == 0 && round.is_first)) return;
      round.point(source.values, Source::axis, window);
      source.carried.data = reinterpret_cast<typename Source::state_type*>(round.memory + window.state_offset);
      source.span = frames;
      const index_t first = source.segment_at(frames.begin), last = source.segment_at(frames.end - 1);
      crew.for_each_line(frame_size(step.extents), [&](index_t line) {
        auto walk = at_element(leading<Source::rank>(crew.signal), line, step.extents);
        PHASOR_DETAIL_ROLLED
        for (walk[Source::axis] = first; walk[Source::axis] <= last; ++walk[Source::axis]) walk_line(source, walk);
      });
    } else {
      const index_t begin = window.frames_for(round.span).begin;
      crew.for_each_frame(frames, [&](const auto& row, index_t frame) {
        auto* const to = reinterpret_cast<typename Step::value_type*>(round.memory + window.offset +
                                                                      (frame - begin) * window.row_bytes);
        if constexpr (filler<Source>) source.fill(row, to);
        else publish(source, row, step.extents, to);
      });
    }
  }

  template <class E>
  PHASOR_DETAIL_DEVICE E with_windows(E e, const time_round& round) const {
    for_each_slot<Steps...>(e, steps, [&]<class Step>(auto& memory, const Step& step) {
      round.point(memory, Step::time_axis, step.window);
    });
    return e;
  }

 private:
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
