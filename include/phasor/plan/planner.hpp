// Cuts an assignment into stages. Each stage computes one region, perhaps under an overlap-add, or walks an axis;
// whatever else needs a stage is assigned to scratch first, by the same rules.
//
// The planner touches no device. It calls a backend, which runs the stages or only counts them:
//   fuses                               whether it has the fused row kernel
//   scratch(bytes), zero(data, bytes)   memory that lasts until the assignment ends
//   table<Real>(table)                  a constant table in the backend's memory
//   pointwise(to, source, range), reduce(to, reduction, range), recur(recurrence_stage)
//   rows(row_kernel), tiles(tile_stage)
#pragma once
#include <phasor/expr/choice.hpp>
#include <phasor/plan/axis_stages.hpp>
#include <phasor/plan/bands.hpp>

namespace phasor::detail {

// More would spill registers and take long to compile.
inline constexpr int max_fused_transforms = 4;

// A group takes the channels of a mix one after another. With more, the few groups would leave the GPU idle.
inline constexpr index_t max_fused_channels = 64;

template <class Op>
inline constexpr bool is_swap = false;
template <int Outer, int Inner>
inline constexpr bool is_swap<view_op<swap_map<Outer, Inner>>> = true;

template <class Leaf, class Kept>
concept can_keep = needs_stages<Kept> && Kept::rank == Leaf::rank && std::is_same_v<element_t<Kept>, element_t<Leaf>>;

template <class Backend>
class planner {
 public:
  explicit planner(Backend& backend) : backend_{backend} {}

  template <class To, class... Es>
  void assign(const To& to, const tied<Es...>& from) {
    if constexpr ((has_kind<op_kind::choice, Es> || ...))
      from.parts.apply([&](const Es&... es) {
        if ((all_fast_formulas_hold(es) && ...)) assign_all(to, tie(chosen<true>(es)...));
        else assign_all(to, tie(chosen<false>(es)...));
      });
    else assign_all(to, from);
  }

 private:
  static constexpr bool fuses = Backend::fuses;

  template <class Leaf, class E>
  void assign_all(const tied<Leaf>& to, const tied<E>& from) {
    assign_keeping(item<0>(to.parts), item<0>(from.parts));
  }

  // The first kept value is stored in the destination, if that is free and can hold it.
  template <class Leaf, class E, class Kept = typename first_kept<E>::type>
  void assign_keeping(const Leaf& to, const E& e) {
    if constexpr (is_swap<typename E::op_type>) {
      assign_keeping(viewed(e.op.map, to), operand_of(e));
    } else if constexpr (can_keep<Leaf, Kept>) {
      const Kept& first = *find_first<Kept>(e);
      const auto place =
          make_node(memory_op<element_t<Leaf>, Leaf::rank>{to.op.data, to.shape(), to.op.strides, {}, {}});
      const bool fits = first.shape() == to.shape() && !disturbs(destination_of(to), e, false);
      if (fits) assign_one(place, operand_of(first));
      assign_one(to, replace_all<Kept>(
                         e, [&](const Kept& kept) { return fits && same_values(kept, first) ? place : cut(kept); }));
    } else {
      assign_one(to, e);
    }
  }

  // Results of one shape are one stage, which can share their transforms.
  template <class First, class Second, class... Rest, class... Es>
  void assign_all(const tied<First, Second, Rest...>& to, const tied<Es...>& from) {
    if constexpr (Second::rank == First::rank && ((Rest::rank == First::rank) && ...)) {
      const auto alike = [](const auto& first, const auto&... rest) {
        return ((rest.shape() == first.shape()) && ...);
      };
      if (to.parts.apply(alike))
        return plan(to.parts.apply([](const auto&... leaves) { return destination_of(leaves...); }),
                    from.parts.apply([](const Es&... es) { return make_node(map_op<bundle>{}, es...); }));
    }
    assign_apart(to, from);
  }

