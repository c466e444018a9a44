// A constant matrix times each row of an operand. Only the stretch of each matrix row that is not zero is kept.
#pragma once

#include <phasor/expr/leaf.hpp>
#include <vector>

namespace phasor::detail {

// One row of the matrix: `count` weights from `offset` on, for the inputs from `first` on.
struct alignas(16) band {
  int first, count, offset;
};

// Weights are stored, and where the operand has room taken, in groups of this many, so that they load together.
inline constexpr int band_group = 4;

struct banded_matrix {
  index_t outputs, inputs;
  table bands, weights;

  bool operator==(const banded_matrix&) const = default;
};

// From a dense matrix, in which output i weighs input k by weight(i, k).
template <class Weight>
[[gnu::cold]] banded_matrix make_banded(const char* operation, index_t outputs, index_t inputs, const Weight& weight) {
  // Kernels index the weights in 32 bits.
  if (checked_size(operation, outputs, inputs + band_group) > INT32_MAX)
    fail<shape_error>({operation, ": a matrix of shape (", outputs, ", ", inputs, ") is too large"});
  std::vector<double> bands, weights;
  for (index_t i = 0; i < outputs; ++i) {
    index_t first = 0, end = inputs;
    while (first < end && weight(i, end - 1) == 0) --end;
    while (first < end && weight(i, first) == 0) ++first;
    const index_t stored = ceil_div<index_t>(end - first, band_group) * band_group, count = lesser(stored, inputs);
    first = lesser(first, inputs - count);
    for (const index_t field : {first, count, static_cast<index_t>(weights.size()), index_t{0}})
      bands.push_back(static_cast<double>(field));
    for (index_t k = 0; k < stored; ++k) weights.push_back(k < count ? weight(i, first + k) : 0);
  }
  return {outputs, inputs, table{std::move(bands)}, table{std::move(weights)}};
}

// `Narrows` promises no more outputs than inputs, so that they fit wherever the inputs did.
template <bool Narrows>
struct banded_op {
  static constexpr op_kind kind = op_kind::filter;
  static constexpr bool keeps_rows = true, changes_width = true;
  template <class Value>
  using result = stored_t<Value>;

  banded_matrix matrix;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, matrix.outputs);
  }
  bool operator==(const banded_op&) const = default;
};

template <bool Narrows, class X>
auto banded_product(const char* operation, const banded_matrix& matrix, const X& x) {
  static_assert(floating<value_of<X>>, "phasor: this takes floating-point elements, so cast() the integers first.");
  if (x.extent(axis_from_end<-1, X::rank>()) != matrix.inputs)
    fail<shape_error>({operation, ": the shape ", x.shape(), " does not end in ", matrix.inputs});
  return make_node(banded_op<Narrows>{matrix}, as_node(x));
}

}  // namespace phasor::detail
