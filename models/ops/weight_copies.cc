#include "models/ops/weight_copies.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include <algorithm>

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

thread_local WeightCopies* in_use = nullptr;

// It stands for the cast and the concatenation, whose result is already there.
struct AlreadyCast : torch::autograd::Function<AlreadyCast> {
  struct Result {
    at::Tensor whole;
  };

  static at::Tensor forward(AutogradContext* context, at::TensorList parameters,
                            const Result& result) {
    std::vector<int64_t> rows;
    for (const at::Tensor& parameter : parameters) rows.push_back(parameter.size(0));
    context->saved_data["rows"] = rows;
    return result.whole.variable_data();
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    variable_list parts = gradients[0]
                              .to(at::kFloat, false, false, at::MemoryFormat::Contiguous)
                              .split_with_sizes(context->saved_data["rows"].toIntVector());
    parts.emplace_back();
    return parts;
  }
};

}  // namespace

at::Tensor ProductOperand(at::TensorList parameters) {
  if (!parameters[0].defined()) return {};
  if (in_use != nullptr) return in_use->Get(parameters);
  return parameters.size() == 1 ? parameters[0] : at::cat(parameters);
}

WeightCopies::Use::Use(WeightCopies& copies) { in_use = &copies; }

WeightCopies::Use::~Use() {
  for (auto& [key, operand] : in_use->operands_) operand.differentiable.reset();
  in_use = nullptr;
}

at::Tensor WeightCopies::CopyOf(const at::Tensor& parameter) const {
  const auto found = first_copies_.find(parameter.unsafeGetTensorImpl());
  return found == first_copies_.end() ? at::Tensor() : found->second;
}

void WeightCopies::NoteUpdate(bool wrote_copies) {
  for (auto& [key, operand] : operands_) {
    for (Part& part : operand.parts) {
      if (wrote_copies ? !CopyOf(part.parameter).is_same(part.copy)
                       : part.parameter.requires_grad())
        part.version = kOutdated;
    }
  }
}

at::Tensor WeightCopies::Get(at::TensorList parameters) {
  std::vector<const void*> key;
  for (const at::Tensor& parameter : parameters) key.push_back(parameter.unsafeGetTensorImpl());
  Operand& operand = operands_[key];
  if (!operand.whole.defined()) {
    std::vector<int64_t> shape = parameters[0].sizes().vec();
    shape[0] *= std::ssize(parameters);
    operand.whole = parameters[0].new_empty(shape, type_);
    for (const at::Tensor& copy : operand.whole.chunk(std::ssize(parameters))) {
      const at::Tensor& parameter = parameters[operand.parts.size()];
      operand.parts.push_back({parameter, copy});
      first_copies_.try_emplace(parameter.unsafeGetTensorImpl(), copy);
    }
  }
  if (std::ranges::any_of(operand.parts, [](const Part& part) {
        return part.version != part.parameter._version();
      }))
    RefreshOutdated();
  if (!at::GradMode::is_enabled()) return operand.whole;
  if (!operand.differentiable.defined())
    operand.differentiable = AlreadyCast::apply(parameters, AlreadyCast::Result{operand.whole});
  return operand.differentiable;
}

void WeightCopies::RefreshOutdated() {
  std::vector<at::Tensor> copies, parameters;
  for (auto& [key, operand] : operands_) {
    for (Part& part : operand.parts) {
      if (std::exchange(part.version, part.parameter._version()) == part.parameter._version())
        continue;
      copies.push_back(part.copy);
      parameters.push_back(part.parameter);
    }
  }
  const at::NoGradGuard no_grad;
  at::_foreach_copy_(copies, parameters);
}

}  // namespace lockstep
