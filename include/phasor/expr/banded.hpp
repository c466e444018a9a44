// A constant matrix times each row of an operand. Only the stretch of each matrix row that is not zero is kept.
#pragma once

#include <phasor/core/host_allocation.hpp>
#include <phasor/expr/misuse.hpp>
#include <vector>

namespace phasor::detail {

// One row of the matrix: `count` weights from `offset` on, for the inputs from `first` on.
struct alignas(16) band {
  int first, count, offset;
};

// Weights are stored, and where the operand has room taken, in groups of this many, so that they load together.
inline constexpr int band_group = 4;

// A band takes this many places in a table.
inline constexpr index_t band_fields = sizeof(band) / sizeof(int);

// `outputs` rows of the tables, from `first_row` on.
struct banded_matrix {
  index_t outputs, inputs;
  table bands, weights;
  index_t first_row = 0;

  bool operator==(const banded_matrix&) const = default;
};

inline banded_matrix rows_of(const banded_matrix& matrix, index_t first, index_t count) {
  return {count, matrix.inputs, matrix.bands, matrix.weights, matrix.first_row + first};
}

inline band band_in(const std::vector<double>& bands, index_t row) {
  const double* const fields = &bands[row * band_fields];
  return {static_cast<int>(fields[0]), static_cast<int>(fields[1]), static_cast<int>(fields[2])};
}

inline double weight_of(const banded_matrix& matrix, index_t output, index_t input) {
  const band own = band_in(matrix.bands.values(), matrix.first_row + output);
  const index_t k = input - own.first;
  return 0 <= k && k < own.count ? matrix.weights.values()[own.offset + k] : 0;
}

// The inputs from `first` to before `end`.
struct input_range {
  index_t first, end;
};

// Output i weighs input k by weight(i, k) within reach(i), and by zero elsewhere. The limit on tables keeps every index
// within a kernel's 32 bits.
template <class Weight, class Reach>
[[gnu::cold]] banded_matrix make_banded(const char* operation, index_t outputs, index_t inputs, const Weight& weight,
                                        const Reach& reach) {
  std::vector<double> bands = zeroed_table(operation, outputs, band_fields);
  index_t total = 0;
  for (index_t i = 0; i < outputs; ++i) {
    auto [first, end] = reach(i);
    while (first < end && weight(i, end - 1) == 0) --end;
    while (first < end && weight(i, first) == 0) ++first;
    const index_t stored = ceil_div<index_t>(end - first, band_group) * band_group, count = lesser(stored, inputs);
    double* field = &bands[i * band_fields];
    for (const index_t value : {lesser(first, inputs - count), count, total}) *field++ = static_cast<double>(value);
    total = table_size(operation, total + stored);
  }
  std::vector<double> weights = zeroed_table(operation, total);
  for (index_t i = 0; i < outputs; ++i) {
    const band own = band_in(bands, i);
    for (int k = 0; k < own.count; ++k) weights[own.offset + k] = weight(i, own.first + k);
  }
  return {outputs, inputs, table{std::move(bands)}, table{std::move(weights)}};
}

// From a dense matrix.
template <class Weight>
banded_matrix make_banded(const char* operation, index_t outputs, index_t inputs, const Weight& weight) {
  table_size(operation, outputs, inputs);
  return make_banded(operation, outputs, inputs, weight, [&](index_t /*output*/) { return input_range{0, inputs}; });
}

[[gnu::cold]] inline banded_matrix transposed(const char* operation, const banded_matrix& matrix) {
  auto readers = zeroed_vector<input_range>(operation, matrix.inputs);
  for (index_t i = 0; i < matrix.outputs; ++i) {
    const band own = band_in(matrix.bands.values(), matrix.first_row + i);
    for (int k = own.first; k < own.first + own.count; ++k)
      if (weight_of(matrix, i, k) != 0) readers[k] = {readers[k].end == 0 ? i : readers[k].first, i + 1};
  }
  return make_banded(
      operation, matrix.inputs, matrix.outputs, [&](index_t k, index_t i) { return weight_of(matrix, i, k); },
      [&](index_t k) { return readers[k]; });
}

// Whether there are more outputs than inputs. Fewer fit wherever the inputs did, and the planner counts on that unless
// it is `often`; plan/bands.hpp sees to `seldom`.
enum class widening : unsigned char { never, seldom, often };

template <widening Widens>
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

template <widening Widens, class X>
auto banded_product(const char* operation, const banded_matrix& matrix, const X& x) {
  static_assert(floating<value_of<X>>, "phasor: this takes floating-point elements, so cast() the integers first.");
  if (x.extent(axis_from_end<-1, X::rank>()) != matrix.inputs)
    fail<shape_error>({operation, ": the shape ", x.shape(), " does not end in ", matrix.inputs});
  if constexpr (floating<value_of<X>>) return make_node(banded_op<Widens>{matrix}, as_node(x));
  else return refused<X>::see_the_error_above;
}

}  // namespace phasor::detail
