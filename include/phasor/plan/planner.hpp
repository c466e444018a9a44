// Cuts an assignment into stages, by the footprints of its operations. What a stage cannot compute is assigned to
// scratch first, by the same rules.
//
// The planner touches no device. It calls a backend, which runs the stages or only counts them:
//   fuses                               whether it has the row kernel
//   scratch(bytes), zero(data, bytes)   memory that lasts until the assignment ends
//   table<Real>(table)                  a constant table in the backend's memory
//   pointwise(to, source, range), reduce(to, reduction, range), recur(recurrence, range)
//   run(kernel), or if it does not fuse run(loop): the work of an operation that has a body of its own
//   rows(row_kernel), over_time(time_kernel, timeline), tiles(tile_stage or time_tile_stage)
//   note_scratch(...)                   if it wants to know what scratch is for
#pragma once
#include <phasor/expr/resolve.hpp>
#include <phasor/plan/lowering.hpp>
#include <phasor/plan/row_planner.hpp>
#include <phasor/plan/tied_results.hpp>
#include <phasor/plan/time_planner.hpp>
#include <phasor/plan/waiting_terms.hpp>

namespace phasor::detail {

template <class Backend>
class planner {
 public:
  using backend_type = Backend;

  explicit planner(Backend& backend) : backend_{backend} {}

  template <class Leaf, class E>
  void assign(const tied<Leaf>& to, const tied<E>& from) {
    assign_one(item<0>(to.parts), item<0>(from.parts));
  }

  // Results of one shape are one stage, which can share their transforms.
  template <class First, class... Rest, class... Es>
    requires(sizeof...(Rest) > 0)
  void assign(const tied<First, Rest...>& to, const tied<Es...>& from) {
    if constexpr (((Rest::rank == First::rank) && ...)) {
      const auto alike = [](const First& first, const Rest&... rest) {
        return ((rest.shape() == first.shape()) && ...);
      };
      if (to.parts.apply(alike)) {
        const auto all = to.parts.apply([](const auto&... leaves) { return destination_of(leaves...); });
        const auto bundle = from.parts.apply([](const Es&... es) { return make_node(bundle_op{}, es...); });
        return assign_one(all, bundle);
      }
    }
    assign_apart(backend_, shared_, to, from,
                 [this](const auto& target, const auto& e) { this->assign_one(target, e); });
  }

  // For an expression that needs no stages.
  template <class E>
  auto evaluator_of(const E& e) {
    findings unwritten;
    return lowerer().lower(resolved<false>(e, shared_.storage()), {&unwritten, 0});
  }

  // e in scratch, where it is put once.
  template <class E, class V = stored_t<typename E::value_type>>
  strided<V, E::rank> stored(const E& e, const reason& why) {
    if constexpr (reference_node<E>) {
      return stored(operand_of(e), why);
    } else {
      if (const auto* const known = shared_.find<strided<V, E::rank>>(shared_values::everywhere, e)) return *known;
      const auto to = aligned_scratch<V>(e.shape());
      const earlier_stages nested{*this};
      if constexpr (E::needs.loops_over != 0 && is_whole<E> && !accumulates<E, fuses>) {
        if constexpr (!joins_channels<E, fuses>) plan_passes(destination_of(to), e);
        else if (operand_of(e).size() == 0) plan_passes(destination_of(to), e);
        else plan_into(to, e);
      } else if (is_sum_of_nothing(e)) {
        backend_.zero(to.op.data, bytes_of<V>(with_aligned_rows<V>(e.shape())));
      } else {
        plan_into(to, e);
      }
      if constexpr (explains) backend_.note_scratch(description_of<E>(), e.shape(), sizeof(V), why);
      return shared_.add(shared_values::everywhere, e, strided<V, E::rank>{to.op.data, to.op.strides});
    }
  }

  // The evaluator of a reduction over time, whose partial results come from its operand's own stage.
  template <class E>
  auto accumulated(const E& e, bool is_broadcast) {
    whole_passes<planner> run{{{}, &backend_}, *this};
    using Totals = decltype(e.op.accumulated(run, e, shared_.storage()));
    auto* totals = shared_.find<Totals>(shared_values::everywhere, e);
    if (!totals) totals = &shared_.add(shared_values::everywhere, e, e.op.accumulated(run, e, shared_.storage()));
    totals->shorten(run, is_broadcast);
    return *totals;
  }

