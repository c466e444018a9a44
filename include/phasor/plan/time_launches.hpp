// Whether a time_kernel runs on the chip or in phases, and with which launches.
#pragma once
#include <phasor/kernels/time_kernel.hpp>
#include <phasor/plan/reasons.hpp>
#include <phasor/plan/timeline.hpp>

namespace phasor::detail {

// By default an H100, which `explain` assumes.
struct gpu_size {
  int multiprocessors = 132, most_shared_bytes = 227 << 10;
};

// With a recurrence, a signal has only one block. So signals that would leave over half of the multiprocessors idle go
// in phases, unless they are so short that further launches would cost more.
inline constexpr index_t most_serial_frames = 64;

// Windows with long halos are kept on the chip only if they leave a multiprocessor so many warps.
inline constexpr int least_resident_warps = 8;

inline constexpr std::size_t gpu_window_bytes = std::size_t{64} << 20;

// The same for any kernel, so that it is compiled once.
class time_plan {
 public:
  struct design {
    int usual_groups, most_groups, groups_per_warp;
    block_shape (*shape_with)(int groups, int own_bytes);
    int most_shared_slot_bytes;
  };

  block_shape per_block{};
  reason why_phases{};                           // empty on the chip
  index_t signals_at_once = 0, span_length = 0;  // in phases
  bool spills = false;
  bool spills_windows = false;  // then there is one phase, run as on the chip by `signals_at_once` blocks

  [[gnu::noinline]] time_plan(const timeline& time, const design& of, index_t slot_bytes, const gpu_size& gpu,
                              std::size_t budget)
      : time_{time},
        design_{of},
        spare_rows_{of.groups_per_warp - 1},
        most_shared_{gpu.most_shared_bytes},
        multiprocessors_{floor_pow2(gpu.multiprocessors)} {
    spills = slot_bytes > of.most_shared_slot_bytes ||
             of.shape_with(of.groups_per_warp, static_cast<int>(slot_bytes)).shared_bytes > most_shared_;
    slot_bytes_ = spills ? 0 : static_cast<int>(slot_bytes);
    const index_t length = time.span().size();
    if (const index_t frames = greater(length, time.most(&time_window::frames)); frames > most_kernel_frames)
      fail<shape_error>({"a fused kernel can look across ", most_kernel_frames, " frames of a signal and not ", frames,
                         ", so pass the length as a plain integer instead of fixed<N>"});
    if (time.is_serial() && 2 * time.signals < multiprocessors_ && length > most_serial_frames)
      why_phases = {"a recurrence", "over so few signals would leave the GPU idle"};
    else if (spills || !fit_on_chip(length)) why_phases = {"the frames that it needs", "do not fit in shared memory"};
    if (in_phases() && !fit_spilled_windows(length, budget)) fit_phases(length, budget);
  }

  bool in_phases() const { return why_phases.subject != nullptr; }
  std::size_t window_bytes() const { return static_cast<std::size_t>(signals_at_once * bytes_for(span_length)); }
  index_t rows_of(const time_window& window) const { return window.rows_for(span_length) + spare_rows_; }
  index_t bytes_of(const time_window& window) const { return bytes_of(window, span_length); }

  // Runs repeat a halo, so they are long; and as many as fill the last wave of blocks.
  [[gnu::noinline]] time_launch on_chip(index_t resident_blocks) const {
    const time_span span = time_.span();
    const index_t longest = 16 * greater<index_t>(time_.halo(), per_block.groups);
    const index_t waves = ceil_div(time_.signals * span.size(), resident_blocks * longest);
    const index_t wanted = ceil_div(span.size(), greater<index_t>(resident_blocks * waves / time_.signals, 1));
    const index_t unit = time_.period() > 1 ? time_.period() : per_block.groups, run = ceil_div(wanted, unit) * unit;
    return {0, time_.signals, ceil_div(span.size(), run), span, run};
  }

 private:
  index_t bytes_of(const time_window& window, index_t length) const {
    return checked_size(
        "scratch", window.channels,
        checked_size("scratch", window.rows_for(length) + spare_rows_, window.row_bytes, window.state_bytes));
  }
  index_t bytes_for(index_t length) const {
    index_t bytes = 0;
    time_.for_each(
        [&](const time_window& window) { bytes = checked_size("scratch", 1, bytes, bytes_of(window, length)); });
    return bytes;
  }

  // The block that gives a multiprocessor most warps. A serial signal gets the largest, if each can have one to itself.
  bool fit_on_chip(index_t length) {
    const index_t most_blocks = time_.is_serial() ? ceil_div(time_.signals, multiprocessors_) : INT32_MAX;
    const index_t enough = ceil_pow2(ceil_div<index_t>(length, design_.groups_per_warp)) * design_.groups_per_warp;
    index_t most_warps = 0;
    for (const index_t groups :
         {lesser<index_t>(design_.usual_groups, enough), lesser<index_t>(design_.most_groups, enough)}) {
      const block_shape block = design_.shape_with(static_cast<int>(groups), slot_bytes_);
      const index_t bytes = block.shared_bytes + bytes_for(groups);
      const index_t warps = lesser(most_shared_ / bytes, most_blocks) * block.threads / warp_size;
      if (warps <= most_warps || (most_warps >= 2 * least_resident_warps && !time_.is_serial())) continue;
      most_warps = warps;
      per_block = {block.groups, block.threads, static_cast<int>(bytes)};
      span_length = groups;
    }
    if (most_warps == 0) return false;
    const index_t resident_warps = index_t{most_shared_ / per_block.shared_bytes} * per_block.threads / warp_size;
    return resident_warps >= least_resident_warps || time_.halo() <= design_.most_groups ||
           length <= most_serial_frames;
  }

