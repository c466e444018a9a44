// A formula as a differentiable PyTorch operator. It takes CUDA tensors too if nvcc compiles it.
#pragma once
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <phasor/autodiff/vjp.hpp>
#include <phasor/exec/assign.hpp>
#include <phasor/interop/torch_autograd.hpp>
#include <phasor/interop/torch_parameters.hpp>
#include <phasor/interop/torch_runtime.hpp>
#include <tuple>
#include <utility>

namespace phasor {
namespace detail {

// Calls use(values...), with a value for each parameter.
template <class Real, memory_space Space, class Use, class... Values>
void read_arguments(type_list<> /*unread*/, const c10::IValue* /*next*/, const Use& use, const Values&... values) {
  use(values...);
}
template <class Real, memory_space Space, class Parameter, class... Rest, class Use, class... Values>
void read_arguments(type_list<Parameter, Rest...> /*unread*/, const c10::IValue* next, const Use& use,
                    const Values&... values) {
  Parameter::template read<Real, Space>(*next, [&](const auto& value) {
    read_arguments<Real, Space>(type_list<Rest...>{}, next + 1, use, values..., value);
  });
}

// A formula of its Nth argument alone.
template <std::size_t Nth, class Formula, class... Values>
struct with_others_constant {
  const Formula& formula;
  std::tuple<const Values&...> values;

  template <class Input>
  auto operator()(const Input& input) const {
    return called(input, std::index_sequence_for<Values...>{});
  }
  template <class Input, std::size_t... Is>
  auto called(const Input& input, std::index_sequence<Is...> /*positions*/) const {
    return formula(std::get<(Is == Nth)>(std::tie(std::get<Is>(values), input))...);
  }
};

template <memory_space Space, class Formula, class... Values>
at::Tensor torch_result(const auto& ex, at::Device device, const Formula& formula, const Values&... values) {
  const auto result = formula(values...);
  using Result = std::remove_const_t<decltype(result)>;
  static_assert(expression<Result>, "phasor: the formula of a PyTorch operator must return one expression.");
  using T = element_t<node_of<Result>>;
  const auto extents = extents_of(result.shape());
  const at::Tensor stored = torch_allocated<Space>([&] {
    return at::empty(at::IntArrayRef{extents.at, Result::rank}, at::TensorOptions{torch_type<T>()}.device(device));
  });
  if (!device.is_meta()) assign(ex, torch_view<T, Result::rank, Space>(stored), result);
  return stored;
}

template <std::size_t Nth, memory_space Space, class Formula, class... Values>
void write_torch_gradient(const auto& ex, const at::Tensor& to, const at::Tensor& at_result, const Formula& formula,
                          const Values&... values) {
  using Result = node_of<decltype(formula(values...))>;
  using T = element_t<Result>;
  using Input = nth_type<Nth, Values...>;
  if (!floating<T> || at_result.scalar_type() != torch_type<T>() || at_result.dim() != Result::rank ||
      at_result.device() != to.device())
    throw argument_error{"the gradient must have the type, rank and device of a real or complex result"};
  if constexpr (floating<T>) {
    const with_others_constant<Nth, Formula, Values...> of_one{formula, {values...}};
    const auto g = torch_view<const T, Result::rank, Space>(at_result);
    assign(ex, torch_view<typename Input::value_type, Input::rank, Space>(to),
           std::get<0>(vjp(of_one, g, std::get<Nth>(of_one.values))));
  }
}

// Serves an operator and its backward operator, on the CPU, on CUDA and for tensors without memory.
template <class Formula, class Precisions, class... Parameters>
class torch_kernel;

template <class Formula, class... Reals, class... Parameters>
class torch_kernel<Formula, type_list<Reals...>, Parameters...> final : public c10::OperatorKernel {
 public:
  torch_kernel(const Formula& formula, torch_signature signature)
      : formula_{formula}, signature_{std::move(signature)} {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/, c10::Stack* stack) const {
    const auto all = torch_arguments(op, *stack);
    const torch_placement where = signature_.check(op.schema(), all.slice(all.size() - count));
    at::Tensor result;
    with_torch_errors(op.schema().name(), [&] {
      if (!where.device.is_cuda()) return run(torch_host_executor(), where, all, result);
#ifdef __CUDACC__
      const c10::DeviceGuard on{where.device};
      run(torch_cuda_executor(), where, all, result);
#else
      C10_THROW_ERROR(NotImplementedError, op.schema().name() + ": for CUDA tensors, compile the operator with nvcc");
#endif
    });
    torch::jit::drop(*stack, all.size());
    stack->emplace_back(std::move(result));
  }

 private:
  static constexpr std::size_t count = sizeof...(Parameters);

