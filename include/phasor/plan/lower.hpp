// From nodes, which own their data, to evaluators, which a kernel can take by value.
#pragma once
#include <phasor/expr/join.hpp>
#include <phasor/expr/kept.hpp>
#include <phasor/expr/overlap_add.hpp>
#include <phasor/expr/pad_adjoint.hpp>
#include <phasor/expr/ragged.hpp>
#include <phasor/kernels/banded.hpp>
#include <phasor/kernels/filter.hpp>
#include <phasor/kernels/fused_reductions.hpp>
#include <phasor/kernels/overlap_add_sink.hpp>
#include <phasor/kernels/pad_adjoint.hpp>
#include <phasor/kernels/ragged_pad.hpp>
#include <phasor/kernels/reduction.hpp>
#include <phasor/kernels/tile.hpp>
#include <phasor/plan/memo.hpp>
#include <phasor/plan/sharing.hpp>

namespace phasor::detail {

// Stands for the overlap-add in a sink's epilogue.
template <class V, int Rank>
struct sum_op {
  static constexpr op_kind kind = op_kind::leaf;
  template <class...>
  using result = V;

  shape<Rank> extents;

  shape<Rank> shape_of() const { return extents; }
};

template <class Envelope, class Frames>
overlap_geometry geometry_of(const node<overlap_add_op<Envelope>, Frames>& e) {
  const Frames& frames = operand_of(e);
  return {frames.extent(-2), frames.extent(-1),   e.op.hop,         e.op.offset,
          e.op.length,       e.op.history.frames, e.op.history.open};
}

// What a stream's earlier frames left of a sum, as an array of this rank.
template <int Rank, class Sum, class V = typename Sum::value_type>
strided<const V, Rank> carried_into(const Sum& sum) {
  coords<Sum::rank> extents = sum.shape();
  extents[-1] = sum.op.history.pitch;
  const auto packed = packed_strides(extents);
  strided<const V, Rank> carried{static_cast<const V*>(sum.op.history.sums), {}};
  for (int axis = -Sum::rank; axis < 0 && carried.data; ++axis) carried.strides[axis] = packed[axis];
  return carried;
}

// The function that a reducer calls, without what only the host needs.
template <class F>
const F& combiner_of(const F& reducer) {
  return reducer;
}
template <class F>
  requires fixes_precision<F>
const auto& combiner_of(const F& reducer) {
  return reducer.functor;
}
template <class F>
using combiner_t = std::remove_cvref_t<decltype(combiner_of(std::declval<const F&>()))>;

// Transforms become tiles of rank `TileRank`, or are fused if that is 0.
template <class Backend, int TileRank = 0>
class lowering {
 public:
  explicit lowering(Backend& backend) : backend_{backend} {}

  template <class E>
  auto operator()(const E& e) {
    return lower_in(scope<>{}, e);
  }

  template <class V>
  flat_envelope envelope(const no_envelope& /*none*/) {
    return {};
  }
  template <class V, class Real = precision_t<V>>
  window_envelope<Real> envelope(const envelope_tables& tables) {
    return {backend_.template table<Real>(tables.squares), backend_.template table<Real>(tables.steady),
            static_cast<Real>(tables.floor), tables.corrects};
  }

  template <int Rank, axis_set Axes, class F, int OperandRank, class Operand>
  static auto reduction_of(const reduce_op<Axes, F>& op, const shape<OperandRank>& extents, const Operand& operand) {
    using V = stored_t<typename Operand::value_type>;
    coords<Rank> reduced = filled<Rank>(1);
    for (int axis = -OperandRank; axis < 0; ++axis)
      if (Axes & axis_bit(axis)) reduced[axis] = extents[axis];
    return reduction<V, Rank, Axes, combiner_t<F>, Operand>{
        combiner_of(op.functor), op.functor.template identity<V>(), reduced, {{operand}}};
  }

 private:
  template <class E>
  using value = typename E::value_type;

  // The tags of the enclosing binds, innermost first. Kernels get only a count, since a tag may name a host lambda.
  template <class... Tags>
  struct scope {};

  template <class Scope, class Op, class... Operands>
  auto lower_in(Scope bound, const node<Op, Operands...>& e) {
    return lower_operands_in(bound, e, std::make_integer_sequence<int, sizeof...(Operands)>{});
  }

  template <class... Tags, class Tag, class Value, class Body>
  auto lower_in(scope<Tags...> bound, const node<bind_op<Tag>, Value, Body>& e) {
    auto shared = lower_in(bound, item<0>(e.operands));
    auto body = lower_in(scope<Tag, Tags...>{}, item<1>(e.operands));
    return bind_evaluator<layout_of<Value>, decltype(shared), decltype(body)>{{{shared}, {body}}};
  }

  template <class... Tags, class Tag, class V, int Rank, class Layout>
  auto lower_in(scope<Tags...> /*bound*/, const node<recall_op<Tag, V, Rank, Layout>>& /*e*/) {
    return recall_evaluator<position_of<Tag, Tags...>, V>{};
  }

