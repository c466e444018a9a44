// DLPack in both directions, without copies. To use a framework's own dlpack.h, include it first.
//
// Nothing here depends on the version of that header, which the files of one program need not agree on.
#pragma once
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <phasor/expr/leaf.hpp>

#ifdef __CUDACC__
#include <phasor/exec/cuda_executor.hpp>
#endif

namespace phasor {
namespace detail {

// Older headers have no names for these.
inline constexpr std::uint8_t dlpack_bool = 6;
inline constexpr std::uint64_t dlpack_read_only = 1;

template <class Managed>
concept managed_dlpack = requires(Managed* managed) { managed->dl_tensor, managed->deleter; };
template <class Managed>
concept versioned_dlpack = requires(Managed* managed) { managed->version, managed->flags; };

template <class T>
constexpr DLDataType dlpack_type_of() {
  static_assert(narrow<T> || full_complex<T> || (std::is_arithmetic_v<T> && !std::is_same_v<T, long double>),
                "phasor: DLPack has no type for these elements.");
  std::uint8_t code = kDLFloat;
  if constexpr (std::is_same_v<T, bool>) code = dlpack_bool;
  else if constexpr (std::is_unsigned_v<T>) code = kDLUInt;
  else if constexpr (std::is_integral_v<T> || std::is_same_v<T, pcm16>) code = kDLInt;
  else if constexpr (std::is_same_v<T, bfloat16>) code = kDLBfloat;
  else if constexpr (full_complex<T>) code = kDLComplex;
  return {code, 8 * sizeof(T), 1};
}

// "float32"
inline std::string dlpack_name(DLDataType type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string name =
      type.code <= dlpack_bool ? message({kinds[type.code], type.bits}) : message({"type code ", type.code});
  return type.lanes == 1 ? name : message({name, "x", type.lanes});
}

// "cuda:1"
inline std::string dlpack_name(DLDevice device) {
  if (device.device_type == kDLCPU) return "the host";
  if (device.device_type == kDLCUDA) return message({"cuda:", device.device_id});
  return message({"device type ", static_cast<int>(device.device_type)});
}

// The device that holds `memory`, or where none does, the one that the executor would run on now.
template <class Executor>
DLDevice dlpack_device_of(const Executor& /*ex*/, const void* /*memory*/) {
  return {Executor::space == memory_space::host ? kDLCPU : kDLCUDA, 0};
}
#ifdef __CUDACC__
inline DLDevice dlpack_device_of(const cuda_executor& /*ex*/, const void* memory) {
  cuda_runtime::require_running();
  cudaPointerAttributes found{};
  if (memory) {
    // The runtime may decline to describe memory from a context that the program made.
    const cudaError_t status = cudaPointerGetAttributes(&found, memory);
    if (!succeeded(status) && status != cudaErrorIncompatibleDriverContext) check(status, "cudaPointerGetAttributes");
  }
  const bool is_held = found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged;
  return {kDLCUDA, is_held ? found.device : current_device()};
}
#endif

inline bool can_read(DLDevice executor, DLDevice memory) {
  if (memory.device_type == kDLCUDAManaged) return true;
  if (executor.device_type == kDLCPU) return memory.device_type == kDLCPU || memory.device_type == kDLCUDAHost;
  return memory.device_type == kDLCUDA && memory.device_id == executor.device_id;
}

// One allocation, which its deleter frees.
template <class Managed, int Rank>
struct exported_tensor {
  Managed managed;
  coords<Rank> extents, strides;
  keep_alive owner;
};

}  // namespace detail

/// A non-owning view of a DLPack tensor with elements `T` and any strides. Throws `shape_error` for another rank, and
/// `argument_error` for another element type, null or misaligned data, or memory that the executor cannot access.
template <class T, int Rank, executor Executor>
auto from_dlpack(const Executor& ex, const DLTensor& from) {
  using namespace detail;
  using Element = viewed_t<T>;
  constexpr DLDataType type = dlpack_type_of<std::remove_const_t<Element>>();
  if (from.dtype.code != type.code || from.dtype.bits != type.bits || from.dtype.lanes != type.lanes)
    fail<argument_error>({"from_dlpack: the tensor holds ", dlpack_name(from.dtype), ", not ", dlpack_name(type)});
  if (from.ndim != Rank) fail<shape_error>({"from_dlpack: the tensor has rank ", from.ndim, ", not ", Rank});
  if (const DLDevice device = dlpack_device_of(ex, nullptr); !can_read(device, from.device))
    fail<argument_error>(
        {"from_dlpack: the tensor is on ", dlpack_name(from.device), ", but the executor is on ", dlpack_name(device)});
  if (Rank > 0 && !from.shape) throw argument_error{"from_dlpack: the tensor's shape is null"};

  coords<Rank> extents{};
  for (int axis = 0; axis < Rank; ++axis) extents[axis] = from.shape[axis];
  const shape<Rank> checked{extents};
  coords<Rank> strides = packed_strides(extents);
  for (int axis = 0; axis < Rank && from.strides; ++axis)
    if (extents[axis] > 1) strides[axis] = from.strides[axis];  // the others may hold anything
  void* const first = from.data ? static_cast<std::byte*>(from.data) + from.byte_offset : nullptr;
  return tensor_view<Element, Rank, Executor::space>{static_cast<Element*>(first), checked, strides};
}

/// Takes ownership of a `DLManagedTensor` or `DLManagedTensorVersioned`, as an operand or a destination. The deleter is
/// called when the result and every expression made from it have been destroyed.
///
/// It throws as for a `DLTensor`, and also `argument_error` for a null pointer, a major version other than 1, or a
/// read-only tensor with a `T` that is not const. The caller then still owns the tensor.
template <class T, int Rank, executor Executor, detail::managed_dlpack Managed>
auto from_dlpack(const Executor& ex, Managed* from) {
  using namespace detail;
  if (!from) throw argument_error{"from_dlpack: the tensor is null"};
  if constexpr (versioned_dlpack<Managed>) {
    if (from->version.major != 1)
      fail<argument_error>({"from_dlpack: the tensor is of DLPack version ", from->version.major, ", not 1"});
    if (!std::is_const_v<T> && (from->flags & dlpack_read_only) != 0)
      throw argument_error{"from_dlpack: the tensor is read-only, so ask for const elements"};
  }
  auto leaf = as_node(from_dlpack<T, Rank>(ex, from->dl_tensor));

  const auto release = [](Managed* managed) {
    if (managed->deleter) managed->deleter(managed);
  };
  // Empty until it has been allocated, since a shared_ptr that fails to allocate calls its deleter.
  const auto owner = std::make_shared<std::unique_ptr<Managed, decltype(release)>>(nullptr, release);
  owner->reset(from);
  leaf.op.owner = keep_alive{owner};
  return leaf;
}

/// Exports a tensor, a view or a slice of one without copying. The consumer calls the result's `deleter`; until then a
/// tensor's memory stays alive, but a view's is the caller's concern. It does not wait for the executor. Throws
/// `argument_error` if the array is not in the executor's memory space.
template <detail::managed_dlpack Managed = DLManagedTensor, executor Executor, expression Array>
[[nodiscard]] Managed* to_dlpack(const Executor& ex, const Array& array) {
  using namespace detail;
  using Leaf = node_of<Array>;
  static_assert(memory_leaf<Leaf>, "phasor: to_dlpack takes a tensor, a view or a slice, so evaluate() this first.");
  constexpr bool writable = Leaf::op_type::writable;
  static_assert(writable || versioned_dlpack<Managed>, "phasor: only DLManagedTensorVersioned can be read-only.");

  const Leaf leaf = as_node(array);
  if (leaf.op.space != Executor::space && leaf.size() > 0)
    fail<argument_error>({"to_dlpack: the array of shape ", leaf.shape(), " is not in the executor's memory"});
  // An empty slice may point past its tensor's memory.
  const DLDevice device = dlpack_device_of(ex, leaf.size() > 0 ? leaf.op.data : leaf.op.owner.get());

  using Exported = exported_tensor<Managed, Leaf::rank>;
  auto* const exported = new Exported{{}, leaf.shape(), leaf.op.strides, leaf.op.owner};
  Managed& to = exported->managed;
  to.dl_tensor = {leaf.size() > 0 ? const_cast<element_t<Leaf>*>(leaf.op.data) : nullptr,
                  device,
                  Leaf::rank,
                  dlpack_type_of<element_t<Leaf>>(),
                  exported->extents.at,
                  exported->strides.at,
                  0};
  to.manager_ctx = exported;
  to.deleter = [](Managed* self) { delete static_cast<Exported*>(self->manager_ctx); };
  if constexpr (versioned_dlpack<Managed>) {
    to.version = {1, 0};
    to.flags = writable ? 0 : dlpack_read_only;
  }
  return &to;
}

}  // namespace phasor
