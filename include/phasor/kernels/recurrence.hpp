// Recurrences: each line along one axis is walked in order, and the lines side by side.
#pragma once
#include <phasor/kernels/pointwise_kernel.hpp>
#include <phasor/kernels/time_window.hpp>

namespace phasor::detail {

template <class State, class Inputs>
struct step_arguments;
template <class State, int... Is, class... T>
struct step_arguments<State, indexed_pack<std::integer_sequence<int, Is...>, T...>>
    : std::type_identity<type_list<State, const T...>> {};

// What a step returns if only its last state is wanted.
struct no_value {};

// Windows are aligned to 16 bytes, so a state that asks for more is carried as its bytes.
template <class State>
struct state_as_bytes {
  std::byte bytes[sizeof(State)];

  PHASOR_DETAIL_INLINE state_as_bytes(const State& state) { memcpy(bytes, &state, sizeof state); }
  PHASOR_DETAIL_INLINE operator State() const { return __builtin_bit_cast(State, *this); }
};

// A line may be cut into segments, which are walked separately: `walks` has their number as its extent along Axis, and
// so have the initial and last states. Those are not written if they have no data. A step may say how its state
// is `finished` as a result.
template <int Axis, int Rank, class V, class Last, class Step, class Initial, class Inputs>
struct recurrence_stage {
  using value_type = V;
  using state_type = stored_t<typename Initial::value_type>;
  using carried_type = std::conditional_t<(alignof(state_type) <= 16), state_type, state_as_bytes<state_type>>;
  using input_type = typename Inputs::value_type;
  using functor_arguments = typename step_arguments<state_type, input_type>::type;
  static constexpr int axis = Axis, rank = Rank;
  static constexpr bool has_values = !std::is_same_v<V, no_value>;
  static constexpr const char* step_name = has_values ? "recurrence" : "accumulation";

  Step functor;
  pack<Initial, Inputs> operands;
  strided<V, Rank> values;
  strided<Last, Rank> states;
  coords<Rank> walks;
  index_t length, segment;

  // A stage that goes through time walks one span, and carries the state on from the span before.
  time_span span{0, length};
  index_t first_segment = 0;
  strided<carried_type, Rank> carried{};
  bool hands_on = false;

  PHASOR_DETAIL_INLINE index_t segment_at(index_t time) const {
    return segment >= length ? 0 : lesser(time, length - 1) / segment;
  }
  PHASOR_DETAIL_INLINE time_span steps(const coords<Rank>& walk) const {
    return {greater(walk[Axis] * segment, span.begin), lesser((walk[Axis] + 1) * segment, span.end)};
  }

  PHASOR_DETAIL_INLINE state_type start(const coords<Rank>& walk) const {
    if (span.begin > walk[Axis] * segment) return *carried.address(walk);
    return item<0>(operands).at(walk);
  }

  PHASOR_DETAIL_INLINE V step(state_type& state, const input_type& inputs) const {
    return inputs.apply([&](const auto&... input) -> V {
      if constexpr (has_values) return call<V>(functor, state, input...);
      else return call<void>(functor, state, input...), V{};
    });
  }

  PHASOR_DETAIL_INLINE void stop(const state_type& state, const coords<Rank>& walk) const {
    const index_t end = steps(walk).end;
    if (hands_on && end == span.end) *carried.address(walk) = state;
    if (!states.data || end < lesser((walk[Axis] + 1) * segment, length)) return;
    if constexpr (std::is_same_v<Last, state_type>) *states.address(walk) = state;
    else *states.address(walk) = functor.finished(state);
  }
};

template <class E>
concept walks_lines = requires(const E& e) { e.carried.data, e.first_segment; };

// The stage that walks an array with these extents in segments of this length.
template <int Axis, class Step, class Initial, class Inputs, class V, class Last, int Rank>
auto recurrence_over(const coords<Rank>& extents, index_t segment, const Step& step, const Initial& initial,
                     const Inputs& inputs, const strided<V, Rank>& values, const strided<Last, Rank>& states) {
  coords<Rank> walks = extents;
  walks[Axis] = extents[Axis] == 0 ? 1 : ceil_div(extents[Axis], segment);
  return recurrence_stage<Axis, Rank, V, Last, Step, Initial, Inputs>{step,  {{initial}, {inputs}}, values, states,
                                                                      walks, extents[Axis],         segment};
}

// One thread's walk. Loads do not depend on the state, so several are issued before their steps.
template <class Stage>
PHASOR_DETAIL_DEVICE void walk_line(const Stage& stage, const coords<Stage::rank>& walk) {
  constexpr int ahead = 8;
  const auto at = [&](index_t time) {
    coords<Stage::rank> position = walk;
    position[Stage::axis] = time;
    return position;
  };
  auto state = stage.start(walk);
  const auto step = [&](const typename Stage::input_type& inputs, [[maybe_unused]] index_t time) {
    [[maybe_unused]] const auto value = stage.step(state, inputs);
    if constexpr (Stage::has_values) *stage.values.address(at(time)) = value;
  };
  auto [time, end] = stage.steps(walk);
  PHASOR_DETAIL_ROLLED
  for (; time + ahead <= end; time += ahead) {
    typename Stage::input_type inputs[ahead];
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < ahead; ++i) inputs[i] = item<1>(stage.operands).at(at(time + i));
    PHASOR_DETAIL_UNROLL
    for (int i = 0; i < ahead; ++i) step(inputs[i], time + i);
  }
  PHASOR_DETAIL_ROLLED
  for (; time < end; ++time) step(item<1>(stage.operands).at(at(time)), time);
  stage.stop(state, walk);
}

// A thread for each walk.
template <class Stage>
struct recurrence_kernel {
  static constexpr int block_threads = 128, blocks_per_sm = 1;
  Stage source;
  element_range walks;

  index_t blocks() const { return ceil_div<index_t>(walks.end - walks.begin, block_threads); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    PHASOR_DETAIL_ROLLED
    for (index_t index = walks.begin + block.index() * block_threads + block.thread(); index < walks.end;
         index += block.count() * block_threads) {
      coords<Stage::rank> walk = position_of_element(index, source.walks);
      walk[Stage::axis] += source.first_segment;
      walk_line(source, walk);
    }
  }
};

}  // namespace phasor::detail
