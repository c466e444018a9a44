// Filterbanks: each band is a weighted sum of neighbouring bins.
#pragma once

#include <memory>
#include <phasor/expr/banded.hpp>
#include <phasor/expr/math.hpp>
#include <vector>

namespace phasor {

/// Takes [..., bins] to [..., bands], inside the kernel of the transform that gave the bins. Copies share their tables.
class filterbank {
 public:
  /// `weights` is the matrix [bands, bins] in C order. Zeros at either end of a band cost nothing.
  [[gnu::cold]] filterbank(index_t bands, index_t bins, std::vector<double> weights)
      : weights_{std::make_shared<const std::vector<double>>(checked(bands, bins, std::move(weights)))},
        matrix_{detail::make_banded("filterbank", bands, bins,
                                    [&](index_t band, index_t bin) { return (*weights_)[band * bins + bin]; })},
        transposed_{detail::make_banded("filterbank", bins, bands,
                                        [&](index_t bin, index_t band) { return (*weights_)[band * bins + bin]; })} {}

  index_t bands() const { return matrix_.outputs; }
  index_t bins() const { return matrix_.inputs; }
  const std::vector<double>& weights() const { return *weights_; }

  template <expression X>
  auto operator()(const X& x) const {
    return detail::banded_product<true>("filterbank", matrix_, x);
  }

  /// [..., bands] to [..., bins] by the transposed matrix: a gradient, or gains for the bands spread over their bins.
  template <expression X>
  auto adjoint(const X& x) const {
    return detail::banded_product<false>("filterbank::adjoint", transposed_, x);
  }

 private:
  static std::vector<double> checked(index_t bands, index_t bins, std::vector<double> weights) {
    using namespace detail;
    require_at_least(1, bands, "filterbank", "the number of bands");
    if (bands > bins) fail<shape_error>({"filterbank: ", bands, " bands are more than the ", bins, " bins"});
    if (static_cast<index_t>(weights.size()) != checked_size("filterbank", bands, bins))
      fail<shape_error>({"filterbank: ", weights.size(), " weights do not have the shape (", bands, ", ", bins, ")"});
    for (std::size_t i = 0; i < weights.size(); ++i)
      if (!std::isfinite(weights[i])) fail<argument_error>({"filterbank: weight ", i, " is not finite"});
    return weights;
  }

  std::shared_ptr<const std::vector<double>> weights_;
  detail::banded_matrix matrix_, transposed_;
};

namespace detail {

// The transpose of the pseudo-inverse of W, [bands, bins]: the solution of (W W^T) X = W. A faint ridge keeps that
// solvable when bands are empty or depend on each other, and makes pivoting needless.
[[gnu::cold]] inline std::vector<double> pseudo_inverse(std::vector<double> x, index_t bands, index_t bins) {
  std::vector<double> gram(static_cast<std::size_t>(bands * bands));
  double largest = (std::numeric_limits<float>::min)();
  for (index_t a = 0; a < bands; ++a) {
    for (index_t k = 0; k < bins; ++k)
      for (index_t b = 0; b < bands && x[a * bins + k] != 0; ++b)
        gram[a * bands + b] += x[a * bins + k] * x[b * bins + k];
    largest = greater(largest, gram[a * bands + a]);
  }
  for (index_t a = 0; a < bands; ++a) gram[a * bands + a] += 1e-11 * largest;

  for (index_t pivot = 0; pivot < bands; ++pivot) {
    for (index_t a = 0; a < bands; ++a) {
      const double factor = gram[a * bands + pivot] / gram[pivot * bands + pivot];
      if (a == pivot || factor == 0) continue;
      for (index_t b = 0; b < bands; ++b) gram[a * bands + b] -= factor * gram[pivot * bands + b];
      for (index_t k = 0; k < bins; ++k) x[a * bins + k] -= factor * x[pivot * bins + k];
    }
  }
  for (index_t a = 0; a < bands; ++a)
    for (index_t k = 0; k < bins; ++k) x[a * bins + k] /= gram[a * bands + a];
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
    return maximum(detail::banded_product<false>("inverse_filterbank", matrix_, x), 0);
  }

 private:
  static detail::banded_matrix inverted(const filterbank& bank) {
    const std::vector<double> solved = detail::pseudo_inverse(bank.weights(), bank.bands(), bank.bins());
    return detail::make_banded("inverse_filterbank", bank.bins(), bank.bands(),
                               [&](index_t bin, index_t band) { return solved[band * bank.bins() + bin]; });
  }

  detail::banded_matrix matrix_;
};

}  // namespace phasor
