// The transpose of a recursive filter with its states: from the gradients at the last state and at the values, to those
// at the signal and at the initial state. A thread goes back along a whole row, in double.
//
// Element i of a stage's state is added to what its denominator divides, i samples on. So the gradient at that sum goes
// back through the denominator, from the last state's before it to the initial state's at its end.
#pragma once
#include <phasor/kernels/direct_form.hpp>

namespace phasor::detail {

template <class Job>
struct transposed_iir_job : Job {
  using V = typename Job::value_type;
  using Wide = std::conditional_t<nonreal<V>, complex<double>, double>;
  using Job::to;

  lagged_terms<double> of_input, of_output;  // the weights of each stage follow those of the one before
  int stages, order;
  Wide* rings;  // [rows, stages, order]: the gradients at the next sums, each at its time modulo the order

  PHASOR_DETAIL_INLINE void go_back_along(index_t nth_row) const {
    const coords<Job::rank> row = row_start(nth_row, to.extents);
    Wide* const own = rings + nth_row * stages * order;
    int now = static_cast<int>(to.extents[-1] % order);
    PHASOR_DETAIL_ROLLED
    for (int i = 0; i < stages * order; ++i)
      own[i - i % order + (now + i) % order] = convert<Wide>(this->initial(row, i / 2, i % 2));

    PHASOR_DETAIL_ROLLED
    for (index_t time = to.extents[-1] - 1; time >= 0; --time) {
      now = (now == 0 ? order : now) - 1;
      Wide gradient = convert<Wide>(this->source().at(along_row(row, time)));
      PHASOR_DETAIL_ROLLED
      for (int stage = stages - 1; stage >= 0; --stage) {
        Wide* const ring = own + stage * order;
        const Wide at_sum = gradient + weighed(of_output, stage, ring, now, {});
        gradient = weighed(of_input, stage, ring, now, at_sum);
        ring[now] = at_sum;
      }
      if (this->values().data) *this->values().address(along_row(row, time)) = convert<V>(gradient);
    }

    PHASOR_DETAIL_ROLLED
    for (int i = 0; i < stages * order && this->last_state.data; ++i)
      *this->last_state.address(Job::in_state(row, i / 2, i % 2)) = convert<V>(own[i]);
  }

 private:
  PHASOR_DETAIL_INLINE Wide weighed(const lagged_terms<double>& terms, int stage, const Wide* ring, int now,
                                    Wide present) const {
    Wide sum{};
    PHASOR_DETAIL_ROLLED
    for (int k = 0; k < terms.count; ++k) {
      const int place = now + terms.lags[k];
      const Wide later = ring[place < order ? place : place - order];
      sum += (place == now ? present : later) * terms.weights[stage * terms.count + k];
    }
    return sum;
  }
};

template <class Job>
struct transposed_iir_kernel : transposed_iir_job<Job> {
  static constexpr const char* name = "the gradient of iir_filter";
  static constexpr int block_threads = warp_size, blocks_per_sm = 1;

  index_t rows = row_count(this->to.extents);

  index_t blocks() const { return ceil_div<index_t>(rows, block_threads); }
  int shared_bytes() const { return 0; }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    const index_t threads = index_t{block.count()} * block_threads;
    PHASOR_DETAIL_ROLLED
    for (index_t row = index_t{block.index()} * block_threads + block.thread(); row < rows; row += threads)
      this->go_back_along(row);
  }
};

template <class Job>
struct transposed_iir_loop : transposed_iir_job<Job> {
  index_t tasks() const { return row_count(this->to.extents); }
  std::size_t work_bytes() const { return 0; }
  void operator()(index_t row, std::byte* /*work*/) const { this->go_back_along(row); }
};

}  // namespace phasor::detail
