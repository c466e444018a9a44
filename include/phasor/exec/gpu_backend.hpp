// Runs the planner's stages on a GPU, or on anything that behaves like one. Beyond workspace.hpp's, its Queue has
//   kernel_address<Kernel>()          the entry point that runs a kernel body
//   multiprocessors()                 of the device
//   most_shared_bytes()               that a block can have
//   resident_blocks(address, ...)     readies a kernel, and says how many of its blocks fit on the device at once
//   launch(address, kernel, ...)
//   zero, upload, download            of raw bytes, in stream order
//   fft_plan                          a batched library FFT, with library(), work_bytes(), bytes() and execute(...)
#pragma once
#include <phasor/exec/workspace.hpp>
#include <phasor/kernels/recurrence.hpp>
#include <phasor/kernels/reduction.hpp>
#include <phasor/kernels/row_kernel.hpp>
#include <phasor/kernels/transposing_kernel.hpp>
#include <phasor/plan/run_length.hpp>
#include <phasor/plan/tile_stage.hpp>
#include <phasor/plan/time_launches.hpp>
#include <phasor/plan/turns.hpp>

namespace phasor::detail {

// What a library FFT computes: `batch` packed rows, without scaling.
struct batched_fft {
  fft_kind kind;
  bool is_double;
  index_t n, batch;
};

// What a kernel asks of a multiprocessor.
struct block_needs {
  int threads, shared_bytes;
  int blocks_per_sm;  // that it was tuned for; 0 if it wants all of the shared memory
};

template <class Queue>
class gpu_backend : public workspace<Queue> {
  using workspace<Queue>::queue_;

 public:
  static constexpr bool fuses = true;
  using workspace<Queue>::workspace;
  using workspace<Queue>::preparing;

