// Recurrences: each line along one axis is walked in order, and the lines side by side.
#pragma once
#include <phasor/kernels/pointwise_kernel.hpp>

namespace phasor::detail {

template <class State, class Inputs>
struct step_arguments;
template <class State, int... Is, class... T>
struct step_arguments<State, indexed_pack<std::integer_sequence<int, Is...>, T...>>
    : std::type_identity<type_list<State, const T...>> {};

// A line may be cut into segments, which are walked separately: `walks` has their number as its extent along Axis, and
// so have the initial and final states. An array with no data is not written.
template <int Axis, int Rank, class V, class Step, class Initial, class Inputs>
struct recurrence_stage {
  using state_type = stored_t<typename Initial::value_type>;
  using input_type = typename Inputs::value_type;
  using functor_arguments = typename step_arguments<state_type, input_type>::type;
  static constexpr int axis = Axis, rank = Rank;

  Step functor;
  pack<Initial, Inputs> operands;
  strided<V, Rank> values;
  strided<state_type, Rank> states;
  coords<Rank> walks;
  index_t length, segment;

  PHASOR_DETAIL_INLINE index_t begin(const coords<Rank>& walk) const { return walk[Axis] * segment; }
  PHASOR_DETAIL_INLINE index_t end(const coords<Rank>& walk) const { return lesser(begin(walk) + segment, length); }

  PHASOR_DETAIL_INLINE void step(state_type& state, const input_type& inputs, const coords<Rank>& position) const {
    const V value = inputs.apply([&](const auto&... input) { return call<V>(functor, state, input...); });
    if (values.data) *values.address(position) = value;
  }
};

// The stage that walks an array with these extents in segments of this length.
template <int Axis, class Step, class Initial, class Inputs, class V, class State, int Rank>
auto recurrence_over(const coords<Rank>& extents, index_t segment, const Step& step, const Initial& initial,
                     const Inputs& inputs, const strided<V, Rank>& values, const strided<State, Rank>& states) {
  coords<Rank> walks = extents;
  walks[Axis] = extents[Axis] == 0 ? 1 : ceil_div(extents[Axis], segment);
  return recurrence_stage<Axis, Rank, V, Step, Initial, Inputs>{step,  {{initial}, {inputs}}, values, states,
                                                                walks, extents[Axis],         segment};
}

// A thread for each walk. Loads do not depend on the state, so several are issued before their steps.
template <class Stage>
struct recurrence_kernel {
  static constexpr int block_threads = 128, blocks_per_sm = 1, ahead = 8;
  Stage source;
  element_range walks;

  index_t blocks() const { return ceil_div<index_t>(walks.end - walks.begin, block_threads); }

  template <class Block>
  PHASOR_DETAIL_DEVICE void operator()(const Block& block) const {
    PHASOR_DETAIL_ROLLED
    for (index_t index = walks.begin + block.index() * block_threads + block.thread(); index < walks.end;
         index += block.count() * block_threads)
      run(position_of_element(index, source.walks));
  }

 private:
  PHASOR_DETAIL_DEVICE void run(const coords<Stage::rank>& walk) const {
    const auto at = [&](index_t time) {
      coords<Stage::rank> position = walk;
      position[Stage::axis] = time;
      return position;
    };
    typename Stage::state_type state = item<0>(source.operands).at(walk);
    const index_t end = source.end(walk);
    PHASOR_DETAIL_ROLLED
    for (index_t time = source.begin(walk); time < end; time += ahead) {
      typename Stage::input_type inputs[ahead];
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < ahead; ++i) inputs[i] = item<1>(source.operands).at(at(lesser(time + i, end - 1)));
      PHASOR_DETAIL_UNROLL
      for (int i = 0; i < ahead; ++i)
        if (time + i < end) source.step(state, inputs[i], at(time + i));
    }
    if (source.states.data) *source.states.address(walk) = state;
  }
};

}  // namespace phasor::detail
