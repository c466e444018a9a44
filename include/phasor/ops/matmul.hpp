// matmul: products of small matrices, an element at a time, so that they fuse with the work around them.
#pragma once
#include <phasor/kernels/host_loops.hpp>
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
    return wrapping_add(total, convert<V>(multiply_elements{}(x, full(y))));
  }
};

// The host takes a vector's worth of columns at a time, and adds a term to each row in turn, so that no sum waits for
// the one before it.
template <class V, class A, class B, int Rank>
void evaluate_chunk(const matmul_evaluator<V, A, B>& e, const host_chunk<Rank>& chunk, V* values) {
  if (chunk.count < host_step || !has_vectors()) return evaluate_each_row(e, chunk, values);
  in_common_vectors([&] {
    const A a = item<0>(e.operands);
    const B b = item<1>(e.operands);
    for (int done = 0; done < chunk.count; done += host_step) {
      const int first = lesser(done, chunk.count - host_step);
      split_array<V, host_step> totals[host_chunk_size / host_step];
      for (int r = 0; r < chunk.rows; ++r) totals[r] = {};
      coords<Rank> in_column = along_row(chunk.start, first);
      for (int k = 0; k < e.terms; ++k) {
        split_array<stored_t<typename B::value_type>, host_step> terms;
        in_column[-2] = k;
        for (int lane = 0; lane < host_step; ++lane) terms.set(lane, b.at(along_row(in_column, lane)));
        for (int r = 0; r < chunk.rows; ++r) {
          const auto factor = a.at(along_row(chunk.row(r), k - chunk.start[-1]));
          PHASOR_DETAIL_OVER_LANES
          for (int lane = 0; lane < host_step; ++lane)
            totals[r].set(lane, e.plus_product(totals[r].get(lane), factor, terms.get(lane)));
        }
      }
      for (int r = 0; r < chunk.rows; ++r)
        for (int lane = 0; lane < host_step; ++lane)
          assign_parts(values[r * chunk.count + first + lane], totals[r].get(lane));
    }
  });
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

  template <int Nth, class G, class Y, class A, class B>
  auto gradient(const G& g, const Y& /*y*/, const A& a, const B& b) const {
    if constexpr (Nth == 0) return matmul(g, conjugate_transpose(b));
    else return matmul(conjugate_transpose(a), g);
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
