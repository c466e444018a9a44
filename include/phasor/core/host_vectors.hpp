// Which vector instructions the host's loops use. On x86 they are AVX2's whatever the compiler's flags, and are asked
// for at run time, so that a plain build is fast and objects that were built differently can be linked.
#pragma once
#include <phasor/core/config.hpp>

// The macros mark a function that may run only if has_vectors(). All that it calls is inlined, and so compiled alike.
#if defined(__x86_64__) && defined(__GNUC__)
#define PHASOR_DETAIL_VECTORS [[gnu::target("avx2"), gnu::flatten, gnu::noinline]]
#define PHASOR_DETAIL_VECTORS_AND_FMA [[gnu::target("avx2,fma"), gnu::flatten, gnu::noinline]]
#else
#define PHASOR_DETAIL_VECTORS [[gnu::flatten, gnu::noinline]]
#define PHASOR_DETAIL_VECTORS_AND_FMA PHASOR_DETAIL_VECTORS
#endif

// Marks a function whose results must have the same bits in a vector as in the remainder of a loop. Where the flags
// allow fused multiply-adds, GCC's optimiser forms them in some paths only. Clang forms them as it parses, and so in
// all.
#if defined(__GNUC__) && !defined(__clang__)
#define PHASOR_DETAIL_SAME_BITS [[gnu::optimize("fp-contract=off")]]
#else
#define PHASOR_DETAIL_SAME_BITS
#endif

// From version 12, GCC fuses a product with alternate subtractions and additions all the same, wherever it can pair the
// two parts of a complex number in a vector. It cannot if one part passes through this, which is no instruction.
#if defined(__FMA__) && __GNUC__ >= 12 && !defined(__CUDA_ARCH__)
#define PHASOR_DETAIL_UNPAIRED(part) __builtin_assoc_barrier(part)
#else
#define PHASOR_DETAIL_UNPAIRED(part) (part)
#endif

namespace phasor::detail {

#if defined(__x86_64__) && defined(__GNUC__)
inline constexpr int vector_bytes = 32;

inline bool has_vectors() {
  __builtin_cpu_init();  // which returns at once after the first time
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#else
inline constexpr int vector_bytes = 16;

constexpr bool has_vectors() { return true; }
#endif

}  // namespace phasor::detail
