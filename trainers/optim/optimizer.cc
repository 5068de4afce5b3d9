#include "trainers/optim/optimizer.h"

#include <torch/types.h>
#include <torch/utils.h>

#include <map>
#include <set>

#include "distributed/base/input_error.h"
#include "models/ssl/momentum.h"
#include "models/weights/state_dict.h"
#include "trainers/optim/clip.h"

namespace lockstep {
namespace {

int64_t BytesOf(at::TensorList tensors) {
  int64_t bytes = 0;
  for (const at::Tensor& tensor : tensors) bytes += static_cast<int64_t>(tensor.nbytes());
  return bytes;
}

}  // namespace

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
    for (const at::Tensor& parameter : group.parameters) {
      if (!parameter.requires_grad()) continue;
      numbers_[parameter.unsafeGetTensorImpl()] = trained_.size();
      trained_.push_back(parameter);
    }
  }
}

void GroupedOptimizer::Shard(Collectives& collectives) {
  TORCH_CHECK(buffers_.empty(), "an optimizer cannot be sharded once it has state");
  shards_.emplace(trained_, collectives);
}

std::vector<std::vector<at::Tensor>>& GroupedOptimizer::buffers() {
  while (buffers_.size() < buffer_names_.size()) {
    std::vector<at::Tensor>& of_name = buffers_.emplace_back();
    for (size_t i = 0; i < trained_.size(); ++i)
      of_name.push_back(at::zeros_like(PartOf(i, trained_[i])));
  }
  return buffers_;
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

int64_t GroupedOptimizer::PhaseOf(int64_t number) const {
  return std::ranges::count_if(delays_, [&](const auto& entry) { return number >= entry.second; });
}

void GroupedOptimizer::KeepAverages(const std::vector<at::Tensor>& parameters,
                                    const std::vector<at::Tensor>& averages) {
  averaged_ = parameters;
  for (size_t i = 0; i < parameters.size(); ++i)
    averages_[parameters[i].unsafeGetTensorImpl()] = averages.at(i);
}

std::map<int64_t, GroupedOptimizer::Tensors> GroupedOptimizer::TensorsOf(
    const ParameterGroup& group, const WeightCopies* copies) {
  const auto copy_of = [&](const at::Tensor& tensor) {
    return copies != nullptr && !shards_ ? copies->CopyOf(tensor) : at::Tensor();
  };
  std::map<int64_t, Tensors> by_delay;
  for (const at::Tensor& parameter : group.parameters) {
    if (!parameter.grad().defined()) continue;
    const size_t number = numbers_.at(parameter.unsafeGetTensorImpl());
    Tensors& tensors = by_delay[DelayOf(parameter)];
    tensors.delay = DelayOf(parameter);
    tensors.whole_parameters.push_back(parameter);
    tensors.whole_gradients.push_back(parameter.grad());
    tensors.parameters.push_back(PartOf(number, parameter));
    tensors.gradients.push_back(PartOf(number, parameter.grad()));
    tensors.buffers.resize(buffer_names_.size());
    for (size_t b = 0; b < buffer_names_.size(); ++b)
      tensors.buffers[b].push_back(buffers()[b][number]);
    if (!is_one_pass()) continue;
    const auto average = averages_.find(parameter.unsafeGetTensorImpl());
    tensors.copies.push_back(copy_of(parameter));
    tensors.averages.push_back(average != averages_.end() && !shards_ ? average->second
                                                                      : at::Tensor());
    tensors.average_copies.push_back(copy_of(tensors.averages.back()));
  }
  return by_delay;
}

void GroupedOptimizer::Step(const OptimizerStep& step) {
  const torch::NoGradGuard no_grad;
  // A rank that updates only pieces cannot write whole copies or averages on the way.
  const bool writes_all = is_one_pass() && !shards_;
  std::set<const void*> moved;
  for (const ParameterGroup& group : groups_) {
    OptimizerStep scaled = step;
    for (const auto& [delay, tensors] : TensorsOf(group, step.copies)) {
      if (step.number >= delay) {
        if (step.max_tensor_norm > 0 && !is_one_pass())
          ClipEach(tensors.whole_gradients, step.max_tensor_norm, step.own_scale_kernel);
        if (step.gradient_divisor.defined() && !is_one_pass())
          at::_foreach_mul_(tensors.whole_gradients, step.gradient_divisor.reciprocal());
        if (group.lr_scale != 1) scaled.lr = step.lr * group.lr_scale;
        StepGroup(group, tensors, scaled);
        for (const at::Tensor& average : tensors.averages)
          moved.insert(average.unsafeGetTensorImpl());
      }
      if (clears_gradients() && (step.number < delay || shards_))
        at::_foreach_zero_(tensors.whole_gradients);
    }
  }
  if (shards_) shards_->ExchangeParameters();
  std::vector<at::Tensor> averages, values;
  for (const at::Tensor& parameter : averaged_) {
    const at::Tensor& average = averages_.at(parameter.unsafeGetTensorImpl());
    if (moved.contains(average.unsafeGetTensorImpl())) continue;
    averages.push_back(average);
    values.push_back(parameter);
  }
  if (!averages.empty()) MoveAverages(averages, values, step.momentum);
  if (step.copies != nullptr) step.copies->NoteUpdate(writes_all);
}

Value GroupedOptimizer::State(double lr, Collectives& collectives) {
  std::vector<std::vector<StoredTensor>> stored;  // [name][trained parameter]
  for (const std::vector<at::Tensor>& held : buffers()) {
    if (!shards_ && collectives.rank() != 0) break;
    std::ranges::transform(shards_ ? shards_->GatherState(held) : held,
                           std::back_inserter(stored.emplace_back()), Store);
  }
  if (collectives.rank() != 0) return {};
  std::map<int64_t, Value::Dict> shared;  // Each is read from the device once.
  Value::Dict state;
  Value::List groups;
  int64_t number = 0;
  for (const ParameterGroup& group : groups_) {
    Value::List numbers;
    for (const at::Tensor& parameter : group.parameters) {
      if (const auto trained = numbers_.find(parameter.unsafeGetTensorImpl());
          trained != numbers_.end()) {
        const int64_t delay = DelayOf(parameter);
        if (!shared.contains(delay)) shared[delay] = SharedState(delay);
        Value::Dict entry = shared[delay];
        for (size_t b = 0; b < stored.size(); ++b)
          entry.emplace_back(buffer_names_[b], stored[b][trained->second]);
        state.emplace_back(number, std::move(entry));
      }
      numbers.emplace_back(number++);
    }
    Value::Dict settings = {{"lr", lr * group.lr_scale}, {"weight_decay", group.weight_decay}};
    std::ranges::move(Settings(group), std::back_inserter(settings));
    settings.emplace_back("params", std::move(numbers));
    groups.emplace_back(std::move(settings));
  }
  return Value::Dict{{"state", std::move(state)}, {"param_groups", std::move(groups)}};
}

int64_t GroupedOptimizer::StateBytes() const {
  return BytesOf(trained_) * std::ssize(buffer_names_);
}

int64_t GroupedOptimizer::HeldBytes() { return BytesOf(buffers()[0]) * std::ssize(buffer_names_); }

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
    if (numbers.size() != groups_[g].parameters.size()) {
      throw InputError("its optimizer has ", numbers.size(), " parameters in group ", g, ", not ",
                       groups_[g].parameters.size());
    }
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto found = saved.find(numbers[i].AsInt());
      if (found == saved.end()) continue;
      const at::Tensor& parameter = groups_[g].parameters[i];
      LoadSharedState(DelayOf(parameter), *found->second);
      const auto trained = numbers_.find(parameter.unsafeGetTensorImpl());
      for (size_t b = 0; trained != numbers_.end() && b < buffer_names_.size(); ++b) {
        const Value& buffer = found->second->At(buffer_names_[b]);
        if (buffer.IsNone()) continue;
        const at::Tensor& held = buffers()[b][trained->second];
        const at::Tensor whole = shards_ ? at::empty_like(parameter, at::device(at::kCPU)) : held;
        RestoreInto(whole, buffer, absl::StrCat(buffer_names_[b], " ", found->first));
        if (shards_) held.copy_(PartOf(trained->second, whole));
      }
    }
  }
}

}  // namespace lockstep
