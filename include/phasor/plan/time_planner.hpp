// Plans a stage whose formula looks at other frames: as a time_kernel, or for the executor's FFT as tiles of time.
#pragma once
#include <phasor/kernels/time_kernel.hpp>
#include <phasor/plan/lowering.hpp>
#include <phasor/plan/shifts.hpp>
#include <phasor/plan/time_tile_stage.hpp>

namespace phasor::detail {

template <class Planner>
class time_planner {
  using backend_type = typename Planner::backend_type;
  static constexpr bool fuses = backend_type::fuses;

  template <class Frames, int RowRank, class... Es>
  using timed_scope = scope<Frames, RowRank, stage_root<holding::over_time, Frames, Es...>>;

 public:
  time_planner(Planner& planner, backend_type& backend, shared_values& shared)
      : planner_{planner}, backend_{backend}, shared_{shared}, lower_{planner, backend, shared} {}

  // Calls plan(e), or plan of an equal formula, if the stage of e's frames should go through time; and says whether.
  template <bool Regardless = false, class E, class Plan>
  bool takes(const E& e, const Plan& plan) {
    using Frames = frames_of<E, fuses>;
    using Shift = shared_shift_of<E, fuses>;
    if constexpr (!std::is_void_v<Shift>)
      if (are_nearby_shifts<Shift>(e))
        return plan(shared_.storage().keep(with_shifts_last<Shift, Frames, fuses>(e, shared_.storage()))), true;
    if constexpr (Regardless || needs_other_frames<Frames, E, fuses>) return plan(e), true;
    else return false;
  }

  template <class Destination, class E>
  void store(const Destination& to, const E& e) {
    using Frames = frames_of<E, fuses>;
    constexpr int row_rank = Destination::rank - Frames::rank;
    const auto extents = leading<row_rank + 1>(to.extents);
    stage next{backend_, to};
    const site at = start(next.root(), extents);
    const auto root = lower_.template lower<timed_scope<Frames, row_rank, E>>(e, at);
    next.write([&](const Destination& safe) {
      if constexpr (Frames::is_tiled) {
        run_tiles<Frames::time_axis>(safe, root, {time_.frames, 1, 1, 0, time_.frames}, at);
      } else if constexpr (fused<std::remove_const_t<decltype(root)>>) {
        launch<Frames>(root, store_sink<Destination>{safe}, extents, at);
      } else {
        const auto frame = trailing<Frames::rank>(safe.extents);
        require_small_frame(frame_size(frame));
        launch<Frames>(root, frame_sink<Destination, Frames::rank>{safe, frame, 1, static_cast<int>(frame_size(frame))},
                       extents, at);
      }
    });
  }

  // above(sum) gives the evaluator of the elementwise work on the result.
  template <int Rank, class... T, class Sum, class Rows, class Epilogue>
  void overlap_add(stage<backend_type, Rank, T...>& next, const Sum& e, const Rows& rows,
                   const overlap_geometry& geometry, const coords<Rank + 1>& extents, const site& at_rows,
                   const Epilogue& above) {
    using Destination = destination<Rank, T...>;
    using Frames = frames_of<Rows, fuses>;
    using Form = std::conditional_t<Frames::is_tiled, in_any_form, from_memory>;
    site at = start(at_rows, extents);
    at.reach = {-geometry.halo(), 0};
    const auto sum =
        e.op.sum_of_held(backend_, e, lower_.template lower<timed_scope<Frames, Rank, Rows>, Form>(rows, at));
    if constexpr (Frames::is_tiled) {
      const auto source = above(sum);
      next.write([&](const Destination& safe) { run_tiles<-1>(safe, source, geometry, at); });
    } else {
      auto epilogue = above(sink_value<typename Sum::value_type>{});
      next.write([&](const Destination& safe) {
        launch<Frames>(sum, window_sum_sink{geometry, epilogue, safe}, extents, at);
      });
    }
  }

  template <class Destination, class E>
  void last_state(const Destination& to, const E& e) {
    if constexpr (E::arity > 1) walk_to_end(to, e);
    else
      takes<true>(operand_of(e),
                  [&](const auto& terms) { walk_to_end(to, shared_.storage().keep(make_node(e.op, terms))); });
  }

 private:
  template <int Rank, class V, class Op, class... Operands>
  void walk_to_end(const destination<Rank, V>& to, const node<Op, Operands...>& e) {
    using Frames = summed_frames_of<node<Op, Operands...>, fuses>;
    constexpr int row_rank = Rank - Frames::rank;
    auto extents = leading<row_rank + 1>(to.extents);
    extents[-2] = e.op.length_of(e);
    stage next{backend_, to};
    const site at = start(next.root(), extents);
    strided<V, Rank>* states = nullptr;
    const auto root = lower_.over_time().template last_state<timed_scope<Frames, row_rank, Operands...>>(e, at, states);
    next.write([&](const destination<Rank, V>& safe) {
      *states = item<0>(safe.arrays);
      if constexpr (Frames::is_tiled) run_tiles<-1>(safe, root, {}, at);
      else launch<Frames>(root, no_sink{}, extents, at);
    });
  }

  // `extents` has an axis after those of the rows.
  template <int Rank>
  site start(const site& root, const coords<Rank>& extents) {
    time_.frames = extents[-2];
    time_.number = shared_.new_stage();
    site at = root.on_rows(time_.number, extents, &steps_);
    at.signals = time_.signals = row_count(leading<Rank - 1>(extents));
    at.time = &time_;
    return at;
  }

  void open_outlets(const site& at) {
    shared_.for_each<state_outlet<Planner>>(
        at.number, [&](const state_outlet<Planner>& outlet) { outlet.open(planner_, outlet.e, outlet.states); });
  }

  template <int Axis, class Destination, class Source>
  void run_tiles(const Destination& to, const Source& source, const overlap_geometry& geometry, const site& at) {
    open_outlets(at);
    backend_.tiles(time_tile_stage<Axis, backend_type, Destination, Source>{to, source, steps_, time_, geometry});
  }

  template <class Frames, class Root, class Sink, int Rank>
  void launch(const Root& root, const Sink& sink, const coords<Rank>& extents, const site& at) {
    open_outlets(at);
    auto program = program_of<time_program>(shared_, root, at);
    if (at.stage->guessed_wrong) throw lets_look_alike();
    backend_.over_time(
        time_kernel<typename Frames::engine, Rank, decltype(program), Sink>{program, sink, extents,
                                                                            padded_slot_bytes(at.stage->slot_bytes)},
        time_);
  }

  Planner& planner_;
  backend_type& backend_;
  shared_values& shared_;
  lowering<Planner> lower_;
  tile_steps<backend_type> steps_;
  timeline time_;
};

}  // namespace phasor::detail
