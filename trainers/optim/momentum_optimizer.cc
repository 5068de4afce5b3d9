#include "trainers/optim/momentum_optimizer.h"

#include <torch/torch.h>

#include <map>

#include "distributed/base/input_error.h"
#include "models/weights/state_dict.h"

namespace lockstep {

MomentumOptimizer::MomentumOptimizer(std::vector<ParameterGroup> groups, double momentum)
    : groups_(std::move(groups)), momentum_(momentum) {
  // PyTorch starts a buffer as the first gradient. Starting at zero gives the same.
  for (const ParameterGroup& group : groups_) {
    std::vector<at::Tensor>& buffers = buffers_.emplace_back();
    for (const at::Tensor& parameter : group.parameters) {
      buffers.push_back(parameter.requires_grad() ? at::zeros_like(parameter) : at::Tensor());
    }
  }
}

void MomentumOptimizer::Step(double rate, const at::Tensor& blocked) {
  const torch::NoGradGuard no_grad;
  for (size_t g = 0; g < groups_.size(); ++g) {
    const ParameterGroup& group = groups_[g];
    Tensors tensors;
    for (size_t i = 0; i < group.parameters.size(); ++i) {
      if (!group.parameters[i].grad().defined()) continue;
      tensors.parameters.push_back(group.parameters[i]);
      tensors.gradients.push_back(group.parameters[i].grad());
      tensors.buffers.push_back(buffers_[g][i]);
    }
    if (!tensors.parameters.empty()) StepGroup(group, tensors, rate * group.rate_scale, blocked);
  }
}

void MomentumOptimizer::Descend(const Tensors& tensors, double weight_decay, double rate,
                                const at::Tensor& blocked) const {
  at::_fused_sgd_(tensors.parameters, tensors.gradients,
                  momentum_ == 0 ? at::TensorList() : at::TensorList(tensors.buffers), weight_decay,
                  momentum_, rate, /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                  /*is_first_step=*/false, /*grad_scale=*/std::nullopt, /*found_inf=*/blocked);
}

Value MomentumOptimizer::State(double rate) const {
  Value::Dict state;
  Value::List groups;
  int64_t number = 0;
  for (size_t g = 0; g < groups_.size(); ++g) {
    Value::List numbers;
    for (const at::Tensor& buffer : buffers_[g]) {
      if (buffer.defined())
        state.emplace_back(number, Value::Dict{{"momentum_buffer", Store(buffer)}});
      numbers.emplace_back(number++);
    }
    Value::Dict settings = {{"lr", rate * groups_[g].rate_scale},
                            {"momentum", momentum_},
                            {"dampening", 0},
                            {"weight_decay", groups_[g].weight_decay},
                            {"nesterov", false}};
    std::ranges::move(OwnSettings(groups_[g]), std::back_inserter(settings));
    settings.emplace_back("params", std::move(numbers));
    groups.emplace_back(std::move(settings));
  }
  return Value::Dict{{"state", std::move(state)}, {"param_groups", std::move(groups)}};
}

void MomentumOptimizer::Load(const Value& state) {
  // Before PyTorch 1.6 the numbers were addresses, so only their position in a group counts.
  std::map<int64_t, const Value*> saved;
  for (const auto& [number, entry] : state.At("state").AsDict()) {
    const Value& buffer = entry.At("momentum_buffer");
    if (buffer.If<std::monostate>() == nullptr) saved[number.AsInt()] = &buffer;
  }
  const Value::List& groups = state.At("param_groups").AsList();
  if (groups.size() != groups_.size()) {
    throw InputError("its optimizer has ", groups.size(), " parameter groups, not ",
                     groups_.size());
  }
  for (size_t g = 0; g < groups.size(); ++g) {
    const Value::List& numbers = groups[g].At("params").AsList();
    if (numbers.size() != buffers_[g].size()) {
      throw InputError("its optimizer has ", numbers.size(), " parameters in group ", g, ", not ",
                       buffers_[g].size());
    }
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto found = saved.find(numbers[i].AsInt());
      if (found == saved.end() || !buffers_[g][i].defined()) continue;
      RestoreInto(buffers_[g][i], *found->second, absl::StrCat("momentum_buffer ", found->first));
    }
  }
}

}  // namespace lockstep
