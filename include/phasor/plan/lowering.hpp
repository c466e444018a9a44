// From nodes, which own their data, to the evaluators of one stage. Each operation lowers itself. This decides only
// where its value lives: nowhere, in a slot, a buffer or a window of the stage, or in scratch that an earlier stage
// fills.
#pragma once
#include <phasor/kernels/stored_or.hpp>
#include <phasor/plan/buffers.hpp>
#include <phasor/plan/programs.hpp>
#include <phasor/plan/windows.hpp>

namespace phasor::detail {

// Costly work that a broadcast would repeat more often than this is stored first. So is a tile's, if that takes little.
inline constexpr index_t most_repeats = 8, small_array_bytes = 4 << 20;

// A group does no more for a value that it could have from an earlier kernel: few groups would leave the GPU idle.
inline constexpr index_t most_loop_trips = 64, most_frame_elements = 1 << 14;

// nvcc 13.0 miscompiles a call through an implicit `this` in the decltype of an alias, so those spell it out.
template <class Planner>
class lowering {
  using backend_type = typename Planner::backend_type;
  static constexpr bool fuses = backend_type::fuses;

 public:
  lowering(Planner& planner, backend_type& backend, shared_values& shared)
      : planner_{planner}, backend_{backend}, shared_{shared} {}

  template <class Scope = scope<>, class Form = in_any_form, class E>
  auto lower(const E& e, const site& at) {
    if constexpr (has_form<Form, decltype(this->template value<Scope>(e, at))>) return value<Scope>(e, at);
    else if constexpr (std::is_void_v<typename Scope::frames_type>) return stored(e, at, it_is_read_repeatedly);
    else return held<Scope, true>(e, at);
  }

  // The evaluators of e's operands, as e reads them.
  template <class Scope, class E>
  auto operands(const E& e, const site& at) {
    site inner = at;
    inner.in_step = at.in_step && elementwise<E>;
    if constexpr (E::arity > 0 && !stays_within<typename Scope::frames_type, E, fuses> && !elementwise<E>)
      if (!at.why.subject || is_whole<E>) inner.why = reads_across_frames<E>;
    if constexpr (is_along_time<typename Scope::frames_type, E, fuses> && !E::needs.carries)
      inner.reach = is_broadcast_over_time<Scope>(e, at) ? time_reach::everywhere() : at.reach.through(e.op.reach());
    return each_operand<decltype(inner_scope<Scope, E>())>(e, inner, std::make_integer_sequence<int, E::arity>{});
  }

  // e's own evaluator, wherever its operands are.
  template <class Scope, class E>
  auto computed(const E& e, const site& at) {
    if constexpr (joins_channels<E, fuses> && timed<Scope>) return e.op.over_windows(e, of_all_channels<Scope>(e, at));
    else if constexpr (E::needs.loops_over != 0 && is_whole<E>) return looped<Scope>(e, at);
    else if constexpr (carries_in<Scope, E>) return recurrence<Scope>(e, at);
    else return evaluator_of<Scope>(e, operands<Scope>(e, at), std::make_integer_sequence<int, E::arity>{});
  }

  windows<lowering, Planner> over_time() { return {*this, backend_, shared_}; }

 private:
  friend windows<lowering, Planner>;

  // ---- Where a value lives.

  template <class Scope, class E>
  auto value(const E& e, const site& at) {
    using Frames = typename Scope::frames_type;
    if constexpr (E::arity == 0) {
      if constexpr (memory_leaf<E>) note_read(array_at<element_t<E>, E::rank>(e.op.data, e.shape(), e.op.strides), at);
      return e.op.lower(backend_, e);
    } else if constexpr (accumulates<E, fuses>) {
      return by_rows<E>(planner_.accumulated(e, at.uses > static_cast<double>(e.size())));
    } else if constexpr (is_apart<Frames, E, fuses>()) {
      return stored(e, at, why_apart<E, fuses>(at.why));
    } else if constexpr (is_cheap<E> && !reference_node<E>) {
      return computed<Scope>(e, at);
    } else if constexpr (is_tiled<Frames>) {
      if constexpr (needs_buffer<Frames, E, fuses>()) return held<Scope, false>(e, at);
      else return unshared<Scope>(e, at);
    } else if constexpr (std::is_void_v<Frames>) {
      return unshared<Scope>(e, at);
    } else {
      return in_row_kernel<Scope>(e, at);
    }
  }