  template <class Executor>
  void run(const Executor& ex, torch_placement where, at::ArrayRef<c10::IValue> all, at::Tensor& result) const {
    constexpr memory_space space = Executor::space;
    const c10::IValue* const arguments = all.end() - count;
    if (all.size() == count)
      return with_values<space>(where, arguments, [&](const auto&... values) {
        result = torch_result<space>(ex, where.device, formula_, values...);
      });

    const index_t position = all[1].toInt();
    if (position < 0 || std::cmp_greater_equal(position, count) || !signature_.parameters[position].has_gradient)
      fail<argument_error>({"argument ", position, " has no gradient"});
    // A gradient has its input's shape and layout, so tracing needs no formula, and the sizes stay symbolic.
    result = torch_allocated<space>([&] { return at::empty_like(arguments[position].toTensor()); });
    if (where.device.is_meta()) return;
    with_values<space>(where, arguments, [&](const auto&... values) {
      this->template write_gradient<0>(ex, position, result, all[0].toTensor(), values...);
    });
  }

  template <memory_space Space, class Use>
  static void with_values(torch_placement where, const c10::IValue* arguments, const Use& use) {
    ((where.precision == torch_type<Reals>() ? read_arguments<Reals, Space>(type_list<Parameters...>{}, arguments, use)
                                             : void()),
     ...);
  }

  template <std::size_t Nth, class Executor, class... Values>
  void write_gradient(const Executor& ex, index_t position, const at::Tensor& to, const at::Tensor& at_result,
                      const Values&... values) const {
    if constexpr (nth_type<Nth, Parameters...>::has_gradient)
      if (position == Nth) write_torch_gradient<Nth, Executor::space>(ex, to, at_result, formula_, values...);
    if constexpr (Nth + 1 < count) write_gradient<Nth + 1>(ex, position, to, at_result, values...);
  }

  Formula formula_;
  torch_signature signature_;
};

inline void register_torch_operator(torch::Library& library, const std::string& name, const torch_signature& signature,
                                    function_ref<torch::CppFunction> kernel) {
  using torch::CppFunction;
  std::string declared, backward = name;
  for (const torch_parameter& parameter : signature.parameters)
    declared += (declared.empty() ? "" : ", ") + parameter.declaration;
  backward.insert(lesser(name.find('.'), name.size()), torch_backward_suffix);  // before the name of an overload
  library.def((name + "(" + declared + ") -> Tensor").c_str(), {at::Tag::pt2_compliant_tag});
  library.def((backward + "(Tensor _gradient, int _position, " + declared + ") -> Tensor").c_str(),
              {at::Tag::pt2_compliant_tag});

  const auto add = [&](const std::string& to, c10::DispatchKey key, CppFunction function) {
    library.impl(to.c_str(), torch::dispatch(key, std::move(function)));
  };
  for (const c10::DispatchKey key : {c10::DispatchKey::CPU, c10::DispatchKey::CUDA, c10::DispatchKey::Meta}) {
    add(name, key, kernel());
    add(backward, key, kernel());
  }
  for (const c10::DispatchKey key : {c10::DispatchKey::AutocastCPU, c10::DispatchKey::AutocastCUDA})
    add(name, key, CppFunction::makeFromBoxedFunction<torch_autocast_kernel>());
  add(name, c10::DispatchKey::Autograd,
      CppFunction::makeFromBoxedFunctor(std::make_unique<torch_autograd_kernel>(signature.parameters)));
  add(backward, c10::DispatchKey::Autograd,
      CppFunction::makeFromBoxedFunctor(std::make_unique<torch_autograd_kernel>()));
}

}  // namespace detail

namespace pytorch {

/// Defines the differentiable operator `name` in the library of a `TORCH_LIBRARY` block, and `name_backward` for it.
///
/// `formula` takes a value for each of `parameters`, the tensors as `const auto&`, and returns one expression. It is
/// copied, and called anew for each result and each gradient, from any thread. The operator takes float32 and float64,
/// unless `Reals` names only one: `define<float>` compiles half as many kernels.
template <std::floating_point... Reals, class Formula, class... Parameters>
void define(torch::Library& library, const std::string& name, const Formula& formula, const Parameters&... parameters) {
  using namespace detail;
  static_assert((Parameters::is_tensor || ...), "phasor: a PyTorch operator takes at least one tensor.");
  if constexpr (sizeof...(Reals) == 0) {
    define<float, double>(library, name, formula, parameters...);
  } else {
    using kernel = torch_kernel<Formula, type_list<Reals...>, Parameters...>;
    const torch_signature signature{{parameters.described()...}, {torch_type<Reals>()...}};
    register_torch_operator(library, name, signature, [&] {
      return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<kernel>(formula, signature));
    });
  }
}

}  // namespace pytorch
}  // namespace phasor
