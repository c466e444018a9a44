// A probability in log space, with the whole part of its base-2 logarithm kept apart from the rest.
//
// A plain logarithm loses a bit of precision each time it doubles, and a sum of two costs an exponential and a
// logarithm. Here the whole part is exact and the rest is held as a factor, so the range is the same, an operation
// rounds like one on ordinary numbers, and a sum is a few shifts and multiply-adds.
#pragma once
#include <cmath>
#include <limits>
#include <phasor/core/narrow.hpp>
#include <type_traits>

namespace phasor::detail {

// factor * 2^whole. Only the factor carries a NaN.
template <class Real>
struct alignas(2 * sizeof(Real)) split_log {
  static constexpr Real infinity = std::numeric_limits<Real>::infinity();
  Real factor, whole;

  PHASOR_DETAIL_INLINE static split_log zero() { return {0, -infinity}; }
  PHASOR_DETAIL_INLINE static split_log one() { return {1, 0}; }
  PHASOR_DETAIL_INLINE static split_log from_log2(Real log2) {
    const Real nearest = std::rint(log2);
    return {log2 == -infinity ? 0 : std::exp2(log2 - nearest), nearest};
  }

  PHASOR_DETAIL_INLINE bool is_zero() const { return factor == 0; }
  PHASOR_DETAIL_INLINE Real value() const { return factor * power_of_two(lesser<Real>(whole, bias)); }
  PHASOR_DETAIL_INLINE double log() const { return std::log(double{factor}) + whole * 0.6931471805599453; }

  PHASOR_DETAIL_INLINE split_log inverse() const { return {1 / factor, -whole}; }
  PHASOR_DETAIL_INLINE split_log operator*(split_log other) const {
    return {factor * other.factor, whole + other.whole};
  }
  PHASOR_DETAIL_INLINE split_log operator+(split_log other) const {
    const Real top = greater(whole, other.whole);
    return {factor * power_of_two(whole - top) + other.factor * power_of_two(other.whole - top), top};
  }

  // The same value with its factor in [1, 2). Each operation lets a factor drift by a bit or so, and leaves this to the
  // caller, who needs it only every few dozen.
  PHASOR_DETAIL_INLINE split_log normalised() const {
    const auto drift = static_cast<Real>(static_cast<int>(same_bits<word>(factor) << 1 >> (fraction_bits + 1)) - bias);
    return {factor * power_of_two(-drift), whole + drift};
  }

 private:
  using word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;

  // For a whole number up to `bias`. The sum leaves the biased exponent in the lowest bits. What is too small gives 0,
  // and so does the NaN that is the difference of two zeros' exponents.
  PHASOR_DETAIL_INLINE static Real power_of_two(Real exponent) {
    constexpr auto to_low_bits = static_cast<Real>((word{1} << fraction_bits) + bias);
    return same_bits<Real>(same_bits<word>(greater<Real>(-bias, exponent) + to_low_bits) << fraction_bits);
  }
};

}  // namespace phasor::detail