  template <class Scope, class E>
  auto in_row_kernel(const E& e, const site& at) {
    constexpr index_t count = Scope::root::template occurrences_of<E>;
    using Inner = scope<typename Scope::frames_type, Scope::row_rank, typename Scope::root,
                        greater(Scope::root::template occurrences_within<E>(), Scope::shared), Scope::may_broadcast>;
    using Source = decltype(this->template computed<Inner>(e, at));
    constexpr bool reads_slots = slots_read<void, Source> > 0;
    constexpr bool is_shared = count > Scope::shared || (count == 0 && reference_node<E> && reads_slots);
    constexpr bool is_one_value = Scope::root::holds == holding::by_type || !std::is_void_v<tag_of<E>>;
    if constexpr (is_shared && fused<Source> && is_one_value && !timed<Scope>) return in_registers<Inner>(e, at);
    else if constexpr (filler<Source> || carries_in<Scope, E> || joins_channels<E, fuses> ||
                       (is_shared && !requires { typename Source::step; }) || (E::needs.one_per_row && reads_slots))
      return held<Inner, false>(e, at);
    else return unshared<Inner>(e, at);
  }

  // Computed at each use, unless there would be too many.
  template <class Scope, class E>
  auto unshared(const E& e, const site& at) {
    using Source = decltype(this->template computed<Scope>(e, at));
    if constexpr (reference_node<E> && sizeof(Source) > 2048) {  // each use would be a copy in the kernel's argument
      return stored(e, at, {"let", "shares it, and its formula is long"});
    } else if constexpr (is_costly<E> && slots_read<void, Source> == 0 && !reads_tile<Source>) {
      memory_evaluator<stored_t<typename E::value_type>, E::rank> array{};
      if (at.uses > most_repeats * static_cast<double>(e.size())) array = stored(e, at, it_is_broadcast);
      else if constexpr (may_prefer_passes<E>)
        if (e.op.prefers_passes()) array = stored(e, at, it_has_long_lines);
      return stored_or<stored_t<typename E::value_type>, E::rank, Source>{array, {{computed<Scope>(e, at)}}};
    } else {
      return computed<Scope>(e, at);
    }
  }

  template <class E>
  auto stored(const E& e, const site& at, const reason& why) {
    using V = stored_t<typename E::value_type>;
    const strided<V, E::rank> array = planner_.stored(e, why);
    note_read(array_at<V, E::rank>(array.data, e.shape(), array.strides), at);
    return by_rows<E>(memory_evaluator<V, E::rank>{{array.data, broadcast_strides<E::rank>(array.strides, e.shape())}});
  }

  template <int Rank, class E, class V = stored_t<typename E::value_type>>
  memory_evaluator<V, Rank> stored_with_rank(const E& e, const site& at, const reason& why) {
    const auto array = stored(e, at, why).memory;
    return {{array.data, trailing<Rank>(array.strides)}};
  }

  template <class E, class Evaluator>
  static auto by_rows(const Evaluator& evaluator) {
    if constexpr (has_one_per_row<E> && E::rank > 0) return one_per_row<Evaluator>{evaluator};
    else return evaluator;
  }

  [[gnu::noinline]] static void note_read(const array_ref& read, const site& at) {
    for (const array_ref* written = at.stage->written; written != at.stage->written_end; ++written)
      if (disturbs(*written, read, at.in_step)) at.stage->reads_destination = true;
  }

  // ---- Values that the stage holds for each row. `OfValue` makes one a copy of e's value in another form.

  template <class Scope, bool OfValue, class E>
  auto source_of(const E& e, site at) {
    at.uses = static_cast<double>(at.rows) * static_cast<double>(frame_size(frame_extents<Scope>(e)));
    at.in_step =
        at.in_step && sums_up_time<E, fuses> && carries_in<Scope, E> && !OfValue;  // a last state is written last
    if constexpr (OfValue) return value<Scope>(e, at);
    else if constexpr (Scope::frames_type::is_tiled && joins_channels<E, fuses>)
      return pack_of(of_all_channels<Scope>(e, at));
    else if constexpr (Scope::frames_type::is_tiled && is_whole<E> && !carries_in<Scope, E>)
      return operands<Scope>(e, at);
    else return computed<Scope>(e, at);
  }