  // ---- For whole_passes.

  template <class V, int Rank>
  strided<V, Rank> partial_results(const shape<Rank>& extents) {
    const auto leaf = scratch_leaf<V>(backend_, extents);
    if constexpr (explains) backend_.note_scratch("partial results", extents, sizeof(V), {"the axis", "is long"}, true);
    return {leaf.op.data, leaf.op.strides};
  }

  template <class E, class V = typename E::value_type>
  strided<V, E::rank> by_product(const E& e) {
    if (shared_.find<strided<V, E::rank>>(shared_values::everywhere, e)) return {};
    if (const auto* const place = shared_.find<awaited<V, E::rank>>(shared_values::everywhere, e); place && depth_ == 0)
      return shared_.add(shared_values::everywhere, shared_.storage().keep(e), strided<V, E::rank>{*place});
    const auto to = aligned_scratch<V>(e.shape());
    if constexpr (explains)
      backend_.note_scratch("the last state", e.shape(), sizeof(V), {"it", "may be wanted too"}, true);
    return shared_.add(shared_values::everywhere, shared_.storage().keep(e),
                       strided<V, E::rank>{to.op.data, to.op.strides});
  }

 private:
  static constexpr bool fuses = Backend::fuses, explains = explaining<Backend>;

  lowering<planner> lowerer() { return {*this, backend_, shared_}; }
  row_planner<planner> row_by_row() { return {*this, backend_, shared_}; }
  time_planner<planner> over_time() { return {*this, backend_, shared_}; }

  // While it lasts, the stage being planned is not a result's last.
  struct earlier_stages {
    planner& of;
    explicit earlier_stages(planner& running) : of{running} { ++of.depth_; }
    earlier_stages(const earlier_stages&) = delete;
    ~earlier_stages() { --of.depth_; }
  };

  // ---- Destinations.

  template <class To, class E>
  void assign_one(const To& to, const E& whole) {
    if constexpr (has_choice<E>)
      if (all_fast_formulas_hold(whole)) return plan_into<true>(to, resolved<true>(whole, shared_.storage()), &whole);
    plan_into<true>(to, resolved<false>(whole, shared_.storage()), &whole);
  }

  // Exchanging or dropping axes of the result is the opposite view of the destination. And a value that a let stores
  // can use the user's destination, if nothing in the `whole` expression reads that, and be finished in place.
  template <bool IsUsers = false, class Leaf, class E, class Whole = void>
  void plan_into(const Leaf& to, const E& e, const Whole* whole = nullptr) {
    using Stored = typename first_stored<E>::type;
    if constexpr (requires { e.op.map.inverse(); }) {
      plan_into<IsUsers>(viewed(e.op.map.inverse(), to), operand_of(e), whole);
    } else if constexpr (IsUsers && requires {
                           requires Stored::rank == Leaf::rank&& std::is_same_v<element_t<Stored>, element_t<Leaf>>;
                         }) {
      using Place = strided<element_t<Leaf>, Leaf::rank>;
      const auto& value = operand_of(first_in_place<Stored>(e));
      if (value.shape() != to.shape() || reads_from(to, *whole) ||
          shared_.find<Place>(shared_values::everywhere, value))
        return plan(destination_of(to), e);
      {
        const earlier_stages nested{*this};
        plan_into(make_node(memory_op<element_t<Leaf>, Leaf::rank>{to.op.data, to.shape(), to.op.strides, {}, {}}),
                  value);
      }
      if constexpr (explains)
        backend_.note_in_place(description_of<operand_type<Stored>>(), why_apart<Stored, fuses>({}));
      const Place& place = shared_.add(shared_values::everywhere, value, Place{to.op.data, to.op.strides});
      plan(destination_of(to), e);
      shared_.forget(place);
    } else if constexpr (joins_sinks<E, fuses>) {
      plan_terms(to, e, !reads_from(to, e));
    } else {
      plan(destination_of(to), e);
    }
  }

