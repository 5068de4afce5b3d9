#include "trainers/optim/adamw.h"

#include <torch/torch.h>

namespace lockstep {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;

}  // namespace

AdamW::AdamW(std::vector<ParameterGroup> groups, double epsilon, double max_norm)
    : GroupedOptimizer(std::move(groups), {"exp_avg", "exp_avg_sq"}),
      epsilon_(epsilon),
      max_norm_(max_norm) {}

void AdamW::Step(double rate, const at::Tensor& blocked) {
  ++steps_;  // Also if it is blocked, since the run then ends.
  if (const std::vector<at::Tensor> gradients = Gradients(); max_norm_ > 0 && !gradients.empty()) {
    const at::Tensor norm = at::stack(at::_foreach_norm(gradients)).norm();
    at::_foreach_mul_(gradients, (max_norm_ / (norm + 1e-6)).clamp_max_(1));
  }
  GroupedOptimizer::Step(rate, blocked);
}

void AdamW::StepGroup(const ParameterGroup& group, const Tensors& tensors, double rate,
                      const at::Tensor& blocked) {
  const std::vector<at::Tensor> steps(tensors.parameters.size(), at::full_like(blocked, steps_));
  at::_fused_adamw_(
      tensors.parameters, tensors.gradients, tensors.buffers[0], tensors.buffers[1], {}, steps,
      rate, kBeta1, kBeta2, /*weight_decay=*/0, epsilon_ / std::sqrt(1 - std::pow(kBeta2, steps_)),
      /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/std::nullopt, /*found_inf=*/blocked);
  if (group.weight_decay == 0) return;
  const at::Tensor active = 1 - blocked.to(tensors.parameters[0].dtype());
  at::_foreach_mul_(tensors.parameters, 1 - active * (rate * group.weight_decay));
}

void AdamW::Load(const Value& state) {
  GroupedOptimizer::Load(state);
  for (const auto& entry : state.At("state").AsDict()) {
    steps_ = static_cast<int64_t>(std::clamp(entry.second.At("step").AsNumber(), 0.0, 1e15));
  }
}

Value::Dict AdamW::Settings(const ParameterGroup& /*group*/) const {
  return {{"betas", Value::List{kBeta1, kBeta2}}, {"eps", epsilon_}, {"correct_bias", true}};
}

}  // namespace lockstep
