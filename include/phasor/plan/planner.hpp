// Cuts an assignment into stages. Each stage computes one region, perhaps under an overlap-add; whatever else holds a
// transform is assigned to scratch first, by the same rules.
//
// The planner touches no device. It calls a backend, which runs the stages or only counts them:
//   fuses                               whether it has the fused row kernel
//   scratch(bytes), zero(data, bytes)   memory that lasts until the assignment ends
//   table<Real>(table)                  a constant table in the backend's memory
//   pointwise(to, source, range), rows(row_kernel), tiles(tile_stage)
#pragma once
#include <phasor/expr/tie.hpp>
#include <phasor/plan/stages.hpp>

namespace phasor::detail {

// More would spill registers and take long to compile.
inline constexpr int max_fused_transforms = 4;

template <class Backend>
class planner {
 public:
  explicit planner(Backend& backend) : backend_{backend} {}

  template <class Leaf, class E>
  void assign(const tied<Leaf>& to, const tied<E>& from) {
    assign_one(item<0>(to.parts), item<0>(from.parts));
  }

  // Results of one shape are one stage, which can share their transforms.
  template <class First, class Second, class... Rest, class... Es>
  void assign(const tied<First, Second, Rest...>& to, const tied<Es...>& from) {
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

 private:
  static constexpr bool fuses = Backend::fuses;

  // One after another, through scratch if an early result would change a later one's input.
  template <class... Leaves, class... Es>
  void assign_apart(const tied<Leaves...>& to, const tied<Es...>& from) {
    to.parts.apply([&](const Leaves&... leaves) {
      from.parts.apply([&](const Es&... es) {
        const auto is_read = [&](const auto& leaf) { return (disturbs(destination_of(leaf), es, false) || ...); };
        if (!(is_read(leaves) || ...)) return (assign_one(leaves, es), ...);
        pack_of(scratch<element_t<Leaves>>(leaves.shape())...).apply([&](const auto&... spares) {
          (assign_one(spares, es), ...);
          (assign_one(leaves, spares), ...);
        });
      });
    });
  }

  // ---- Choosing the stage.

  template <class Leaf, class E>
  void assign_one(const Leaf& to, const E& e) {
    plan(destination_of(to), e);
  }

  // A transform along another axis is one along the last, stored with its axes exchanged.
  template <class Leaf, int Axis, class E>
  void assign_one(const Leaf& to, const node<view_op<swap_map<Axis>>, E>& e) {
    assign_one(swapped_with_last<Axis>(to), operand_of(e));
  }

  template <class Destination, class E>
  void plan(const Destination& to, const E& e) {
    if (row_count(to.extents) == 0 || to.extents[-1] == 0) return;
    if constexpr (!std::is_void_v<region_of<E, fuses>>) plan_store(to, confine<region_of<E, fuses>>(e));
    else if constexpr (!std::is_void_v<sink_of<E>>) plan_overlap_add<sink_of<E>>(to, e);
    else plan_pointwise(to, cut(e));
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
        const auto fuse = [&](const auto& rows) {
          fused_stage<Region, sink_layout<E>>(backend_, rows, store_sink<Destination>{safe}, safe.extents);
        };
        fuse_or_split(safe, e, e, width, fuse);
      }
    });
  }

  template <class Sum, class Destination, class E>
  void plan_overlap_add(const Destination& to, const E& whole) {
    const Sum& original = *find_first<Sum>(whole);
    // A sink needs frames to walk, one sum, and an output position for each of its samples.
    if (operand_of(original).size() == 0 || original.extent(-1) != to.extents[-1] || !all_equal<Sum>(whole))
      return plan(to, replace_all<Sum>(whole, [&](const Sum& sum) { return materialise(sum); }));

    using Region = region_of<std::remove_cvref_t<decltype(operand_of(original))>, fuses>;
    const auto frames = confine<Region>(operand_of(original));
    const auto sum = make_node(original.op, frames);
    const auto e = around<Sum>(whole, sum);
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
    if constexpr (!has_exact_layout<Rows>)
      if (width > sink_layout<Rows>::size) return plan(to, cut_innermost(e));

    const auto resolved = resolve_lets<region_of<Rows, fuses>>(rows);
    if constexpr (has_repeats<std::remove_const_t<decltype(resolved)>>) {
      bool valid = true;
      const auto shared = share_repeats(resolved, valid);
      if (valid) return fuse_if_small(to, e, shared, fuse);
    }
    fuse_if_small(to, e, resolved, fuse);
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

  template <int... I, class... T, int Rank, class Spares>
  [[gnu::cold]] void copy_back(const coords<Rank>& extents,
                               const indexed_pack<std::integer_sequence<int, I...>, strided<T, Rank>...>& to,
                               const Spares& spares) {
    (pointwise_stage(backend_, destination<Rank, T>{extents, pack_of(item<I>(to))}, item<I>(spares)), ...);
  }

  // ---- Moving parts of an expression to earlier stages.

  // e with no transforms but those of Region.
  template <class Region, class E>
  auto confine(const E& e) {
    if constexpr (reaches_region<Region, E, fuses>)
      return rebuild(e, [&](const auto& from) { return confine<Region>(from); });
    else return cut(e);
  }

  // e with `sum` for each Sum that it reaches elementwise, and no other transforms.
  template <class Sum, class E, class Replacement>
  auto around(const E& e, const Replacement& sum) {
    if constexpr (std::is_same_v<E, Sum>) return sum;
    else if constexpr (E::kind == op_kind::elementwise && occurrences<Sum, E> > 0)
      return rebuild(e, [&](const auto& from) { return around<Sum>(from, sum); });
    else return cut(e);
  }

  // e with no transforms. Each earlier stage takes along all the work that it can fuse.
  template <class E>
  auto cut(const E& e) {
    if constexpr (transform_count<E> == 0) return e;
    else if constexpr (!std::is_void_v<region_of<E, fuses>> || !std::is_void_v<sink_of<E>>) return materialise(e);
    else return rebuild(e, [&](const auto& from) { return cut(from); });
  }

  template <class E>
  auto cut_innermost(const E& e) {
    if constexpr (transform_count<E> == 0) return e;
    else if constexpr (transform_count<E> == 1 && E::kind == op_kind::transform) return materialise(e);
    else return rebuild(e, [&](const auto& from) { return cut_innermost(from); });
  }

  template <class E, class T = element_t<E>>
  node<memory_op<T, E::rank>> materialise(const E& e) {
    void* const data = materialised_.find_or_add(e, [&]() -> void* {
      const auto result = scratch<T>(e.shape());
      if (is_empty_sum(e)) backend_.zero(result.op.data, bytes_of<T>(e.shape()));
      else assign_one(result, e);
      return result.op.data;
    });
    return packed_leaf(static_cast<T*>(data), e.shape());
  }

  template <class E>
  static bool is_empty_sum(const E& e) {
    if constexpr (E::kind == op_kind::overlap_add) return operand_of(e).size() == 0;
    else return false;
  }

  template <class T, int Rank>
  [[gnu::noinline]] node<memory_op<T, Rank>> scratch(const shape<Rank>& extents) {
    return packed_leaf(static_cast<T*>(backend_.scratch(bytes_of<T>(extents))), extents);
  }

  template <class T, int Rank>
  static std::size_t bytes_of(const shape<Rank>& extents) {
    return static_cast<std::size_t>(checked_size("scratch", extents.size(), sizeof(T)));
  }

  Backend& backend_;
  node_memo<void*> materialised_;
};

}  // namespace phasor::detail