  // A term waits in the destination if that `is_free` and fits it, and otherwise in scratch.
  template <class Leaf, class E>
  void plan_terms(const Leaf& to, const E& e, bool is_free) {
    if constexpr (joins_sinks<E, fuses>) {
      const auto& term = waiting_term<fuses>(e);
      using Term = std::remove_cvref_t<decltype(term)>;
      using V = stored_t<typename Term::value_type>;
      memory_op<V, Term::rank> place{nullptr, term.shape(), {}, {}, {}};
      using Rest = decltype(with_term_in<fuses>(make_node(place), e));
      if constexpr (may_share_sink<Term, Rest, fuses>)
        if (shares_sink<fuses>(term, with_term_in<fuses>(make_node(place), e))) return plan(destination_of(to), e);

      constexpr reason why{"another term", "ends a kernel too"};
      bool fits = false;
      if constexpr (Term::rank == Leaf::rank && std::is_same_v<V, element_t<Leaf>>) {
        fits = is_free && term.shape() == to.shape() && !is_stored(term);
        place.data = to.op.data, place.strides = to.op.strides;
      }
      if (fits) {
        const earlier_stages nested{*this};
        plan_terms(make_node(place), term, true);
        if constexpr (explains) backend_.note_in_place(description_of<Term>(), why);
      } else {
        const auto array = stored(term, why);
        place.data = array.data, place.strides = array.strides;
      }
      plan_terms(to, shared_.storage().keep(with_term_in<fuses>(make_node(place), e)), is_free && !fits);
    } else {
      plan(destination_of(to), e);
    }
  }

  template <class E>
  bool is_stored(const E& e) const {
    return shared_.find<strided<stored_t<typename E::value_type>, E::rank>>(shared_values::everywhere, e) != nullptr;
  }

  template <bool IsUsers, int Rank, class... T, class E, class Whole>
  void plan_into(const destination<Rank, T...>& to, const E& e, const Whole* /*whole*/) {
    plan(to, e);
  }

  // ---- Choosing the stage.

  template <class Destination, class E>
  void plan(const Destination& to, const E& e) {
    if (row_count(to.extents) == 0 || to.extents[-1] == 0) return;
    if constexpr (requires { e.op.changes_nothing(e); })
      if (e.op.changes_nothing(e)) return plan(to, operand_of(e));
    if constexpr (has_frames<E, fuses> && greater(E::rank, 1) == Destination::rank) {
      auto timed = over_time();
      if (timed.takes(e, [&](const auto& frames) { timed.store(to, frames); })) return;
      if constexpr (!needs_other_frames<frames_of<E, fuses>, E, fuses>) row_by_row().store(to, e);
    } else if constexpr (!has_frames<E, fuses> && !std::is_void_v<sink_of<E, fuses>>) {
      plan_sink<sink_of<E, fuses>>(to, e);
    } else if constexpr (!has_frames<E, fuses> && has_columns<E, fuses>) {
      constexpr swap_map<exchanged_axis<E>, -1> exchange{};
      plan(viewed_destination(exchange, to), shared_.storage().keep(turned(exchange, e)));
    } else {
      using V = typename E::value_type;
      if constexpr (((is_whole<E> && !accumulates<E, fuses>) || may_prefer_passes<E>) &&
                    std::is_same_v<Destination, destination<E::rank, V>>) {
        const auto* const known = shared_.find<strided<V, E::rank>>(shared_values::everywhere, e);
        const strided<V, E::rank>& array = item<0>(to.arrays);
        if (known && known->data == array.data && known->strides == array.strides) return;
        if (!known && to.extents == extents_of(e.shape())) {
          if constexpr (sums_up_time<E, fuses>) return over_time().last_state(to, e);
          else if constexpr (is_whole<E>) return plan_passes(to, e);
          else if (e.op.prefers_passes()) return plan_passes(to, e);
        }
      }
      stage next{backend_, to};
      const auto source = lowerer().lower(e, next.root(has_frames<E, fuses> ? it_is_broadcast : reason{}));
      next.write([&](const Destination& safe) { pointwise_stage(backend_, safe, source); });
    }
  }

  template <class Destination, class E>
  void plan_passes(const Destination& to, const E& e) {
    stage next{backend_, to};
    const auto operands = lowerer().template operands<scope<>>(e, next.root());
    next.write([&](const Destination& safe) {
      whole_passes<planner> run{{{}, &backend_}, *this};
      operands.apply([&](const auto&... from) { e.op.in_passes(run, e, safe, from...); });
    });
  }

