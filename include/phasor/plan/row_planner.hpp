// Plans a stage whose frames need nothing from each other: as a row_kernel, or for the executor's FFT as tiles of rows.
// Its `extents` have an axis after those of the rows.
#pragma once
#include <phasor/kernels/overlap_add_sink.hpp>
#include <phasor/kernels/row_kernel.hpp>
#include <phasor/kernels/store_sinks.hpp>
#include <phasor/plan/lowering.hpp>
#include <phasor/plan/tile_stage.hpp>

namespace phasor::detail {

template <class Planner>
class row_planner {
  using backend_type = typename Planner::backend_type;
  static constexpr bool fuses = backend_type::fuses;

 public:
  row_planner(Planner& planner, backend_type& backend, shared_values& shared)
      : backend_{backend}, shared_{shared}, lower_{planner, backend, shared} {}

  template <class Destination, class E>
  void store(const Destination& to, const E& e) {
    using Frames = frames_of<E, fuses>;
    constexpr int row_rank = Destination::rank - Frames::rank;
    const auto extents = leading<row_rank + 1>(to.extents);
    stage next{backend_, to};
    if constexpr (Frames::is_tiled) {
      tile_steps<backend_type> steps;
      const auto source =
          lower_.template lower<scope<Frames, row_rank>>(e, next.root().on_rows(shared_.new_stage(), extents, &steps));
      const index_t size = frame_size(trailing<Frames::rank>(to.extents));
      next.write([&](const Destination& safe) {
        backend_.tiles(tile_stage{safe, source, steps, row_count(extents), {1, size, size, 0, size}});
      });
    } else {
      with_program<Frames>(e, next.root(), extents, [&]<class Program>(const Program& program) {
        next.write([&](const Destination& safe) {
          if constexpr (fused<typename Program::root_type>)
            launch<Frames>(program, store_sink<Destination>{safe}, extents, next);
          else launch<Frames>(program, frame_sink<Destination, Frames::rank>{safe}, extents, next);
        });
      });
    }
  }

  // above(sum) gives the evaluator of the elementwise work on the result. If a group cannot hold a frame, it calls
  // too_wide instead, which should be generic so that it is compiled only where that can happen.
  template <int Rank, class... T, class Sink, class Epilogue, class Fallback>
  void overlap_add(stage<backend_type, Rank, T...>& next, const Sink& sink, const overlap_geometry& geometry,
                   const coords<Rank + 1>& extents, const site& at_rows, const Epilogue& above,
                   const Fallback& too_wide) {
    using Destination = destination<Rank, T...>;
    using Frames = frames_of<operand_type<Sink>, fuses>;
    const auto& rows = operand_of(sink);
    if constexpr (Frames::is_tiled) {
      tile_steps<backend_type> steps;
      const auto frames = lower_.template lower<scope<Frames, Destination::rank>>(
          rows, at_rows.on_rows(shared_.new_stage(), extents, &steps));
      const auto source = above(sink.op.sum_of_held(backend_, sink, frames));
      next.write([&](const Destination& safe) {
        backend_.tiles(tile_stage{safe, source, steps, row_count(extents), geometry});
      });
    } else {
      with_program<Frames>(rows, at_rows, extents, [&]<class Program>(const Program& program) {
        using Root = typename Program::root_type;
        using Layout = typename Sink::op_type::template layout<typename Frames::engine, Root>;
        if constexpr (!fused<Root>)
          if (geometry.width > Layout::size) return too_wide(std::bool_constant<!fused<Root>>{});
        const auto epilogue = above(sink_value<typename Sink::value_type>{});
        next.write([&](const Destination& safe) {
          launch<Frames>(program, sink.op.template sink<Layout>(backend_, sink, epilogue, safe), extents, next);
        });
      });
    }
  }

 private:
  // A branch on whether two values are equal would cost a kernel half its registers. So one kernel takes values of one
  // type to be equal, and if the host finds that they are not, another gives each a slot.
  template <class Frames, bool Guesses = true, class E, int Rank, class F>
  void with_program(const E& e, const site& root, const coords<Rank>& extents, const F& f) {
    const site at = root.on_rows(shared_.new_stage(), extents, nullptr);
    at.stage->slot_bytes = 0;
    at.stage->guessed_wrong = false;
    using Scope = scope<Frames, Rank - 1, stage_root<(Guesses ? holding::by_type : holding::by_value), Frames, E>>;
    const auto program = program_of(shared_, lower_.template lower<Scope>(e, at), at);
    if (!at.stage->guessed_wrong) return f(program);
    if constexpr (Guesses && decltype(program)::guesses) with_program<Frames, false>(e, root, extents, f);
    else throw lets_look_alike();
  }

  template <class Frames, class Program, class Sink, int Rank>
  void launch(const Program& program, const Sink& sink, const coords<Rank>& extents, const findings& found) {
    backend_.rows(row_kernel<typename Frames::engine, Rank, Program, Sink>{program, sink, extents,
                                                                           padded_slot_bytes(found.slot_bytes)});
  }

  backend_type& backend_;
  shared_values& shared_;
  lowering<Planner> lower_;
};

}  // namespace phasor::detail
