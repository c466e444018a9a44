// Tensors: shared ownership of an array in an executor's memory.
#pragma once
#include <memory>
#include <phasor/core/element.hpp>
#include <phasor/core/memory.hpp>
#include <phasor/core/shape.hpp>

namespace phasor {

/// A contiguous row-major array in an executor's memory. Copies share the elements, as do expressions made from it, and
/// a tensor may outlive its executor.
template <class T, int Rank>
class tensor : public shaped<Rank> {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !detail::foreign_complex<T>,
                "phasor: a tensor holds a trivially copyable type, and phasor::complex for complex values.");

 public:
  /// The element type.
  using value_type = T;

  /// A tensor without storage, to assign another to.
  tensor() = default;

  /// Allocates uninitialised elements in the memory of `ex`. Throws `out_of_memory` if that fails.
  template <executor Executor>
  tensor(const Executor& ex, const shape<Rank>& extents)
      : shaped<Rank>{extents}, storage_{detail::backend<Executor>{ex}.allocate(bytes())}, space_{Executor::space} {}

  /// Does not compile: pass an executor first.
  template <int Given>
  explicit tensor(const shape<Given>& /*extents*/) {
    static_assert(Given < 0, "phasor: pass an executor first, as in tensor<float, 2>{ex, {2, 3}}.");
  }
  /// Does not compile: pass an executor first.
  template <int Given>
  explicit tensor(const detail::any_integer (&extents)[Given]) : tensor{shape<Given>{detail::coords_of(extents)}} {}

  /// The address of the first element, which is a device pointer if a GPU executor made the tensor.
  T* data() const { return static_cast<T*>(storage_.get()); }
  /// Whether the elements are in host or device memory.
  memory_space space() const { return space_; }

  /// The distance in elements between neighbours along an axis. Throws `shape_error` if there is no such axis.
  index_t stride(int axis) const {
    return detail::packed_strides<Rank>(this->shape())[detail::checked_axis(this->shape(), axis)];
  }

  /// A copy of the elements in a new allocation. Throws `argument_error` unless `ex` uses this tensor's memory space.
  template <executor Executor>
  tensor clone(const Executor& ex) const {
    return evaluate(ex, *this);
  }

  /// The owning pointer, a copy of which keeps the memory alive.
  const std::shared_ptr<void>& storage() const { return storage_; }

 private:
  std::size_t bytes() const {
    return static_cast<std::size_t>(detail::checked_size("tensor", this->size(), sizeof(T)));
  }

  std::shared_ptr<void> storage_;
  memory_space space_ = memory_space::host;
};

}  // namespace phasor
