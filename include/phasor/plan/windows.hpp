// The part of lowering that gives a value a window, in a stage that goes through time. The site of each use says which
// frames it needs, and the window grows to hold those of them all.
#pragma once
#include <phasor/kernels/time_program.hpp>
#include <phasor/kernels/window_passes.hpp>
#include <phasor/plan/buffers.hpp>
#include <phasor/plan/sharing.hpp>

namespace phasor::detail {

// Gives a recurrence somewhere to write its last state, once nothing more can be lowered that would look for it there.
template <class Planner>
struct state_outlet {
  void (*open)(Planner& planner, const void* e, void* states);
  const void* e;
  void* states;
};

template <class V>
index_t time_stride(const time_window& window) {
  return window.frames > 1 ? window.row_bytes / index_t{sizeof(V)} : 0;
}

template <class Lowering, class Planner>
class windows {
  using backend_type = typename Planner::backend_type;

 public:
  windows(Lowering& lower, backend_type& backend, shared_values& shared)
      : lower_{lower}, backend_{backend}, shared_{shared} {}

  // In a time_kernel.
  template <class Step, class Scope, bool OfValue, class E>
  numbered<Step>& step_for(const E& e, const site& at) {
    if (numbered<Step>* const* const known = shared_.find<numbered<Step>*>(at.number, e)) {
      widen<Scope, OfValue>((*known)->step.window, e, at);
      return **known;
    }
    using V = typename Step::value_type;
    const auto extents = frame_extents<Scope>(e);
    require_small_frame(frame_size(extents));
    const site own = needing<Scope>(e, at, at.reach);
    auto source = lower_.template source_of<Scope, OfValue>(e, own);
    const time_window window = window_of<Scope>(e, source, window_row_bytes<V>(frame_size(extents)), own);
    if constexpr (walks_lines<decltype(source)>) {
      source.carried.strides = source.values.strides = trailing<decltype(source)::rank>(packed_strides(extents));
      source.values.strides[Step::time_axis] = time_stride<V>(window);
      source.hands_on = true;
    }
    Step step{source, extents, window};
    for (int axis = 0; axis + 1 < Step::row_rank; ++axis) step.signals[axis] = at.row_extents[axis];

    // The steps of all the channels are in one program.
    numbered<Step>& added = shared_.add_step(at.time->number, e, step);
    shared_.add(at.number, e, &added);
    list_window<Scope>(added.step.window, e, added.step.source, at);
    return added;
  }

  // In a tile.
  template <class Scope, bool OfValue, class V, class E>
  auto& new_pass(const E& e, const site& at) {
    constexpr int time_axis = Scope::frames_type::time_axis, rank = Scope::row_rank + Scope::frames_type::rank;
    const site own = needing<Scope>(e, at, at.reach);
    const auto source = lower_.template source_of<Scope, OfValue>(e, own);
    coords<rank> extents = buffer_extents<Scope>(e, at);
    extents[time_axis] = 1;
    window_evaluator<V, rank, time_axis> buffer{reserve_buffer<backend_type, Scope, OfValue, V>(e, extents, at),
                                                nullptr};
    time_window& window = shared_.storage().keep(window_of<Scope>(e, source, buffer.pitch * index_t{sizeof(V)}, own));
    auto& steps = tile_steps_of<backend_type>(at);
    window.state_offset = std::exchange(steps.state_bytes, steps.state_bytes + window.channels * window.state_bytes);
    buffer.window = &window;
    buffer.memory.strides[time_axis] = time_stride<V>(window);
    auto& pass = [&]() -> auto& {
      if constexpr (!OfValue && is_whole<E> && !carries_in<Scope, E>) return kept_pass(&e, extents, buffer, source);
      else return kept_pass(static_cast<const void*>(nullptr), extents, buffer, pack_of(source));
    }();
    steps.append(pass, backend_, at.time->signals);
    list_window<Scope>(window, e, item<0>(pass.operands), at);
    return pass;
  }

  // Another use may need more frames of e, and so of all that it reads.
  template <class Scope, bool OfValue, class E>
  void widen(time_window& window, const E& e, const site& at) {
    const site wider = needing<Scope>(e, at, window.reach);
    if (std::exchange(window.reach, wider.reach) != wider.reach) lower_.template source_of<Scope, OfValue>(e, wider);
  }

  // A stage whose result is the last state of the recurrence e. Returns a root for it, and sets `states` to where the
  // recurrence keeps that result's array.
  template <class Scope, class E, class States>
  auto last_state(const E& e, const site& at, States*& states) {
    using Source = decltype(this->lower_.template source_of<Scope, false>(e, at));
    if constexpr (Scope::frames_type::is_tiled) {
      states = &item<0>(new_pass<Scope, false, no_value>(e, at).operands).states;
      return no_value{};
    } else {
      using Step = window_step<no_value, Scope::frames_type::rank, Source, void, false, 0>;
      states = &step_for<Step, Scope, false>(e, at).step.source.states;
      return memory_slot<Step, Scope::frames_type::rank + 1>{};
    }
  }

 private:
  // One frame stands for all, as a broadcast.
  template <class Scope, class E>
  static site needing(const E& e, site at, const time_reach& already) {
    const bool is_one_frame = E::rank <= Scope::frames_type::rank || e.extent(Scope::frames_type::time_axis) == 1;
    at.reach = is_one_frame && !E::needs.gives_state ? time_reach::everywhere() : at.reach.with(already);
    return at;
  }

  template <class Scope, class E, class Source>
  static time_window window_of(const E& e, const Source& source, index_t row_bytes, const site& at) {
    const index_t channels = at.signals / at.time->signals;
    if constexpr (walks_lines<Source>) {
      const auto lines = greater<index_t>(frame_size(frame_extents<Scope>(e)), 1);
      return {at.reach,       source.length, row_bytes, tile_row_bytes<typename Source::state_type>(lines),
              source.segment, channels};
    } else {
      return {at.reach, trailing<Scope::frames_type::rank + 1>(extents_of(e.shape()), 1)[0], row_bytes, 0, 0, channels};
    }
  }

  template <class Scope, class E, class Source>
  void list_window(time_window& window, const E& e, [[maybe_unused]] Source& source, const site& at) {
    at.time->add(shared_.storage().keep(listed_window{&window, nullptr}));
    if constexpr (walks_lines<Source> && !E::needs.gives_state &&
                  E::rank == Scope::row_rank + Scope::frames_type::rank && requires { e.op.last_state(e); }) {
      const auto open = [](Planner& planner, const void* values, void* states) {
        const E& own = *static_cast<const E*>(values);
        *static_cast<decltype(Source::states)*>(states) = planner.by_product(own.op.last_state(own));
      };
      // Several signals would write one state, and might still be reading it.
      if (row_count(leading<Scope::row_rank>(extents_of(e.shape()))) == at.time->signals)
        shared_.add(at.number, e, state_outlet<Planner>{open, &e, &source.states});
    }
  }

  template <class E, class V, int Rank, int TimeAxis, class Indices, class... Operands>
  auto& kept_pass(const E* e, const coords<Rank>& extents, const window_evaluator<V, Rank, TimeAxis>& buffer,
                  const indexed_pack<Indices, Operands...>& from) {
    using Pass = window_pass<backend_type, E, V, Rank, TimeAxis, Operands...>;
    return shared_.storage().keep(Pass{{Pass::fill}, e, extents, buffer, from});
  }

  Lowering& lower_;
  backend_type& backend_;
  shared_values& shared_;
};

}  // namespace phasor::detail
