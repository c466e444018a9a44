// Builds the stage for an expression that planner.hpp has cut down to one region, and hands it to the backend.
#pragma once
#include <phasor/kernels/row_kernel.hpp>
#include <phasor/plan/aliasing.hpp>
#include <phasor/plan/lower.hpp>
#include <phasor/plan/tile_stage.hpp>

namespace phasor::detail {

template <class T, int Rank>
std::size_t bytes_of(const shape<Rank>& extents) {
  return static_cast<std::size_t>(checked_size("scratch", extents.size(), sizeof(T)));
}

template <class T, class Backend, int Rank>
[[gnu::noinline]] node<memory_op<T, Rank>> scratch_leaf(Backend& backend, const shape<Rank>& extents) {
  return packed_leaf(static_cast<T*>(backend.scratch(bytes_of<T>(extents))), extents);
}

template <class Backend, class Destination, class E>
void pointwise_stage(Backend& backend, const Destination& to, const E& e) {
  const index_t size = row_count(to.extents) * to.extents[-1];
  if (size > 0) backend.pointwise(to, lowering{backend}(e), {0, size});
}

// The rows that an overlap-add's operand has when the sum is broadcast to `to`.
template <class Destination>
coords<Destination::rank + 1> frame_extents(const Destination& to, const overlap_geometry& geometry) {
  auto extents = leading<Destination::rank + 1>(to.extents);
  extents[-2] = geometry.frames;
  extents[-1] = geometry.width;
  return shape<Destination::rank + 1>{extents};
}

template <class Backend, class Destination, class E, int Rank>
void tiled_stage(Backend& backend, const Destination& to, const E& e, const coords<Rank>& extents,
                 const overlap_geometry& overlap) {
  backend.tiles(tile_stage{to, lowering<Backend, Rank>{backend}(e), extents, overlap});
}

template <class Design, class Layout, class Backend, class Rows, class Sink, int Rank>
[[gnu::noinline]] void fused_stage(Backend& backend, const Rows& rows, const Sink& sink, const coords<Rank>& extents) {
  const auto source = lowering{backend}(rows);
  backend.rows(row_kernel<Design, Layout, Rank, std::remove_const_t<decltype(source)>, Sink>{
      source, sink, extents, row_count(extents), static_cast<int>(sink.halo())});
}

// The sink for `sum`, whose epilogue is the rest of e.
template <class Layout, class Backend, class Destination, class E, class Sum>
auto make_overlap_add_sink(Backend& backend, const Destination& to, const E& e, const Sum& sum) {
  using V = typename Sum::value_type;
  lowering lower{backend};
  const auto placeholder = make_node(sum_op<V, Sum::rank>{sum.shape()});
  auto epilogue = lower(replace_all<Sum>(e, [&](const Sum& /*sum*/) { return placeholder; }));
  auto envelope = lower.template envelope<V>(sum.op.envelope);
  return overlap_add_sink<V, Layout::size, decltype(envelope), decltype(epilogue), Destination>{
      geometry_of(sum), envelope, carried_into<Destination::rank>(sum), epilogue, to};
}

}  // namespace phasor::detail