  // Phases would give a sum over time only a thread for each line. Where that is of many channels, it is faster for
  // each segment to keep its block, as long as there are enough of them, and to have its windows in the L2 cache.
  bool fit_spilled_windows(index_t length, std::size_t budget) {
    const auto is_sum = [](const time_window& window) -> index_t { return window.row_bytes == 0; };
    if (spills || design_.most_groups == 1 || time_.halo() > 0 || time_.most(&time_window::channels) <= 1 ||
        !time_.most(is_sum))
      return false;
    span_length = design_.most_groups;
    per_block = design_.shape_with(design_.most_groups, slot_bytes_);
    const index_t segments = ceil_div(length, time_.period()),
                  fitting = static_cast<index_t>(budget) / bytes_for(span_length);
    signals_at_once = lesser(time_.signals * ceil_pow2(segments), fitting);  // the same for all long signals
    return spills_windows = 2 * lesser(time_.signals * segments, fitting) >= multiprocessors_ &&
                            per_block.shared_bytes <= most_shared_;
  }

  // As many signals as fit, since a recurrence has a thread for each line, and then as many frames.
  void fit_phases(index_t length, std::size_t budget) {
    int groups = design_.usual_groups;
    while (groups > design_.groups_per_warp && design_.shape_with(groups, slot_bytes_).shared_bytes > most_shared_)
      groups /= 2;
    per_block = design_.shape_with(groups, slot_bytes_);
    const auto fitting = [&](index_t frames) {
      return static_cast<index_t>(budget) / greater<index_t>(bytes_for(frames), 1);
    };
    span_length = lesser(length, greater<index_t>(64, time_.halo()));
    signals_at_once =
        ceil_div(time_.signals, ceil_div(time_.signals, clamped<index_t>(fitting(span_length), 1, time_.signals)));
    while (span_length < length && fitting(lesser(2 * span_length, length)) >= signals_at_once)
      span_length = lesser(2 * span_length, length);
  }

  const timeline& time_;
  design design_;
  int spare_rows_;  // for the groups of a warp that are past the last frame
  int most_shared_;
  index_t multiprocessors_;  // rounded down to a power of two
  int slot_bytes_ = 0;
};

// Also lays out the kernel's windows.
template <class Kernel>
time_plan plan_launches(Kernel& kernel, const timeline& time, const gpu_size& gpu, std::size_t budget) {
  using Design = typename Kernel::design;
  using Layout = typename Kernel::layout;
  const time_plan plan{time,
                       {Design::groups_per_block, Kernel::most_groups, greater(Design::groups_per_warp, 1),
                        Layout::shape_with, Layout::most_shared_slot_bytes},
                       kernel.slot_bytes,
                       gpu,
                       budget};
  kernel.whole = time.span();
  kernel.per_block = plan.per_block;
  kernel.slides = time.halo() > 0;
  kernel.program.for_each_step([&](const auto& step) {
    auto& window = const_cast<time_window&>(step.window);
    window.reach = {clamped<index_t>(window.reach.first, -farthest_kernel_reach, farthest_kernel_reach),
                    clamped<index_t>(window.reach.last, -farthest_kernel_reach, farthest_kernel_reach)};
    window.state_offset = kernel.signal_bytes;
    window.offset = window.state_offset + window.channels * window.state_bytes;
    window.channel_rows = plan.rows_of(window);
    kernel.signal_bytes += plan.bytes_of(window);
  });
  if (plan.spills)
    kernel.most_blocks =
        greater<index_t>(static_cast<index_t>(budget) / (kernel.slot_bytes * plan.per_block.groups), 1);
  return plan;
}

// Calls launch() for each phase of each span, with the kernel's work set to it.
template <class Kernel, class Launch>
void for_each_phase(Kernel& kernel, const timeline& time, const time_plan& plan, const Launch& launch) {
  if (plan.spills_windows) {
    kernel.most_blocks = plan.signals_at_once;
    kernel.work = {0, time.signals, ceil_div(kernel.whole.size(), time.period()), kernel.whole, time.period()};
    return launch();
  }
  constexpr index_t enough_blocks = 4096;
  const index_t groups = plan.per_block.groups, threads = groups * Kernel::design::threads;
  for (index_t first = 0; first < time.signals; first += plan.signals_at_once) {
    const index_t signals = lesser(plan.signals_at_once, time.signals - first);
    for (index_t begin = kernel.whole.begin; begin < kernel.whole.end; begin += plan.span_length) {
      const time_span span{begin, lesser(begin + plan.span_length, kernel.whole.end)};
      int phase = time_launch::sliding;
      const auto run = [&](index_t parts) {
        kernel.work = {first, signals,          clamped<index_t>(parts, 1, ceil_div(enough_blocks, signals)),
                       span,  plan.span_length, phase++};
        launch();
      };
      if (kernel.slides && begin > kernel.whole.begin) run(ceil_div(time.most(&time_window::row_bytes) / 16, threads));
      else ++phase;
      kernel.program.for_each_step([&]<class Step>(const Step& step) {
        run(walks_lines<typename Step::source_type> ? ceil_div(frame_size(step.extents), threads)
                                                    : ceil_div(step.window.rows_for(span.size()), groups));
      });
      if (Kernel::has_sink) run(ceil_div(span.size(), groups));
    }
  }
}

}  // namespace phasor::detail
