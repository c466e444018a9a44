// PyTorch's tensors as phasor's views, and the check that a call's tensors are what its operator takes.
#pragma once
#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <algorithm>
#include <optional>
#include <phasor/core/view.hpp>
#include <string>
#include <vector>

namespace phasor::detail {

template <class T>
constexpr at::ScalarType torch_type() {
  if constexpr (nonreal<T>) return c10::CppTypeToScalarType<c10::complex<precision_t<T>>>::value;
  else return c10::CppTypeToScalarType<T>::value;
}

// The dispatcher has already resolved the conjugate and negative bits.
template <class T, int Rank, memory_space Space>
tensor_view<T, Rank, Space> torch_view(const at::Tensor& t) {
  coords<Rank> extents{}, strides{};
  // A shape rule needs numbers, so under torch.compile this specialises the graph for them.
  for (int axis = 0; axis < Rank; ++axis) extents[axis] = t.sym_size(axis).guard_int(__FILE__, __LINE__);
  if (t.is_meta()) {
    // There is no memory, so every element is one of two zeros. That lets view_as_complex find its pairs.
    alignas(16) static std::remove_const_t<T> zeros[2]{};
    if constexpr (Rank > 0) strides[-1] = extents[-1] == 2;
    return {zeros, shape<Rank>{extents}, strides};
  }
  for (int axis = 0; axis < Rank; ++axis) strides[axis] = t.stride(axis);
  if constexpr (std::is_const_v<T>) return {static_cast<T*>(t.const_data_ptr()), shape<Rank>{extents}, strides};
  else return {static_cast<T*>(t.mutable_data_ptr()), shape<Rank>{extents}, strides};
}

enum class torch_elements : unsigned char { none, real, complex, real_or_complex, integer, boolean };

struct torch_parameter {
  std::string declaration;  // as in a schema
  torch_elements elements = torch_elements::none;
  int rank = 0;
  bool has_gradient = false;
};

inline std::string torch_name(at::ScalarType type) {
  switch (type) {
    case at::kHalf: return "float16";
    case at::kBFloat16: return "bfloat16";
    case at::kFloat: return "float32";
    case at::kDouble: return "float64";
    case at::kComplexHalf: return "complex32";
    case at::kComplexFloat: return "complex64";
    case at::kComplexDouble: return "complex128";
    case at::kByte: return "uint8";
    case at::kChar: return "int8";
    case at::kShort: return "int16";
    case at::kInt: return "int32";
    case at::kLong: return "int64";
    case at::kBool: return "bool";
    default: return c10::toString(type);
  }
}

// Where a call runs, and in which real type.
struct torch_placement {
  at::Device device;
  at::ScalarType precision;
};

struct torch_signature {
  std::vector<torch_parameter> parameters;
  std::vector<at::ScalarType> precisions;

  // The parameters are the schema's last.
  torch_placement check(const c10::FunctionSchema& schema, at::ArrayRef<c10::IValue> arguments) const {
    const std::size_t skipped = schema.arguments().size() - parameters.size();
    const auto name = [&](std::size_t i) { return schema.arguments()[skipped + i].name(); };
    std::optional<std::size_t> first, first_floating;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].elements == torch_elements::none) continue;
      const at::Tensor& t = arguments[i].toTensor();
      TORCH_CHECK_TYPE(t.defined(), schema.name(), ": ", name(i), " must be a tensor, not None");
      const auto types = types_of(parameters[i].elements);
      TORCH_CHECK_TYPE(std::find(types.begin(), types.end(), t.scalar_type()) != types.end(), schema.name(), ": ",
                       name(i), " must be ", listed(types), ", not torch.", torch_name(t.scalar_type()));
      TORCH_CHECK_VALUE(t.dim() == parameters[i].rank, schema.name(), ": ", name(i), " must have rank ",
                        parameters[i].rank, ", but its shape is ", t.sym_sizes());
      if (!first) first = i;
      const at::Device device = arguments[*first].toTensor().device();
      TORCH_CHECK_VALUE(t.device() == device, schema.name(), ": ", name(*first), " is on ", device, ", but ", name(i),
                        " is on ", t.device());

      if (!t.is_floating_point() && !t.is_complex()) continue;
      if (!first_floating) first_floating = i;
      const at::ScalarType leading = arguments[*first_floating].toTensor().scalar_type();
      TORCH_CHECK_TYPE(c10::toRealValueType(t.scalar_type()) == c10::toRealValueType(leading), schema.name(), ": ",
                       name(*first_floating), " is torch.", torch_name(leading), ", so ", name(i), " cannot be torch.",
                       torch_name(t.scalar_type()));
    }
    return {arguments[first.value_or(0)].toTensor().device(),
            first_floating ? c10::toRealValueType(arguments[*first_floating].toTensor().scalar_type()) : precisions[0]};
  }

 private:
  std::vector<at::ScalarType> types_of(torch_elements elements) const {
    if (elements == torch_elements::integer) return {at::kInt, at::kLong};
    if (elements == torch_elements::boolean) return {at::kBool};
    std::vector<at::ScalarType> types;
    if (elements != torch_elements::complex) types = precisions;
    if (elements != torch_elements::real)
      for (const at::ScalarType precision : precisions) types.push_back(c10::toComplexType(precision));
    return types;
  }

  static std::string listed(const std::vector<at::ScalarType>& types) {
    std::string list = torch_name(types[0]);
    for (std::size_t i = 1; i < types.size(); ++i)
      list += (i + 1 < types.size() ? ", " : " or ") + torch_name(types[i]);
    return list;
  }
};

}  // namespace phasor::detail
