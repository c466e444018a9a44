// Random numbers with no state: each element is a hash of the seed and its own index.
#pragma once
#include <phasor/core/complex_math.hpp>
#include <phasor/ops/iota.hpp>
#include <phasor/ops/map.hpp>

namespace phasor {
namespace detail {

struct random_bits {
  std::uint32_t words[4];
};

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
PHASOR_DETAIL_INLINE random_bits philox(std::uint64_t counter, std::uint64_t key) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  random_bits x{{low(counter), low(counter >> 32), 0, 0}};
  PHASOR_DETAIL_UNROLL
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * x.words[0], b = std::uint64_t{0xCD9E8D57} * x.words[2];
    x = {{low(b >> 32) ^ x.words[1] ^ (low(key) + round * 0x9E3779B9), low(b),
          low(a >> 32) ^ x.words[3] ^ (low(key >> 32) + round * 0xBB67AE85), low(a)}};
  }
  return x;
}

// In [0, 1). A float is the double of the same bits, rounded down.
template <class Real>
PHASOR_DETAIL_INLINE Real unit_interval(std::uint32_t high, std::uint32_t low) {
  if constexpr (std::is_same_v<Real, float>) return static_cast<float>(high >> 8) * 0x1p-24F;
  else return static_cast<double>((std::uint64_t{high} << 32 | low) >> 11) * 0x1p-53;
}

template <class Real>
struct uniform_draw {
  std::uint64_t seed;

  PHASOR_DETAIL_INLINE Real operator()(index_t index) const {
    const random_bits x = philox(static_cast<std::uint64_t>(index), seed);
    return unit_interval<Real>(x.words[0], x.words[1]);
  }
};

// Box and Muller's transform.
template <class Real>
struct normal_draw {
  std::uint64_t seed;

  PHASOR_DETAIL_INLINE Real operator()(index_t index) const {
    const random_bits x = philox(static_cast<std::uint64_t>(index), seed);
    const Real radius = std::sqrt(-2 * std::log(1 - unit_interval<Real>(x.words[0], x.words[1])));
    return radius * unit_phasor(static_cast<Real>(6.283185307179586) * unit_interval<Real>(x.words[2], x.words[3])).re;
  }
};

}  // namespace detail

/// A lazy array of this shape, uniform in [0, 1). Each element is Philox4x32-10 of the seed and its row-major index, so
/// it is bit-identical on every executor.
template <std::floating_point Real = float, int Rank>
auto random_uniform(const shape<Rank>& extents, std::uint64_t seed) {
  return map(detail::uniform_draw<Real>{seed}, detail::counting(extents));
}

/// A lazy array of this shape, normal with mean 0 and variance 1. Each element depends only on the seed and its
/// row-major index, so executors agree to rounding.
template <std::floating_point Real = float, int Rank>
auto random_normal(const shape<Rank>& extents, std::uint64_t seed) {
  return map(detail::normal_draw<Real>{seed}, detail::counting(extents));
}

}  // namespace phasor
