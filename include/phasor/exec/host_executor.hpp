// The executor for machines without a GPU: every transform is tiled, with tiles that fit a core's cache.
#pragma once
#include <new>
#include <phasor/exec/parallel.hpp>
#include <phasor/exec/workspace.hpp>
#include <phasor/fft/host_fft.hpp>
#include <phasor/kernels/host_lookahead.hpp>
#include <phasor/kernels/host_loops.hpp>
#include <phasor/plan/tile_stage.hpp>

namespace phasor {

/// Runs each assignment to completion on the CPU, by default with a thread for each core. Results are bit-identical for
/// any number of threads.
class host_executor {
 public:
  static constexpr memory_space space = memory_space::host;  ///< where its tensors are

  host_executor() = default;

  /// Uses up to `threads` threads, or one for each core if that is 0. Tensors and scratch come from `memory`, or by
  /// default from `operator new`. Throws `argument_error` for a negative number of threads.
  explicit host_executor(int threads, std::shared_ptr<memory_resource> memory = {})
      : threads_{threads}, memory_{std::move(memory)} {
    if (threads < 0) detail::fail<argument_error>({"host_executor: cannot run on ", threads, " threads"});
  }

  /// The most threads that an assignment uses, which is at least 1.
  int threads() const {
    if (threads_ > 0) return threads_;
    static std::atomic<int> cores{0};  // not initialised on first use, which takes a lock that a fork could orphan
    if (cores == 0) cores = detail::greater(static_cast<int>(std::thread::hardware_concurrency()), 1);
    return cores;
  }
  /// The allocator that it was given, or null.
  const std::shared_ptr<memory_resource>& memory() const { return memory_; }
  /// Does nothing, since each assignment has finished when it returns.
  void synchronize() const {}

 private:
  int threads_ = 0;
  std::shared_ptr<memory_resource> memory_;
};

namespace detail {

struct host_queue {
  const host_executor& ex;

  static std::uint64_t context() { return UINT64_MAX; }
  resource_key scratch_key() const {
    return {context(), resource_kind::scratch, reinterpret_cast<std::uintptr_t>(ex.memory().get())};
  }
  static bool is_capturing() { return false; }
  static void retain(resource_cache::lease /*lease*/) {}

  std::shared_ptr<void> allocate(std::size_t bytes) const {
    if (!ex.memory()) return from_heap(bytes);
    return owned_or_throw(ex.memory()->allocate({bytes}), bytes, "host",
                          [from = ex.memory(), bytes](void* memory) { from->deallocate(memory, bytes); });
  }

  static std::shared_ptr<void> constant(const void* data, std::size_t bytes) {
    auto copy = from_heap(bytes);
    std::memcpy(copy.get(), data, bytes);
    return copy;
  }

  static std::shared_ptr<void> from_heap(std::size_t bytes) {
    static constexpr std::align_val_t cache_line{64};
    return owned_or_throw(::operator new(bytes, cache_line, std::nothrow), bytes, "host",
                          [](void* memory) { ::operator delete(memory, cache_line); });
  }
};

template <>
class backend<host_executor> : public workspace<host_queue> {
 public:
  static constexpr bool fuses = false;
  using workspace::workspace;