  // One after another. A result whose destination a later one reads waits in scratch until the end.
  template <class... Leaves, class... Es>
  void assign_apart(const tied<Leaves...>& to, const tied<Es...>& from) {
    tied<Leaves...> targets = to;
    bool waits[sizeof...(Leaves)]{};
    unrolled<sizeof...(Leaves)>([&](auto index) {
      constexpr int i = decltype(index)::value;
      auto& target = item<i>(targets.parts);
      waits[i] = is_read_after(i, target, from);
      if (waits[i]) move_to_scratch(target);
      assign_keeping(target, item<i>(from.parts));
    });
    unrolled<sizeof...(Leaves)>([&](auto index) {
      constexpr int i = decltype(index)::value;
      if (waits[i]) pointwise_stage(backend_, destination_of(item<i>(to.parts)), item<i>(targets.parts));
    });
  }

  template <class Leaf, class... Es>
  static bool is_read_after(int result, const Leaf& leaf, const tied<Es...>& from) {
    return from.parts.apply(
        [&](const Es&... es) { return ((result-- < 0 && disturbs(destination_of(leaf), es, false)) || ...); });
  }

  template <class Leaf>
  void move_to_scratch(Leaf& leaf) {
    const auto spare = scratch<element_t<Leaf>>(leaf.shape()).op;
    leaf.op.data = spare.data;
    leaf.op.strides = spare.strides;
  }

  // ---- Choosing the stage.

  template <class Leaf, class E>
  void assign_one(const Leaf& to, const E& e) {
    plan(destination_of(to), e);
  }

  // Exchanging or dropping axes of the result is the opposite view of the destination.
  template <class Leaf, int Outer, int Inner, class E>
  void assign_one(const Leaf& to, const node<view_op<swap_map<Outer, Inner>>, E>& e) {
    assign_one(swapped<Outer, Inner>(to), operand_of(e));
  }
  template <class Leaf, int Axis, class E>
  void assign_one(const Leaf& to, const node<view_op<remove_map<Axis>>, E>& e) {
    assign_one(viewed(insert_map<Axis>{}, to), operand_of(e));
  }

  template <class Destination, class E>
  void plan(const Destination& to, const E& e) {
    if (row_count(to.extents) == 0 || to.extents[-1] == 0) return;
    if constexpr (!std::is_void_v<region_of<E, fuses>>) {
      plan_store(to, confine<region_of<E, fuses>>(e));
    } else if constexpr (!std::is_void_v<sink_of<E, fuses>>) {
      plan_overlap_add<sink_of<E, fuses>>(to, around<sink_of<E, fuses>>(e));
    } else if constexpr (column_axis<E, fuses> != 0) {
      constexpr swap_map<column_axis<E, fuses>, -1> exchange{};
      plan(viewed_destination(exchange, to), turned(exchange, e));
    } else {
      if constexpr (walks_an_axis<E> && std::is_same_v<Destination, destination<E::rank, typename E::value_type>>)
        if (to.extents == extents_of(e.shape()) && !disturbs(to, e)) return plan_walk(to, e);
      plan_pointwise(to, cut(e));
    }
  }

  template <class Destination, axis_set Axes, class F, class E>
  void plan_walk(const Destination& to, const node<reduce_op<Axes, F>, E>& e) {
    reduce_stages(backend_, to, e.op, cut(operand_of(e)));
  }

  template <class Destination, int Axis, class E>
  void plan_walk(const Destination& to, const node<cumsum_op<Axis>, E>& e) {
    cumsum_stages<Axis>(backend_, item<0>(to.arrays), cut(operand_of(e)));
  }

  // The final state comes free with the values, and is kept in case it is wanted too.
  template <class Destination, int Axis, class Step, bool GivesState, class Initial, class Inputs>
  void plan_walk(const Destination& to, const node<recur_op<Axis, Step, GivesState>, Initial, Inputs>& e) {
    const Initial& initial = item<0>(e.operands);
    const Inputs& inputs = item<1>(e.operands);
    const auto values = make_node(recur_op<Axis, Step, false>{e.op.functor}, initial, inputs);
    const auto state = make_node(recur_op<Axis, Step, true>{e.op.functor}, initial, inputs);
    using State = typename decltype(state)::value_type;
    const auto walk = [&](const strided<typename decltype(values)::value_type, Destination::rank>& values_to,
                          const strided<State, Destination::rank>& state_to) {
      recur_stage<Axis>(backend_, values_to, state_to, values.shape(), values.extent(Axis), e.op.functor, cut(initial),
                        rebuild(inputs, [&](const auto& input) { return cut(input); }));
    };
    if constexpr (GivesState) {
      if (!materialised_.has(state)) return walk({}, item<0>(to.arrays));
      pointwise_stage(backend_, to, materialise(state));
    } else {
      const auto kept = scratch<State>(with_aligned_rows<State>(state.shape()));
      walk(item<0>(to.arrays), array_of(kept));
      materialised_.find_or_add(state, [&]() -> void* { return kept.op.data; });
    }
  }

