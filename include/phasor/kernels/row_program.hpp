// What a group does for one row: steps that each put a shared value in a slot, and then a root that reads the slots.
//
// A slot is a fragment in registers, or a frame in the group's memory, which any evaluator can read like an array. The
// steps are found from the types of the slots that the root reads. Steps of one type share their code, in a loop over
// as many instances as the planner finds distinct values.
//
// The source of a step is an evaluator, or a filler: something that computes a whole frame together, with a member
// fill(row, frame). It must sync before it first writes there, as the last row may still be read.
#pragma once
#include <phasor/kernels/frame_loops.hpp>

namespace phasor::detail {

template <class Source>
concept filler = Source::fills_frame;

// ---- Steps, and the evaluators that read their slots. `Tag` is void, unless the step is known to have one instance.

template <class Source, class Tag>
struct register_step {
  using source_type = Source;
  static constexpr bool in_registers = true, is_single = true, is_movable = false, is_scalar = false;
  Source source;
};

// A `Movable` slot may be an array that an earlier kernel has stored.
template <class V, int FrameRank, class Source, class Tag, bool Movable, bool IsScalar>
struct memory_step {
  using value_type = V;
  using source_type = Source;
  static constexpr bool in_registers = false, is_single = !std::is_void_v<Tag>;
  static constexpr bool is_movable = Movable, is_scalar = IsScalar;
  Source source;
  coords<FrameRank> extents;
  index_t offset = 0;  // in the group's memory
};

template <class Step>
struct register_slot {
  using step = Step;
  using value_type = typename Step::source_type::value_type;
  using layout = layout_of<typename Step::source_type>;
};

template <class Step, int Rank>
struct memory_slot : memory_evaluator<typename Step::value_type, Rank> {
  using step = Step;
  int instance;  // of the step; -1 if the slot has been moved
};

// A row, with a fragment in scope.
template <class Outer, class Step, class Fragment>
struct row_holding : Outer {
  const Fragment& held;
};

template <class Step, class Outer, class Innermost, class Fragment>
PHASOR_DETAIL_DEVICE const auto& held_for(const row_holding<Outer, Innermost, Fragment>& row) {
  if constexpr (std::is_same_v<Step, Innermost>) return row.held;
  else return held_for<Step>(static_cast<const Outer&>(row));
}

template <class Step, class Row, class Layout>
PHASOR_DETAIL_DEVICE auto fetch_fused(const register_slot<Step>& /*e*/, const Row& row, const Layout& /*layout*/) {
  return converted<typename register_slot<Step>::value_type, Layout>(held_for<Step>(row));
}

// ---- What the types say.

// The steps behind the slots of E, added to a list so that each comes after those that it reads.
template <class List, class E>
struct add_steps : std::type_identity<List> {};
template <class List, class E>
  requires requires { E::operands; }
struct add_steps<List, E> : add_steps<List, decltype(E::operands)> {};
template <class List, class Indices, class... Es>
struct add_steps<List, indexed_pack<Indices, Es...>> : add_steps<List, type_list<Es...>> {};
template <class List, class First, class... Rest>
struct add_steps<List, type_list<First, Rest...>>
    : add_steps<typename add_steps<List, std::remove_const_t<First>>::type, type_list<Rest...>> {};
template <class... Steps, class E>
  requires(!(std::is_same_v<Steps, typename E::step> || ...)) && requires { typename E::step; }
struct add_steps<type_list<Steps...>, E>
    : appended<typename add_steps<type_list<Steps...>, typename E::step::source_type>::type, typename E::step> {};

template <class E>
using steps_of = typename add_steps<type_list<>, E>::type;

// How many slots of this step E reads itself; of any step if that is void.
template <class Step, class E>
inline constexpr int slots_read = [] {
  if constexpr (requires { typename E::step; })
    return int{std::is_void_v<Step> || std::is_same_v<Step, typename E::step>};
  else if constexpr (requires { E::operands; }) return slots_read<Step, decltype(E::operands)>;
  else return 0;
}();
template <class Step, class Indices, class... Es>
inline constexpr int slots_read<Step, indexed_pack<Indices, Es...>> =
    (0 + ... + slots_read<Step, std::remove_const_t<Es>>);

template <class Step, class Root, class... Steps>
consteval int most_instances();

template <class Step, class Reader, class Root, class... Steps>
consteval int instances_for() {
  constexpr int each = slots_read<Step, typename Reader::source_type>;
  if constexpr (each == 0) return 0;
  else return each * most_instances<Reader, Root, Steps...>();
}

template <class Step, class Root, class... Steps>
consteval int most_instances() {
  if constexpr (Step::is_single) return 1;
  else return (slots_read<Step, Root> + ... + instances_for<Step, Steps, Root, Steps...>());
}

template <class E>
inline constexpr int exchanges = 0;
template <fused E>
  requires requires { E::operands; }
inline constexpr int exchanges<E> = requires { E::uses_exchange; } + exchanges<decltype(E::operands)>;
template <class Indices, class... Es>
inline constexpr int exchanges<indexed_pack<Indices, Es...>> = (0 + ... + exchanges<std::remove_const_t<Es>>);

// Whether E has read all of this step's slot before it first writes to the exchange buffer.
template <class Step, class E>
inline constexpr bool reads_first = [] {
  if constexpr (exchanges<E> == 0) return !filler<E>;
  else return reads_first<Step, decltype(E::operands)>;
}();
template <class Step, class Indices, class... Es>
inline constexpr bool reads_first<Step, indexed_pack<Indices, Es...>> =
    ((slots_read<Step, Es> == 0 ||
      (exchanges<Es> == exchanges<indexed_pack<Indices, Es...>> && reads_first<Step, Es>)) &&
     ...);

template <class Step>
concept has_program = requires(const Step& step) { step.source.program; };

template <class Step>
inline constexpr bool is_scalar_step = Step::is_scalar && !has_program<Step>;

template <class Step>
inline constexpr bool is_guess = false;
template <class Source>
inline constexpr bool is_guess<register_step<Source, void>> = true;
template <has_program Step>
inline constexpr bool is_guess<Step> = decltype(Step::source_type::program)::guesses;

// ---- The program.

template <class Step, int Most>
struct instances {
  using step = Step;
  static constexpr int most = Most;
  int count = 0;
  union {  // so that a step needs no default constructor
    char none;
    Step at[Most];
  };

