// From bands back to bins, by the pseudo-inverse of a filterbank.
#pragma once
#include <phasor/ops/filterbank.hpp>
#include <phasor/ops/functions.hpp>

namespace phasor {
namespace detail {

// The transpose of the pseudo-inverse of W, [rows, columns]: the solution of (W W^T) X = W. A faint ridge keeps that
// solvable when rows are empty or depend on each other, and makes pivoting needless. Zeros are skipped, so where each
// row overlaps only a few others the work is in proportion to the result.
[[gnu::cold]] inline std::vector<double> pseudo_inverse(const banded_matrix& w) {
  const index_t rows = w.outputs, columns = w.inputs;
  std::vector<double> x = zeroed_table("inverse_filterbank", rows, columns);
  std::vector<double> gram = zeroed_table("inverse_filterbank", rows, rows);
  for (index_t a = 0; a < rows; ++a)
    for (index_t k = 0; k < columns; ++k) x[a * columns + k] = weight_of(w, a, k);

  double largest = (std::numeric_limits<float>::min)();
  for (index_t a = 0; a < rows; ++a) {
    for (index_t k = 0; k < columns; ++k)
      for (index_t b = 0; b < rows && x[a * columns + k] != 0; ++b)
        gram[a * rows + b] += x[a * columns + k] * x[b * columns + k];
    largest = greater(largest, gram[a * rows + a]);
  }
  for (index_t a = 0; a < rows; ++a) gram[a * rows + a] += 1e-11 * largest;

  const auto subtract = [](std::vector<double>& matrix, index_t length, index_t from, index_t which, double factor) {
    for (index_t k = 0; k < length && factor != 0; ++k)
      matrix[from * length + k] -= factor * matrix[which * length + k];
  };
  for (index_t pivot = 0; pivot < rows; ++pivot) {
    for (index_t a = pivot + 1; a < rows; ++a) {
      const double factor = gram[a * rows + pivot] / gram[pivot * rows + pivot];
      subtract(gram, rows, a, pivot, factor);
      subtract(x, columns, a, pivot, factor);
    }
  }
  for (index_t a = rows - 1; a >= 0; --a) {
    for (index_t b = a + 1; b < rows; ++b) subtract(x, columns, a, b, gram[a * rows + b]);
    for (index_t k = 0; k < columns; ++k) x[a * columns + k] /= gram[a * rows + a];
  }
  return x;
}

}  // namespace detail

/// Maps bands back to bins, as torchaudio's `InverseMelScale` does: the minimum-norm least-squares spectrum, with
/// negative values set to 0.
class inverse_filterbank {
 public:
  /// Computes the pseudo-inverse of `bank` on the host. Throws `shape_error` if that has more than 2^30 values.
  [[gnu::cold]] explicit inverse_filterbank(const filterbank& bank) : inverse_{inverted(bank)} {}

  /// Real [..., bands] to [..., bins]. Throws `shape_error` for another number of bands.
  template <expression X>
  auto operator()(const X& x) const {
    if (x.extent(detail::axis_from_end<-1, X::rank>()) != inverse_.bins())
      detail::fail<shape_error>({"inverse_filterbank: the shape ", x.shape(), " does not end in ", inverse_.bins()});
    return maximum(inverse_(x), 0);
  }

 private:
  // Solved along the shorter side of the matrix.
  static detail::banded_matrix inverted(const filterbank& bank) {
    const bool narrows = bank.bands() <= bank.bins();
    const std::vector<double> solved =
        detail::pseudo_inverse(narrows ? bank.matrix_ : detail::transposed(bank.matrix_));
    return detail::make_banded("inverse_filterbank", bank.bins(), bank.bands(), [&](index_t bin, index_t band) {
      return solved[narrows ? band * bank.bins() + bin : bin * bank.bands() + band];
    });
  }

  filterbank inverse_;
};

}  // namespace phasor
