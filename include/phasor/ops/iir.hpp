// A recursive filter along the last axis: the primitive behind iir_filter and filtfilt.
#pragma once
#include <phasor/kernels/direct_form.hpp>
#include <phasor/kernels/host_biquads.hpp>
#include <phasor/kernels/transposed_iir.hpp>
#include <phasor/ops/cast.hpp>
#include <phasor/ops/iir_tables.hpp>
#include <phasor/ops/iota.hpp>
#include <phasor/ops/recur.hpp>
#include <phasor/ops/reductions.hpp>

namespace phasor::detail {

enum class iir_use : unsigned char {
  values,
  values_and_state,
  reversed,          // in its result
  half_of_filtfilt,  // the same, and it starts steady
};

// Its operands are the initial state and the signal, which have one value type. Those of the `Transposed` filter are
// the gradients at the last state and at the values.
template <bool GivesState, bool Transposed = false>
struct iir_op {
  static constexpr const char* name = "iir_filter";
  static constexpr footprint needs{
      .axes = every_axis, .operands = reads::elsewhere, .result = gives::whole_result, .gives_state = GivesState};
  template <class Initial, class Value>
  using result = Value;

  shared_iir_tables tables;
  iir_use use;

  template <int InitialRank, int Rank>
  auto shape_of(const shape<InitialRank>& initial, const shape<Rank>& signal) const {
    const shape<Rank + 1> state{with_axis<-1>(extents_of(with_extent(signal, -1, tables->state_pairs)), 2)};
    for (int axis = -InitialRank; axis < 0; ++axis)
      if (initial[axis] != state[axis] && (initial[axis] != 1 || axis >= -2))
        fail<shape_error>({"iir_filter: an initial state of shape ", initial, " does not fit the shape ", state,
                           ", which is (batch..., sections, 2)"});
    if constexpr (GivesState) return state;
    else return signal;
  }
  bool operator==(const iir_op&) const = default;

  // It comes free with the values.
  template <class E>
  auto last_state(const E& e) const {
    return e.operands.apply(
        [&](const auto&... from) { return make_node(iir_op<true, Transposed>{tables, use}, from...); });
  }

  template <class Run, class E, int Rank, class V, class Initial, class Source>
  void in_passes(Run& run, const E& e, const destination<Rank, V>& to, const Initial& initial,
                 const Source& source) const {
    constexpr int rank = greater(Rank - int{GivesState}, 2);  // kernels take adjacent rows
    iir_job<V, rank, Initial, Source> job{{trailing<rank>(extents_of(item<1>(e.operands).shape()), 1), {}},
                                          {},
                                          {{initial}, {source}},
                                          tables->state_pairs,
                                          use == iir_use::half_of_filtfilt};
    const strided<V, Rank>& array = item<0>(to.arrays);
    if constexpr (GivesState) {
      job.last_state = {array.data, trailing<rank + 1>(array.strides)};
    } else {
      strided<V, rank>& values = item<0>(job.to.arrays);
      values = {array.data, trailing<rank>(array.strides)};
      if (use == iir_use::reversed || use == iir_use::half_of_filtfilt) {
        values.origin = (to.extents[-1] - 1) * values.strides[-1];
        values.strides[-1] *= -1;
      } else if (use == iir_use::values_and_state) {
        const auto state = run.also(last_state(e));
        job.last_state = {state.data, trailing<rank + 1>(state.strides)};
      }
    }
    if constexpr (Transposed) in_transposed_form(run, job, *tables);
    else if (tables->has_sections()) in_sections(run, job, tables->cascade);
    else in_direct_form(run, job, tables->direct);
  }

  // Where no state is involved, the transpose is the filter itself, backwards in time.
  template <int Nth, class G, class Y, class Initial, class X>
  auto gradient(const G& g, const Y& /*y*/, const Initial& /*initial*/, const X& x) const {
    const auto zero = cast<value_of<G>>(0);
    const iir_op<Nth == 0, !Transposed> transposed{tables, iir_use::values};
    if constexpr (GivesState) return make_node(transposed, g, broadcast_to(zero, x.shape()));
    else if constexpr (Nth == 0 || Transposed) return make_node(transposed, zero, g);
    else return reversing_iir_node<iir_use::reversed>(tables, flip(g));
  }

 private:
  template <class Number, class Record = Number, class Run>
  static const Record* records(Run& run, const table& numbers) {
    return reinterpret_cast<const Record*>(run.worker->template table<Number>(numbers));
  }

  template <class Real, class Run>
  static lagged_terms<Real> terms(Run& run, const term_tables& side) {
    return {records<int>(run, side.lags), records<Real>(run, side.weights), static_cast<int>(side.lags.size())};
  }