  template <class Scope, class E, int... Is>
  auto lower_operands_in([[maybe_unused]] Scope bound, const E& e, std::integer_sequence<int, Is...>) {
    // Braces fix the order, which decides the first of two equal transforms.
    [[maybe_unused]] const pack<decltype(lower_in(bound, item<Is>(e.operands)))...> lowered{
        {lower_in(bound, item<Is>(e.operands))}...};
    return lower(e.op, e, item<Is>(lowered)...);
  }

  template <class T, int Rank, known_space Known, class E>
  auto lower(const memory_op<T, Rank, Known>& op, const E& /*e*/) {
    return memory_evaluator<std::remove_const_t<T>, Rank>{{op.data, broadcast_strides<Rank>(op.strides, op.extents)}};
  }

  template <class T, bool Weak, class E>
  auto lower(const scalar_op<T, Weak>& op, const E& /*e*/) {
    return scalar_evaluator<T>{op.value};
  }

  template <class Real, bool Weak, class E>
  auto lower(const table_op<Real, Weak>& op, const E& e) {
    return table_evaluator<Real>{backend_.template table<Real>(op.values), e.size() == 1};
  }

  template <int Rank, class E>
  auto lower(const index_op<Rank>& op, const E& /*e*/) {
    return index_evaluator<Rank>{broadcast_strides<Rank>(op.strides, op.extents)};
  }

  template <class Real, class E, class Count>
  auto lower(const edge_gain_op<Real>& op, const E& /*e*/, const Count& frames) {
    const overlap_geometry geometry{0, op.sum.envelope.squares.size(), op.sum.hop, op.sum.offset, op.sum.length};
    return edge_gain_evaluator<Real, Count>{geometry, envelope<Real>(op.sum.envelope), {{frames}}};
  }

  template <class F, class E, class... Operands>
  auto lower(const map_op<F>& op, const E& /*e*/, const Operands&... operands) {
    return map_evaluator<value<E>, F, Operands...>{op.functor, {{operands}...}};
  }

  template <class E, class... Operands>
  auto lower(const map_op<join>& op, const E& /*e*/, const Operands&... operands) {
    return join_evaluator<value<E>, join, Operands...>{{op.functor, {{operands}...}}};
  }

  template <class Map, class E, class Operand>
  auto lower(const view_op<Map>& op, const E& /*e*/, const Operand& operand) {
    value<E> fill{};
    if constexpr (number<value<E>>) fill = convert<value<E>>(op.fill);
    const view_evaluator<Map, Operand> view{op.map, fill, {{operand}}};
    if constexpr (std::is_same_v<Map, roll_map<-1>>) return rolled_evaluator<Map, Operand>{view};
    else if constexpr (std::is_same_v<Map, insert_map<-1>>) return repeated_evaluator<Map, Operand>{view};
    else return view;
  }

  template <class Envelope, class E, class Frames>
  auto lower(const overlap_add_op<Envelope>& op, const E& e, const Frames& frames) {
    const auto edges = envelope<value<E>>(op.envelope);
    return gather_evaluator<value<E>, E::rank, std::remove_const_t<decltype(edges)>, Frames>{
        {}, geometry_of(e), edges, carried_into<E::rank>(e), {{frames}}};
  }

  template <class E, class Head, class Tail>
  auto lower(const margins_op& op, const E& e, const Head& head, const Tail& tail) {
    return margins_evaluator<value<E>, Head, Tail>{{}, op.padding, item<0>(e.operands).extent(-1), {{head}, {tail}}};
  }

  template <int Axis, class E, class Values, class Lengths>
  auto lower(const ragged_pad_op<Axis>& op, const E& e, const Values& values, const Lengths& lengths) {
    return ragged_pad_evaluator<value<E>, Axis, Values, Lengths>{
        op.before, op.after, op.extent, item<0>(e.operands).extent(Axis), op.mode, {{values}, {lengths}}};
  }

  // The planner leaves only the reductions along the rows of this region.
  template <class F, class E, class Operand>
  auto lower(const reduce_op<axis_bit(-1), F>& op, const E& e, const Operand& operand) {
    using Source = operand_type<E>;
    if constexpr (TileRank == 0)
      return row_reduce_evaluator<value<E>, combiner_t<F>, first_type_t<layout_of<Source>, layout_of<Source, true>>,
                                  has_exact_layout<Source>, Operand>{
          combiner_of(op.functor), op.functor.template identity<value<E>>(), operand_of(e).extent(-1), {{operand}}};
    else return tile_reduction(op, e, operand);
  }

  template <class E, class Operand>
  auto lower(const cumsum_op<-1>& /*op*/, const E& /*e*/, const Operand& operand) {
    return row_cumsum_evaluator<value<E>, layout_of<E>, Operand>{{{operand}}};
  }