  template <class Destination, class E>
  void plan_pointwise(const Destination& to, const E& e) {
    guarded(to, e, [&](const Destination& safe) { pointwise_stage(backend_, safe, e); });
  }

  template <class Destination, class E>
  void plan_store(const Destination& to, const E& e) {
    using Region = region_of<E, fuses>;
    const index_t width = to.extents[-1];
    guarded(to, e, [&](const Destination& safe) {
      if constexpr (std::is_same_v<Region, tiled_region>) {
        tiled_stage(backend_, safe, e, safe.extents, {1, width, width, 0, width});
      } else {
        for_each_band_range(safe, e, [&](const Destination& part, const E& bands) {
          const auto fuse = [&](const auto& rows) {
            fused_stage<Region, sink_layout<E>>(backend_, rows, store_sink<Destination>{part}, part.extents);
          };
          fuse_or_split(part, bands, bands, part.extents[-1], fuse);
        });
      }
    });
  }

  template <class Sum, class Destination, class E>
  void plan_overlap_add(const Destination& to, const E& whole) {
    const Sum& original = *find_first<Sum>(whole);
    // A sink needs frames to walk, one sum, and an output position for each of its samples.
    if (operand_of(original).size() == 0 || original.extent(-1) != to.extents[-1] || !all_equal<Sum>(whole))
      return plan(to, replace_all<Sum>(whole, [&](const Sum& sum) { return materialise(sum); }));

    using Region = region_of<operand_type<Sum>, fuses>;
    const auto frames = confine<Region>(operand_of(original));
    const auto sum = make_node(original.op, frames);
    const auto e = replace_all<Sum>(whole, [&](const Sum& /*original*/) { return sum; });
    const overlap_geometry geometry = geometry_of(sum);
    guarded(to, e, [&](const Destination& safe) {
      if constexpr (std::is_same_v<Region, tiled_region>) {
        tiled_stage(backend_, safe, e, frame_extents(safe, geometry), geometry);
      } else {
        using Layout = sink_layout<std::remove_const_t<decltype(frames)>>;
        const auto fuse = [&](const auto& rows) {
          fused_stage<Region, Layout>(backend_, rows, make_overlap_add_sink<Layout>(backend_, safe, e, sum),
                                      frame_extents(safe, geometry));
        };
        fuse_or_split(safe, e, frames, geometry.width, fuse);
      }
    });
  }

  // Calls fuse(rows) with repeats shared where their values allow it. If the rows are too much for one kernel, plans e
  // again without its innermost transforms.
  template <class Destination, class E, class Rows, class Fuse>
  void fuse_or_split(const Destination& to, const E& e, const Rows& rows, index_t width, const Fuse& fuse) {
    if constexpr (!fits_layout<Rows>)
      if (width > sink_layout<Rows>::size) return plan(to, cut_innermost(e));

    if constexpr (holds_bank<Rows> && !keeps_bands_apart<E>)
      if (has_too_many_bands(rows)) return plan(to, cut_innermost(e));

    if constexpr (has_kind<op_kind::mix, Rows>)
      if (most_channels(rows) > max_fused_channels) return plan(to, cut_innermost(e));

    bool valid = true;
    const auto resolved = resolve_lets<region_of<Rows, fuses>>(rows);
    const auto shared = share_repeats(resolved, valid);
    if (valid) fuse_if_small(to, e, shared, fuse);
    else fuse_if_small(to, e, resolved, fuse);
  }

  template <class Rows>
  static index_t most_channels(const Rows& rows) {
    index_t most = 0;
    for_each_node(rows, [&]<class N>(const N& part) {
      if constexpr (N::kind == op_kind::mix) most = greater(most, operand_of(part).extent(N::op_type::axis));
    });
    return most;
  }

  template <class Destination, class E, class Rows, class Fuse>
  void fuse_if_small(const Destination& to, const E& e, const Rows& rows, const Fuse& fuse) {
    if constexpr (transform_count<Rows> <= max_fused_transforms) fuse(rows);
    else plan(to, cut_innermost(e));
  }

