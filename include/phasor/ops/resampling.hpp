// Polyphase resampling along an axis: SciPy's `upfirdn`, from any tick on.
#pragma once
#include <phasor/core/host_allocation.hpp>
#include <phasor/core/made_once.hpp>
#include <phasor/kernels/reduction.hpp>
#include <phasor/kernels/resampling_kernel.hpp>
#include <phasor/kernels/resampling_loop.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

// The products that each output is the sum of, [..., outputs, terms], for a filter that is too long for a tile.
template <class V, class Source>
struct polyphase_terms {
  using value_type = V;
  using Real = precision_t<V>;
  static constexpr int piece = chunk_layout::slots * warp_size;  // of a reduction
  polyphase<Real> filter;
  pack<Source> operands;

  // Pieces that lie before the signal are left out whole, so that every other term keeps its place in the reduction.
  index_t terms() const { return lesser<index_t>(filter.taps, item<0>(operands).map.length + piece); }

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    const term<R> own = term_at(position);
    return own.taps_left > 0 ? product(item<0>(operands).at(own.sample), *own.tap) : V{};
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    const term<R> first = term_at(position);
    return first.taps_left >= count && item<0>(operands).is_run(first.sample, count);
  }
  template <int R>
  PHASOR_DETAIL_INLINE auto run(const coords<R>& position) const {
    const term<R> first = term_at(position);
    return [samples = item<0>(operands).run(first.sample), taps = first.tap](place offset) {
      return product(samples(offset), *offset.in(taps));
    };
  }

 private:
  template <int R>
  struct term {
    coords<R - 1> sample;
    const Real* tap;
    index_t taps_left;
  };

  template <int R>
  PHASOR_DETAIL_INLINE term<R> term_at(const coords<R>& position) const {
    const auto support = filter.support_of(position[-2]);
    const auto tap = lesser<index_t>(greater<index_t>(-support.oldest, 0) / piece * piece + position[-1], filter.taps);
    coords<R - 1> sample = leading<R - 1>(position);
    sample[-1] = support.oldest + tap;
    return {sample, filter.table + support.phase * filter.taps + tap, filter.taps - tap};
  }

  // nvcc might fuse a plain product with the sum in a run, and not at the signal's ends.
  PHASOR_DETAIL_INLINE static V product(const V& sample, Real tap) {
    if constexpr (is_host_pass) return sample * tap;
    else return multiply_add(sample, tap, V{});
  }
};

// Where a polyphase table of so many phases, with `each` taps, keeps the filter's tap for this tick.
constexpr index_t place_of_tap(index_t tick, index_t phases, index_t each) {
  return tick % phases * each + each - 1 - tick / phases;
}

struct resampling_op {
  static constexpr const char* name = "resampler";
  static constexpr footprint needs{.axes = every_axis, .operands = reads::in_full, .result = gives::whole_result};
  template <class Value>
  using result = stored_t<Value>;

  table phases;  // as in a polyphase
  int up, down;
  index_t first_tick, outputs;
  made_once transpose{};  // whose first_tick is that of the filter's last tap

  int taps() const { return static_cast<int>(phases.size() / up); }

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return with_extent(from, -1, outputs);
  }
  bool operator==(const resampling_op&) const = default;

  // The way that is taken depends only on the filter, as the order of each sum then does.
  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operand& operand) const {
    if (up == down) return run.pointwise(to, operand);
    using Source = view_evaluator<zero_extension, Operand>;
    const Source source{{{}, operand_of(e).extent(-1)}, {}, {{operand}}};
    const polyphase<precision_t<V>> filter{run.worker->template table<precision_t<V>>(phases), up, down, taps(),
                                           first_tick};
    if constexpr (Run::fuses) {
      using Kernel = resampling_kernel<V, Rank, Source>;
      if (Kernel::widest_tile(filter) > 0) return run.worker->run(Kernel{to, source, source.map.length, filter});
    } else {
      using Loop = resampling_loop<V, Rank, Source>;
      if (filter.taps <= Loop::most_taps) return run.worker->run(Loop{to, source, filter});
    }
    sum_terms(run, to, polyphase_terms<V, Source>{filter, {{source}}});
  }

  // The adjoint resamples the other way, with the filter reversed.
  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& /*y*/, const X& x) const {
    resampling_op back = transpose.get([&] { return reversed(); });
    back.first_tick -= first_tick;
    back.outputs = x.extent(-1);
    return make_node(back, g);
  }

 private:
  [[gnu::cold]] resampling_op reversed() const {
    const index_t last_tick = phases.size() - 1, each = ceil_div<index_t>(phases.size(), down);
    std::vector<double> others = zeroed_table(name, down, each);
    for (index_t tick = 0; tick <= last_tick; ++tick)
      others[place_of_tap(last_tick - tick, down, each)] = phases.values()[place_of_tap(tick, up, taps())];
    return {table{std::move(others)}, down, up, last_tick, 0};
  }

  template <class Run, int Rank, class V, class Terms>
  static void sum_terms(Run& run, const destination<Rank, V>& to, const Terms& terms) {
    const strided<V, Rank>& array = item<0>(to.arrays);
    run.reduce(
        destination<Rank + 1, V>{with_axis<-1>(to.extents, 1), {{{array.data, with_axis<-1>(array.strides, 0)}}}},
        reduction<V, Rank + 1, axis_bit(-1), add_up, Terms>{
            {}, {}, with_axis<-1>(filled<Rank>(1), terms.terms()), {{terms}}});
  }
};

template <int Axis, class X>
auto resampled(const resampling_op& op, const X& x) {
  static_assert(number<value_of<X>>, "phasor: a resampler takes real or complex elements.");
  if constexpr (!number<value_of<X>>) return refused<X>::see_the_error_above;
  else if constexpr (!floating<value_of<X>>) return resampled<Axis>(op, x * 1.0);
  else return swapped<Axis, -1>(make_node(op, swapped<Axis, -1>(as_node(x))));
}

}  // namespace phasor::detail
