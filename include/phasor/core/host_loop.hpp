// A loop over independent elements, which the compiler vectorises even at -O2. Only this much of a formula is compiled
// for each instruction set. An element has the same bits in a vector of any width as it has alone.
#pragma once
#include <phasor/core/host_vectors.hpp>

// At -O2, GCC would otherwise vectorise only a loop that it knows to leave no remainder.
#if defined(__clang__) || defined(__CUDA_ARCH__)
#define PHASOR_DETAIL_VECTORISED
#else
#define PHASOR_DETAIL_VECTORISED [[gnu::optimize("fp-contract=off", "vect-cost-model=dynamic")]]
#endif

namespace phasor::detail {

// The width of the vectors that do not depend on the processor, as long as it has_vectors().
#if defined(__x86_64__)
inline constexpr int common_vector_bytes = 32;
#else
inline constexpr int common_vector_bytes = 16;
#endif
inline bool has_vectors() { return widest_vectors() >= common_vector_bytes; }

// Calls f(), compiled as one function for those. It gains no fused multiply-adds by that.
template <class F>
PHASOR_DETAIL_COMPILED_FOR("avx2")
PHASOR_DETAIL_SAME_BITS void in_common_vectors(const F& f) {
  f();
}

// The copy of f is one that no store can change.
template <class F>
PHASOR_DETAIL_COMPILED_FOR("avx2")
PHASOR_DETAIL_VECTORISED void common_loop(int count, const F& f) {
  const F own = f;
  PHASOR_DETAIL_FOR_GCC("GCC ivdep")
  for (int i = 0; i < count; ++i) own(i);
}

// With AVX-512 come fused multiply-adds, which Clang cannot be kept from using, in the loop but not outside it. So
// Clang's loops are that wide only if its flags allow them everywhere.
#if defined(__x86_64__) && !defined(__clang__)
template <class F>
PHASOR_DETAIL_COMPILED_FOR("avx512f,avx512dq,avx512bw,avx512vl,prefer-vector-width=512")
PHASOR_DETAIL_VECTORISED void widest_loop(int count, const F& f) {
  const F own = f;
  PHASOR_DETAIL_FOR_GCC("GCC ivdep")
  for (int i = 0; i < count; ++i) own(i);
}
#else
template <class F>
void widest_loop(int count, const F& f) {
  common_loop(count, f);
}
#endif

// Calls f(i) for each i below `count`, on a processor that has_vectors(). f should capture by value, and one call
// must not write what another reads.
template <class F>
void vector_loop(int count, const F& f) {
  widest_vectors() == 64 ? widest_loop(count, f) : common_loop(count, f);
}

}  // namespace phasor::detail
