// Compiler plumbing: the index type and the macros that say where a function runs.
#pragma once

#if __cplusplus <= 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG > 201703L)
#error "phasor needs C++20, so compile with -std=c++20."
// A missing file stops the compiler, which after #error alone would go on for thousands of lines.
#include <phasor/core/stopping_here>
#endif

#include <cstddef>
#include <cstdint>
#include <phasor/core/version.hpp>

// For what the host's vector loops call. GCC's `flatten` on the loop inlines all that, but Clang's goes one call deep.
#if defined(__clang__) && defined(__OPTIMIZE__)
#define PHASOR_DETAIL_HOST_INLINE __attribute__((always_inline, flatten)) inline
#else
#define PHASOR_DETAIL_HOST_INLINE inline
#endif

#ifdef __CUDACC__
/// Marks a function that both executors may call, such as a mask's call operator.
#define PHASOR_HOST_DEVICE __host__ __device__
#define PHASOR_DETAIL_INLINE __host__ __device__ __forceinline__
// Kernel bodies. Under a host compiler they are ordinary functions, which the test emulator runs.
#define PHASOR_DETAIL_DEVICE __device__ __forceinline__
// Lets a host-and-device template call whatever it is given; exec/cuda_launch.hpp checks users' functors instead.
#define PHASOR_DETAIL_CALLS_ANYTHING _Pragma("nv_exec_check_disable")
#else
/// Marks a function that both executors may call. It is empty without a CUDA compiler.
#define PHASOR_HOST_DEVICE
#define PHASOR_DETAIL_INLINE PHASOR_DETAIL_HOST_INLINE
#define PHASOR_DETAIL_DEVICE inline
#define PHASOR_DETAIL_CALLS_ANYTHING
#endif

#ifdef __CUDA_ARCH__
#define PHASOR_DETAIL_UNROLL _Pragma("unroll")
#define PHASOR_DETAIL_UNROLL_BY_FOUR _Pragma("unroll 4")
#define PHASOR_DETAIL_ROLLED _Pragma("unroll 1")
#else
#define PHASOR_DETAIL_UNROLL
#define PHASOR_DETAIL_UNROLL_BY_FOUR
#define PHASOR_DETAIL_ROLLED
#endif

// One of GCC's pragmas. nvcc passes it on, but warns that it does not know it.
#if defined(__CUDA_ARCH__) || !defined(__GNUC__) || defined(__clang__)
#define PHASOR_DETAIL_FOR_GCC(pragma)
#elif defined(__NVCC__)
#define PHASOR_DETAIL_FOR_GCC(pragma) _Pragma("nv_diag_suppress 1675") _Pragma(pragma) _Pragma("nv_diag_default 1675")
#else
#define PHASOR_DETAIL_FOR_GCC(pragma) _Pragma(pragma)
#endif

// Marks a short loop over the host's vector lanes. At -O3, GCC would unroll it before it could vectorise it.
#define PHASOR_DETAIL_OVER_LANES PHASOR_DETAIL_FOR_GCC("GCC unroll 1")

namespace phasor {

/// The signed 64-bit type of every extent, stride, hop and length.
using index_t = std::int64_t;

namespace detail {

// std::min and std::max are host functions.
template <class T>
PHASOR_DETAIL_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
PHASOR_DETAIL_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
PHASOR_DETAIL_INLINE constexpr T clamped(T x, T low, T high) {
  return lesser(greater(x, low), high);
}

// For a >= 0 and b > 0.
template <class T>
PHASOR_DETAIL_INLINE constexpr T ceil_div(T a, T b) {
  return a / b + (a % b != 0);
}

// The least power of two that is at least x.
constexpr index_t ceil_pow2(index_t x) {
  index_t power = 1;
  while (power < x) power *= 2;
  return power;
}

// The greatest that is at most x, or 0.
constexpr index_t floor_pow2(index_t x) { return ceil_pow2(x + 1) / 2; }

// So that the next piece of one block of scratch is aligned as the block is.
constexpr std::size_t padded_scratch_bytes(std::size_t bytes) { return ceil_div<std::size_t>(bytes, 256) * 256; }

}  // namespace detail
}  // namespace phasor