  // Whether a broadcast over the stage's rows would compute e more often than this. Windows hold the channels of only
  // the stage's own signals, so what joins those cannot be broadcast at all.
  template <class Scope, class E>
  static bool is_repeated(index_t most, const E& e, const site& at) {
    if constexpr (joins_channels<E, fuses>)
      return operand_of(e).size() == 0 || E::rank < Scope::row_rank + Scope::frames_type::rank ||
             row_count(leading<Scope::row_rank>(extents_of(e.shape()))) < at.signals;
    else return e.size() > 0 && at.rows / (e.size() / frame_size(frame_extents<Scope>(e))) > most;
  }

  template <class Scope, bool OfValue, class E>
  auto held(const E& e, const site& at) {
    if constexpr (Scope::frames_type::is_tiled) return in_buffer<Scope, OfValue>(e, at);
    else if constexpr (E::rank < Scope::row_rank + Scope::frames_type::rank &&
                       (E::rank > 0 || Scope::row_rank > 1 || Scope::may_broadcast))
      return stored(e, at, it_is_broadcast);
    else return by_rows<E>(in_slot<Scope, OfValue>(e, at));
  }

  template <class Step, class E, class Make>
  numbered<Step>& step_for(const E& e, const site& at, const Make& make) {
    if (auto* const known = shared_.find<numbered<Step>>(at.number, e)) return *known;
    return shared_.add_step(at.number, e, make());
  }

  template <class Scope, class E>
  auto in_registers(const E& e, const site& at) {
    using Step = register_step<decltype(this->template source_of<Scope, false>(e, at)), tag_of<E>>;
    step_for<Step>(e, at, [&] { return Step{source_of<Scope, false>(e, at)}; });
    return register_slot<Step>{};
  }

  template <class Scope, bool OfValue, class E>
  auto in_slot(const E& e, const site& at) {
    using Frames = typename Scope::frames_type;
    constexpr bool has_transforms = reaches<Frames, E, true> && E::needs.loops_over == 0;
    constexpr bool movable = !has_transforms || Scope::may_broadcast;
    constexpr bool by_channel = Scope::root::holds == holding::by_channel;
    constexpr int rank = Frames::rank + (movable || by_channel ? Scope::row_rank : int{timed<Scope>});
    using V = stored_t<typename E::value_type>;
    using Source = decltype(this->template source_of<Scope, OfValue>(e, at));
    using Step =
        std::conditional_t<timed<Scope>,
                           window_step<V, Frames::rank, Source, std::conditional_t<by_channel, void, tag_of<E>>,
                                       movable, (by_channel ? Scope::row_rank : 0)>,
                           memory_step<V, Frames::rank, Source, tag_of<E>, movable,
                                       (Frames::rank == 0 || (Frames::rank == 1 && has_one_per_row<E>))>>;
    if constexpr (movable) {
      const bool is_broadcast = is_repeated<Scope>(most_repeats, e, at);
      if (is_broadcast || (!has_transforms && !joins_channels<E, fuses> && is_large<Scope>(e)))
        return memory_slot<Step, rank>{stored_with_rank<rank>(e, at, is_broadcast ? it_is_broadcast : it_is_too_large),
                                       -1};
    }
    const auto extents = frame_extents<Scope>(e);
    auto strides = trailing<rank>(broadcast_strides(packed_strides(extents), extents));
    if constexpr (timed<Scope>) {
      const numbered<Step>& found = over_time().template step_for<Step, Scope, OfValue>(e, at);
      strides[Step::time_axis] = time_stride<V>(found.step.window);
      if constexpr (by_channel)
        for (int axis = 0; axis + 1 < Scope::row_rank; ++axis) strides[axis] = packed_strides(found.step.signals)[axis];
      return memory_slot<Step, rank>{{{nullptr, strides}}, found.instance};
    } else {
      const auto make = [&] { return Step{source_of<Scope, OfValue>(e, at), extents}; };
      return memory_slot<Step, rank>{{{nullptr, strides}}, step_for<Step>(e, at, make).instance};
    }
  }

