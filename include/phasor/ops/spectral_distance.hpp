// The distances between the magnitudes of two spectrograms that losses are made of. One reduction carries all their
// sums, so the spectrograms are computed once for the distance and once for its gradient.
#pragma once
#include <phasor/core/special_math.hpp>
#include <phasor/ops/functions.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

// Over magnitudes x and y. The gradient at these sums has this type too.
template <class Real>
struct magnitude_sums {
  Real error_power, target_power;  // (x - y)^2 and y^2
  Real log_error, linear_error;    // |log x - log y| and |x - y|

  PHASOR_DETAIL_INLINE friend magnitude_sums operator+(const magnitude_sums& a, const magnitude_sums& b) {
    return {a.error_power + b.error_power, a.target_power + b.target_power, a.log_error + b.log_error,
            a.linear_error + b.linear_error};
  }
};
template <class Real>
struct number_traits<magnitude_sums<Real>> {
  static constexpr bool has_real = false, has_imag = false;
  using precision = Real;
};

// A bin's power is raised to a floor, below which it has no gradient.
template <class Real>
struct floored_bin {
  bool is_floored;
  Real power, inverse;  // of the magnitude

  PHASOR_DETAIL_INLINE floored_bin(Real own_power, Real floor)
      : is_floored{own_power < floor}, power{chosen(is_floored, floor, own_power)}, inverse{inverse_root(power)} {}

  // Exactly 0 for equal powers, however the products are rounded.
  PHASOR_DETAIL_INLINE Real excess_over(const floored_bin& other) const {
    return chosen<Real>(power == other.power, 0, power * inverse - other.power * other.inverse);
  }
};

// The gradient at the target's power or at the other bin, from that at their sums.
template <class Real, bool AtTarget>
struct magnitude_terms_gradient : builtin_functor {
  static constexpr const char* name = "the gradient of a spectral distance";
  Real floor;

  PHASOR_DETAIL_INLINE auto operator()(const magnitude_sums<Real>& g, Real target, const complex<Real>& bin) const {
    const floored_bin<Real> x{phasor::abs2(bin), floor}, y{target, floor};
    if constexpr (AtTarget)
      return chosen<Real>(y.is_floored, 0, at_magnitude(g, y, x) * y.inverse / 2 + g.target_power);
    else return bin * chosen<Real>(x.is_floored, 0, at_magnitude(g, x, y) * x.inverse);
  }

 private:
  PHASOR_DETAIL_INLINE static Real at_magnitude(const magnitude_sums<Real>& g, const floored_bin<Real>& own,
                                                const floored_bin<Real>& other) {
    const Real sign = chosen<Real>(own.power == other.power, 0, std::copysign(Real{1}, own.power - other.power));
    return 2 * g.error_power * own.excess_over(other) + sign * (g.log_error * own.inverse + g.linear_error);
  }
};

// The target comes first and as its power, which takes half the registers while a kernel transforms the other signal.
template <class Real>
struct magnitude_terms : builtin_functor {
  static constexpr const char* name = "a spectral distance";
  static constexpr bool never_broadcasts = true;
  Real floor;

  PHASOR_DETAIL_INLINE magnitude_sums<Real> operator()(Real target, const complex<Real>& bin) const {
    const floored_bin<Real> x{phasor::abs2(bin), floor}, y{target, floor};
    const Real error = x.excess_over(y), ratio = chosen<Real>(x.power == y.power, 1, x.power * x.inverse * y.inverse);
    return {error * error, y.power, std::abs(natural_log(ratio)), std::abs(error)};
  }

  template <int Nth, class G, class Sums, class Target, class Bins>
  auto gradient(const G& g, const Sums& /*sums*/, const Target& target, const Bins& bins) const {
    return map(magnitude_terms_gradient < Real, Nth == 0 > {{}, floor}, g, target, bins);
  }
};

// Of the spectral convergence, and of each term of the two other sums.
template <class Real>
struct distance_weights {
  Real convergence, log_error, linear_error;
};

// As in PyTorch, a norm of 0 has a gradient of 0.
template <class Real>
struct weighted_distance_gradient : builtin_functor {
  static constexpr const char* name = "the gradient of a spectral distance";
  distance_weights<Real> weights;

  PHASOR_DETAIL_INLINE magnitude_sums<Real> operator()(Real g, const magnitude_sums<Real>& sums) const {
    const Real error = std::sqrt(sums.error_power),
               scale = g * weights.convergence / (2 * std::sqrt(sums.target_power));
    return {error == 0 ? 0 : scale / error, -scale * (error / sums.target_power), g * weights.log_error,
            g * weights.linear_error};
  }
};

template <class Real>
struct weighted_distance : builtin_functor {
  static constexpr const char* name = "a spectral distance";
  distance_weights<Real> weights;

  PHASOR_DETAIL_INLINE Real operator()(const magnitude_sums<Real>& sums) const {
    return weights.convergence * (std::sqrt(sums.error_power) / std::sqrt(sums.target_power)) +
           weights.log_error * sums.log_error + weights.linear_error * sums.linear_error;
  }

  template <int Nth, class G, class Distance, class Sums>
  auto gradient(const G& g, const Distance& /*distance*/, const Sums& sums) const {
    return map(weighted_distance_gradient<Real>{{}, weights}, g, sums);
  }
};

// Gives a target another type than the prediction. Two transforms of one type might be one value, and a kernel would be
// compiled for that case as well.
struct as_target : builtin_functor {
  static constexpr const char* name = "the target";

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(T value) const {
    return value;
  }
  template <int Nth, class G, class Y, class X>
  G gradient(const G& g, const Y& /*y*/, const X& /*x*/) const {
    return g;
  }
};

// One number, for two arrays of bins with one shape.
template <class Real, class X, class Y>
auto spectral_distance(const X& bins, const Y& target, const distance_weights<Real>& weights, Real floor) {
  constexpr axis_set all = axes_of<X::rank>();
  const auto sums = reduced<all>(add_up{}, map(magnitude_terms<Real>{{}, floor}, abs2(target), bins));
  return map(weighted_distance<Real>{{}, weights}, with_dims<all>(sums, drop_dims{}));
}

}  // namespace phasor::detail
