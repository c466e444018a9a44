// Collects the steps that lowering has found into a kernel's program, and lays out their slots.
#pragma once
#include <phasor/kernels/row_program.hpp>
#include <phasor/plan/sharing.hpp>
#include <phasor/plan/stage.hpp>

namespace phasor::detail {

template <class Program, class Step, int Most>
void gather_steps(const shared_values& shared, instances<Step, Most>& all, const site& at) {
  shared.for_each<numbered<Step>>(at.number, [&](const numbered<Step>& found) {
    if (found.instance >= Most) return void(at.stage->guessed_wrong = true);
    [[maybe_unused]] Step& step = *new (&all.at[found.instance]) Step(found.step);
    ++all.count;
    if constexpr (Program::template takes_memory<Step>) {
      require_small_frame(frame_size(step.extents));
      step.offset = at.stage->slot_bytes;
      at.stage->slot_bytes += tile_row_bytes<typename Step::value_type>(frame_size(step.extents));
    }
  });
}

// The steps behind a root, which must be all that has been lowered for its stage.
template <template <class...> class Kind = row_program, class Root>
auto program_of(const shared_values& shared, const Root& root, const site& at) {
  using Program = typename program_for<Kind, Root>::type;
  Program program{root};
  unrolled<Program::step_count>(
      [&](auto nth) { gather_steps<Program>(shared, item<decltype(nth)::value>(program.steps), at); });
  return program;
}

}  // namespace phasor::detail
