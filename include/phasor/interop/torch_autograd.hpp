// What autograd and autocast do with an operator. None of it depends on the formula.
//
// The operator name(arguments...) has a companion, name_backward(gradient, position, arguments...), which gives the
// gradient at the argument in that position.
#pragma once
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>

#include <phasor/interop/torch_tensors.hpp>

namespace phasor::detail {

inline constexpr const char* torch_backward_suffix = "_backward";

inline at::ArrayRef<c10::IValue> torch_arguments(const c10::OperatorHandle& op, const c10::Stack& stack) {
  return torch::jit::last(stack, op.schema().arguments().size());
}

inline at::Tensor call_below_autograd(const c10::OperatorHandle& op, c10::Stack& stack) {
  const at::AutoDispatchBelowADInplaceOrView below;
  op.callBoxed(stack);
  return torch::jit::pop(stack).toTensor();
}

struct phasor_operator : torch::autograd::Function<phasor_operator> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList inputs,
                            const c10::OperatorHandle& op, c10::Stack* stack) {
    context->save_for_backward(inputs.vec());
    context->saved_data["name"] = op.operator_name().name + torch_backward_suffix;
    context->saved_data["overload"] = op.operator_name().overload_name;
    const auto arguments = torch_arguments(op, *stack);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      if (!arguments[i].isTensor()) context->saved_data[std::to_string(i)] = arguments[i];
    return call_below_autograd(op, *stack);
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& at_result) {
    auto& saved = context->saved_data;
    const auto op = c10::Dispatcher::singleton().findSchemaOrThrow(saved["name"].toStringRef().c_str(),
                                                                   saved["overload"].toStringRef().c_str());
    const std::vector<at::Tensor> inputs = context->get_saved_variables();
    std::vector<index_t> positions;  // of the inputs among the arguments
    c10::Stack arguments{at_result[0], {}};
    for (index_t position = 0; arguments.size() < op.schema().arguments().size(); ++position) {
      const auto setting = saved.find(std::to_string(position));
      arguments.push_back(setting == saved.end() ? inputs[positions.size()] : setting->second);
      if (setting == saved.end()) positions.push_back(position);
    }

    std::vector<at::Tensor> gradients(inputs.size() + 2);  // one for each of forward's parameters
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!context->needs_input_grad(i)) continue;
      c10::Stack stack = arguments;
      stack[1] = positions[i];
      op.callBoxed(stack);
      gradients[i] = stack.back().toTensor();
    }
    return gradients;
  }
};

// It stands in the graph between a gradient and all that it depends on, so no path can go round the refusal.
struct phasor_gradient : torch::autograd::Function<phasor_gradient> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, at::TensorList /*inputs*/,
                            const c10::OperatorHandle& op, c10::Stack* stack) {
    context->saved_data["name"] = op.operator_name().name;
    return call_below_autograd(op, *stack);
  }

  static std::vector<at::Tensor> backward(torch::autograd::AutogradContext* context,
                                          const std::vector<at::Tensor>& /*at_result*/) {
    C10_THROW_ERROR(NotImplementedError, context->saved_data["name"].toStringRef() +
                                             ": cannot differentiate twice, as the operator has no second derivative");
  }
};

class torch_autograd_kernel final : public c10::OperatorKernel {
 public:
  // Of the operator. Its backward operator has no parameters here.
  explicit torch_autograd_kernel(std::vector<torch_parameter> parameters = {}) : parameters_{std::move(parameters)} {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/, c10::Stack* stack) const {
    const bool is_backward = parameters_.empty();
    const auto arguments = torch_arguments(op, *stack);
    std::vector<at::Tensor> inputs;
    bool records = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].isTensor()) continue;
      const at::Tensor& t = inputs.emplace_back(arguments[i].toTensor());
      const std::string& name = op.schema().arguments()[i].name();
      TORCH_CHECK_TYPE(t.defined(), op.schema().name(), ": ", name, " must be a tensor, not None");
      TORCH_CHECK_NOT_IMPLEMENTED(!t._fw_grad(0).defined(), op.schema().name(), ": ", name,
                                  " has a tangent, but the operator has no forward-mode derivative");
      if (!at::GradMode::is_enabled() || !t.requires_grad()) continue;
      TORCH_CHECK_VALUE(is_backward || parameters_[i].has_gradient, op.schema().name(), ": ", name,
                        " requires a gradient, but the operator has none for it, so detach it");
      records = true;
    }
    if (!records) stack->emplace_back(call_below_autograd(op, *stack));
    else if (is_backward) stack->emplace_back(phasor_gradient::apply(at::TensorList{inputs}, op, stack));
    else stack->emplace_back(phasor_operator::apply(at::TensorList{inputs}, op, stack));
  }

 private:
  std::vector<torch_parameter> parameters_;
};

// As for PyTorch's own FFTs on the CPU, 16-bit tensors become float32.
inline void torch_autocast_kernel(const c10::OperatorHandle& op, c10::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard once{c10::autocast_dispatch_keyset};
  for (std::size_t i = stack->size() - op.schema().arguments().size(); i < stack->size(); ++i) {
    c10::IValue& argument = (*stack)[i];
    if (!argument.isTensor() || !argument.toTensor().defined()) continue;
    const at::ScalarType type = argument.toTensor().scalar_type();
    if (type == at::kHalf || type == at::kBFloat16) argument = argument.toTensor().to(at::kFloat);
    if (type == at::kComplexHalf) argument = argument.toTensor().to(at::kComplexFloat);
  }
  op.callBoxed(stack);
}

}  // namespace phasor::detail
