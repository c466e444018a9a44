// What the operations on matrices share: their limit, their shapes, and NumPy's rule for vectors.
#pragma once
#include <phasor/ops/axes.hpp>

namespace phasor::detail {

// A row for each thread of a warp.
inline constexpr index_t largest_matrix = 32;

// The shape of a's rows by b's columns, with the other axes broadcast. `advice` is for matrices that are too large.
template <int RankA, int RankB>
auto rows_by_columns(const char* operation, const shape<RankA>& a, const shape<RankB>& b, const char* advice) {
  if (a[-1] != b[-2])
    fail<shape_error>({operation, ": the matrices of shape ", a, " have ", a[-1], " columns, but those of shape ", b,
                       " have ", b[-2], " rows"});
  if (greater(greater(a[-2], a[-1]), b[-1]) > largest_matrix)
    fail<shape_error>({operation, ": the shapes ", a, " and ", b, " have a matrix larger than ", largest_matrix, " by ",
                       largest_matrix, ", so ", advice});
  for (int axis = -lesser(RankA, RankB); axis < -2; ++axis)
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1)
      fail<shape_error>({operation, ": the batches of the shapes ", a, " and ", b, " do not broadcast together"});
  return broadcast(operation, with_extent(a, -1, 1), with_extent(b, -2, 1));
}

// The node of `op` for these operands. A vector is a row on the left or a column on the right, and the result lacks
// that axis.
template <class Op, class A, class B>
auto of_matrices(const Op& op, const A& a, const B& b) {
  if constexpr (B::rank == 1) return squeeze<-1>(of_matrices(op, a, unsqueeze<-1>(b)));
  else if constexpr (A::rank == 1) return squeeze<-2>(of_matrices(op, unsqueeze<-2>(a), b));
  else return make_node(op, settle_among<A, B>(a), settle_among<A, B>(b));
}

template <class Matrices>
auto conjugate_transpose(const Matrices& a) {
  if constexpr (nonreal<value_of<Matrices>>) return conj(swapaxes<-2, -1>(a));
  else return swapaxes<-2, -1>(a);
}

}  // namespace phasor::detail
