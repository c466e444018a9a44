// What an operation's `in_passes` is given to run its kernels, over whole arrays or over one tile of their rows:
//   pointwise(to, source), reduce(to, reduction), recur(recurrence)
//   scratch<V>(extents)            an array that lasts until the operation ends
//   also(sibling)                  where to write another node's value, which comes free; it has no data if unwanted
// A tile also has fft(kind, n, in, out), and zero(array).
#pragma once
#include <phasor/core/shape.hpp>
#include <phasor/fft/kind.hpp>
#include <phasor/kernels/tile.hpp>
#include <phasor/kernels/time_window.hpp>

namespace phasor::detail {

template <class T, int Rank>
std::size_t bytes_of(const shape<Rank>& extents) {
  return static_cast<std::size_t>(checked_size("scratch", extents.size(), sizeof(T)));
}

// Rows `first` to before `end`, of so many.
struct row_range {
  index_t first = 0, end = 1, rows = 1;

  template <int Rank>
  element_range elements(const coords<Rank>& extents) const {
    const index_t each = row_count(extents) * extents[-1] / rows;
    return {first * each, end * each};
  }
  row_range times(index_t each) const { return {first * each, end * each, rows * each}; }
};

// In a stage that goes through time: one span of some signals.
struct time_tile {
  row_range signals;
  time_span span{};
  bool is_last = false;
  index_t most_signals = 0;     // in any tile
  std::byte* states = nullptr;  // that recurrences carry for those
};

template <class Worker>
struct passes_over : row_range {
  Worker* worker;  // null while the passes are only being measured

  template <class Destination, class Source>
  void pointwise(const Destination& to, const Source& source) const {
    if (has_work(to.extents)) worker->pointwise(to, source, elements(to.extents));
  }
  template <class Destination, class Reduction>
  void reduce(const Destination& to, const Reduction& source) const {
    if (has_work(to.extents)) worker->reduce(to, source, elements(to.extents));
  }
  template <class Recurrence>
  void recur(const Recurrence& source) const {
    if (has_work(source.walks)) worker->recur(source, elements(source.walks));
  }

 private:
  template <int Rank>
  bool has_work(const coords<Rank>& extents) const {
    return worker && row_count(extents) > 0 && extents[-1] > 0;
  }
};

template <class Planner>
struct whole_passes : passes_over<typename Planner::backend_type> {
  static constexpr bool fuses = Planner::backend_type::fuses;
  Planner& planner;

  template <class V, int Rank>
  strided<V, Rank> scratch(const coords<Rank>& extents) const {
    return planner.template partial_results<V>(shape<Rank>{extents});
  }
  template <class E>
  auto also(const E& sibling) const {
    return planner.by_product(sibling);
  }
};

// A library's transform of a tile's rows. The backend fills in the rest.
struct tile_fft {
  fft_kind kind{};
  bool is_double = false;
  index_t n = 0;  // 0 for a step with no transform
  void* plans[2]{};
  std::size_t work_bytes = 0;
  index_t rows_at_once = 1;
};

template <class Backend>
struct tile_passes : passes_over<typename Backend::tile_worker> {
  static constexpr bool by_cufft = Backend::fuses;
  Backend* planning;  // not null while the passes are being measured
  tile_fft& transform;
  std::byte* work;
  index_t capacity;
  time_tile tile;
  index_t work_row_bytes = 0;

  template <class V, int Rank>
  strided<V, Rank> scratch(const coords<Rank>& extents) {
    const index_t pitch = row_count(extents) / this->rows * extents[-1];
    V* const data = work ? reinterpret_cast<V*>(work + work_row_bytes * capacity) : nullptr;
    work_row_bytes += tile_row_bytes<V>(pitch);
    return {data, packed_strides(extents), -this->first * pitch};
  }
  // Some evaluators have kernels of their own for some sizes, and say whether they used them.
  template <class Destination, class Source>
  void pointwise(const Destination& to, const Source& source) {
    if constexpr (requires { fills_in_passes(*this, to, source); })
      if (fills_in_passes(*this, to, source)) return;
    passes_over<typename Backend::tile_worker>::pointwise(to, source);
  }
  template <class E>
  strided<typename E::value_type, E::rank> also(const E& /*sibling*/) const {
    return {};
  }

