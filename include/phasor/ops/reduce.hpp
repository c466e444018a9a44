// The operations that combine elements along axes.
//
// A reducer is a commutative, associative function of two totals, with an identity<Total>(). It may have a term(value)
// that makes a total of one value, and a `combiner` that stands for it in a kernel. Its gradient<Axes>(g, y, x) gets g
// and y with the reduced axes kept.
#pragma once
#include <phasor/expr/view.hpp>
#include <phasor/kernels/reduction.hpp>
#include <phasor/kernels/row_program.hpp>
#include <phasor/ops/accumulation.hpp>

namespace phasor::detail {

template <class F, class Value>
struct total_trait : stored_as<Value> {};
template <class F, class Value>
  requires requires(const Value& value) { F::term(value); }
struct total_trait<F, Value> : std::type_identity<decltype(F::term(std::declval<const Value&>()))> {};

template <class F>
struct term_of {
  template <class Value>
  PHASOR_DETAIL_INLINE auto operator()(const Value& value) const {
    return F::term(value);
  }
};

// What both operations below are made of.
template <class F>
struct reducing {
  static constexpr const char* name = name_or<F>("reduce");
  static constexpr bool fixes_precision = detail::fixes_precision<F>;
  template <class Value>
  using result = typename total_trait<F, Value>::type;

  using reducing_type = reducing;

  setting<F> reducer;

  bool operator==(const reducing&) const = default;

  auto combiner() const {
    if constexpr (requires { reducer.value.combiner; }) return reducer.value.combiner;
    else return reducer.value;
  }

  template <class Total, class Operand>
  static auto terms(const Operand& operand) {
    if constexpr (std::is_same_v<Total, stored_t<typename Operand::value_type>>) return operand;
    else return map_evaluator<Total, term_of<F>, Operand>{{}, {{operand}}};
  }

  template <axis_set Axes, class G, class Y, class X>
  auto reducer_gradient(const G& g, const Y& y, const X& x) const {
    if constexpr (has_rule<F, Axes, G, Y, X>) return reducer.value.template gradient<Axes>(g, y, x);
    else return missing_gradient<F>();
  }

  // Each pass leaves one result for each segment, which the next pass reduces. `reduced` is 1 along the axes that stay.
  template <axis_set Axes, class Run, int Rank, class V, class Operand>
  void reduce_in_passes(Run& run, const destination<Rank, V>& to, const coords<Rank>& reduced,
                        const Operand& operand) const {
    reduction<V, Rank, Axes, decltype(combiner()), Operand> pass{
        combiner(), reducer.value.template identity<V>(), reduced, {{operand}}};
    const index_t segments = pass.cut_into_segments(row_count(to.extents));
    if (segments == 1) return run.reduce(to, pass);

    coords<Rank> extents = to.extents, rest = filled<Rank>(1);
    extents[innermost(Axes)] = rest[innermost(Axes)] = segments;
    const strided<V, Rank> partial = run.template scratch<V>(extents);
    run.reduce(destination<Rank, V>{extents, {{partial}}}, pass);
    reduce_in_passes<Axes>(run, to, rest, memory_evaluator<V, Rank>{{partial.data, partial.strides, partial.origin}});
  }
};

// ---- Within a frame.

template <class V, int FrameRank, class F, class Operand>
struct frame_reduction {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr bool fills_frame = true;
  static constexpr const char* step_name = "reduction";
  F functor;
  V identity;
  coords<FrameRank> results, terms;  // along each axis, one of the two is 1
  pack<Operand> operands;

  template <class Row>
  PHASOR_DETAIL_DEVICE void fill(const Row& row, V* frame) const {
    const auto& g = row.group;
    const Operand& source = item<0>(operands);
    const auto combine = [&](const V& a, const V& b) { return call<V>(functor, a, b); };
    const auto finish = [&](V total, int result) {
      total = g.combine_all(total, combine);
      if (result == 0 && Row::design::within_warp) g.sync();  // a block has synced to combine
      if (g.thread == 0) frame[result] = total;
    };
    V total = identity;
    if constexpr (fused<Operand>) {
      const layout_of<Operand> layout{g.thread};
      const auto part = fetch(source, row, layout);
      for_each_owned(layout, [&](int slot, place /*position*/) { total = combine(total, part[slot]); });
      finish(total, 0);
    } else if constexpr (FrameRank == 1) {
      constexpr index_t piece = 1 << 10;  // short enough for a thread's sum not to drift
      PHASOR_DETAIL_ROLLED
      for (index_t first = 0; first < terms[0]; first += piece) {
        V of_piece = identity;
        for_each_in_frame(source, row, terms, first, static_cast<int>(lesser(piece, terms[0] - first)),
                          [&](int /*i*/, const V& term) { of_piece = combine(of_piece, term); });
        total = combine(total, of_piece);
      }
      finish(total, 0);
    } else {
      // The threads share out either the results or the terms of each, whichever there are more of.
      const auto count = static_cast<int>(frame_size(results));
      const bool share_terms = frame_size(terms) > count;
      if (!share_terms) g.sync();
      PHASOR_DETAIL_ROLLED
      for (int result = share_terms ? 0 : g.thread; result < count; result += share_terms ? 1 : g.threads) {
        const auto start = at_element(frame_start<FrameRank>(row), result, results);
        total = identity;
        PHASOR_DETAIL_ROLLED
        for (index_t i = share_terms ? g.thread : 0; i < frame_size(terms); i += share_terms ? g.threads : 1)
          total = combine(total, source.at(at_element(start, i, terms)));
        if (share_terms) finish(total, result);
        else frame[result] = total;
      }
    }
  }
};

// The reduced axes stay, with extent 1.
template <axis_set Axes, class F>
struct reduce_op : reducing<F> {
  static constexpr footprint needs{.axes = -outermost(Axes),
                                   .operands = reads::in_full,
                                   .result = gives::whole_result,
                                   .one_per_row = (Axes & axis_bit(-1)) != 0,
                                   .folds = Axes};

