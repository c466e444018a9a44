// The gradients of the pairs of a spectrum's channels, and of the Hermitian matrices that their sums make.
#pragma once
#include <phasor/ops/channel_pairs.hpp>

namespace phasor::detail {

// ---- From the gradient at the pairs [..., frames, pairs, bins] to that at the spectrum [..., channels, frames, bins].

template <class G, class Spectrum>
struct pairs_adjoint_evaluator : no_runs<pairs_adjoint_evaluator<G, Spectrum>> {
  using value_type = typename Spectrum::value_type;
  pair_numbering pairs;
  pack<G, Spectrum> operands;

  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const int own = pairs.channels == 1 ? 0 : static_cast<int>(position[-3]);
    coords<R> of_pair = position, of_other = position;
    of_pair[-3] = position[-2];
    value_type sum{};
    PHASOR_DETAIL_ROLLED
    for (int other = 0; other < pairs.channels; ++other) {
      const int given = pairs.of(own, other), reversed = pairs.of(other, own);
      of_pair[-2] = lesser(given, reversed);
      of_other[-3] = other;
      const value_type g = item<0>(operands).at(of_pair);
      const value_type factor = other == own ? value_type{2 * g.re, 0} : given < reversed ? g : phasor::conj(g);
      sum += factor * item<1>(operands).at(of_other);
    }
    return sum;
  }
};

struct pairs_adjoint_op {
  static constexpr const char* name = "the gradient of spatial_covariance";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::elsewhere, .result = gives::costly_elements};
  template <class G, class Spectrum>
  using result = Spectrum;

  pair_numbering pairs;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& /*g*/, const shape<Rank>& spectrum) const {
    return spectrum;
  }
  bool operator==(const pairs_adjoint_op&) const = default;

  template <class Tables, class E, class G, class Spectrum>
  pairs_adjoint_evaluator<G, Spectrum> lower(Tables& /*tables*/, const E& /*e*/, const G& g,
                                             const Spectrum& spectrum) const {
    return {{}, pairs, {{g}, {spectrum}}};
  }
};

template <class G, class Spectrum>
auto adjoint(const channel_pairs_op& op, const G& g, const Spectrum& spectrum) {
  return make_node(pairs_adjoint_op{op.pairs}, g, spectrum);
}

// ---- From the gradient at the matrices [..., bins, channels, channels] to that at the sums [..., 1, pairs, bins].

template <class G, class Sums>
struct hermitian_adjoint_evaluator : no_runs<hermitian_adjoint_evaluator<G, Sums>> {
  using value_type = typename Sums::value_type;
  using Real = precision_t<value_type>;
  pair_numbering pairs;
  Real of_weight, added;
  pack<G, Sums> operands;

  // The imaginary part of the first sum is the total weight, which divides every element.
  template <int R>
  PHASOR_DETAIL_INLINE value_type at(const coords<R>& position) const {
    const int pair = pairs.channels == 1 ? 0 : static_cast<int>(position[-2]);
    const Real divisor = of_weight * sum_of(0, position).im + added;
    value_type gradient = at_both_orders(pair, position);
    if (pair == 0 && of_weight != 0) {
      PHASOR_DETAIL_ROLLED
      for (int other = 0; other < pairs.count(); ++other) {
        const value_type g = at_both_orders(other, position), element = sum_of(other, position) / divisor;
        gradient.im -= of_weight * (g.re * element.re + g.im * element.im);
      }
    }
    return gradient / divisor;
  }

 private:
  template <int R>
  PHASOR_DETAIL_INLINE value_type sum_of(int pair, coords<R> position) const {
    position[-2] = pair;
    return item<1>(operands).at(position);
  }

  template <int R>
  PHASOR_DETAIL_INLINE value_type at_both_orders(int pair, coords<R> position) const {
    const int first = pairs.first(pair), second = pairs.second(pair);
    position[-3] = position[-1];
    position[-2] = first, position[-1] = second;
    const value_type given = item<0>(operands).at(position);
    if (first == second) return {given.re, 0};
    position[-2] = second, position[-1] = first;
    return given + phasor::conj(item<0>(operands).at(position));
  }
};

// It is stored, since every frame reads it.
struct hermitian_adjoint_op {
  static constexpr const char* name = "the gradient of spatial_covariance";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::elsewhere, .result = gives::whole_result};
  template <class G, class Sums>
  using result = Sums;

  hermitian_op forward;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& /*g*/, const shape<Rank>& sums) const {
    return sums;
  }
  bool operator==(const hermitian_adjoint_op&) const = default;

  template <class Run, class E, int Rank, class V, class G, class Sums, class Real = precision_t<V>>
  void in_passes(Run& run, const E& /*e*/, const destination<Rank, V>& to, const G& g, const Sums& sums) const {
    const auto of_weight = static_cast<Real>(forward.of_weight), added = static_cast<Real>(forward.added);
    run.pointwise(to, hermitian_adjoint_evaluator<G, Sums>{{}, forward.pairs, of_weight, added, {{g}, {sums}}});
  }
};

template <class G, class Sums>
auto adjoint(const hermitian_op& op, const G& g, const Sums& sums) {
  return make_node(hermitian_adjoint_op{op}, g, sums);
}

}  // namespace phasor::detail
