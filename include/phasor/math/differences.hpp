// Differences along an axis, and the unwrapping of phases.
#pragma once
#include <phasor/ops/cumsum.hpp>
#include <phasor/ops/filter.hpp>
#include <phasor/ops/functions.hpp>
#include <phasor/ops/slice.hpp>

namespace phasor {

/// The options of `unwrap`, which are NumPy's. Fields are only ever appended.
struct unwrap_options {
  double period = 6.283185307179586;  ///< the period of the phase, by default 2 pi
  std::optional<double> discont{};    ///< a smaller jump is left alone; by default, and at least, half the period
};

namespace detail {

struct difference : builtin_functor {
  static constexpr const char* name = "diff";
  static constexpr error_growth errors = error_growth::magnified;
  static constexpr bool never_broadcasts = true;

  template <class T>
  PHASOR_DETAIL_INLINE auto operator()(T later, T earlier) const {
    if constexpr (std::is_same_v<T, bool>) return later != earlier;
    else return wrapping_subtract(later, earlier);
  }
  template <int Nth, class G, class... Unused>
  auto gradient(const G& g, const Unused&... /*unused*/) const {
    if constexpr (Nth == 0) return g;
    else return -g;
  }
};

// Differences of differences, in NumPy's order. Binomial weights would lose a small signal on a large offset.
struct repeated_difference : builtin_functor {
  static constexpr const char* name = "diff";
  static constexpr int highest_order = 16;
  static constexpr bool is_linear = true;

  template <class T>
  PHASOR_DETAIL_INLINE auto operator()(const neighbours<T>& around) const {
    using V = decltype(difference{}(T{}, T{}));
    constexpr difference of{};
    if (around.after() == 1) return of(around[1], around[0]);
    if (around.after() == 2) return of(of(around[2], around[1]), of(around[1], around[0]));
    V latest[highest_order]{}, value{};  // of each order
    PHASOR_DETAIL_ROLLED
    for (int offset = 0; offset <= around.after(); ++offset) {
      value = around[offset];
      PHASOR_DETAIL_UNROLL
      for (int order = 0; order < highest_order; ++order) {
        const V earlier = latest[order];
        latest[order] = value;
        if (order == offset) break;
        value = of(value, earlier);
      }
    }
    return value;
  }

  template <class Real>
  PHASOR_DETAIL_INLINE static Real tap(int offset, int /*before*/, int order) {
    int binomial = 1;
    for (int i = 0; i < offset; ++i) binomial = binomial * (order - i) / (i + 1);
    return static_cast<Real>((order - offset) % 2 == 0 ? binomial : -binomial);
  }
};

// The whole periods that undo a jump. Unlike NumPy's corrections, they add up without rounding.
struct periods_to_add : builtin_functor {
  static constexpr const char* name = "unwrap";
  static constexpr error_growth errors = error_growth::magnified;
  double period, discont;

  template <class Real>
  PHASOR_DETAIL_INLINE Real operator()(Real jump) const {
    const Real whole = static_cast<Real>(period), half = whole / 2, shifted = jump + half;
    const bool stays = std::abs(jump) < static_cast<Real>(discont);
    if (std::abs(jump) <= whole) return static_cast<Real>(!stays * ((shifted < 0) - (shifted > whole)));
    if (stays) return 0;
    const Real rest = std::fmod(shifted, whole), wrapped = (rest < 0 ? rest + whole : rest) - half;
    return std::rint(((wrapped == -half && jump > 0 ? half : wrapped) - jump) / whole);
  }
  template <int Nth, class... Unused>
  no_gradient gradient(const Unused&... /*unused*/) const {
    return {};
  }
};

}  // namespace detail

/// NumPy's `diff` of order `n`, which shortens the axis by `n`, or to nothing. Throws `shape_error` if `n` is negative,
/// or is above 16 and leaves any elements.
template <int Axis = -1, expression X>
auto diff(const X& x) {
  static_assert(detail::number<detail::value_of<X>>, "phasor: diff takes real or complex elements.");
  return let(x, [](const auto& v) { return map(detail::difference{}, slice<Axis>(v, 1, end), slice<Axis>(v, 0, -1)); });
}

/// `diff` n times over. An n below 0 is a `shape_error`, and so is one above 16 that leaves any elements.
template <int Axis = -1, expression X>
auto diff(const X& x, index_t n) {
  using namespace detail;
  static_assert(number<value_of<X>>, "phasor: diff takes real or complex elements.");
  constexpr int highest = repeated_difference::highest_order;
  require_at_least(0, n, "diff", "an axis goes in diff<-1>(x), and the order");
  const auto left = greater<index_t>(x.extent(axis_from_end<Axis, X::rank>()) - n, 0);
  if (n > highest && left > 0) fail<shape_error>({"diff: the order must be at most ", highest, ", not ", n});
  return slice<Axis>(filter<Axis>(repeated_difference{}, x, 0, left > 0 ? n : 0, pad_mode::constant), 0, left);
}

/// NumPy's `unwrap`: adds multiples of the period to the real `x`, so that no step along the axis exceeds half a
/// period. The shape is kept, and everything from a NaN onward is NaN. Throws `argument_error` for a period that is not
/// positive and finite, or a negative `discont`.
template <int Axis = -1, expression X>
auto unwrap(const X& x, const unwrap_options& options = {}) {
  using namespace detail;
  static_assert(std::is_arithmetic_v<value_of<X>>, "phasor: unwrap takes real phases, so take angle() first.");
  const double period = options.period, discont = options.discont.value_or(period / 2);
  if (const bool usable = period > 0 && std::isfinite(period); !usable)
    fail<argument_error>({"unwrap: the period must be positive and finite, not ", printed(period)});
  require_within(0, INFINITY, discont, "unwrap", "discont");
  const auto unwrapped = [&](const auto& phase) {
    const auto periods = map(periods_to_add{{}, period, discont}, diff<Axis>(phase));
    return phase + period * cumsum<Axis>(pad_to<Axis>(periods, x.extent(Axis), {.before = 1}));
  };
  if constexpr (!std::is_arithmetic_v<value_of<X>>) return refused<X>::see_the_error_above;
  else if constexpr (floating<value_of<X>>) return let(x, unwrapped);
  else return let(x * 1.0, unwrapped);
}

}  // namespace phasor
