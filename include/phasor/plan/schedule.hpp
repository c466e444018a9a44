// A schedule, and the backend that makes one: it runs nothing, and only takes notes.
#pragma once
#include <iosfwd>
#include <phasor/plan/planner.hpp>
#include <phasor/plan/run_length.hpp>
#include <phasor/plan/time_launches.hpp>
#include <string>
#include <vector>

namespace phasor {

/// What a GPU would run for an assignment, as `explain` reports it.
struct schedule {
  index_t kernels = 0;               ///< launches of phasor's own kernels
  index_t cufft_calls = 0;           ///< for run-time lengths
  index_t fused_transforms = 0;      ///< FFTs inside those kernels
  std::size_t scratch_bytes = 0;     ///< temporary device memory
  std::vector<std::string> stages;   ///< a line each, in order
  std::vector<std::string> reasons;  ///< for each stage, what it leaves in scratch and why, a line each; often empty
  std::size_t registry_limit = SIZE_MAX;  ///< the registry's limit in bytes when it was made
};

/// A line of totals, and then each stage with its reasons for using scratch.
[[gnu::cold]] inline std::string to_string(const schedule& plan) {
  const auto count = [](index_t n, const char* noun) { return detail::message({n, noun, n == 1 ? "" : "s"}); };
  std::string text =
      detail::message({count(plan.kernels, " kernel"), ", ", count(plan.fused_transforms, " fused transform"), ", ",
                       count(plan.cufft_calls, " cuFFT call"), ", ", plan.scratch_bytes, " bytes of scratch"});
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    text += detail::message({"\n  ", i + 1, ". ", plan.stages[i]});
    if (i >= plan.reasons.size() || plan.reasons[i].empty()) continue;
    for (const char letter : '\n' + plan.reasons[i])
      text += letter == '\n' ? std::string{"\n     "} : std::string{letter};
  }
  if (plan.scratch_bytes > plan.registry_limit)
    text += detail::message({"\nThe scratch exceeds the registry's limit of ", plan.registry_limit,
                             " bytes. Raise that with registry::set_limit, or assign fewer signals at once."});
  return text;
}

/// Prints `to_string(plan)`.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const schedule& plan) {
  return stream << to_string(plan);
}

/// Prints the extents, such as "(4, 3, 6)".
template <class Traits, int Rank>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const shape<Rank>& extents) {
  return stream << to_string(extents);
}

namespace detail {

// A template, so that only a program that calls `explain` compiles it.
template <class Schedule = schedule>
class note_taker {
 public:
  static constexpr bool fuses = true, explains = true;
  Schedule notes;

