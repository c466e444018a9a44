// Which vector instructions the host uses. On x86 they are chosen at run time, whatever the compiler's flags, so that a
// plain build is fast and objects that were built differently can be linked.
#pragma once
#include <atomic>
#include <phasor/core/pack.hpp>

// Marks a function for these x86 instructions. All that it calls is inlined, and so compiled alike.
#if defined(__x86_64__)
#define PHASOR_DETAIL_COMPILED_FOR(instructions) [[gnu::target(instructions), gnu::flatten, gnu::noinline]]
#else
#define PHASOR_DETAIL_COMPILED_FOR(instructions) [[gnu::flatten, gnu::noinline]]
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
#if __GNUC__ >= 12 && !defined(__CUDA_ARCH__)
#define PHASOR_DETAIL_UNPAIRED(part) __builtin_assoc_barrier(part)
#else
#define PHASOR_DETAIL_UNPAIRED(part) (part)
#endif

namespace phasor::detail {

// The bytes in this processor's widest vectors: 64 with AVX-512, 32 with AVX2, and otherwise the 16 of SSE2 or NEON.
[[gnu::cold, gnu::noinline]] inline int detect_vectors() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

// Not initialised on first use, which takes a lock that a fork could orphan. The tests set narrower widths.
inline std::atomic<int> chosen_vectors{0};

inline int widest_vectors() {
  if (chosen_vectors.load(std::memory_order_relaxed) == 0) chosen_vectors = detect_vectors();
  return chosen_vectors.load(std::memory_order_relaxed);
}

// nvcc's device pass compiles no host function, but would refuse the vectors in any template that one instantiates.
#ifdef __CUDA_ARCH__
inline constexpr bool is_host_pass = false;
#else
inline constexpr bool is_host_pass = true;
#endif

// Calls f(constant<bytes>{}), for a width that the processor has.
template <class F>
void with_vectors([[maybe_unused]] int bytes, [[maybe_unused]] const F& f) {
  if constexpr (is_host_pass) {
#if defined(__x86_64__)
    if (bytes == 64) return f(constant<64>{});
    if (bytes == 32) return f(constant<32>{});
#endif
    f(constant<16>{});
  }
}

// Calls f(), compiled as one function for vectors of so many bytes, with fused multiply-adds where there are any. The
// copy of f is one that no store can change.
template <class F>
[[gnu::flatten, gnu::noinline]] void compiled_for(constant<16> /*bytes*/, const F& f) {
  F{f}();
}
template <class F>
PHASOR_DETAIL_COMPILED_FOR("avx2,fma")
void compiled_for(constant<32> /*bytes*/, const F& f) {
  F{f}();
}
template <class F>
PHASOR_DETAIL_COMPILED_FOR("avx512f,avx512dq,fma")
void compiled_for(constant<64> /*bytes*/, const F& f) {
  F{f}();
}

}  // namespace phasor::detail