  // Calls write(to), or if that would disturb e, writes to scratch and copies.
  template <int Rank, class... T, class E, class Write>
  void guarded(const destination<Rank, T...>& to, const E& e, const Write& write) {
    if (!disturbs(to, e)) return write(to);
    const shape<Rank> extents{to.extents};
    const auto spares = pack_of(scratch<T>(extents)...);
    write(spares.apply([](const auto&... spare) { return destination_of(spare...); }));
    copy_back(to.extents, to.arrays, spares);
  }

  template <int... Is, class... T, int Rank, class Spares>
  [[gnu::cold]] void copy_back(const coords<Rank>& extents,
                               const indexed_pack<std::integer_sequence<int, Is...>, strided<T, Rank>...>& to,
                               const Spares& spares) {
    (pointwise_stage(backend_, destination<Rank, T>{extents, pack_of(item<Is>(to))}, item<Is>(spares)), ...);
  }

  // ---- Moving parts of an expression to earlier stages.

  // e with no stages but Region.
  template <class Region, class E>
  auto confine(const E& e) {
    if constexpr (reaches_region<Region, E, fuses>)
      return rebuild(e, [&](const auto& from) { return confine<Region>(from); });
    else return cut(e);
  }

  // e with no stages but each Sum that it reaches elementwise.
  template <class Sum, class E>
  auto around(const E& e) {
    if constexpr (std::is_same_v<E, Sum>) return e;
    else if constexpr (E::kind == op_kind::elementwise && occurrences<Sum, E> > 0)
      return rebuild(e, [&](const auto& from) { return around<Sum>(from); });
    else return cut(e);
  }

  // e with no stages. Each earlier stage takes along all the work that it can fuse.
  template <class E>
  auto cut(const E& e) {
    if constexpr (!needs_stages<E>) {
      return e;
    } else if constexpr (!std::is_void_v<region_of<E, fuses>> || !std::is_void_v<sink_of<E, fuses>> ||
                         column_axis<E, fuses> != 0 || walks_an_axis<E>) {
      return materialise(e);
    } else if constexpr (E::kind == op_kind::kept) {
      return materialise<operand_type<E>, element_t<E>>(operand_of(e));
    } else if constexpr (E::kind == op_kind::filter) {
      return make_node(e.op,
                       materialise<operand_type<E>, stored_t<typename operand_type<E>::value_type>>(operand_of(e)));
    } else if constexpr (E::kind == op_kind::mix) {
      constexpr int axis = E::op_type::axis;
      const reduce_op<axis_bit(axis), decltype(e.op.functor)> over_channels{e.op.functor};
      return viewed(remove_map<axis>{}, materialise(make_node(over_channels, operand_of(e))));
    } else {
      return rebuild(e, [&](const auto& from) { return cut(from); });
    }
  }

  template <class E>
  auto cut_innermost(const E& e) {
    if constexpr (transform_count<E> == 0) return e;
    else if constexpr (transform_count<E> == 1 && E::kind == op_kind::transform) return materialise(e);
    else return rebuild(e, [&](const auto& from) { return cut_innermost(from); });
  }

  template <class E, class T = element_t<E>>
  node<memory_op<T, E::rank>> materialise(const E& e) {
    const auto rows_at = [&](void* data) {
      auto rows = packed_leaf(static_cast<T*>(data), with_aligned_rows<T>(e.shape())).op;
      rows.extents = e.shape();
      return make_node(rows);
    };
    return rows_at(materialised_.find_or_add(e, [&] {
      const std::size_t bytes = bytes_of<T>(with_aligned_rows<T>(e.shape()));
      void* const data = backend_.scratch(bytes);
      if (is_empty_sum(e)) backend_.zero(data, bytes);
      else assign_one(rows_at(data), e);
      return data;
    }));
  }

  template <class E>
  static bool is_empty_sum(const E& e) {
    if constexpr (E::kind == op_kind::overlap_add) return operand_of(e).size() == 0;
    else return false;
  }

  template <class T, int Rank>
  node<memory_op<T, Rank>> scratch(const shape<Rank>& extents) {
    return scratch_leaf<T>(backend_, extents);
  }

  Backend& backend_;
  node_memo<void*> materialised_;
};

}  // namespace phasor::detail
