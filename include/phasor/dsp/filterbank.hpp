// Filterbanks: each band is a weighted sum of neighbouring bins.
#pragma once

#include <memory>
#include <mutex>
#include <phasor/expr/banded.hpp>
#include <phasor/expr/math.hpp>
#include <vector>

namespace phasor {

/// Takes [..., bins] to [..., bands], inside the kernel of the transform that gave the bins. Copies share their tables.
class filterbank {
 public:
  /// `weights` is the matrix [bands, bins] in C order. Zeros at either end of a band cost nothing.
  [[gnu::cold]] filterbank(index_t bands, index_t bins, std::vector<double> weights)
      : filterbank{from_dense(bands, bins, weights)} {
    dense_->weights = std::move(weights);
  }

  [[gnu::cold]] explicit filterbank(const detail::banded_matrix& matrix)
      : matrix_{matrix}, transposed_{detail::transposed("filterbank", matrix)} {}

  index_t bands() const { return matrix_.outputs; }
  index_t bins() const { return matrix_.inputs; }

  /// The matrix [bands, bins] in C order. A mel bank makes it when it is first asked for.
  const std::vector<double>& weights() const {
    const std::lock_guard lock{dense_->mutex};
    if (dense_->weights.empty()) {
      dense_->weights = detail::zeroed_table("filterbank::weights", bands(), bins());
      for (index_t band = 0; band < bands(); ++band)
        for (index_t bin = 0; bin < bins(); ++bin)
          dense_->weights[band * bins() + bin] = detail::weight_of(matrix_, band, bin);
    }
    return dense_->weights;
  }

  template <expression X>
  auto operator()(const X& x) const {
    return detail::banded_product<detail::widening::seldom>("filterbank", matrix_, x);
  }
  void operator()(detail::non_array) const;  // gives advice, and does not compile

  /// [..., bands] to [..., bins] by the transposed matrix: a gradient, or gains for the bands spread over their bins.
  template <expression X>
  auto adjoint(const X& x) const {
    return detail::banded_product<detail::widening::often>("filterbank::adjoint", transposed_, x);
  }

 private:
  friend class inverse_filterbank;

  struct dense_matrix {
    std::mutex mutex;
    std::vector<double> weights;
  };

  static detail::banded_matrix from_dense(index_t bands, index_t bins, const std::vector<double>& weights) {
    using namespace detail;
    require_at_least(1, bands, "filterbank", "the number of bands");
    require_at_least(1, bins, "filterbank", "the number of bins");
    if (static_cast<index_t>(weights.size()) != checked_size("filterbank", bands, bins))
      fail<shape_error>({"filterbank: ", weights.size(), " weights do not have the shape (", bands, ", ", bins, ")"});
    for (std::size_t i = 0; i < weights.size(); ++i)
      if (!std::isfinite(weights[i])) fail<argument_error>({"filterbank: weight ", i, " is not finite"});
    return make_banded("filterbank", bands, bins,
                       [&](index_t band, index_t bin) { return weights[band * bins + bin]; });
  }

  detail::banded_matrix matrix_, transposed_;
  std::shared_ptr<dense_matrix> dense_ = std::make_shared<dense_matrix>();
};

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

  const auto subtract = [](std::vector<double>& matrix, index_t width, index_t from, index_t row, double factor) {
    for (index_t k = 0; k < width && factor != 0; ++k) matrix[from * width + k] -= factor * matrix[row * width + k];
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

/// Takes [..., bands] back to [..., bins]: the least spectrum that has those bands, with its negative parts set to
/// zero.
class inverse_filterbank {
 public:
  [[gnu::cold]] explicit inverse_filterbank(const filterbank& bank) : matrix_{inverted(bank)} {}

  template <expression X>
  auto operator()(const X& x) const {
    return maximum(detail::banded_product<detail::widening::often>("inverse_filterbank", matrix_, x), 0);
  }

 private:
  // Solved along the shorter side of the matrix.
  static detail::banded_matrix inverted(const filterbank& bank) {
    const bool narrows = bank.bands() <= bank.bins();
    const std::vector<double> solved = detail::pseudo_inverse(narrows ? bank.matrix_ : bank.transposed_);
    return detail::make_banded("inverse_filterbank", bank.bins(), bank.bands(), [&](index_t bin, index_t band) {
      return solved[narrows ? band * bank.bins() + bin : bin * bank.bands() + band];
    });
  }

  detail::banded_matrix matrix_;
};

}  // namespace phasor
