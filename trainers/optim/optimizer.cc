#include "trainers/optim/optimizer.h"

#include <torch/types.h>
#include <torch/utils.h>

#include <map>

#include "distributed/base/input_error.h"
#include "models/weights/state_dict.h"

namespace lockstep {

std::vector<ParameterGroup> ExemptVectors(const std::vector<at::Tensor>& parameters,
                                          double weight_decay) {
  std::vector<ParameterGroup> groups = {{.lars_exclude = true}, {.weight_decay = weight_decay}};
  for (const at::Tensor& each : parameters)
    groups[each.dim() == 1 ? 0 : 1].parameters.push_back(each);
  return groups;
}

GroupedOptimizer::GroupedOptimizer(std::vector<ParameterGroup> groups,
                                   std::vector<std::string> buffer_names)
    : groups_(std::move(groups)), buffer_names_(std::move(buffer_names)) {
  for (const ParameterGroup& group : groups_) {
    auto& of_group = buffers_.emplace_back();
    for (const at::Tensor& parameter : group.parameters) {
      for (at::Tensor& buffer :
           of_group.emplace_back(parameter.requires_grad() ? buffer_names_.size() : 0)) {
        buffer = at::zeros_like(parameter);
      }
    }
  }
}

void GroupedOptimizer::AddDecay(const ParameterGroup& group, const Tensors& tensors,
                                const OptimizerStep& step) {
  const at::Tensor& scale = step.decay_scale;
  at::_foreach_add_(
      tensors.gradients,
      scale.defined() ? at::_foreach_mul(tensors.parameters, scale) : tensors.parameters,
      group.weight_decay);
}

void GroupedOptimizer::Delay(const std::vector<at::Tensor>& parameters, int64_t updates) {
  for (const at::Tensor& parameter : parameters) delays_[parameter.unsafeGetTensorImpl()] = updates;
}

int64_t GroupedOptimizer::DelayOf(const at::Tensor& parameter) const {
  const auto found = delays_.find(parameter.unsafeGetTensorImpl());
  return found == delays_.end() ? 0 : found->second;
}

void GroupedOptimizer::Step(const OptimizerStep& step) {
  const torch::NoGradGuard no_grad;
  for (size_t g = 0; g < groups_.size(); ++g) {
    const ParameterGroup& group = groups_[g];
    std::map<int64_t, Tensors> by_delay;
    for (size_t i = 0; i < group.parameters.size(); ++i) {
      if (!group.parameters[i].grad().defined()) continue;
      Tensors& tensors = by_delay[DelayOf(group.parameters[i])];
      tensors.parameters.push_back(group.parameters[i]);
      tensors.gradients.push_back(group.parameters[i].grad());
      tensors.buffers.resize(buffer_names_.size());
      for (size_t b = 0; b < buffer_names_.size(); ++b)
        tensors.buffers[b].push_back(buffers_[g][i][b]);
    }
    for (auto& [delay, tensors] : by_delay) {
      tensors.delay = delay;
      if (step.number < delay) {
        if (clears_gradients()) at::_foreach_zero_(tensors.gradients);
        continue;
      }
      if (step.gradient_divisor.defined())
        at::_foreach_mul_(tensors.gradients, step.gradient_divisor.reciprocal());
      StepGroup(group, tensors,
                {group.lr_scale == 1 ? step.lr : step.lr * group.lr_scale, step.blocked,
                 step.decay_scale});
    }
  }
}

Value GroupedOptimizer::State(double lr, Collectives& collectives) const {
  if (collectives.rank() != 0) return {};
  std::map<int64_t, Value::Dict> shared;  // Each is read from the device once.
  Value::Dict state;
  Value::List groups;
  int64_t number = 0;
  for (size_t g = 0; g < groups_.size(); ++g) {
    Value::List numbers;
    for (size_t i = 0; i < buffers_[g].size(); ++i) {
      const std::vector<at::Tensor>& buffers = buffers_[g][i];
      const int64_t delay = DelayOf(groups_[g].parameters[i]);
      if (!shared.contains(delay)) shared[delay] = SharedState(delay);
      Value::Dict entry = shared[delay];
      for (size_t b = 0; b < buffers.size(); ++b)
        entry.emplace_back(buffer_names_[b], Store(buffers[b]));
      if (!buffers.empty()) state.emplace_back(number, std::move(entry));
      numbers.emplace_back(number++);
    }
    Value::Dict settings = {{"lr", lr * groups_[g].lr_scale},
                            {"weight_decay", groups_[g].weight_decay}};
    std::ranges::move(Settings(groups_[g]), std::back_inserter(settings));
    settings.emplace_back("params", std::move(numbers));
    groups.emplace_back(std::move(settings));
  }
  return Value::Dict{{"state", std::move(state)}, {"param_groups", std::move(groups)}};
}

int64_t GroupedOptimizer::StateBytes() const {
  int64_t bytes = 0;
  for (const auto& group : buffers_) {
    for (const std::vector<at::Tensor>& buffers : group) {
      for (const at::Tensor& buffer : buffers) bytes += static_cast<int64_t>(buffer.nbytes());
    }
  }
  return bytes;
}

void GroupedOptimizer::Load(const Value& state) {
  // Before PyTorch 1.6 the numbers were addresses, so only their position in a group counts.
  std::map<int64_t, const Value*> saved;
  for (const auto& [number, entry] : state.At("state").AsDict()) saved[number.AsInt()] = &entry;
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
      if (found != saved.end()) LoadSharedState(DelayOf(groups_[g].parameters[i]), *found->second);
      for (size_t b = 0; found != saved.end() && b < buffers_[g][i].size(); ++b) {
        const Value& buffer = found->second->At(buffer_names_[b]);
        if (!buffer.IsNone())
          RestoreInto(buffers_[g][i][b], buffer, absl::StrCat(buffer_names_[b], " ", found->first));
      }
    }
  }
}

}  // namespace lockstep