  template <class Run, class Job, class V = typename Job::value_type, class Real = precision_t<V>>
  static void in_sections(Run& run, const Job& rows, const cascade_tables& known) {
    const cascade_job<Job> job{rows, records<Real, biquad<Real>>(run, known.biquads),
                               records<double>(run, known.scales)};
    if constexpr (Run::fuses) {
      cascade_kernel kernel{job, records<Real, section_jumps<Real>>(run, known.jumps), known.couplings.size() > 0};
      if (const index_t segments = kernel.grid[-1], sections = job.section_count; segments > 1) {
        kernel.starts = run.template scratch<section_state<V>>(Job::in_state(job.to.extents, sections, segments));
        auto totals = kernel;
        totals.finds_totals = true;
        --totals.grid[-1];
        run.worker->run(totals);
        const coords<3> extents{{row_count(job.to.extents), sections, segments}};
        run.worker->run(segment_scan_kernel<V>{{extents, {{{kernel.starts.data, packed_strides(extents)}}}},
                                               kernel.jumps,
                                               records<Real, state_jump<Real>>(run, known.couplings),
                                               kernel.segment_bits});
      }
      run.worker->run(kernel);
    } else {
      run.worker->run(cascade_loop{job});
    }
  }

  template <class Run, class Job, class V = typename Job::value_type, class Real = precision_t<V>>
  static void in_direct_form(Run& run, const Job& rows, const direct_tables& known) {
    direct_job<Job> job{rows, terms<Real>(run, known.of_input), terms<Real>(run, known.of_output),
                        records<Real>(run, known.steady)};
    if constexpr (Run::fuses) {
      coords<Job::rank> extents = job.to.extents;
      if (GivesState) item<0>(job.to.arrays) = run.template scratch<V>(extents);
      extents[-1] = job.order();
      const bool has_tail = GivesState || job.last_state.data;
      const auto tail = has_tail ? run.template scratch<V>(extents) : strided<V, Job::rank>{};
      run.worker->run(direct_kernel<Job>{job, tail, false});
      if (has_tail || job.of_output.count > 0) run.worker->run(direct_kernel<Job>{job, tail, true});
    } else {
      run.worker->run(direct_loop<Job>{job});
    }
  }

  template <class Run, class Job>
  static void in_transposed_form(Run& run, const Job& rows, const iir_tables& known) {
    const int states = 2 * known.state_pairs, order = known.has_sections() ? 2 : states;
    const auto rings = run.template scratch<typename transposed_iir_job<Job>::Wide>(
        coords<1>{{checked_size(name, row_count(rows.to.extents), states)}});
    const transposed_iir_job<Job> job{rows,
                                      terms<double>(run, known.direct.of_input),
                                      terms<double>(run, known.direct.of_output),
                                      states / order,
                                      order,
                                      rings.data};
    if constexpr (Run::fuses) run.worker->run(transposed_iir_kernel<Job>{job});
    else run.worker->run(transposed_iir_loop<Job>{job});
  }
};

// The two uses whose result is reversed. From rest that is a symmetric map, and a steady start changes only what the
// first sample does.
template <iir_use Use>
struct reversing_iir_op : iir_op<false> {
  template <int Nth, class G, class Y, class Zero, class X>
  auto gradient(const G& g, const Y& /*y*/, const Zero& /*zero*/, const X& x) const {
    const auto from_rest = reversing_iir_node<iir_use::reversed>(tables, g);
    if constexpr (Use == iir_use::reversed) {
      return from_rest;
    } else {
      const auto is_first = iota(x.extent(-1)) == 0;
      const auto response = reversing_iir_node<Use>(tables, cast<real_t<G>>(is_first));
      return where(is_first, sum<-1>(g * response, keepdims), from_rest);
    }
  }
};

template <iir_use Use, class X>
auto reversing_iir_node(const shared_iir_tables& tables, const X& x) {
  return make_node(reversing_iir_op<Use>{{tables, Use}}, cast<value_of<X>>(0), as_node(x));
}

template <class Initial, class X>
auto iir_node(const shared_iir_tables& tables, iir_use use, const Initial& initial, const X& x) {
  return make_node(iir_op<false>{tables, use}, as_node(initial), as_node(x));
}

// The tables of a cascade, with the terms of each section's difference equation, which its transpose runs by.
template <class Section>
shared_iir_tables with_terms(iir_tables tables, const std::vector<Section>& rows) {
  std::vector<double> of_input, of_output;
  for (const Section& row : rows) {
    of_input.insert(of_input.end(), {row.b0, row.b1, row.b2});
    of_output.insert(of_output.end(), {-row.a1, -row.a2});
  }
  tables.direct.of_input = {table{{0.0, 1.0, 2.0}}, table{std::move(of_input)}};
  tables.direct.of_output = {table{{1.0, 2.0}}, table{std::move(of_output)}};
  return shared(std::move(tables));
}

inline bool is_short(const iir_tables& tables) {
  return tables.has_sections() && tables.state_pairs <= most_short_sections;
}

// A filter that `is_short` as a recurrence, which a kernel can carry along the frames of a transform.
template <int Axis, class X>
auto iir_recurrence(const iir_tables& tables, const X& x) {
  using Step = short_cascade<value_of<X>>;
  Step step{};
  for (int i = 0; i < most_short_sections; ++i) {
    const auto number = [&](int nth) { return static_cast<real_t<X>>(tables.cascade.biquads.values()[8 * i + nth]); };
    if (!is_short(tables) || i >= tables.state_pairs) step.sections[i].direct = 1;
    else step.sections[i] = {number(0), number(1), number(2), number(3), number(4), number(5), {}};
  }
  return recur<Axis>(step, typename Step::state{}, x).values;
}

}  // namespace phasor::detail