  void zero(void* data, std::size_t row_bytes) const {
    if (this->worker) this->worker->zero(data, row_bytes * static_cast<std::size_t>(this->end - this->first));
  }

  template <class Real>
  void fft(fft_kind kind, index_t n, void* in, void* out) const {
    if (this->worker) return this->worker->template fft<Real>(transform, in, out, this->end - this->first);
    transform = {kind, sizeof(Real) == sizeof(double), n};
    planning->template plan_tile_fft<Real>(transform);
  }
};

// Fills one buffer of a tile.
template <class Backend>
struct tile_step {
  void (*run)(const tile_step&, tile_passes<Backend>&, std::byte* buffers);
  tile_fft transform{};
  tile_step* next = nullptr;
};

// With no E, it copies its one operand.
template <class Backend, class E, class V, int Rank, class... Operands>
struct buffer_step : tile_step<Backend> {
  const E* e;
  coords<Rank> extents;
  buffer_evaluator<V, Rank> buffer;
  pack<Operands...> operands;

  static void fill(const tile_step<Backend>& step, tile_passes<Backend>& run, std::byte* buffers) {
    auto own = static_cast<const buffer_step&>(step);
    point_at_tile(own, buffers, run.capacity, run.first);
    point_at_tile(own.buffer, buffers, run.capacity, run.first);
    const strided<const V, Rank>& memory = own.buffer.memory;
    const destination<Rank, V> to{own.extents, {{{const_cast<V*>(memory.data), memory.strides, memory.origin}}}};
    if constexpr (std::is_void_v<E>) run.pointwise(to, item<0>(own.operands));
    else own.operands.apply([&](const Operands&... from) { own.e->op.in_passes(run, *own.e, to, from...); });
  }
};

// The steps of a tiled stage, in order, and the bytes that each row of a tile needs for them.
template <class Backend>
struct tile_steps {
  tile_step<Backend>*first = nullptr, *last = nullptr;
  index_t buffer_bytes = 0, work_bytes = 0;
  index_t state_bytes = 0;  // for each signal

  // A stage that goes through time counts its signals as `rows`.
  [[gnu::noinline]] void append(tile_step<Backend>& step, Backend& backend, index_t rows) {
    (last ? last->next : first) = &step;
    last = &step;
    tile_passes<Backend> measure{{{0, 0, rows}, nullptr}, &backend, step.transform, nullptr, 0, {{0, 0, rows}}};
    step.run(step, measure, nullptr);
    work_bytes = greater(work_bytes, measure.work_row_bytes);
  }

  template <class F>
  void for_each_transform(const F& f) const {
    for (tile_step<Backend>* step = first; step; step = step->next)
      if (step->transform.n > 0) f(step->transform);
  }

  // A tile's scratch is a work area, which the steps use in turn, and then the buffers.
  index_t row_bytes() const { return work_bytes + buffer_bytes; }
  std::size_t bytes_for(index_t capacity) const {
    return padded_scratch_bytes(checked_size("fft", capacity, row_bytes()));
  }

  // Returns where the buffers are.
  template <class Worker>
  std::byte* fill(Worker& worker, const row_range& rows, const time_tile& tile, std::byte* scratch,
                  index_t capacity) const {
    std::byte* const buffers = scratch + work_bytes * capacity;
    for (tile_step<Backend>* step = first; step; step = step->next) {
      tile_passes<Backend> run{{rows, &worker}, nullptr, step->transform, scratch, capacity, tile};
      step->run(*step, run, buffers);
    }
    return buffers;
  }
};

}  // namespace phasor::detail
