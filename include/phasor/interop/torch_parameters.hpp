// The kinds of parameter that a PyTorch operator can have.
//
// Each has a `described()` for the schema and the checks, and a `read<Real, Space>(argument, use)`, which calls `use`
// with what the formula takes. Where that has several types, each is compiled.
#pragma once
#include <phasor/interop/torch_tensors.hpp>
#include <phasor/ops/length.hpp>

namespace phasor {
namespace detail {

template <torch_elements Elements, int Rank, bool HasGradient>
struct torch_tensor_parameter {
  static constexpr bool is_tensor = true, has_gradient = HasGradient;
  std::string name;

  torch_parameter described() const { return {"Tensor " + name, Elements, Rank, HasGradient}; }

  template <class Real, memory_space Space, class Use>
  static void read(const c10::IValue& argument, const Use& use) {
    const at::Tensor& t = argument.toTensor();
    if constexpr (Elements == torch_elements::boolean) use(torch_view<const bool, Rank, Space>(t));
    else if constexpr (Elements == torch_elements::integer)
      use(torch_view<const index_t, Rank, Space>(t.to(at::kLong)));
    else if constexpr (Elements == torch_elements::real) use(torch_view<const Real, Rank, Space>(t));
    else if constexpr (Elements == torch_elements::complex) use(torch_view<const complex<Real>, Rank, Space>(t));
    else if (t.is_complex()) use(torch_view<const complex<Real>, Rank, Space>(t));
    else use(torch_view<const Real, Rank, Space>(t));
  }
};

template <class T>
constexpr const char* torch_schema_type() {
  if constexpr (std::is_same_v<T, bool>) return "bool ";
  else if constexpr (std::is_same_v<T, index_t>) return "SymInt ";
  else if constexpr (std::is_same_v<T, double>) return "float ";
  else if constexpr (std::is_same_v<T, std::string>) return "str ";
  else if constexpr (std::is_same_v<T, std::vector<index_t>>) return "int[] ";
  else if constexpr (std::is_same_v<T, std::vector<double>>) return "float[] ";
  else static_assert(sizeof(T) == 0, "phasor: a setting is bool, index_t, double, std::string or a vector of numbers.");
}

template <class T>
struct torch_setting {
  static constexpr bool is_tensor = false, has_gradient = false;
  std::string name;

  torch_parameter described() const { return {torch_schema_type<T>() + name}; }

  template <class Real, memory_space Space, class Use>
  static void read(const c10::IValue& argument, const Use& use) {
    if constexpr (std::is_same_v<T, index_t>) use(argument.toSymInt().guard_int(__FILE__, __LINE__));
    else use(argument.to<T>());
  }
};

template <index_t... Lengths>
struct torch_fft_length {
  static constexpr bool is_tensor = false, has_gradient = false;
  std::string name;

  torch_parameter described() const { return {"int " + name}; }

  template <class Real, memory_space Space, class Use>
  static void read(const c10::IValue& argument, const Use& use) {
    if constexpr (Space == memory_space::device && std::is_same_v<Real, float>)
      with_fixed<Lengths..., runtime_length>(argument.toInt(), use);
    else use(argument.toInt());
  }
};

}  // namespace detail

/// Formulas as PyTorch operators.
namespace pytorch {

/// Whether an operator has a gradient for a tensor. A `constant` one that requires a gradient is refused.
enum class role : unsigned char {
  input,    ///< It has a gradient.
  constant  ///< It has none, so the formula may do with it what has no gradient rule.
};

/// A float32 or float64 tensor, as in `real_tensor<2>{"x"}`.
template <int Rank, role Role = role::input>
using real_tensor = detail::torch_tensor_parameter<detail::torch_elements::real, Rank, Role == role::input>;

/// A complex64 or complex128 tensor.
template <int Rank, role Role = role::input>
using complex_tensor = detail::torch_tensor_parameter<detail::torch_elements::complex, Rank, Role == role::input>;

/// A real or a complex tensor. The formula is compiled for both.
template <int Rank, role Role = role::input>
using real_or_complex_tensor =
    detail::torch_tensor_parameter<detail::torch_elements::real_or_complex, Rank, Role == role::input>;

/// An int32 or int64 tensor, such as the lengths of a ragged batch. The formula reads `index_t`.
template <int Rank>
using integer_tensor = detail::torch_tensor_parameter<detail::torch_elements::integer, Rank, false>;

/// A bool tensor.
template <int Rank>
using bool_tensor = detail::torch_tensor_parameter<detail::torch_elements::boolean, Rank, false>;

/// A `bool`, `index_t`, `double`, `std::string`, `std::vector<index_t>` or `std::vector<double>`. A default may follow
/// the name, as in `setting<index_t>{"hop=128"}`.
template <class T>
using setting = detail::torch_setting<T>;

/// An integer that the formula gets as `fixed<N>` if it is in the list and the tensors are float32 on a GPU, where that
/// fuses the transform. Otherwise the formula gets an `index_t`.
template <index_t... Lengths>
using fft_length = detail::torch_fft_length<Lengths...>;

}  // namespace pytorch
}  // namespace phasor
