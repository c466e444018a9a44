// reshape: the same elements in C order under another shape, without a copy.
#pragma once
#include <phasor/expr/choice.hpp>
#include <phasor/expr/view.hpp>

namespace phasor {
namespace detail {

// Regroups the last `FromRank` axes as `Rank`. `Axes` is `Rank` too if the others are known to stay as they are.
template <int FromRank, int Rank, int Axes>
struct reshape_map : plain_map<reshape_map<FromRank, Rank, Axes>> {
  static constexpr const char* name = "reshape";
  static constexpr int axes = Axes, added_axes = Rank - FromRank;
  coords<FromRank> from;
  coords<Rank> extents;
  coords<Rank> steps = broadcast_strides<Rank>(packed_strides<Rank>(extents), extents);

  template <int R>
  shape<R + added_axes> shape_of(const shape<R>& operand) const {
    return shape<R + added_axes>{with_last<R + added_axes>(extents_of(operand), extents)};
  }
  template <int R>
  PHASOR_DETAIL_INLINE coords<R - added_axes> source(const coords<R>& position) const {
    return with_last<R - added_axes>(position, position_of_element(dot(position, steps), from));
  }
  template <int R>
  PHASOR_DETAIL_INLINE bool is_run(const coords<R>& position, index_t count) const {
    if constexpr (Rank == 0 || FromRank == 0) return false;
    else return steps[-1] == 1 && source(position)[-1] + count <= from[-1];
  }
  bool operator==(const reshape_map&) const = default;

 private:
  template <int R, int Whole, int Last>
  PHASOR_DETAIL_INLINE static coords<R> with_last(const coords<Whole>& whole, const coords<Last>& last) {
    coords<R> result = leading<R>(whole);
    PHASOR_DETAIL_UNROLL
    for (int axis = -Last; axis < 0; ++axis) result[axis] = last[axis];
    return result;
  }
};

// `wanted`, with the extent that -1 stands for.
template <int FromRank, int Rank>
shape<Rank> completed(const shape<FromRank>& from, const coords<Rank>& wanted) {
  coords<Rank> extents = wanted;
  int open = 0;
  while (open < Rank && extents[open] != -1) ++open;
  if (open < Rank) {
    extents[open] = 1;
    const index_t known = shape<Rank>{extents}.size();
    if (known == 0) fail<shape_error>({"reshape: any extent would do for the -1 in ", {wanted.at, Rank}});
    extents[open] = from.size() / known;
  }
  if (shape<Rank>{extents}.size() != from.size())
    fail<shape_error>({"reshape: the shape ", from, " does not have the size of ", {wanted.at, Rank}});
  return shape<Rank>{extents};
}

// Only the sizes say whether a transform's frames stay apart, and so stay in their kernel.
template <class X, int Rank>
auto reshaped(const X& x, const shape<Rank>& extents) {
  const auto general = view_through(reshape_map<X::rank, Rank, every_axis>{{}, x.shape(), extents}, as_node(x));
  if constexpr (has_frames<node_of<X>>) {
    constexpr int from = frames_of<node_of<X>>::rank, outer = X::rank - from, to = Rank - outer;
    if constexpr (to >= 1 && (to != 1 || from != 1)) {
      const bool stay_apart = leading<outer>(extents_of(x.shape())) == leading<outer>(extents_of(extents));
      const reshape_map<from, to, to> within{
          {}, trailing<from>(extents_of(x.shape())), trailing<to>(extents_of(extents))};
      // Where it does not hold, its shape is not that of the result, and it is never used.
      return either(stay_apart, view_through(within, as_node(x)), general);
    } else {
      return general;
    }
  } else {
    return general;
  }
}

template <class T, int FromRank, int Rank>
auto reshaped(const tensor<T, FromRank>& x, const shape<Rank>& extents) {
  const auto from = as_node(x).op;
  return make_node(memory_op<T, Rank>{from.data, extents, packed_strides<Rank>(extents), from.space, from.owner});
}

template <int FromRank, int Rank, int Axes, class G, int R>
auto adjoint(const reshape_map<FromRank, Rank, Axes>& map, const G& g, const shape<R>& from) {
  if constexpr (Axes == every_axis) return reshaped(g, from);
  else return view_through(reshape_map<Rank, FromRank, FromRank>{{}, map.extents, map.from}, g);
}

}  // namespace detail

/// The elements of `x` in row-major order under another shape. Throws `shape_error` unless it has the same size.
template <expression X, int Rank>
auto reshape(const X& x, const shape<Rank>& extents) {
  return detail::reshaped(x, detail::completed<X::rank, Rank>(x.shape(), extents));
}
/// The elements of `x` in row-major order under the extents in braces, of which one may be -1. Throws `shape_error`
/// unless they have the same size.
template <expression X, int Rank>
auto reshape(const X& x, const detail::any_integer (&extents)[Rank]) {
  return detail::reshaped(x, detail::completed(x.shape(), detail::coords_of(extents)));
}

}  // namespace phasor
