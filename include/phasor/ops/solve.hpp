// solve: batches of small linear systems, by Gaussian elimination with partial pivoting.
#pragma once
#include <phasor/kernels/host_solve.hpp>
#include <phasor/kernels/solve_kernel.hpp>
#include <phasor/ops/matrices.hpp>

namespace phasor {
namespace detail {

struct solve_op {
  static constexpr const char* name = "solve";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::in_full, .result = gives::whole_result};
  template <class A, class B, class Real = first_type_t<widest_t<precision_t<A>, precision_t<B>>, double>>
  using result = std::conditional_t<nonreal<A> || nonreal<B>, complex<Real>, Real>;

  bool is_regular = false;  // see pivot_rule

  template <int RankA, int RankB>
  auto shape_of(const shape<RankA>& a, const shape<RankB>& b) const {
    if (a[-2] != a[-1]) fail<shape_error>({"solve: the matrices of shape ", a, " are not square"});
    return rows_by_columns(name, a, b, "use cuBLAS or cuSOLVER, which are made for large systems");
  }
  bool operator==(const solve_op&) const = default;

  template <class Run, class E, int Rank, class V, class A, class B>
  void in_passes(Run& run, const E& /*e*/, const destination<Rank, V>& to, const A& a, const B& b) const {
    if constexpr (Run::fuses) run.worker->run(solve_kernel<V, Rank, A, B>{to, {{a}, {b}}, {is_regular}});
    else run.worker->run(solve_loop<V, Rank, A, B>{to, {{a}, {b}}, {is_regular}});
  }

  template <int Nth, class G, class X, class A, class B>
  auto gradient(const G& g, const X& x, const A& a, const B& /*b*/) const {
    const auto at_b = make_node(*this, conjugate_transpose(a), g);
    if constexpr (Nth == 0) return -matmul(at_b, conjugate_transpose(x));
    else return at_b;
  }
};

}  // namespace detail

/// The x for which `matmul(a, x)` is b, as in NumPy 2: a is [..., n, n], b is [..., n, k] or one vector [n], and the
/// other axes broadcast. Integers are solved in double. A matrix that is singular to within rounding, or holds a NaN,
/// gives NaNs in its own result alone. Throws `shape_error` if the extents do not fit, or if n or k is above 32.
template <expression A, expression B>
auto solve(const A& a, const B& b) {
  using namespace detail;
  constexpr bool valid = A::rank >= 2 && B::rank >= 1 && number<value_of<A>> && number<value_of<B>>;
  static_assert(valid, "phasor: solve takes numbers of shape [..., n, n], and [..., n, k] or [n].");
  if constexpr (valid) return of_matrices(solve_op{}, as_node(a), as_node(b));
  else return refused<A>::see_the_error_above;
}

}  // namespace phasor