  template <int Rank>
  shape<Rank> shape_of(const shape<Rank>& from) const {
    return shape<Rank>{collapsed(extents_of(from), Axes)};
  }

  template <class Design, int FrameRank, class E, class Operand, class V = typename E::value_type>
  auto in_group(const E& e, const Operand& operand) const {
    const auto terms = this->template terms<V>(operand);
    return frame_reduction<V, FrameRank, decltype(this->combiner()), std::remove_const_t<decltype(terms)>>{
        this->combiner(),
        this->reducer.value.template identity<V>(),
        trailing<FrameRank>(extents_of(e.shape()), 1),
        reduced<FrameRank>(e),
        {{terms}}};
  }

  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operand& operand) const {
    this->template reduce_in_passes<Axes>(run, to, reduced<Rank>(e), this->template terms<V>(operand));
  }

  // Axes within the frame are reduced there, which leaves less to accumulate.
  template <class Run, class E>
  auto accumulated(Run& run, const E& e, arena& storage) const {
    constexpr int time_axis = summed_frames_of<E, Run::fuses>::time_axis;
    constexpr axis_set within = Axes & (axis_bit(time_axis) - 1);
    if constexpr (within == 0) return accumulate<Axes, time_axis, true>(run, *this, operand_of(e), storage);
    else
      return accumulate<Axes, time_axis, true>(
          run, *this, make_node(reduce_op<within, F>{{this->reducer}}, operand_of(e)), storage);
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& y, const X& x) const {
    return this->template reducer_gradient<Axes>(g, y, x);
  }

 private:
  template <int Rank, class E>
  static coords<Rank> reduced(const E& e) {
    return collapsed(trailing<Rank>(extents_of(operand_of(e).shape()), 1), ~Axes);
  }
};

// ---- Over one axis outside the frame, such as the channels: the group takes its frames one after another.

// `Axis` is that of the channels in a row's start, which has it only if `Keeps`.
template <class V, int FrameRank, int Axis, bool Keeps, class Reducer, class F, class Program>
struct channel_reduction {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr bool fills_frame = true;
  static constexpr const char* step_name = "reduction over channels";
  F functor;
  V identity;
  int channels;
  coords<FrameRank> extents;
  Program program;

  template <class Row>
  PHASOR_DETAIL_DEVICE void fill(const Row& row, V* frame) const {
    using Layout = layout_of<typename Program::root_type>;
    if constexpr (fused<typename Program::root_type>) {
      auto totals = make_fragment<V, Layout>([&](int /*slot*/) { return identity; });
      for_each_channel(row, [&](const auto& channel, const auto& root) {
        const auto part = fetch(root, channel, Layout{row.group.thread});
        totals = make_fragment<V, Layout>([&](int slot) { return added(totals[slot], part[slot]); });
      });
      row.group.write_row(frame, totals);
    } else {  // each element has one thread throughout
      const auto count = static_cast<int>(frame_size(extents));
      row.group.sync();
      for (int i = row.group.thread; i < count; i += row.group.threads) frame[i] = identity;
      for_each_channel(row, [&](const auto& channel, const auto& root) {
        for_each_in_frame(root, channel, extents, 0, count,
                          [&](int i, const auto& value) { frame[i] = added(frame[i], value); });
      });
    }
  }

 private:
  template <class Value>
  PHASOR_DETAIL_DEVICE V added(const V& total, const Value& value) const {
    if constexpr (std::is_same_v<V, stored_t<Value>>) return call<V>(functor, total, V{value});
    else return call<V>(functor, total, Reducer::term(value));
  }

  template <class Row, class Finish>
  PHASOR_DETAIL_DEVICE void for_each_channel(const Row& row, const Finish& finish) const {
    coords<Row::rank + !Keeps> start{};
    if constexpr (Keeps) start = row.start;
    else start = with_axis<Axis>(row.start, 0);
    PHASOR_DETAIL_ROLLED
    for (int channel = 0; channel < channels; ++channel) {
      start[Axis] = channel;
      program.run(
          row_context<std::remove_cvref_t<decltype(row.group)>, Row::rank + !Keeps>{row.group, start, row.slots},
          finish);
    }
  }
};

