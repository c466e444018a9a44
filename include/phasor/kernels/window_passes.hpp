// The steps of a tiled stage that goes through time. A tile is one span of some signals, and its buffers are windows.
//
// A window's frames are packed, as a library's FFT needs them, so a tile computes its halo again. A recurrence
// therefore hands on its state from the frame where the next tile's window starts.
#pragma once
#include <phasor/kernels/passes.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/kernels/shifted.hpp>

namespace phasor::detail {

// Until it is pointed at a tile, it has the strides of a window of one frame.
template <class V, int Rank, int TimeAxis>
struct window_evaluator : buffer_evaluator<V, Rank> {
  time_window* window;

  void point_at(const time_tile& tile, std::byte* buffers, index_t capacity) {
    if (this->row_offset < 0 || !buffers) return;
    const time_span frames = window->frames_for(tile.span);
    this->memory.data = reinterpret_cast<const V*>(buffers + this->row_offset * capacity);
    this->memory.origin = -tile.signals.first * window->channels * frames.size() * this->pitch -
                          frames.begin * this->memory.strides[TimeAxis];
    for (int axis = -Rank; axis < TimeAxis; ++axis) this->memory.strides[axis] *= frames.size();
  }
};

template <class E>
void point_at_windows(E& e, const time_tile& tile, std::byte* buffers, index_t capacity) {
  for_each_evaluator(e, [&]<class Part>(Part& part) {
    if constexpr (requires { part.window; }) part.point_at(tile, buffers, capacity);
  });
}

// `count` positions along an axis, from `first` on.
template <int Axis, int Rank, class... T>
destination<Rank, T...> part_of(destination<Rank, T...> to, index_t first, index_t count) {
  to.extents[Axis] = count;
  unrolled<sizeof...(T)>([&](auto index) {
    auto& array = item<decltype(index)::value>(to.arrays);
    array.origin += first * array.strides[Axis];
  });
  return to;
}

// With no E, it copies its one operand, or walks it if that is a recurrence.
template <class Backend, class E, class V, int Rank, int TimeAxis, class... Operands>
struct window_pass : tile_step<Backend> {
  const E* e;
  coords<Rank> extents;  // of a window of one frame
  window_evaluator<V, Rank, TimeAxis> buffer;
  pack<Operands...> operands;

  static void fill(const tile_step<Backend>& step, tile_passes<Backend>& run, std::byte* buffers) {
    auto own = static_cast<const window_pass&>(step);
    point_at_windows(own, run.tile, buffers, run.capacity);
    own.buffer.point_at(run.tile, buffers, run.capacity);
    const strided<const V, Rank>& memory = own.buffer.memory;
    const strided<V, Rank> values{const_cast<V*>(memory.data), memory.strides, memory.origin};
    const time_window& window = *own.buffer.window;
    if constexpr ((walks_lines<Operands> && ...)) {
      if (run.worker) own.walk(run, values, window);
    } else {
      const time_span frames = run.worker ? window.frames_for(run.tile.span) : time_span{0, 1};
      if (frames.size() == 0) return;
      static_cast<row_range&>(run) = run.tile.signals.times(window.channels * frames.size());
      const auto to = part_of<TimeAxis>(destination<Rank, V>{own.extents, {{values}}}, frames.begin, frames.size());
      own.operands.apply([&](const Operands&... from) {
        if constexpr (std::is_void_v<E>) run.pointwise(to, shifted<TimeAxis>(from, frames.begin)...);
        else own.e->op.in_passes(run, *own.e, to, shifted<TimeAxis>(from, frames.begin)...);
      });
    }
  }

 private:
  void walk(tile_passes<Backend>& passes, const strided<V, Rank>& values, const time_window& window) {
    auto& stage = item<0>(operands);
    using State = typename std::remove_cvref_t<decltype(stage)>::carried_type;
    const time_tile& tile = passes.tile;
    const index_t lines = row_count(extents) * extents[-1] / tile.signals.rows;  // of all its channels
    static_cast<row_range&>(passes) = tile.signals;
    stage.values = values;
    stage.walks = extents;
    stage.carried = {reinterpret_cast<State*>(tile.states + window.state_offset * tile.most_signals),
                     broadcast_strides(packed_strides(extents), extents), -tile.signals.first * lines};

    // The last state may overwrite the first, which a later tile could still need for its halo.
    if (stage.has_values && !tile.is_last) stage.states = {};

    const auto over = [&](index_t begin, index_t end, bool hands_on) {
      stage.span = {begin, end};
      stage.hands_on = hands_on;
      stage.first_segment = stage.segment_at(begin);
      stage.walks[TimeAxis] = stage.segment_at(greater(end - 1, begin)) + 1 - stage.first_segment;
      passes.recur(stage);
    };
    const auto [begin, end] = window.frames_for(tile.span);
    const index_t handed = tile.is_last ? end : window.frames_for({tile.span.end, tile.span.end}).begin;

    // One pass must not both resume a segment and hand on another.
    const index_t fresh = (stage.segment_at(begin) + 1) * stage.segment;
    const bool straddles = fresh < handed && fresh - begin < stage.segment;
    if (straddles) over(begin, fresh, false);
    if (begin < handed || tile.is_last) over(straddles ? fresh : begin, handed, true);
    if (handed < end) over(handed, end, false);
  }
};

}  // namespace phasor::detail
