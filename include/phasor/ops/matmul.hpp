// matmul: products of small matrices, an element at a time, so that they fuse with the work around them.
#pragma once
#include <phasor/kernels/host_chunks.hpp>
#include <phasor/ops/matrices.hpp>
#include <phasor/ops/operators.hpp>

namespace phasor {
namespace detail {

using multiply_elements = builtin<domain::any, formulas::multiply_formula>;

template <class V, class A, class B>
struct matmul_evaluator : no_runs<matmul_evaluator<V, A, B>> {
  using value_type = V;
  int terms;
  pack<A, B> operands;

  template <int Rank>
  PHASOR_DETAIL_INLINE V at(const coords<Rank>& position) const {
    coords<Rank> in_row = position, in_column = position;
    V total{};
    PHASOR_DETAIL_UNROLL_BY_FOUR
    for (int k = 0; k < terms; ++k) {
      in_row[-1] = in_column[-2] = k;
      total = plus_product(total, item<0>(operands).at(in_row), item<1>(operands).at(in_column));
    }
    return total;
  }

  template <class X, class Y>
  PHASOR_DETAIL_INLINE static V plus_product(V total, X x, Y y) {
    return wrapping_add(total, convert<V>(multiply_elements{}(x, y)));
  }
};

// The host adds up multiples of b's rows, in vectors. Each element has its terms in the same order.
template <class V, class A, class B, int Rank>
void evaluate_row(const matmul_evaluator<V, A, B>& e, const coords<Rank>& start, int count, V* values) {
  const bool in_vectors = count >= host_step && item<1>(e.operands).is_run(start, count);
  for (int i = 0; i < count; ++i) values[i] = in_vectors ? V{} : e.at(along_row(start, i));
  coords<Rank> in_row = start, in_column = start;
  for (int k = 0; in_vectors && k < e.terms; ++k) {
    in_row[-1] = in_column[-2] = k;
    for_each_element(item<1>(e.operands), in_column, 0, count,
                     [values, factor = item<0>(e.operands).at(in_row)](index_t i, const auto& term) {
                       assign_parts(values[i], matmul_evaluator<V, A, B>::plus_product(values[i], factor, term));
                     });
  }
}

template <class V, class A, class B>
inline constexpr bool has_own_loop<matmul_evaluator<V, A, B>> = true;

// Whether each element of E is worth computing again for each use.
template <class E>
inline constexpr bool is_cheap_throughout = false;
template <class Op, class... Operands>
inline constexpr bool is_cheap_throughout<node<Op, Operands...>> =
    Op::needs.result != gives::costly_elements && (is_cheap_throughout<Operands> && ...);

template <reads Operands>
struct matmul_op {
  static constexpr const char* name = "matmul";
  static constexpr footprint needs{.axes = 2, .operands = Operands, .result = gives::costly_elements};
  template <class A, class B>
  using result = stored_t<std::invoke_result_t<multiply_elements, A, B>>;

  template <int RankA, int RankB>
  auto shape_of(const shape<RankA>& a, const shape<RankB>& b) const {
    return rows_by_columns(name, a, b, "use cuBLAS, which is made for large products");
  }
  bool operator==(const matmul_op&) const = default;

  template <class Tables, class E, class A, class B>
  matmul_evaluator<typename E::value_type, A, B> lower(Tables& /*tables*/, const E& e, const A& a, const B& b) const {
    return {{}, static_cast<int>(item<0>(e.operands).extent(-1)), {{a}, {b}}};
  }
};

}  // namespace detail

/// NumPy's product of matrices, which are the last two axes: [..., m, k] by [..., k, n] gives [..., m, n], and the
/// other axes broadcast. An operand of rank 1 is a vector, and the result lacks its axis. Throws `shape_error` if the
/// extents do not fit, or if m, k or n is above 32.
template <expression A, expression B>
auto matmul(const A& a, const B& b) {
  using namespace detail;
  constexpr bool valid = A::rank >= 1 && B::rank >= 1 && number<value_of<A>> && number<value_of<B>>;
  static_assert(valid, "phasor: matmul takes matrices or vectors of numbers, so use * for an array of rank 0.");
  constexpr bool recomputes = is_cheap_throughout<node_of<A>> && is_cheap_throughout<node_of<B>>;
  using Op = matmul_op<(recomputes ? reads::elsewhere : reads::repeatedly)>;
  if constexpr (valid) return of_matrices(Op{}, as_node(a), as_node(b));
  else return refused<A>::see_the_error_above;
}

}  // namespace phasor
