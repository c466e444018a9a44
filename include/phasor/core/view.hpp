// Views: a shape and strides over memory that the caller owns.
#pragma once
#include <cstdint>
#include <phasor/core/element.hpp>
#include <phasor/core/memory.hpp>
#include <phasor/core/shape.hpp>
#include <type_traits>

namespace phasor {

/// A strided array over memory that the caller owns, made by `view`, `host_view` or `device_view`. Strides count
/// elements and may be zero or negative. A view of const `T` cannot be assigned to.
template <class T, int Rank, memory_space Space>
class tensor_view : public shaped<Rank> {
 public:
  /// The element type, without const.
  using value_type = std::remove_const_t<T>;

  /// Internal: `host_view` and `device_view` make views.
  tensor_view(T* data, const shape<Rank>& extents, const detail::coords<Rank>& strides)
      : shaped<Rank>{extents}, data_{data}, strides_{strides} {
    using namespace detail;
    if (extents.size() == 0) return;
    if (!data) fail<argument_error>({"view: the pointer to data of shape ", extents, " is null"});
    if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0)
      fail<argument_error>({"view: the pointer is not aligned to the ", alignof(T), " bytes that its elements need"});
    for (int axis = 0; axis < Rank; ++axis) {
      const index_t limit = max_elements / (extents[axis] * Rank);
      if (strides[axis] > limit || strides[axis] < -limit)
        fail<shape_error>({"view: the strides ", {strides.at, Rank}, " overflow with the shape ", extents});
    }
  }

  /// A read-only view of the same elements.
  template <class Mutable>
    requires(std::is_same_v<const Mutable, T> && !std::is_const_v<Mutable>)
  tensor_view(const tensor_view<Mutable, Rank, Space>& other)
      : shaped<Rank>{other.shape()}, data_{other.data_}, strides_{other.strides_} {}

  /// The address of the element whose indices are all 0.
  T* data() const { return data_; }
  /// Whether the elements are in host or device memory.
  static constexpr memory_space space() { return Space; }
  /// The distance in elements between neighbours along an axis. Throws `shape_error` if there is no such axis.
  index_t stride(int axis) const { return strides_[detail::checked_axis(this->shape(), axis)]; }

 private:
  template <class, int, memory_space>
  friend class tensor_view;

  T* data_;
  detail::coords<Rank> strides_;
};

namespace detail {

template <int Rank>
struct stride_list {
  template <std::integral... Strides>
  stride_list(Strides... strides) : values{{static_cast<index_t>(strides)...}}, given{sizeof...(Strides) > 0} {
    static_assert(sizeof...(Strides) == 0 || sizeof...(Strides) == Rank,
                  "phasor: a view takes one stride for each axis.");
  }

  coords<Rank> values;
  bool given;
};

// The rank is deduced from the shape alone.
template <int Rank>
using optional_strides = const std::type_identity_t<stride_list<Rank>>&;

template <memory_space Space, class T, int Rank>
auto view_in(T* data, const shape<Rank>& extents, const stride_list<Rank>& strides) {
  return tensor_view<viewed_t<T>, Rank, Space>{reinterpret_cast<viewed_t<T>*>(data), extents,
                                               strides.given ? strides.values : packed_strides<Rank>(extents)};
}

// Of a view or a tensor.
template <class Array>
coords<Array::rank> strides_of(const Array& array) {
  coords<Array::rank> strides{};
  for (int axis = 0; axis < Array::rank; ++axis) strides[axis] = array.stride(axis);
  return strides;
}

// The space and the address of what a container's pointer points to. interop/thrust.hpp adds Thrust's pointers.
template <class Pointer>
struct pointee;
template <class T>
struct pointee<T*> {
  static constexpr memory_space space = memory_space::host;
  static T* address(T* pointer) { return pointer; }
};

template <class C>
concept contiguous_container = requires(C& container) {
  pointee<decltype(container.data())>::space;
  container.size(), container.begin();
};

// std::span and its like: they own nothing, so a temporary one is safe.
template <class C>
concept borrowing_container = requires { typename C::element_type; };

}  // namespace detail

