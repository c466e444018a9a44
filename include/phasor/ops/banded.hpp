// A constant matrix times each row of an operand. Only the stretch of each matrix row that is not zero is kept.
#pragma once
#include <phasor/core/host_allocation.hpp>
#include <phasor/core/made_once.hpp>
#include <phasor/expr/leaf.hpp>
#include <phasor/expr/misuse.hpp>
#include <phasor/kernels/host_bands.hpp>
#include <phasor/ops/band.hpp>
#include <vector>

namespace phasor::detail {

// A band takes this many places in a table.
inline constexpr index_t band_fields = sizeof(band) / sizeof(int);

struct banded_matrix {
  index_t outputs, inputs;
  table bands, weights;
  made_once transpose{};

  bool operator==(const banded_matrix&) const = default;
};

inline band band_in(const std::vector<double>& bands, index_t row) {
  const double* const fields = &bands[row * band_fields];
  return {static_cast<int>(fields[0]), static_cast<int>(fields[1]), static_cast<int>(fields[2]),
          static_cast<int>(fields[3])};
}

inline double weight_of(const banded_matrix& matrix, index_t output, index_t input) {
  const band own = band_in(matrix.bands.values(), output);
  if (input < own.first() || input >= own.first() + own.count) return 0;
  return matrix.weights.values()[own.offset + own.term_of(static_cast<int>(input))];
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
  band_orders orders{inputs};
  for (index_t i = 0; i < outputs; ++i) {
    auto [first, end] = reach(i);
    while (first < end && weight(i, end - 1) == 0) --end;
    while (first < end && weight(i, first) == 0) ++first;
    const index_t stored = ceil_div<index_t>(end - first, band_group) * band_group, count = lesser(stored, inputs);
    const band own = orders.next(
        {static_cast<int>(lesser(first, inputs - count)), static_cast<int>(count), static_cast<int>(total)});
    double* field = &bands[i * band_fields];
    for (const int value : {own.start, own.count, own.offset, own.order}) *field++ = value;
    total = table_size(operation, total + stored);
  }
  std::vector<double> weights = zeroed_table(operation, total);
  for (index_t i = 0; i < outputs; ++i) {
    const band own = band_in(bands, i);
    for (int k = 0; k < own.count; ++k) weights[own.offset + k] = weight(i, own.input(k));
  }
  return {outputs, inputs, table{std::move(bands)}, table{std::move(weights)}};
}

// From a dense matrix.
template <class Weight>
banded_matrix make_banded(const char* operation, index_t outputs, index_t inputs, const Weight& weight) {
  table_size(operation, outputs, inputs);
  return make_banded(operation, outputs, inputs, weight, [&](index_t /*output*/) { return input_range{0, inputs}; });
}

[[gnu::cold]] inline banded_matrix make_transpose(const banded_matrix& matrix) {
  const char* const operation = "filterbank";
  auto readers = zeroed_vector<input_range>(operation, matrix.inputs);
  for (index_t i = 0; i < matrix.outputs; ++i) {
    const band own = band_in(matrix.bands.values(), i);
    for (int k = own.first(); k < own.first() + own.count; ++k)
      if (weight_of(matrix, i, k) != 0) readers[k] = {readers[k].end == 0 ? i : readers[k].first, i + 1};
  }
  return make_banded(
      operation, matrix.inputs, matrix.outputs, [&](index_t k, index_t i) { return weight_of(matrix, i, k); },
      [&](index_t k) { return readers[k]; });
}

inline const banded_matrix& transposed(const banded_matrix& matrix) {
  return matrix.transpose.get([&] { return make_transpose(matrix); });
}

// A group's adjacent threads take adjacent bands, which are of similar widths, and so leave their loops together.
template <class V, class Operand>
struct banded_evaluator : no_runs<banded_evaluator<V, Operand>> {
  using value_type = V;
  using real = precision_t<V>;
  static constexpr const char* step_name = "filterbank";

  const band* bands;
  const real* weights;
  int outputs, inputs;
  pack<Operand> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const auto& memory = item<0>(operands).memory;
    const band own = bands[lesser(static_cast<unsigned>(position[-1]), outputs - 1U)];  // one output may be broadcast
    V sum{};
    own.add_terms(sum, memory.address(along_row(position, -position[-1])), memory.strides[-1], weights);
    return sum;
  }
};

template <class V, class Operand>
inline constexpr bool has_own_loop<banded_evaluator<V, Operand>> = true;

template <std::floating_point Real, class Operand, int Rank>
void evaluate_chunk(const banded_evaluator<Real, Operand>& e, const host_chunk<Rank>& chunk, Real* values) {
  if constexpr (is_host_pass)
    if (weigh_in_lanes(e, chunk, values)) return;
  evaluate_each_row(e, chunk, values);
}

struct banded_op {
  static constexpr const char* name = "filterbank";
  static constexpr footprint needs{.axes = 1, .operands = reads::repeatedly, .result = gives::costly_elements};
  template <class Value>
  using result = stored_t<Value>;

  banded_matrix matrix;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, matrix.outputs);
  }
  bool operator==(const banded_op&) const = default;

  template <class Tables, class E, class Operand, class V = typename E::value_type>
  banded_evaluator<V, Operand> lower(Tables& tables, const E& /*e*/, const Operand& operand) const {
    return {{},
            reinterpret_cast<const band*>(tables.template table<int>(matrix.bands)),
            tables.template table<precision_t<V>>(matrix.weights),
            static_cast<int>(matrix.outputs),
            static_cast<int>(matrix.inputs),
            {{operand}}};
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& /*x*/) const {
    return make_node(banded_op{transposed(matrix)}, g);
  }
};

template <class X>
auto banded_product(const char* operation, const banded_matrix& matrix, const X& x) {
  static_assert(floating<value_of<X>>, "phasor: this takes floating-point elements, so cast() the integers first.");
  if (x.extent(axis_from_end<-1, X::rank>()) != matrix.inputs)
    fail<shape_error>({operation, ": the shape ", x.shape(), " does not end in ", matrix.inputs});
  if constexpr (floating<value_of<X>>) return make_node(banded_op{matrix}, as_node(x));
  else return refused<X>::see_the_error_above;
}

}  // namespace phasor::detail
