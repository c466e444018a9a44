// A recursive filter as its difference equation, for FIR and long comb filters, which lose accuracy as sections.
//
// The state is that of SciPy's `lfilter`, two numbers to a "section": what the samples so far will add to each of the
// next outputs. So it is the tail that the equation gives beyond the row's end.
#pragma once
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/kernels/iir_job.hpp>

namespace phasor::detail {

// The terms of one side of the equation that are not zero, by rising lag.
template <class Real>
struct lagged_terms {
  const int* lags;
  const Real* weights;
  int count;

  // Adds those of them that fall on samples [0, length), which are sample(time).
  template <class V, class F>
  PHASOR_DETAIL_DEVICE V added_to(V sum, index_t time, index_t length, const F& sample) const {
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int k = count - 1; k >= 0; --k)
      if (const index_t from = time - lags[k]; 0 <= from && from < length) sum = sum + sample(from) * weights[k];
    return sum;
  }
};

template <class Job>
struct direct_job : Job {
  using V = typename Job::value_type;
  using Real = precision_t<V>;
  lagged_terms<Real> of_input, of_output;
  const Real* steady;  // the state once the input has been 1 for ever

  PHASOR_DETAIL_INLINE int order() const { return 2 * this->section_count; }
  PHASOR_DETAIL_INLINE V start(const coords<Job::rank>& row, index_t nth) const {
    return this->starts_steady ? this->source().at(row) * steady[nth] : this->initial(row, nth / 2, nth % 2);
  }
  PHASOR_DETAIL_INLINE void finish(const coords<Job::rank>& row, index_t nth, V value) const {
    *this->last_state.address(Job::in_state(row, nth / 2, nth % 2)) = value;
  }
};

// Two launches. In the first, a thread adds up the input's terms for one output. In the second, which `feeds_back`, a
// block goes along a row and adds the output's terms, for as many outputs at once as the shortest lag allows.
template <class Job>
struct direct_kernel : direct_job<Job> {
  using V = typename Job::value_type;
  using Job::rank;
  using Job::to;
  static constexpr const char* name = "iir_filter";
  static constexpr int block_threads = 256, blocks_per_sm = 1;

  strided<V, rank> tail;  // for the last state, which may lie where the initial one does
  bool feeds_back;
  index_t length = to.extents[-1], end = length + (tail.data ? this->order() : 0);
  index_t rows = row_count(to.extents), per_row = feeds_back ? 1 : ceil_div<index_t>(end, block_threads);

  index_t blocks() const { return rows * per_row; }
  int shared_bytes() const { return 0; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    PHASOR_DETAIL_ROLLED
    for (index_t index = block.index(); index < rows * per_row; index += block.count()) {
      const coords<rank> row = row_start(index / per_row, to.extents);
      if (feeds_back) feed_back(block, row);
      else if (const index_t time = index % per_row * block_threads + block.thread(); time < end)
        sum_at(row, time) =
            this->of_input.added_to(time < this->order() ? this->start(row, time) : V{}, time, length,
                                    [&](index_t from) { return this->source().at(along_row(row, from)); });
    }
  }

 private:
  PHASOR_DETAIL_DEVICE V& sum_at(const coords<rank>& row, index_t time) const {
    return time < length ? *this->values().address(along_row(row, time)) : *tail.address(along_row(row, time - length));
  }

  template <class Block>
  PHASOR_DETAIL_DEVICE void feed_back(const Block& block, const coords<rank>& row) const {
    const auto output = [&](index_t time) {
      return this->of_output.added_to(sum_at(row, time), time, length,
                                      [&](index_t from) { return *this->values().address(along_row(row, from)); });
    };
    PHASOR_DETAIL_ROLLED
    for (index_t first = 0; first < length && this->of_output.count > 0; first += this->of_output.lags[0]) {
      const index_t last = lesser(first + this->of_output.lags[0], length);
      PHASOR_DETAIL_ROLLED
      for (index_t time = first + block.thread(); time < last; time += block_threads) sum_at(row, time) = output(time);
      block.sync({});
    }
    PHASOR_DETAIL_ROLLED
    for (index_t time = length + block.thread(); time < end; time += block_threads)
      this->finish(row, time - length, output(time));
  }
};

// The host turns that round: each term of a chunk is added to the outputs ahead, in a loop over adjacent numbers.
template <class Job>
struct direct_loop : direct_job<Job> {
  using V = typename Job::value_type;
  using Job::rank;
  using Job::to;
  index_t rows_in_task = ceil_div<index_t>(4096, to.extents[-1] + 1);

  index_t tasks() const { return ceil_div(row_count(to.extents), rows_in_task); }
  std::size_t work_bytes() const { return sizeof(V) * (host_chunk_size + this->order()); }

  void operator()(index_t task, std::byte* work) const {
    for (index_t row = task * rows_in_task; row < lesser((task + 1) * rows_in_task, row_count(to.extents)); ++row)
      filter_row(row_start(row, to.extents), reinterpret_cast<V*>(work));
  }

 private:
  PHASOR_DETAIL_SAME_BITS static void add_terms(const lagged_terms<precision_t<V>>& terms, const V* from, int count,
                                                V* sums) {
    for (int k = terms.count - 1; k >= 0; --k)
      for_each_index(count, [from, later = sums + terms.lags[k], weight = terms.weights[k]](index_t i) {
        assign_parts<V>(later[i], later[i] + from[i] * weight);
      });
  }

  [[gnu::flatten]] PHASOR_DETAIL_SAME_BITS void filter_row(const coords<rank>& row, V* sums) const {
    const int order = this->order(), together = this->of_output.count > 0 ? this->of_output.lags[0] : host_chunk_size;
    for (int nth = 0; nth < order; ++nth) sums[nth] = this->start(row, nth);
    for (index_t time = 0; time < to.extents[-1]; time += host_chunk_size) {
      const auto count = static_cast<int>(lesser<index_t>(to.extents[-1] - time, host_chunk_size));
      const host_chunk<rank> chunk{along_row(row, time), count};
      chunk_values<V> input;
      evaluate_chunk(this->source(), chunk, input.at);
      memset(static_cast<void*>(sums + order), 0, sizeof(V) * count);
      add_terms(this->of_input, input.at, count, sums);
      for (int first = 0; first < count; first += together)
        add_terms(this->of_output, sums + first, lesser(together, count - first), sums + first);
      if (this->values().data) copy_block<V>({sums, count, 1}, block_in(this->values(), chunk), 1, count);
      memmove(static_cast<void*>(sums), sums + count, sizeof(V) * order);
    }
    for (int nth = 0; nth < order && this->last_state.data; ++nth) this->finish(row, nth, sums[nth]);
  }
};

}  // namespace phasor::detail