  // The elementwise work above `Sink` is done as its results are written.
  template <class Sink, class Destination, class E>
  void plan_sink(const Destination& to, const E& e) {
    const Sink& sink = first_in_place<Sink>(e);
    const auto& rows = operand_of(sink);
    using Frames = frames_of<operand_type<Sink>, fuses>;

    // A sink needs frames to walk, one value, and an output position for each of its samples.
    bool suits = rows.size() > 0 && sink.extent(-1) == to.extents[-1];
    for_each_in_place<Sink>(e, [&](const Sink& other) { suits = suits && same_values(other, sink); });
    if constexpr (requires { sink.op.in_two_steps(sink); }) {
      if constexpr (!std::is_same_v<E, Sink>) suits = suits && sink.op.is_one_step(sink);
      else if (!sink.op.is_one_step(sink)) return plan(to, shared_.storage().keep(sink.op.in_two_steps(sink)));
    }
    if (!suits) return plan_after<Sink>(to, e);

    stage next{backend_, to};
    const overlap_geometry geometry = sink.op.geometry(sink);
    auto extents = leading<Destination::rank + 1>(to.extents);
    extents[-2] = geometry.frames;
    extents[-1] = geometry.width;
    const site at_rows{&next, static_cast<double>(shape<Destination::rank + 1>{extents}.size())};
    const auto above = [&](const auto& sum) {
      return lowered_above<Sink>(e, next.root(), [&](const Sink&, const site&) { return sum; });
    };
    auto timed = over_time();
    const auto through_time = [&](const auto& frames) {
      timed.overlap_add(next, sink, frames, geometry, extents, at_rows, above);
    };
    if (timed.takes(rows, through_time)) return;
    if constexpr (!needs_other_frames<Frames, operand_type<Sink>, fuses>)
      row_by_row().overlap_add(next, sink, geometry, extents, at_rows, above, [&](auto is_unfused) {
        plan_after<Sink, (decltype(is_unfused)::value && std::is_same_v<E, Sink>)>(to, e);
      });
  }

  // A pointwise stage, after each Sink has been stored; or only its frames, if they are too large for it to take.
  template <class Sink, bool StoresFrames = false, class Destination, class E>
  void plan_after(const Destination& to, const E& e) {
    stage next{backend_, to};
    const auto source = lowered_above<Sink>(e, next.root(StoresFrames ? it_is_too_large : reason{}),
                                            [&](const auto& sink, const site& at) {
                                              if constexpr (StoresFrames)
                                                return lowerer().template computed<scope<>>(sink, at);
                                              else return lowerer().lower(sink, at);
                                            });
    next.write([&](const Destination& safe) { pointwise_stage(backend_, safe, source); });
  }

  // e's evaluator, with f(part, site) for each Part that it reaches elementwise.
  template <class Part, class E, class F>
  auto lowered_above(const E& e, const site& at, const F& f) {
    if constexpr (std::is_same_v<Part, E>) return f(e, at);
    else if constexpr (!elementwise<E> || !contains<Part, E>) return lowerer().lower(e, at);
    else return mapped_above<Part>(e, at, f, std::make_integer_sequence<int, E::arity>{});
  }

  template <class Part, class E, class F, int... Is>
  auto mapped_above(const E& e, const site& at, const F& f, std::integer_sequence<int, Is...>) {
    const pack<decltype(this->template lowered_above<Part>(item<Is>(e.operands), at, f))...> from{
        {lowered_above<Part>(item<Is>(e.operands), at, f)}...};
    return e.op.lower(backend_, e, item<Is>(from)...);
  }

  // ---- Scratch.

  template <class E>
  static bool is_sum_of_nothing(const E& e) {
    if constexpr (E::needs.ends_kernel) return operand_of(e).size() == 0;
    else return false;
  }

  template <class T, int Rank>
  [[gnu::noinline]] node<memory_op<T, Rank>> aligned_scratch(const shape<Rank>& extents) {
    auto rows = scratch_leaf<T>(backend_, with_aligned_rows<T>(extents)).op;
    rows.extents = extents;
    return make_node(rows);
  }

  Backend& backend_;
  shared_values shared_;
  int depth_ = 0;
};

}  // namespace phasor::detail
