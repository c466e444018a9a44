// A banded matrix times the rows of a chunk, on the host. Bands are too narrow for vectors, so each lane takes a row.
#pragma once
#include <phasor/kernels/host_chunks.hpp>

namespace phasor::detail {

// The sums are in the same order as the evaluator's own. Returns false if the chunk does not suit.
template <class Banded, int Rank, class Real>
bool weigh_in_lanes(const Banded& e, const host_chunk<Rank>& chunk, Real* values) {
  using Rows = lanes<Real, common_vector_bytes>;  // both of whose vectors hold real numbers here
  constexpr int most_rows = 2 * Rows::count, most_inputs = 1026, most_outputs = 128;
  if (chunk.rows == 1 || chunk.count != e.outputs || e.inputs > most_inputs || !has_vectors()) return false;

  alignas(64) Rows inputs[most_inputs], outputs[most_outputs];
  for (int r = 0; r < chunk.rows; r += most_rows) {
    const int rows = lesser(chunk.rows - r, most_rows);
    if (rows < most_rows) memset(static_cast<void*>(inputs), 0, sizeof(Rows) * e.inputs);
    copy_block<Real>(block_in(item<0>(e.operands).memory, chunk.from(chunk.row(r))), {numbers_of(inputs), 1, most_rows},
                     rows, e.inputs);
    for (int first = 0; first < e.outputs; first += most_outputs) {
      const int count = lesser(e.outputs - first, most_outputs);
      in_common_vectors([&] {
        for (int i = 0; i < count; ++i) {
          Rows sum{};
          e.bands[first + i].add_terms(sum, inputs, 1, e.weights);
          store_points(outputs + i, sum);
        }
      });
      copy_block<Real>({numbers_of(outputs), 1, most_rows}, {values + r * chunk.count + first, chunk.count, 1}, rows,
                       count);
    }
  }
  return true;
}

}  // namespace phasor::detail