/// A non-owning view of GPU memory. `strides` count elements, and are row-major by default. Throws `argument_error` for
/// a null or misaligned pointer unless the view is empty, and `shape_error` if the strides overflow.
template <class T, int Rank>
auto device_view(T* data, const shape<Rank>& extents, detail::optional_strides<Rank> strides = {}) {
  return detail::view_in<memory_space::device>(data, extents, strides);
}
/// A non-owning view of GPU memory with its extents in braces, as in `device_view(p, {2, 3}, {1, 2})`. Throws
/// `argument_error` for a null or misaligned pointer, and `shape_error` for bad extents or strides.
template <class T, int Rank>
auto device_view(T* data, const detail::any_integer (&extents)[Rank], detail::optional_strides<Rank> strides = {}) {
  return device_view(data, shape<Rank>{detail::coords_of(extents)}, strides);
}

/// A non-owning view of host memory. `strides` count elements, and are row-major by default. Throws `argument_error`
/// for a null or misaligned pointer unless the view is empty, and `shape_error` if the strides overflow.
template <class T, int Rank>
auto host_view(T* data, const shape<Rank>& extents, detail::optional_strides<Rank> strides = {}) {
  return detail::view_in<memory_space::host>(data, extents, strides);
}
/// A non-owning view of host memory with its extents in braces, as in `host_view(p, {2, 3}, {1, 2})`. Throws
/// `argument_error` for a null or misaligned pointer, and `shape_error` for bad extents or strides.
template <class T, int Rank>
auto host_view(T* data, const detail::any_integer (&extents)[Rank], detail::optional_strides<Rank> strides = {}) {
  return host_view(data, shape<Rank>{detail::coords_of(extents)}, strides);
}

/// A non-owning row-major view of a vector, array or span. It is a host view, except of Thrust's device vectors. Throws
/// `shape_error` unless the container has exactly `extents.size()` elements.
template <detail::contiguous_container Container, int Rank>
auto view(Container&& container, const shape<Rank>& extents) {
  static_assert(std::is_lvalue_reference_v<Container> || detail::borrowing_container<Container>,
                "phasor: a view of a temporary container would dangle, so name the container first.");
  if (static_cast<index_t>(container.size()) != extents.size())
    detail::fail<shape_error>({"view: a container of shape (", container.size(), ") cannot take the shape ", extents});
  using data = detail::pointee<decltype(container.data())>;
  return detail::view_in<data::space>(data::address(container.data()), extents, {});
}
/// A non-owning row-major view of a container with its extents in braces, as in `view(v, {2, 3})`. Throws `shape_error`
/// unless the container has exactly that many elements.
template <detail::contiguous_container Container, int Rank>
auto view(Container&& container, const detail::any_integer (&extents)[Rank]) {
  return view(std::forward<Container>(container), shape<Rank>{detail::coords_of(extents)});
}
/// A non-owning rank-1 view of all of a vector, array or span.
template <detail::contiguous_container Container>
auto view(Container&& container) {
  const shape<1> extents{container.size()};
  return view(std::forward<Container>(container), extents);
}

/// A view of the same `int16_t` memory as `pcm16`, so that expressions read and write samples from -1 to 1.
template <class T, int Rank, memory_space Space>
  requires std::is_same_v<const T, const std::int16_t>
auto as_pcm16(const tensor_view<T, Rank, Space>& integers) {
  using sample = std::conditional_t<std::is_const_v<T>, const pcm16, pcm16>;
  return tensor_view<sample, Rank, Space>{reinterpret_cast<sample*>(integers.data()), integers.shape(),
                                          detail::strides_of(integers)};
}

}  // namespace phasor