// Where each channel is in a window, every element is a loop of its own.
template <class V, int Axis, bool Keeps, class F, class Terms>
struct joined_channels : no_runs<joined_channels<V, Axis, Keeps, F, Terms>> {
  using value_type = V;
  using functor_arguments = type_list<const V, const V>;
  static constexpr const char* step_name = "reduction over channels";
  F functor;
  V identity;
  index_t channels;
  pack<Terms> operands;

  template <int R>
  PHASOR_DETAIL_INLINE V at(const coords<R>& position) const {
    coords<R + !Keeps> term{};
    if constexpr (Keeps) term = position;
    else term = with_axis<Axis>(position, 0);
    V total = identity;
    PHASOR_DETAIL_ROLLED
    for (term[Axis] = 0; term[Axis] < channels; ++term[Axis])
      total = call<V>(functor, total, V{item<0>(operands).at(term)});
    return total;
  }
};

template <int Axis, class F, bool Keeps>
struct channel_reduce_op : reducing<F> {
  static constexpr footprint needs{
      .operands = reads::in_full, .result = gives::whole_result, .loops_over = Axis, .folds = axis_bit(Axis)};

  template <int Rank>
  auto shape_of(const shape<Rank>& from) const {
    if constexpr (Keeps) return with_extent(from, Axis, 1);
    else return shape<Rank - 1>{without_axis<Axis>(extents_of(from))};
  }

  channel_reduce_op<Axis, F, !Keeps> followed_by(
      std::conditional_t<Keeps, remove_map<Axis>, insert_map<Axis>> /*map*/) const {
    return {{this->reducer}};
  }

  template <class Design, int FrameRank, class E, class Program, class V = typename E::value_type>
  auto in_group(const E& e, const Program& program) const {
    return channel_reduction<V, FrameRank, Axis + FrameRank - 1, Keeps, F, decltype(this->combiner()), Program>{
        this->combiner(), this->reducer.value.template identity<V>(), static_cast<int>(operand_of(e).extent(Axis)),
        trailing<FrameRank>(extents_of(e.shape()), 1), program};
  }

  template <class E, class Operand, class V = typename E::value_type>
  auto over_windows(const E& e, const Operand& operand) const {
    auto terms = this->template terms<V>(operand);
    return joined_channels<V, Axis, Keeps, decltype(this->combiner()), decltype(terms)>{
        {}, this->combiner(), this->reducer.value.template identity<V>(), operand_of(e).extent(Axis), {{terms}}};
  }

  template <class Run, class E, int Rank, class V, class Operand>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Operand& operand) const {
    constexpr int rank = Rank + !Keeps;
    coords<rank> reduced = filled<rank>(1);
    reduced[Axis] = operand_of(e).extent(Axis);
    const auto terms = this->template terms<V>(operand);
    const strided<V, Rank>& array = item<0>(to.arrays);
    if constexpr (Keeps) this->template reduce_in_passes<axis_bit(Axis)>(run, to, reduced, terms);
    else
      this->template reduce_in_passes<axis_bit(Axis)>(
          run,
          destination<rank, V>{with_axis<Axis>(to.extents, 1),
                               {{{array.data, with_axis<Axis>(array.strides, 0), array.origin}}}},
          reduced, terms);
  }

  template <class Run, class E>
  auto accumulated(Run& run, const E& e, arena& storage) const {
    return accumulate<axis_bit(Axis), Axis, Keeps>(run, *this, operand_of(e), storage);
  }

  template <int Nth, class G, class Y, class X>
  auto gradient(const G& g, const Y& y, const X& x) const {
    constexpr insert_map<Axis> kept{};
    if constexpr (Keeps) return this->template reducer_gradient<axis_bit(Axis)>(g, y, x);
    else return this->template reducer_gradient<axis_bit(Axis)>(viewed(kept, g), viewed(kept, y), x);
  }
};

// Of these axes, those within E's frames, if the only other is one that E's kernel can loop over.
template <axis_set Axes, class F, class E>
consteval axis_set beside_channels() {
  constexpr axis_set rest = Axes & ~axis_bit(outermost(Axes));
  if constexpr (rest == 0) return 0;
  else return has_frames<node<channel_reduce_op<outermost(Axes), F, true>, node<reduce_op<rest, F>, E>>> ? rest : 0;
}

// With the axes kept.
template <axis_set Axes, class F, class E>
auto reduced(const F& reducer, const E& e) {
  constexpr int axis = outermost(Axes);
  if constexpr (Axes == 0) return e;
  else if constexpr (constexpr axis_set within = beside_channels<Axes, F, E>(); within != 0)
    return reduced<axis_bit(axis)>(reducer, reduced<within>(reducer, e));
  else if constexpr (axis == -1 || Axes != axis_bit(axis) || has_frames<node<reduce_op<Axes, F>, E>>)
    return make_node(reduce_op<Axes, F>{{{reducer}}}, e);
  else return make_node(channel_reduce_op<axis, F, true>{{{reducer}}}, e);
}

}  // namespace phasor::detail
