// The gradients of filters. Each element gathers from the results that it was a neighbour of, so they need no atomics,
// and they fuse along bins and across frames as the filters do.
#pragma once
#include <phasor/ops/filter.hpp>

namespace phasor::detail {

// ---- A built-in functor that `is_linear` has a `tap` for each offset. Its adjoint is another filter.

template <class F>
struct transposed_taps : builtin_functor {
  F forward;
  filter_reach original;

  template <class T>
  PHASOR_DETAIL_INLINE T operator()(const neighbours<T>& g) const {
    const index_t own = centre_of(g);
    T sum = at_copy(g, 0);
    if (!may_have_copies(own)) return sum;
    const pad_map<-1>& line = original.line;
    PHASOR_DETAIL_ROLLED
    for (int nth = 0; nth < original.before + original.after; ++nth) {
      const index_t padded = nth < original.before ? nth : nth + line.length;
      if (line.source(coords<1>{{padded}})[0] == own) sum += at_copy(g, static_cast<int>(padded - line.before - own));
    }
    return sum;
  }

  // What wraps round is already among the neighbours.
  PHASOR_DETAIL_INLINE bool may_have_copies(index_t own) const {
    const pad_map<-1>& line = original.line;
    return line.end - line.begin > line.length && !original.wraps() &&
           (own <= original.before || own >= line.length - 1 - original.after);
  }

  template <class T>
  void side_by_side(const adjacent_neighbours<T>& g, T* results) const {
    T sums[host_step]{};
    for (int k = 0; k < g.count; ++k) {
      const auto tap = tap_at<precision_t<T>>(original.after - k);
      for (int lane = 0; lane < host_step; ++lane) sums[lane] += g[k][lane] * tap;
    }
    for (int lane = 0; lane < host_step; ++lane) results[lane] = sums[lane];
  }

  time_reach reach() const { return original.of_readers(); }
  bool operator==(const transposed_taps& other) const {
    return original == other.original && same_functor(forward, other.forward);
  }

  template <class Real, class Tables>
  auto lower(Tables& tables) const {
    const auto lowered = forward.template lower<Real>(tables);
    return transposed_taps<std::remove_const_t<decltype(lowered)>>{{}, lowered, original};
  }

 private:
  template <class Real>
  PHASOR_DETAIL_INLINE Real tap_at(int offset) const {
    return forward.template tap<Real>(offset, original.before, original.after);
  }

  // The gradient at the element of the padded line that lies so far from this one.
  template <class T>
  PHASOR_DETAIL_INLINE T at_copy(const neighbours<T>& g, int distance) const {
    const auto term = [&](int offset) { return g[distance + offset] * tap_at<precision_t<T>>(-offset); };
    return sum_of_terms<T>(-original.after, original.before, term);
  }
};

template <int Axis, std::derived_from<builtin_functor> F, class G, class X>
  requires F::is_linear
auto adjoint(const filter_op<Axis, F, false>& op, const G& g, const X& /*x*/) {
  const filter_reach& around = op.around;
  return filtered<Axis>(F::name, transposed_taps<F>{{}, op.functor, around}, g, around.after, around.before,
                        around.wraps() ? pad_mode::wrap : pad_mode::constant);
}

template <int Axis, class F, class G, class X>
auto adjoint(const filter_op<Axis, transposed_taps<F>, false>& op, const G& g, const X& /*x*/) {
  return make_node(filter_op<Axis, F, false>{op.functor.forward, op.functor.original}, g);
}

// ---- Any other. The operands are the gradient at the results, and whatever else a `Share` needs to say how much of
// one result's gradient goes to one element.

template <class V, int Axis, class Share, class G, class Clues>
struct filter_shares_evaluator : no_runs<filter_shares_evaluator<V, Axis, Share, G, Clues>> {
  using value_type = V;
  using clue = typename Clues::value_type;
  using functor_arguments = type_list<const typename G::value_type, const neighbours<clue>, const index_t>;
  static constexpr const char* step_name = "the gradient of a filter";
  Share functor;
  filter_reach reach;
  pack<G, Clues> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(coords<R> position) const {
    const index_t length = reach.line.length, own = length == 1 ? 0 : position[Axis];
    const int mirrored = reach.line.period != 0 && !reach.wraps() ? greater(reach.before, reach.after) : 0;
    index_t first = own - greater(reach.after, mirrored), last = own + greater(reach.before, mirrored);
    if (!reach.wraps() || reach.width() >= length) {
      first = reach.wraps() ? 0 : greater<index_t>(first, 0);
      last = reach.wraps() ? length - 1 : lesser(last, length - 1);
    }

    const auto& clues = item<1>(operands).memory;
    position[Axis] = 0;
    const clue* const line = clues.address(position);
    V sum{};
    PHASOR_DETAIL_ROLLED
    for (index_t reader = first; reader <= last; ++reader) {
      position[Axis] = reader < 0 ? reader + length : reader < length ? reader : reader - length;
      const neighbours<clue> around{line, clues.strides[Axis], position[Axis], reach};
      sum += functor(item<0>(operands).at(position), around, own);
    }
    return sum;
  }
};

template <int Axis, class Share>
struct filter_shares_op {
  static constexpr const char* name = "the gradient of a filter";
  static constexpr footprint needs{
      .axes = -Axis, .operands = reads::repeatedly, .result = gives::costly_elements, .walks = Axis};
  static constexpr bool never_broadcasts = true;
  template <class G, class Clue>
  using result = std::invoke_result_t<const Share&, stored_t<G>, const neighbours<stored_t<Clue>>&, index_t>;

  setting<Share> share;
  filter_reach around;

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& g, const shape<Rank>& /*clues*/) const {
    return g;
  }
  bool operator==(const filter_shares_op&) const = default;

  time_reach reach() const {
    return Share::reads_neighbours ? around.of_readers().through(around.of_neighbours()) : around.of_readers();
  }

  template <class Tables, class E, class G, class Clues>
  filter_shares_evaluator<typename E::value_type, Axis, Share, G, Clues> lower(Tables& /*tables*/, const E& /*e*/,
                                                                               const G& g, const Clues& clues) const {
    return {{}, share.value, around, {{g}, {clues}}};
  }

  template <int Nth, class... Unused>
  no_gradient gradient(const Unused&... /*unused*/) const {
    static_assert(has_gradient<Share>, "phasor: only a linear filter, such as smooth, has a second derivative.");
    return {};
  }
};

}  // namespace phasor::detail