  // Addresses that no machine has, so that pieces of scratch differ from each other and from all real memory.
  void* scratch(std::size_t bytes) {
    notes.scratch_bytes += bytes;
    const std::uintptr_t address = std::exchange(unused_, unused_ + bytes / 256 * 256 + 256);
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void zero(void* /*data*/, std::size_t bytes) { add_stage(0, message({"clear ", bytes, " bytes"})); }

  template <class Real>
  const Real* table(const detail::table& /*values*/) {
    return nullptr;
  }

  // What the last stage stored, or what the next one will.
  template <int Rank>
  void note_scratch(const std::string& what, const shape<Rank>& extents, std::size_t element_bytes, const reason& why,
                    bool is_coming = false) {
    if (extents.size() == 0) return;
    append(is_coming ? coming_ : notes.reasons.back(),
           {"stores ", what, ", of shape ", extents, ", in ", extents.size() * element_bytes, " bytes, because ",
            why.subject, " ", why.predicate});
  }
  void note_in_place(const std::string& what, const reason& why) {
    if (!notes.reasons.empty())
      append(notes.reasons.back(), {"stores ", what, " in the destination, because ", why.subject, " ", why.predicate});
  }

  template <class Destination, class Source>
  void pointwise(const Destination& to, const Source& /*source*/, element_range /*range*/) {
    add_stage(1, message({"pointwise over ", shape<Destination::rank>{to.extents}}));
  }

  template <class Destination, class Reduction>
  void reduce(const Destination& to, const Reduction& source, element_range /*range*/) {
    add_stage(1, message({"reduction over ", shape<Destination::rank>{source.extents}, " to ",
                          shape<Destination::rank>{to.extents}}));
  }

  template <class Stage>
  void recur(const Stage& stage, element_range /*walks*/) {
    add_stage(1, message({"recurrence of ", stage.segment, " steps for ", shape<Stage::rank>{stage.walks}}));
  }

  template <class Kernel>
  void run(const Kernel& kernel) {
    add_stage(1,
              message({Kernel::name, " of ", kernel.length, " values for ", shape<Kernel::rank>{kernel.to.extents}}));
  }

  // CUB's own kernels and work area depend on the device, and are not counted.
  template <class Stage>
  void sort(Stage stage) {
    stage.fit_batches(Stage::batch_bytes);
    notes.scratch_bytes += stage.scratch_bytes();
    add_stage(2 * stage.batches(),
              message({"radix sort of ", stage.length, " values: pointwise, CUB's kernels (not counted), pointwise; ",
                       stage.rows, " rows in ", stage.batches(), stage.batches() == 1 ? " batch" : " batches"}));
    append(notes.reasons.back(), {"keeps a batch in ", stage.scratch_bytes(),
                                  " bytes, because its rows are too long to sort in shared memory"});
  }

  template <class Kernel>
  void rows(Kernel kernel) {
    std::string steps;
    note_fused(kernel, steps);
    add_stage(1, message({"fused: ", steps, kernel.sink.name, "; ", kernel.deal.rows,
                          Kernel::design::takes_columns ? " columns, " : " rows, ", Kernel::design::threads,
                          " threads each"}));
    if (kernel.slot_bytes <= Kernel::layout::most_shared_slot_bytes) return;
    kernel.per_block = Kernel::shape_within(INT32_MAX);
    kernel.deal.run = run_within_spill_budget(1, kernel.deal.rows, kernel.slot_bytes * kernel.pieces());
    notes.scratch_bytes += kernel.spilled_bytes();
    append(notes.reasons.back(),
           {"keeps its frames in ", kernel.spilled_bytes(), " bytes, because they are too large for shared memory"});
  }

  template <class Kernel>
  void over_time(Kernel kernel, const timeline& time) {
    const time_plan plan = plan_launches(kernel, time, {}, gpu_window_bytes);
    std::string steps;
    note_fused(kernel, steps);
    steps += message({kernel.sink.name, "; ", time.signals, time.signals == 1 ? " signal, " : " signals, "});
    const auto in_blocks = message({"fused over time: ", steps, plan.per_block.groups, " frames at a time in a block"});
    if (!plan.in_phases()) return add_stage(1, in_blocks);
    index_t launches = 0;
    for_each_phase(kernel, time, plan, [&] { ++launches; });
    add_stage(launches, plan.spills_windows ? in_blocks
                                            : message({"tiles of time: ", steps, plan.span_length,
                                                       " frames at a time, with a launch for each step"}));
    const std::size_t spilled = plan.spills ? kernel.spilled_bytes() : 0;
    const bool reuses = plan.window_bytes() <= window_bytes_;
    if (!reuses) notes.scratch_bytes += window_bytes_ = plan.window_bytes();
    notes.scratch_bytes += spilled;
    append(notes.reasons.back(),
           {"keeps a tile in ", plan.window_bytes() + spilled, reuses && window_bytes_ > 0 ? " reused bytes" : " bytes",
            ", because ", plan.why_phases.subject, " ", plan.why_phases.predicate});
  }

  // Counts the passes of tiles.
  struct tile_worker {
    static constexpr bool fuses = true;
    std::string passes{};
    index_t kernels = 0, cufft_calls = 0;

    void pointwise(const auto& /*to*/, const auto& /*source*/, element_range /*range*/) { add_kernel("pointwise"); }
    void reduce(const auto& /*to*/, const auto& /*source*/, element_range /*range*/) { add_kernel("reduction"); }
    void recur(const auto& /*stage*/, element_range /*walks*/) { add_kernel("recurrence"); }
    void run(const auto& kernel) { add_kernel(kernel.name); }
    void zero(void* /*data*/, std::size_t /*bytes*/) {}
    template <class Real>
    void fft(const tile_fft& transform, void* /*in*/, void* /*out*/, index_t /*rows*/) {
      ++cufft_calls;
      passes += message({"cuFFT ", name_of(transform.kind), " ", transform.n, ", "});
    }
    void add_kernel(const char* kind) { ++kernels, passes += message({kind, ", "}); }
  };

  template <class Real>
  void plan_tile_fft(tile_fft& /*transform*/) {}

  template <class Stage>
  void tiles(Stage stage) {
    stage.fit_tiles(gpu_tile_bytes);
    tile_worker one, all;
    auto* const memory = static_cast<std::byte*>(scratch(stage.scratch_bytes()));
    if constexpr (requires { stage.carrying_tiles(); }) {  // they are all alike
      stage.fill_buffers(one, memory, 0, 1);
      one.add_kernel("pointwise");
      all = {{}, one.kernels * stage.tiles() + stage.carrying_tiles(), one.cufft_calls * stage.tiles()};
    } else {
      stage.run(one, 0, memory);
      for (index_t tile = 0; tile < stage.tiles(); ++tile) stage.run(all, tile, memory), all.passes.clear();
    }
    notes.cufft_calls += all.cufft_calls;
    add_stage(all.kernels, message({"tiled: ", one.passes.substr(0, one.passes.size() - 2), "; ", stage.rows(),
                                    " rows in ", stage.tiles(), stage.tiles() == 1 ? " tile" : " tiles"}));
    append(notes.reasons.back(), {"keeps a tile of ", stage.capacity(), " rows in ", stage.scratch_bytes(),
                                  " bytes, because a length that is not fixed<N> goes through cuFFT"});
  }

 private:
  [[gnu::cold]] void add_stage(index_t kernels, const std::string& line) {
    notes.kernels += kernels;
    notes.stages.push_back(line);
    notes.reasons.push_back(std::exchange(coming_, {}));
  }

  [[gnu::cold]] static void append(std::string& lines, std::initializer_list<message_part> line) {
    lines += (lines.empty() ? "" : "\n") + message(line);
  }

  // Of a kernel, a program or an evaluator. Work on plain data is left out.
  template <class E>
  void note_fused(const E& e, std::string& steps) {
    if constexpr (requires { e.program; }) {
      e.program.steps.apply([&](const auto&... all) { (note_fused(all, steps), ...); });
      note_fused(e.program.root, steps);
    } else if constexpr (requires { E::most; }) {
      for (int i = 0; i < e.count; ++i) note_fused(e.at[i].source, steps);
    } else if constexpr (requires { e.operands; }) {
      e.operands.apply([&](const auto&... from) { (note_fused(from, steps), ...); });
    }
    if constexpr (requires { E::transform_length; }) {
      ++notes.fused_transforms;
      steps += message({E::step_name, " ", E::transform_length, ", "});
    } else if constexpr (requires { E::step_name; } && (filler<E> || slots_read<void, E> > 0)) {
      steps += message({E::step_name, ", "});
    }
  }

  std::uintptr_t unused_ = std::uintptr_t{1} << 62;
  std::size_t window_bytes_ = 0;  // the most that a stage has taken
  std::string coming_;
};

}  // namespace detail
}  // namespace phasor