  instances() : none{} {}
};

// Calls f(memory, step) for each slot of e that is in the stage's memory, so that f can point it there.
template <class... Steps, class E, class All, class F>
PHASOR_DETAIL_DEVICE void for_each_slot(E& e, const All& steps, const F& f) {
  if constexpr (requires { e.instance; }) {
    using Step = typename E::step;
    const auto& all = item<position_of<Step, Steps...>>(steps);
    if (Step::is_movable && e.instance < 0) return;
    f(e.memory, all.at[std::remove_cvref_t<decltype(all)>::most == 1 ? 0 : e.instance]);
    if constexpr (!Step::is_movable && fused<typename Step::source_type>) e.memory.strides[-1] = 1;
  } else if constexpr (slots_read<void, E> > 0 && requires { e.operands; }) {
    e.operands.apply(
        [&]<class... T>(const T&... from) { (for_each_slot<Steps...>(const_cast<T&>(from), steps, f), ...); });
  }
}

template <class Root, class... Steps>
struct row_program {
  using value_type = typename Root::value_type;
  using root_type = Root;
  template <class Step>
  using instances_of = instances<Step, most_instances<Step, Root, Steps...>()>;
  static constexpr int step_count = sizeof...(Steps);

  Root root;
  pack<instances_of<Steps>...> steps{};

  // A fragment that only the next step reads, and before it needs the exchange buffer, can wait in that buffer.
  template <class Step>
  static consteval bool is_in_exchange() {
    using Source = typename Step::source_type;
    if constexpr (Step::in_registers || !fused<Source>) {
      return false;
    } else {
      using Next = nth_type<position_of<Step, Steps...> + 1, typename Steps::source_type..., Root>;
      constexpr int readers = (slots_read<Step, Root> + ... + slots_read<Step, typename Steps::source_type>);
      constexpr bool next_is_single =
          ((instances_of<Steps>::most == 1 || slots_read<Step, typename Steps::source_type> == 0) && ...);
      return !Step::is_movable && instances_of<Step>::most == 1 && readers == slots_read<Step, Next> &&
             next_is_single && reads_first<Step, Next> &&
             fits_exchange<typename Step::value_type, layout_of<Source>::size, typename layout_of<Source>::design>;
    }
  }

  template <class Step>
  static constexpr bool takes_memory = !Step::in_registers && !is_in_exchange<Step>();
  static constexpr bool has_slots = (takes_memory<Steps> || ...);

