// phasor.hpp, with sort, argsort, top_k and quantile. Under nvcc it also includes CUB's radix sort.
#pragma once
#include <phasor/phasor.hpp>

// The rest.
#include <phasor/ops/quantile.hpp>
#include <phasor/ops/sort.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cub_sort.hpp>
#endif

namespace phasor {

PHASOR_DETAIL_USAGE(sort, "write sort<-1>(x).")
PHASOR_DETAIL_USAGE(argsort, "write argsort<-1>(x).")
PHASOR_DETAIL_USAGE(top_k, "write top_k<-1>(x, k).")
PHASOR_DETAIL_USAGE(quantile, "write quantile<-1>(x, q[, keepdims]) for one number q.")

}  // namespace phasor