  void zero(void* data, std::size_t bytes) const {
    if (!preparing) std::memset(data, 0, bytes);
  }
  static void download(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  template <class Destination, class Source>
  void pointwise(const Destination& to, const Source& source, element_range range) {
    const index_t rows = band_rows(to, source), band = rows > 1 ? rows * to.extents[-1] : 1;
    in_tasks(range, ceil_div(task_elements, band) * band,
             [&](element_range part) { evaluate_on_this_thread(to, source, part); });
  }

  template <class Destination, class Reduction>
  void reduce(const Destination& to, const Reduction& source, element_range range) {
    const auto width = lesser<index_t>(source.extents[-1], Reduction::piece_width);
    const index_t results = task_elements / greater<index_t>(source.pieces_per_segment * width, 1);
    in_tasks(range, greater<index_t>(results, 1), [&](element_range part) { reduce_on_this_thread(to, source, part); });
  }

  template <class Stage>
  void recur(const Stage& stage, element_range range) {
    const auto walks = greater<index_t>(task_elements / greater<index_t>(stage.segment, 1), Stage::axis == -1 ? 1 : 64);
    in_tasks(range, walks, [&](element_range part) { recur_on_this_thread(stage, part); });
  }

  // A loop that no expression stands for. It has so many `tasks()`, each worth a thread's start, and loop(task, work)
  // may use `work_bytes()` of its thread's own.
  template <class Loop>
  void run(const Loop& loop) {
    const index_t tasks = loop.tasks();
    const int threads = threads_for(tasks);
    const std::size_t bytes = padded_scratch_bytes(loop.work_bytes());
    auto* const memory = bytes > 0 && tasks > 0 ? static_cast<std::byte*>(scratch(bytes * threads)) : nullptr;
    parallel_for(preparing ? 0 : tasks, threads,
                 [&](int thread, index_t task) { loop(task, memory + thread * bytes); });
  }

  struct tile_worker {
    static constexpr bool fuses = false;
    void* work;
    lookahead ahead;

    template <class Destination, class Source>
    void pointwise(const Destination& to, const Source& source, element_range range) {
      ahead.follow(to, source, range);
      evaluate_on_this_thread(to, source, range);
    }
    template <class Destination, class Reduction>
    static void reduce(const Destination& to, const Reduction& source, element_range range) {
      reduce_on_this_thread(to, source, range);
    }
    template <class Stage>
    static void recur(const Stage& stage, element_range walks) {
      recur_on_this_thread(stage, walks);
    }
    template <class Loop>
      requires(Loop::work_bytes() == 0)
    static void run(const Loop& loop) {
      for (index_t task = 0; task < loop.tasks(); ++task) loop(task, nullptr);
    }
    static void zero(void* data, std::size_t bytes) { std::memset(data, 0, bytes); }

    template <class Real>
    void fft(const tile_fft& transform, const void* in, void* out, index_t rows) {
      static_cast<const host_fft_plan<Real>*>(transform.plans[0])
          ->run(transform.kind, in, out, rows, work, ahead.queue);
      ahead.queue.clear();
    }
  };

  template <class Real>
  void plan_tile_fft(tile_fft& transform) {
    host_fft_plan<Real>& plan = plan_for<Real>(transform.n, is_real(transform.kind));
    transform.plans[0] = &plan;
    transform.work_bytes = padded_scratch_bytes(plan.work_bytes());
    transform.rows_at_once = plan.rows_at_once();
  }

  template <class Stage>
  void tiles(Stage stage) {
    std::size_t work_bytes = 0;
    index_t rows_at_once = 1;
    stage.for_each_transform([&](const tile_fft& transform) {
      work_bytes = greater(work_bytes, transform.work_bytes);
      rows_at_once = greater(rows_at_once, transform.rows_at_once);
    });
    stage.fit_tiles(std::size_t{256} << 10, rows_at_once);

    const index_t tiles = stage.tiles(), share = ceil_div<index_t>(tiles, threads_for(tiles));
    const index_t task = threads_for(tiles) == 1 ? tiles : stage.tiles_in_task(share);
    const index_t tasks = ceil_div(tiles, task);
    const auto threads = static_cast<int>(lesser<index_t>(threads_for(tiles), tasks));
    const std::size_t tile_bytes = stage.scratch_bytes(), thread_bytes = tile_bytes + work_bytes;
    auto* const memory = static_cast<std::byte*>(scratch(thread_bytes * threads));
    parallel_for(preparing ? 0 : tasks, threads, [&](int thread, index_t index) {
      std::byte* const own = memory + thread * thread_bytes;
      tile_worker worker{own + tile_bytes, {own, tile_bytes}};
      stage.catch_up(worker, index * task, own);
      for (index_t tile = index * task; tile < lesser((index + 1) * task, tiles); ++tile) stage.run(worker, tile, own);
    });
  }

 private:
  static constexpr index_t task_elements = index_t{1} << 15;

  void in_tasks(element_range range, index_t task, function_ref<void, element_range> run) const {
    const index_t tasks = preparing ? 0 : ceil_div(range.end - range.begin, task);
    parallel_for(tasks, threads_for(tasks), [&](int /*thread*/, index_t index) {
      const index_t begin = range.begin + index * task;
      run({begin, lesser(begin + task, range.end)});
    });
  }

  // Starting a thread costs about as much as one task.
  int threads_for(index_t tasks) const { return static_cast<int>(clamped<index_t>(tasks / 2, 1, queue_.ex.threads())); }

  template <class Real>
  host_fft_plan<Real>& plan_for(index_t n, bool real) {
    const resource_key key{host_queue::context(), resource_kind::plan, real, sizeof(Real),
                           static_cast<std::uint64_t>(n)};
    return *static_cast<host_fft_plan<Real>*>(borrow(key, 0, [&] {
      table_size("FFT", n);
      try {
        const auto plan = std::make_shared<host_fft_plan<Real>>(n, real);
        return resource{plan, plan->bytes()};
      } catch (const std::bad_alloc&) {
        fail<out_of_memory>({"out of host memory: could not plan an FFT of length ", n});
      }
    }));
  }
};

}  // namespace detail
}  // namespace phasor