  // Whether the exchange buffer holds nothing between transforms.
  static constexpr bool frees_exchange = !(is_in_exchange<Steps>() || ...);

  // Whether the slots could be too large for shared memory.
  static constexpr bool may_spill = ((takes_memory<Steps> && !is_scalar_step<Steps>) || ...);

  // Whether it holds one value for all the uses of a type, which may not be equal.
  static constexpr bool guesses = (is_guess<Steps> || ...);

  // Whether a step may have no instance, because all that read it have been moved.
  static constexpr bool may_skip = (Steps::is_movable || ...);

  // Calls f(e) for the root and for the first instance of each step, if e holds a transform.
  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F>
  PHASOR_DETAIL_INLINE void for_each_fused(const F& f) const {
    for_each_fused(f, std::make_integer_sequence<int, step_count>{});
  }

  // Runs the steps, and then finish(row, root, more...).
  template <int Nth = 0, class Row, class Finish, class... More>
  PHASOR_DETAIL_DEVICE void run(const Row& row, const Finish& finish, More... more) const {
    if constexpr (step_count == 0) {  // through with_slots, a 960-point mask takes 6 more registers
      finish(row, root, more...);
    } else if constexpr (Nth == step_count) {
      finish(row, with_slots(root, row), more...);
    } else {
      using Step = nth_type<Nth, Steps...>;
      const auto& all = item<Nth>(steps);
      if constexpr (Step::in_registers) {
        using Layout = layout_of<typename Step::source_type>;
        fragment_of<typename Step::source_type, Layout> held{};
        if (!may_skip || all.count > 0) held = fetch(with_slots(all.at[0].source, row), row, Layout{row.group.thread});
        run<Nth + 1>(row_holding<Row, Step, decltype(held)>{row, held}, finish, more...);
      } else {
        if constexpr (instances_of<Step>::most == 1) {
          if (!may_skip || all.count > 0) fill_slot(all.at[0], row);
        } else {
          PHASOR_DETAIL_ROLLED
          for (int i = 0; i < all.count; ++i) fill_slot(all.at[i], row);
        }
        run<Nth + 1>(row, finish, more...);
      }
    }
  }

 private:
  PHASOR_DETAIL_CALLS_ANYTHING
  template <class F, int... Is>
  PHASOR_DETAIL_INLINE void for_each_fused(const F& f, std::integer_sequence<int, Is...>) const {
    (visit_fused(item<Is>(steps).at[0].source, !may_skip || item<Is>(steps).count > 0, f), ...);
    visit_fused(root, true, f);
  }

  PHASOR_DETAIL_CALLS_ANYTHING
  template <class E, class F>
  PHASOR_DETAIL_INLINE static void visit_fused(const E& e, [[maybe_unused]] bool is_used, const F& f) {
    if constexpr (fused<E>)
      if (is_used) f(e);
  }

  template <class Step, class Row, class V = typename Step::value_type>
  PHASOR_DETAIL_DEVICE static V* memory_of(const Step& step, const Row& row) {
    if constexpr (takes_memory<Step>) return reinterpret_cast<V*>(row.slots + step.offset);
    else return row.group.template exchange_as<V, layout_of<typename Step::source_type>::size>();
  }

  template <class Step, class Row>
  PHASOR_DETAIL_DEVICE void fill_slot(const Step& step, const Row& row) const {
    if constexpr (filler<typename Step::source_type>) with_slots(step.source, row).fill(row, memory_of(step, row));
    else publish(with_slots(step.source, row), row, step.extents, memory_of(step, row));
    row.group.sync();
  }

  // e, or a copy whose slots point at this group's memory. The compiler keeps no more of the copy than those pointers.
  template <class E, class Row>
  PHASOR_DETAIL_DEVICE decltype(auto) with_slots(const E& e, const Row& row) const {
    if constexpr (((Steps::in_registers || slots_read<Steps, E> == 0) && ...)) {
      return e;
    } else {
      E copy = e;
      for_each_slot<Steps...>(copy, steps, [&]<class Step>(auto& memory, const Step& step) {
        memory.data = memory_of(step, row);
        if constexpr (!Step::is_movable) memory.origin = 0;
      });
      return copy;
    }
  }
};

template <template <class...> class Program, class Root, class Steps = steps_of<Root>>
struct program_for;
template <template <class...> class Program, class Root, class... Steps>
struct program_for<Program, Root, type_list<Steps...>> : std::type_identity<Program<Root, Steps...>> {};

}  // namespace phasor::detail