  template <int Axis, class F, class E, class Operand>
  auto lower(const mix_op<Axis, F>& op, const E& e, const Operand& operand) {
    return mix_evaluator<value<E>, Axis, combiner_t<F>, Operand>{combiner_of(op.functor),
                                                                 op.functor.template identity<value<E>>(),
                                                                 static_cast<int>(operand_of(e).extent(Axis)),
                                                                 {{operand}}};
  }

  template <int Axis, class F, class E, class Operand>
  auto lower(const filter_op<Axis, F>& op, const E& e, const Operand& operand) {
    auto functor = filter_functor<value<E>>(op.functor);
    auto rows = in_memory(operand_of(e), operand);
    return filter_evaluator<value<E>, Axis, decltype(functor), held_layout<operand_type<E>>, decltype(rows)>{
        {}, functor, op.reach, {{rows}}};
  }

  template <widening Widens, class E, class Operand>
  auto lower(const banded_op<Widens>& op, const E& e, const Operand& operand) {
    auto rows = in_memory(operand_of(e), operand);
    return banded_evaluator<value<E>, held_layout<operand_type<E>>, decltype(rows)>{
        {},
        reinterpret_cast<const band*>(backend_.template table<int>(op.matrix.bands)) + op.matrix.first_row,
        backend_.template table<precision_t<value<E>>>(op.matrix.weights),
        static_cast<int>(op.matrix.outputs),
        static_cast<int>(op.matrix.inputs),
        {{rows}}};
  }

  // The operand of a node that reads it many times. A fused one is laid out by its group, and a tiled one buffered.
  template <class E, class Operand>
  auto in_memory(const E& e, const Operand& operand) {
    if constexpr (TileRank == 0 || plain_memory<E>) return operand;
    else return buffered(make_node(name_op<void>{}, e), e.extent(-1), operand);
  }
  template <class E>
  using held_layout = std::conditional_t<TileRank == 0 && !plain_memory<E>, sink_layout<E>, void>;

  template <class V, class F>
  F filter_functor(const F& functor) {
    return functor;
  }
  template <class V, class Real = precision_t<V>>
  weighted_sum<Real> filter_functor(const weighted_mean& mean) {
    return {backend_.template table<Real>(mean.weights), static_cast<Real>(1 / mean.total)};
  }

  // In two passes, since the row of a transform can be any length.
  template <class Op, class E, class Operand>
  auto tile_reduction(const Op& op, const E& e, const Operand& operand) {
    auto first = reduction_of<TileRank>(op, operand_of(e).shape(), operand);
    const index_t segments = first.cut_into_segments();
    const auto partial = buffered(make_node(name_op<Op>{}, e), segments, first);
    return buffered(e, 1, reduction_of<TileRank>(op, shape{segments}, partial));
  }

  // Equal nodes share a buffer. Marks tell apart the buffers that one node needs.
  template <class E, class Source>
  auto buffered(const E& e, index_t width, const Source& source) {
    const int next = buffers_.size(), buffer = buffers_.find_or_add(e, [&] { return next; });
    return buffered_evaluator<stored_t<value<E>>, TileRank, Source>{{}, width, buffer, buffer != next, {{source}}};
  }

  template <fft_kind Kind, index_t N, int Axis, class E, class Operand>
  auto lower(const transform_op<Kind, N, Axis>& op, const E& e, const Operand& operand) {
    using Source = operand_type<E>;
    using Real = transform_precision_t<value<Source>>;
    const auto scale = static_cast<Real>(op.scale);
    const index_t supplied = lesser(operand_of(e).extent(-1), input_extent(Kind, op.n));
    if constexpr (TileRank == 0) {
      constexpr bool filled = requires { requires layout_of<Source>::size >= input_extent(Kind, N); };
      using Design = design_of<E>;
      return transform_evaluator<Kind, Design, filled, Operand>{scale, static_cast<int>(supplied), {{operand}}};
    } else {
      const int next = buffers_.size(), buffer = buffers_.find_or_add(e, [&] { return next; });
      const transform_input<Kind, Real, Operand> input{op.n, supplied, {{operand}}};
      return tile_evaluator<Kind, Real, TileRank, Operand, Backend::fuses>{op.n,           scale, buffer,
                                                                           buffer != next, {},    {{input}}};
    }
  }

  template <class Tag, bool Scope, class E, class Operand>
  Operand lower(const mark_op<Tag, Scope>& /*op*/, const E& /*e*/, const Operand& operand) {
    return operand;
  }

  template <class E, class Operand>
  Operand lower(const kept_op& /*op*/, const E& /*e*/, const Operand& operand) {
    return operand;
  }

  template <class V, int Rank, class E>
  sum_evaluator<V> lower(const sum_op<V, Rank>& /*op*/, const E& /*e*/) {
    return {};
  }

  struct no_buffers {};
  Backend& backend_;
  std::conditional_t<TileRank == 0, no_buffers, node_memo<int>> buffers_;
};

}  // namespace phasor::detail
