// Views of mdspans, and mdspans of tensors and views. An mdspan is known by its members, so the standard's, CCCL's and
// Kokkos's all work, and none need be included.
#pragma once
#include <phasor/core/tensor.hpp>
#include <phasor/core/view.hpp>
#include <utility>

namespace phasor {
namespace detail {

// Strided, and with an accessor that does no more than index a pointer.
template <class M>
concept plain_mdspan =
    M::is_always_strided() && std::same_as<typename M::data_handle_type, typename M::element_type*> &&
    std::same_as<typename M::reference, typename M::element_type&>;

template <class M>
inline constexpr int rank_of_mdspan = static_cast<int>(M::rank());

template <memory_space Space, class M, int Rank = rank_of_mdspan<M>>
auto view_of_mdspan(const M& from) {
  coords<Rank> extents{};
  stride_list<Rank> strides;
  strides.given = true;
  if constexpr (Rank > 0) {
    for (int axis = 0; axis < Rank; ++axis) {
      extents[axis] = static_cast<index_t>(from.extent(axis));
      strides.values[axis] = static_cast<index_t>(from.stride(axis));
    }
  }
  const shape<Rank> whole{extents};
  // A layout may leave room before its first element.
  const auto offset = [&]<int... Is>(std::integer_sequence<int, Is...>) {
    return whole.size() == 0 ? 0 : from.mapping()((0 * Is)...);
  }(std::make_integer_sequence<int, Rank>{});
  return view_in<Space>(from.data_handle() + offset, whole, strides);
}

// Whether each positive stride steps over all that the smaller ones reach, so that no two indices share an element.
template <int Rank>
bool strides_nest(const shape<Rank>& extents, const coords<Rank>& strides) {
  for (int axis = 0; axis < Rank; ++axis) {
    index_t reach = 0;
    for (int inner = 0; inner < Rank; ++inner)
      if (inner != axis && strides[inner] <= strides[axis]) reach += (extents[inner] - 1) * strides[inner];
    if (extents[axis] > 1 && strides[axis] <= reach) return false;
  }
  return true;
}

template <class M, class Array, int... Is>
auto mapping_for(const Array& array, std::integer_sequence<int, Is...> /*axes*/) {
  using Mapping = typename M::mapping_type;
  using Index = typename M::index_type;
  const auto strides = strides_of(array);
  const auto require = [&](bool holds, const char* what) {
    if (!holds)
      fail<shape_error>({"to_mdspan: the shape ",
                         array.shape(),
                         " with the strides ",
                         {strides.at, Array::rank},
                         " does not fit the mdspan's ",
                         what});
  };
  // No other stride ever moves the pointer.
  [[maybe_unused]] const auto counts = [&](int axis) { return array.size() > 0 && array.extent(axis) > 1; };

  [[maybe_unused]] constexpr auto dynamic = static_cast<std::size_t>(-1);
  require(((M::static_extent(Is) == dynamic || std::cmp_equal(M::static_extent(Is), array.extent(Is))) && ...),
          "extents");
  require(((strides[Is] > 0 || !counts(Is)) && ...), "layout, whose strides are positive");
  require(array.size() == 0 || strides_nest(array.shape(), strides), "layout, whose axes do not overlap");
  require(std::in_range<Index>(array.size()) && (std::in_range<Index>(array.extent(Is)) && ...) &&
              std::in_range<Index>((index_t{1} + ... + (counts(Is) ? (array.extent(Is) - 1) * strides[Is] : 0))),
          "index type");

  const typename M::extents_type extents{static_cast<Index>(array.extent(Is))...};
  if constexpr (std::is_constructible_v<Mapping, typename M::extents_type>) {
    const Mapping mapping{extents};
    require(((!counts(Is) || std::cmp_equal(mapping.stride(Is), strides[Is])) && ...), "layout");
    return mapping;
  } else {
    using Strides = decltype(std::declval<Mapping>().strides());
    // An empty array's strides must nest too.
    const auto kept = array.size() > 0 ? coords<Array::rank>{{(counts(Is) ? strides[Is] : 1)...}}
                                       : packed_strides<Array::rank>(array.shape());
    require((std::in_range<Index>(kept[Is]) && ...), "index type");
    return Mapping{extents, Strides{static_cast<Index>(kept[Is])...}};
  }
}

}  // namespace detail

/// A non-owning view of a strided mdspan of GPU memory, with its extents and strides.
template <detail::plain_mdspan M>
auto device_view(const M& from) {
  return detail::view_of_mdspan<memory_space::device>(from);
}

/// A non-owning view of a strided mdspan of host memory, with its extents and strides.
template <detail::plain_mdspan M>
auto host_view(const M& from) {
  return detail::view_of_mdspan<memory_space::host>(from);
}

/// An mdspan of type `M` over the elements of a tensor or view, which it does not own. Throws `shape_error` if the
/// array does not fit the static extents, the layout or the index type of `M`.
template <detail::plain_mdspan M, class Array>
M to_mdspan(const Array& array) {
  using Element = typename M::element_type;
  static_assert(detail::rank_of_mdspan<M> == Array::rank, "phasor: the mdspan must have the array's rank.");
  static_assert(std::is_convertible_v<decltype(array.data()), detail::viewed_t<Element>*>,
                "phasor: the mdspan must have the array's element type, and be const if the array is.");
  return M{reinterpret_cast<Element*>(array.data()),
           detail::mapping_for<M>(array, std::make_integer_sequence<int, Array::rank>{})};
}

/// Does not compile, since an mdspan of a temporary tensor would dangle.
template <class M, class T, int Rank>
M to_mdspan(const tensor<T, Rank>&& temporary) = delete;

}  // namespace phasor