  template <class Scope, class E>
  static bool is_large(const E& e) {
    index_t most = frame_size(frame_extents<Scope>(e));
    if constexpr (E::needs.loops_over != 0) {
      if (operand_of(e).extent(E::needs.loops_over) > most_loop_trips) return true;
      if (has_transform<E>) return false;
    } else if constexpr (is_whole<E>) {
      e.operands.apply(
          [&](const auto&... from) { ((most = greater(most, frame_size(frame_extents<Scope>(from)))), ...); });
    }
    return most > most_frame_elements;
  }

  template <class Scope, bool OfValue, class E>
  auto in_buffer(const E& e, const site& at) {
    using V = stored_t<typename E::value_type>;
    constexpr int rank = Scope::row_rank + Scope::frames_type::rank;
    constexpr bool is_transform = !OfValue && starts_frames<typename E::op_type>;
    using Buffer = std::conditional_t<timed<Scope>, window_evaluator<V, rank, Scope::frames_type::time_axis>,
                                      buffer_evaluator<V, rank>>;
    struct record : Buffer {};

    Buffer buffer{};
    const bool is_broadcast = is_repeated<Scope>(bytes_of<V>(e.shape()) <= small_array_bytes ? 1 : most_repeats, e, at);
    if (is_broadcast) {
      static_cast<buffer_evaluator<V, rank>&>(buffer) = {stored_with_rank<rank>(e, at, it_is_broadcast), -1, 0};
    } else if (const auto* const known = shared_.find<record>(at.number, e)) {
      buffer = *known;
      if constexpr (timed<Scope>) over_time().template widen<Scope, OfValue>(*buffer.window, e, at);
    } else if constexpr (timed<Scope>) {
      buffer = shared_.add(at.number, e, record{over_time().template new_pass<Scope, OfValue, V>(e, at).buffer});
    } else {
      buffer = shared_.add(at.number, e, record{new_buffer<Scope, OfValue, V, rank>(e, at)});
    }
    if constexpr (is_transform) return e.op.template read_buffer<fuses>(buffer, is_broadcast);
    else return by_rows<E>(buffer);
  }

  template <class Scope, bool OfValue, class V, int Rank, class E>
  buffer_evaluator<V, Rank> new_buffer(const E& e, const site& at) {
    const auto source = source_of<Scope, OfValue>(e, at);
    const coords<Rank> extents = buffer_extents<Scope>(e, at);
    const auto buffer = reserve_buffer<backend_type, Scope, OfValue, V>(e, extents, at);
    if constexpr (!OfValue && is_whole<E>)
      add_buffer_step(backend_, shared_.storage(), &e, extents, buffer, source, at);
    else
      add_buffer_step(backend_, shared_.storage(), static_cast<const void*>(nullptr), extents, buffer, pack_of(source),
                      at);
    return buffer;
  }

  // ---- An operation and its operands.

  template <class Scope, class E>
  static bool is_broadcast_over_time(const E& e, const site& at) {
    return e.extent(Scope::frames_type::time_axis) == 1 && (at.time->frames != 1 || at.reach != time_reach{});
  }

  template <class Scope, class E>
  static auto inner_scope() {
    using Frames = typename Scope::frames_type;
    if constexpr (!stays_within<Frames, E, fuses> || (!needs_stages<E> && is_cheap<E>)) {
      return scope<>{};
    } else {
      constexpr bool may_broadcast = !Frames::is_tiled && !timed<Scope> && !starts_frames<typename E::op_type> &&
                                     (Scope::may_broadcast || may_broadcast_frames<Frames, E>);
      return scope<operand_frames<Frames, E>, Scope::row_rank, typename Scope::root, Scope::shared, may_broadcast>{};
    }
  }

