// Tensors: shared ownership of an array in an executor's memory.
#pragma once
#include <memory>
#include <phasor/core/element.hpp>
#include <phasor/core/memory.hpp>
#include <phasor/core/shape.hpp>

namespace phasor {

/// An array in C order. Copies alias, and a tensor may outlive its executor.
template <class T, int Rank>
class tensor : public shaped<Rank> {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !detail::foreign_complex<T>,
                "phasor: a tensor holds a trivially copyable type, and phasor::complex for complex values.");

 public:
  using value_type = T;

  /// A tensor without storage, to assign another to.
  tensor() = default;

  /// The elements are not initialised.
  template <executor Executor>
  tensor(const Executor& ex, const shape<Rank>& extents)
      : shaped<Rank>{extents}, storage_{detail::backend<Executor>{ex}.allocate(bytes())}, space_{Executor::space} {}

  template <int Given>
  explicit tensor(const shape<Given>& /*extents*/) {
    static_assert(Given < 0, "phasor: pass an executor first, as in tensor<float, 2>{ex, {2, 3}}.");
  }
  template <int Given>
  explicit tensor(const detail::any_integer (&extents)[Given]) : tensor{shape<Given>{detail::coords_of(extents)}} {}

  T* data() const { return static_cast<T*>(storage_.get()); }
  memory_space space() const { return space_; }

  index_t stride(int axis) const {
    return detail::packed_strides<Rank>(this->shape())[detail::checked_axis(this->shape(), axis)];
  }

  /// A copy in new memory.
  template <executor Executor>
  tensor clone(const Executor& ex) const {
    return evaluate(ex, *this);
  }

  /// Keeps the memory alive for as long as it is held.
  const std::shared_ptr<void>& storage() const { return storage_; }

 private:
  std::size_t bytes() const {
    return static_cast<std::size_t>(detail::checked_size("tensor", this->size(), sizeof(T)));
  }

  std::shared_ptr<void> storage_;
  memory_space space_ = memory_space::host;
};

}  // namespace phasor