  void zero(void* data, std::size_t bytes) {
    if (!preparing) queue_.zero(data, bytes);
  }
  void upload(void* to, const void* from, std::size_t bytes) {
    if (!preparing) queue_.upload(to, from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) { queue_.download(to, from, bytes); }

  template <class Destination, class Source>
  void pointwise(Destination to, Source source, element_range range) {
    if constexpr (maps_arrays<Source> && Destination::rank > 1)
      if (range.end - range.begin == frame_size(to.extents)) sort_axes(to, source);
    if constexpr (transposable<Destination, Source>) {
      using transposing = transposing_kernel<Destination, Source>;
      const axis_set read = densest_axes(&source, probe_within(to.extents));
      if (const auto tiles =
              tiling<Destination::rank>::suited_to(read, densest_axes(to), to.extents, range, transposing::tile_bits))
        return run(transposing{to, source, *tiles});
    }
    pointwise_kernel<Destination, Source> kernel{to, source, range};
    if (kernel.blocks() > blocks_per_sm_and_round)
      kernel.rounds = choose_rounds(kernel.blocks(), queue_.multiprocessors());
    launch(kernel);
  }

  template <class Destination, class Reduction>
  void reduce(const Destination& to, const Reduction& source, element_range range) {
    launch(reduction_kernel<Destination, Reduction>{to, source, range});
  }

  template <class Stage>
  void recur(const Stage& stage, element_range walks) {
    launch(recurrence_kernel<Stage>{stage, walks});
  }

  // A kernel body that no expression stands for. It may use the 48 KiB of shared memory that every GPU grants unasked.
  template <class Kernel>
  void run(const Kernel& kernel) {
    if (kernel.blocks() > 0) launch(kernel, Queue::template kernel_address<Kernel>(), kernel.shared_bytes());
  }

  // Only sorting.hpp uses this, and brings the `sort_pairs` that kernels/pair_sort.hpp describes.
  template <class Stage>
  void sort(Stage stage) {
    stage.fit_batches(within_registry(Stage::batch_bytes));
    std::size_t work_bytes = 0;
    auto largest = stage.largest_sort();
    sort_pairs(queue_, largest, nullptr, work_bytes);
    auto* const scratch = static_cast<std::byte*>(this->scratch(stage.scratch_bytes() + work_bytes));
    const auto by_library = [&](auto& pairs) {
      sort_pairs(queue_, pairs, scratch + stage.scratch_bytes(), work_bytes);
    };
    for (index_t batch = 0; batch < stage.batches() && !preparing; ++batch)
      stage.run(*this, batch, scratch, by_library);
  }

  template <class Kernel>
  void rows(Kernel kernel) {
    using Design = typename Kernel::design;
    kernel.twiddles = twiddles_of<Design>();
    // Taken once, as each library has its own copy of a kernel, and the one that is readied must be launched.
    const void* const address = Queue::template kernel_address<Kernel>();
    const bool may_share = !Kernel::may_spill || kernel.slot_bytes <= Kernel::layout::most_shared_slot_bytes;
    const readied_kernel& ready = readied(address, Kernel::shape_within, Kernel::blocks_per_sm,
                                          may_share ? static_cast<int>(kernel.slot_bytes) : 0, Kernel::may_spill);
    kernel.per_block = ready.per_block;
    row_deal& deal = kernel.deal;
    deal.run = choose_run(deal.rows, longest_run(kernel), ready.resident_groups);
    if constexpr (Kernel::may_spill) {
      if (ready.slot_bytes < kernel.slot_bytes) {
        deal.run = run_within_spill_budget(deal.run, deal.rows, kernel.slot_bytes * kernel.pieces());
        kernel.spilled = static_cast<std::byte*>(this->scratch(kernel.spilled_bytes()));
      }
    }
    if constexpr (Kernel::may_turn) {
      const dense_axes dense = dense_axes_of(kernel);
      if (dense.cross_rows() && plan_turns(kernel, dense, queue_.most_shared_bytes()))
        cut_into_parts(
            deal, longest_run(kernel),
            resident_once_readied(address, kernel.per_block, Kernel::blocks_per_sm) * kernel.per_block.groups);
    }
    launch(kernel, address, kernel.per_block.shared_bytes, kernel.per_block.threads);
  }

  template <class Kernel>
  void over_time(Kernel kernel, const timeline& time) {
    kernel.twiddles = twiddles_of<typename Kernel::design>();
    const void* const address = Queue::template kernel_address<Kernel>();
    const time_plan plan = plan_launches(kernel, time, {queue_.multiprocessors(), queue_.most_shared_bytes()},
                                         within_registry(gpu_window_bytes));
    const index_t resident_blocks = resident_once_readied(address, plan.per_block);
    const auto once = [&] { launch(kernel, address, plan.per_block.shared_bytes, plan.per_block.threads); };
    if (!plan.in_phases()) {
      kernel.work = plan.on_chip(resident_blocks);
      return once();
    }
    if (!windows_ || plan.window_bytes() > window_bytes_)
      windows_ = static_cast<std::byte*>(this->scratch(window_bytes_ = plan.window_bytes()));
    kernel.windows = windows_;
    if (plan.spills) kernel.spilled = static_cast<std::byte*>(this->scratch(kernel.spilled_bytes()));
    for_each_phase(kernel, time, plan, once);
  }

  // A tile's rows are rounded up to the batch of a plan. The extra rows are scratch that nothing reads.
  struct tile_worker {
    static constexpr bool fuses = true;
    gpu_backend& backend;
    index_t last_batch;
    void* work;

    template <class Destination, class Source>
    void pointwise(const Destination& to, const Source& source, element_range range) {
      backend.pointwise(to, source, range);
    }
    template <class Destination, class Reduction>
    void reduce(const Destination& to, const Reduction& source, element_range range) {
      backend.reduce(to, source, range);
    }
    template <class Stage>
    void recur(const Stage& stage, element_range walks) {
      backend.recur(stage, walks);
    }
    template <class Kernel>
    void run(const Kernel& kernel) {
      backend.run(kernel);
    }
    void zero(void* data, std::size_t bytes) { backend.zero(data, bytes); }

    template <class Real>
    void fft(const tile_fft& transform, void* in, void* out, index_t rows) {
      static_cast<typename Queue::fft_plan*>(transform.plans[rows <= last_batch])
          ->execute(backend.queue_, in, out, work);
    }
  };

  // cuFFT's plans are for a number of rows, and so wait until the tiles are known.
  template <class Real>
  void plan_tile_fft(tile_fft& /*transform*/) {}

  template <class Stage>
  void tiles(Stage stage) {
    stage.fit_tiles(within_registry(gpu_tile_bytes));
    const index_t batches[] = {stage.capacity(), ceil_pow2(stage.rows_in_last_tile())};
    std::size_t work_bytes = 0;
    stage.for_each_transform([&](tile_fft& transform) {
      for (const int last : {0, 1}) {
        fft_plan* const plan = plan_for({transform.kind, transform.is_double, transform.n, batches[last]});
        transform.plans[last] = plan;
        work_bytes = greater(work_bytes, plan->work_bytes());
      }
    });
    auto* const scratch = static_cast<std::byte*>(this->scratch(stage.scratch_bytes() + work_bytes));
    tile_worker worker{*this, batches[1], scratch + stage.scratch_bytes()};
    for (index_t tile = 0; tile < stage.tiles() && !preparing; ++tile) stage.run(worker, tile, scratch);
  }

 private:
  using fft_plan = typename Queue::fft_plan;

  static std::size_t within_registry(std::size_t bytes) { return lesser(bytes, global_cache().stats().limit / 2); }

  template <class Design, class Point = complex<typename Design::real>>
  const Point* twiddles_of() {
    const resource_key key{queue_.context(), resource_kind::twiddles, Design::twiddle_layout, sizeof(Point)};
    return this->template constants<Point>(key, Design::twiddle_count, Design::write_twiddles);
  }

  fft_plan* plan_for(const batched_fft& fft) {
    const resource_key key{queue_.context(),
                           resource_kind::plan,
                           fft_plan::library(),
                           2 * static_cast<std::uint64_t>(fft.kind) + fft.is_double,
                           static_cast<std::uint64_t>(fft.n),
                           static_cast<std::uint64_t>(fft.batch)};
    return static_cast<fft_plan*>(this->borrow(key, 0, [&] {
      if (queue_.is_capturing())
        fail<argument_error>({name_of(fft.kind), ": cuFFT cannot plan length ", fft.n,
                              " during stream capture, so call phasor::prepare for this assignment first"});
      const auto plan = std::make_shared<fft_plan>(queue_, fft);
      return resource{plan, plan->bytes()};
    }));
  }

  struct readied_kernel {
    block_shape per_block;
    index_t resident_groups;
    int slot_bytes;  // that each group has in shared memory
  };

  const readied_kernel& readied(const void* address, block_shape (*shape_within)(int, int), int blocks_per_sm,
                                int slot_bytes, bool may_spill) {
    const resource_key key{queue_.context(), resource_kind::kernel, reinterpret_cast<std::uintptr_t>(address),
                           static_cast<std::uint64_t>(slot_bytes)};
    return *static_cast<const readied_kernel*>(this->borrow(key, 0, [&] {
      const int most = queue_.most_shared_bytes();
      if (may_spill && shape_within(most, slot_bytes).shared_bytes > most) slot_bytes = 0;
      const block_shape block = shape_within(most, slot_bytes);
      const index_t blocks = resident_blocks(address, block, blocks_per_sm);
      return resource{std::make_shared<readied_kernel>(readied_kernel{block, blocks * block.groups, slot_bytes}), 0};
    }));
  }

  // For a kernel whose block is chosen for each assignment.
  index_t resident_once_readied(const void* address, const block_shape& block, int blocks_per_sm = 0) {
    const resource_key key{queue_.context(), resource_kind::kernel, reinterpret_cast<std::uintptr_t>(address),
                           static_cast<std::uint64_t>(block.shared_bytes), static_cast<std::uint64_t>(block.threads)};
    return *static_cast<const index_t*>(this->borrow(key, 0, [&] {
      return resource{std::make_shared<index_t>(resident_blocks(address, block, blocks_per_sm)), 0};
    }));
  }

  index_t resident_blocks(const void* address, const block_shape& block, int blocks_per_sm) {
    const int most = queue_.most_shared_bytes();
    if (block.shared_bytes > most)
      fail<cuda_error>({"this fused kernel needs ", block.shared_bytes, " bytes of shared memory and the GPU has ",
                        most, ", so pass the length as a plain integer instead of fixed<N>"});
    return queue_.resident_blocks(address, {block.threads, block.shared_bytes, blocks_per_sm});
  }

  // A kernel either loops, or is planned with no more blocks than a grid has.
  template <class Kernel>
  void launch(const Kernel& kernel, const void* address = Queue::template kernel_address<Kernel>(),
              int shared_bytes = 0, int threads = Kernel::block_threads) {
    if (preparing) return;
    queue_.launch(address, &kernel, lesser<index_t>(kernel.blocks(), INT32_MAX), threads, shared_bytes);
  }

  std::byte* windows_ = nullptr;  // of an earlier stage, which a later one can take over
  std::size_t window_bytes_ = 0;
};

}  // namespace phasor::detail