  template <class Scope, class E, class... Operands>
  static auto operand_form(type_list<Operands...> /*evaluators*/) {
    if constexpr (E::needs.operands == reads::in_place) return first_type<layout_of<Operands>..., by_element>{};
    else if constexpr (E::needs.operands == reads::elsewhere || carries_in<Scope, E>) return first_type<by_element>{};
    else if constexpr (E::needs.operands == reads::repeatedly) return first_type<from_memory>{};
    else if constexpr (!(fused<Operands> && ...) || !starts_frames<typename E::op_type>)
      return first_type<in_any_form>{};
    else return first_type<typename E::op_type::template operand_layout<typename Scope::frames_type::engine>>{};
  }

  template <class Scope, class E, int... Is>
  auto each_operand(const E& e, const site& at, std::integer_sequence<int, Is...>) {
    using Form = typename decltype(operand_form<Scope, E>(
        type_list<decltype(this->template value<Scope>(item<Is>(e.operands), at))...>{}))::type;
    // Braces fix the order, and so that of the stages.
    return pack<decltype(this->template lower<Scope, Form>(item<Is>(e.operands), at))...>{{lower<Scope, Form>(
        item<Is>(e.operands), is_cheap<E> ? at : reading_all(at, e.size(), item<Is>(e.operands).size()))}...};
  }

  // For the operand of an operation that reads all of it for all of its result.
  static site reading_all(site at, index_t results, index_t elements) {
    at.uses = greater(at.uses / static_cast<double>(greater<index_t>(results, 1)), 1.0) * static_cast<double>(elements);
    return at;
  }

  template <class Scope, class E, class Operands, int... Is>
  auto evaluator_of(const E& e, const Operands& from, std::integer_sequence<int, Is...>) {
    using Frames = typename Scope::frames_type;
    if constexpr (!is_whole<E>) return e.op.lower(backend_, e, item<Is>(from)...);
    else return e.op.template in_group<typename Frames::engine, Frames::rank>(e, item<Is>(from)...);
  }

  template <class Scope, class E>
  auto recurrence(const E& e, const site& at) {
    return each_operand<Scope>(e, at, std::make_integer_sequence<int, E::arity>{}).apply([&](const auto&... from) {
      return e.op.template over_time<Scope::row_rank + Scope::frames_type::rank>(e, from...);
    });
  }

  // The operand has windows of its own, with each of the stage's signals as several.
  template <class Scope, class E>
  auto of_all_channels(const E& e, site at) {
    using Frames = operand_frames<typename Scope::frames_type, E>;
    using Form = std::conditional_t<E::needs.operands == reads::repeatedly, from_memory, by_element>;
    constexpr int row_rank = operand_type<E>::rank - Frames::rank;
    const auto& operand = operand_of(e);
    auto extents = leading<row_rank + 1>(extents_of(operand.shape()));
    if constexpr (gathers_channels(E::needs))  // it is never stored, and so may be broadcast
      for (int axis = 0; axis + 1 < Scope::row_rank; ++axis) extents[axis] = at.row_extents[axis];
    at = reading_all(at, e.size(), operand.size());
    struct channel_stage {  // the same each time, so that a wider reach widens the same windows
      int number;
    };
    const auto* const known = shared_.find<channel_stage>(at.number, e);
    const channel_stage& own = known ? *known : shared_.add(at.number, e, channel_stage{shared_.new_stage()});
    at = at.on_rows(own.number, extents, at.tile_steps);
    at.signals = row_count(leading<row_rank>(extents));
    return lower<scope<Frames, row_rank, typename Scope::root::side_by_side>, Form>(operand, at);
  }

  // The operand is a program of its own, for other rows than the stage's.
  template <class Scope, class E>
  auto looped(const E& e, const site& at) {
    using Frames = typename Scope::frames_type;
    const auto& operand = operand_of(e);
    using Inner = std::conditional_t<
        has_transform<E>,
        scope<Frames, operand_type<E>::rank - Frames::rank, typename Scope::root::in_a_loop, Scope::shared>, scope<>>;
    site inside = reading_all(at, e.size(), operand.size());
    inside.number = shared_.new_stage();
    inside.rows *= greater<index_t>(operand.extent(E::needs.loops_over), 1);
    const auto root = lower<Inner>(operand, inside);
    return e.op.template in_group<typename Frames::engine, Frames::rank>(e, program_of(shared_, root, inside));
  }

  Planner& planner_;
  backend_type& backend_;
  shared_values& shared_;
};

}  // namespace phasor::detail
