// Reading an operand at places along one axis that another operand gives. No value of a place leads outside the axis.
#pragma once
#include <cmath>
#include <phasor/kernels/elements.hpp>

namespace phasor::detail {

// A place between elements. It is not a number, so it keeps its precision whatever data it meets.
template <class Real>
struct real_place {
  Real value;
};

// So far on the way from one element to the next.
template <class Real>
struct bracket {
  index_t low, high;
  Real fraction;
};

// ---- A place, on an axis whose elements go up to `last`.

template <std::integral Index>
PHASOR_DETAIL_INLINE index_t located(Index index, index_t last) {
  if constexpr (std::is_unsigned_v<Index>) return static_cast<index_t>(lesser<std::uint64_t>(index, last));
  else return clamped<index_t>(index < 0 ? index + last + 1 : index, 0, last);
}

// A NaN becomes the fraction.
template <class Real>
PHASOR_DETAIL_INLINE bracket<Real> located(real_place<Real> place, index_t last) {
  const Real within = place.value > 0 ? lesser(place.value, Real{0x1p62}) : 0;
  const auto low = clamped<index_t>(static_cast<index_t>(within), 0, last);
  const Real fraction = low < last ? within - static_cast<Real>(low) : 0;
  return {low, lesser(low + 1, last), std::isnan(place.value) ? place.value : fraction};
}

// ---- The value there.

// The first formula keeps a constant, and the second an infinity, even if the fraction rounds to 1.
template <class V, class Real>
PHASOR_DETAIL_INLINE V blended(V low, V high, Real fraction) {
  if constexpr (nonreal<V>) {
    return {blended(low.re, high.re, fraction), blended(low.im, high.im, fraction)};
  } else {
    const V rise = high - low, weight = static_cast<V>(fraction);
    if (fraction == 0) return low;
    return std::isfinite(rise) ? low + weight * rise : static_cast<V>(1 - fraction) * low + weight * high;
  }
}

// `ByRows` says that each row has one place, along another axis than the last, and so is a row of the operand.
template <int Axis, bool ByRows, class Operand, class Places>
struct gather_evaluator {
  using value_type = stored_t<typename Operand::value_type>;
  static constexpr bool blends = !std::is_integral_v<typename Places::value_type>;
  index_t last;
  pack<Operand, Places> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    return found(position, place_of(position));
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const auto is_run_at = [&](index_t index) { return item<0>(operands).is_run(moved(position, index), count); };
    if constexpr (!ByRows) return item<1>(operands).is_run(position, count);
    else if constexpr (blends) return is_run_at(place_of(position).low) && is_run_at(place_of(position).high);
    else return is_run_at(place_of(position));
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    if constexpr (!ByRows) {
      return [this, position, places = item<1>(operands).run(position)](place offset) {
        return found(along_row(position, offset), located(places(offset), last));
      };
    } else if constexpr (blends) {
      const auto between = place_of(position);
      return [low = item<0>(operands).run(moved(position, between.low)),
              high = item<0>(operands).run(moved(position, between.high)), fraction = between.fraction](place offset) {
        return blended<value_type>(low(offset), high(offset), fraction);
      };
    } else {
      return [row = item<0>(operands).run(moved(position, place_of(position)))](place offset) {
        return value_type{row(offset)};
      };
    }
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE static coords<R> moved(coords<R> position, index_t index) {
    position[Axis] = index;
    return position;
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto place_of(const coords<R>& position) const {
    return located(item<1>(operands).at(position), last);
  }
  template <int R>
  PHASOR_DETAIL_INLINE value_type found(const coords<R>& position, index_t index) const {
    return item<0>(operands).at(moved(position, index));
  }
  template <int R, class Real>
  PHASOR_DETAIL_INLINE value_type found(const coords<R>& position, const bracket<Real>& between) const {
    return blended(found(position, between.low), found(position, between.high), between.fraction);
  }
};

}  // namespace phasor::detail
