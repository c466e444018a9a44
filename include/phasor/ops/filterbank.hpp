// Filterbanks: each band is a weighted sum of neighbouring bins.
#pragma once
#include <phasor/ops/banded.hpp>
#include <vector>

namespace phasor {

/// Takes [..., bins] to [..., bands], inside the kernel of the transform that gave the bins. Copies share their tables.
class filterbank {
 public:
  /// `weights` is the matrix [bands, bins], row-major. Zeros at either end of a band cost nothing. Throws a
  /// `shape_error` if a size is below 1 or `weights` has another, and an `argument_error` if a weight is not finite.
  [[gnu::cold]] filterbank(index_t bands, index_t bins, std::vector<double> weights)
      : filterbank{from_dense(bands, bins, weights)} {
    dense_.get([&] { return std::move(weights); });
  }

  /// Internal: from a matrix that is already in bands.
  [[gnu::cold]] explicit filterbank(detail::banded_matrix matrix) : matrix_{std::move(matrix)} {}

  /// The number of values that it gives for each row.
  index_t bands() const { return matrix_.outputs; }
  /// The number of values that it takes in each row.
  index_t bins() const { return matrix_.inputs; }

  /// The matrix [bands, bins] in C order. A mel bank makes it when it is first asked for.
  const std::vector<double>& weights() const {
    return dense_.get([&] {
      std::vector<double> dense = detail::zeroed_table("filterbank::weights", bands(), bins());
      for (index_t band = 0; band < bands(); ++band)
        for (index_t bin = 0; bin < bins(); ++bin) dense[band * bins() + bin] = detail::weight_of(matrix_, band, bin);
      return dense;
    });
  }

  /// The lazy bands [..., bands] of real or complex x [..., bins]. Throws a `shape_error` if x has other bins.
  template <expression X>
  auto operator()(const X& x) const {
    return detail::banded_product("filterbank", matrix_, x);
  }
  void operator()(detail::non_array) const;  // gives advice, and does not compile

  /// [..., bands] to [..., bins] by the transposed matrix: a gradient, or gains for the bands spread over their bins.
  /// Throws a `shape_error` if x has other bands.
  template <expression X>
  auto adjoint(const X& x) const {
    return detail::banded_product("filterbank::adjoint", detail::transposed(matrix_), x);
  }

 private:
  friend class inverse_filterbank;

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

  detail::banded_matrix matrix_;
  detail::made_once dense_;
};

}  // namespace phasor
