// A cascade of second-order sections on the host: each lane of a vector takes one row, or one part of a complex row.
#pragma once
#include <phasor/kernels/biquad.hpp>
#include <phasor/kernels/host_chunks.hpp>

namespace phasor::detail {

// Filters `steps` vectors in place. The sections' chains of dependent instructions overlap.
template <int Sections, int Bytes, class Real>
void filter_lanes(const biquad<Real>* sections, Real* states, Real* samples, int steps) {
  using Lanes = lanes<Real, Bytes>;
  // NOLINTNEXTLINE(modernize-use-using): unlike that of Lanes, it has the alignment that a deduced type assumes
  typedef Real vector __attribute__((vector_size(Bytes), aligned(Bytes)));
  compiled_for(constant<Bytes>{}, [=] {
    biquad<Real> filters[Sections];
    vector state[2 * Sections];
    unrolled<Sections>([&](int i) { filters[i] = sections[i]; });
    unrolled<2 * Sections>([&](int i) { state[i] = Lanes::at(states + i * Lanes::count).numbers; });
    for (int step = 0; step < steps; ++step) {
      vector sample = Lanes::at(samples + step * Lanes::count).numbers;
      unrolled<Sections>([&](int i) { filters[i].step(state[2 * i], state[2 * i + 1], sample); });
      Lanes::at(samples + step * Lanes::count).numbers = sample;
    }
    // A decaying state would stay subnormal for ever, and some processors are a hundred times slower on those.
    constexpr Real least = (std::numeric_limits<Real>::min)();
    unrolled<2 * Sections>([&](int i) {
      Lanes::at(states + i * Lanes::count).numbers =
          (state[i] < 0 ? -state[i] : state[i]) < least ? vector{} : state[i];
    });
  });
}

template <class Real>
void filter_lanes(int vector_bytes, const biquad<Real>* sections, int count, Real* states, Real* samples, int steps) {
  constexpr int together = 4;
  with_vectors(vector_bytes, [&]<int Bytes>(constant<Bytes>) {
    constexpr index_t lanes = Bytes / index_t{sizeof(Real)};
    for (int first = 0; first < count; first += together)
      unrolled<together>([&]<int More>(constant<More>) {
        if (lesser(count - first, together) == More + 1)
          filter_lanes<More + 1, Bytes>(sections + first, states + 2 * lanes * first, samples, steps);
      });
  });
}

template <class Job>
class cascade_loop {
  using V = typename Job::value_type;
  using Real = precision_t<V>;
  static constexpr int rank = Job::rank, steps = 128, widest = 64 / sizeof(V);

 public:
  explicit cascade_loop(const Job& job)
      : job_{job},
        rows_{row_count(job.to.extents)},
        vector_bytes_{lesser(widest_vectors(), 2 * rows_ > widest ? 64 : 32)},
        width_{vector_bytes_ / static_cast<int>(sizeof(V))},
        rows_in_task_{width_ * ceil_div<index_t>(4096, job.to.extents[-1] + 1)} {}

  index_t tasks() const { return ceil_div(rows_, rows_in_task_); }
  std::size_t work_bytes() const { return std::size_t{2} * job_.section_count * vector_bytes_; }

  void operator()(index_t task, std::byte* work) const {
    const index_t end = lesser((task + 1) * rows_in_task_, rows_);
    for (index_t first = task * rows_in_task_; first < end; first += width_)
      filter_rows(first, static_cast<int>(lesser<index_t>(end - first, width_)), reinterpret_cast<V*>(work));
  }

 private:
  [[gnu::flatten]] PHASOR_DETAIL_SAME_BITS void filter_rows(index_t first, int count, V* states) const {
    const coords<rank>& extents = job_.to.extents;
    coords<rank> rows[widest];
    for (int row = 0; row < count; ++row) rows[row] = row_start(first + row, extents);
    const auto for_each_state = [&](const auto& f) {
      for (int section = 0; section < job_.section_count; ++section)
        for (int row = 0; row < count; ++row)
          f(rows[row], section, states[2 * section * width_ + row], states[(2 * section + 1) * width_ + row]);
    };

    // Unused lanes filter zeros.
    chunk_values<V> by_row, by_time;
    memset(static_cast<void*>(by_time.at), 0, count < width_ ? steps * vector_bytes_ : 0);
    memset(static_cast<void*>(states), 0, work_bytes());
    for_each_state([&](const coords<rank>& row, int section, V& u, V& v) {
      const section_state<V> start = job_.start(row, section);
      u = start.u, v = start.v;
    });
    for (index_t time = 0; time < extents[-1]; time += steps) {
      const auto taken = static_cast<int>(lesser<index_t>(extents[-1] - time, steps));
      const auto for_each_chunk = [&](const auto& f) {
        for (int row = 0, adjacent = 0; row < count; row += adjacent) {
          adjacent = static_cast<int>(lesser<index_t>(count - row, extents[-2] - rows[row][-2]));
          f(row, host_chunk<rank>{along_row(rows[row], time), taken, adjacent});
        }
      };
      for_each_chunk(
          [&](int row, const auto& chunk) { evaluate_chunk(job_.source(), chunk, by_row.at + row * taken); });
      copy_block<V>({by_row.at, taken, 1}, {by_time.at, 1, width_}, count, taken);
      filter_lanes(vector_bytes_, job_.sections, job_.section_count, reinterpret_cast<Real*>(states),
                   reinterpret_cast<Real*>(by_time.at), taken);
      if (job_.values().data) for_each_chunk([&](int row, const auto& chunk) { store(by_time.at + row, chunk); });
    }
    if (job_.last_state.data)
      for_each_state([&](const coords<rank>& row, int section, V u, V v) { job_.finish(row, section, {u, v}); });
  }

  // Vectors are stored forwards, so a reversed destination is filled from the chunk's end.
  void store(const V* by_time, const host_chunk<rank>& chunk) const {
    block_of<const V> from{by_time, 1, width_};
    block_of<V> to = block_in(job_.values(), chunk);
    if (to.column_stride < 0) {
      from = {&from(0, chunk.count - 1), 1, -width_};
      to = {&to(0, chunk.count - 1), to.row_stride, -to.column_stride};
    }
    copy_block<V>(from, to, chunk.rows, chunk.count);
  }

  Job job_;
  index_t rows_;
  int vector_bytes_, width_;
  index_t rows_in_task_;
};

}  // namespace phasor::detail
