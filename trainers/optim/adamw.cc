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
      max_norm_(max_norm),
      steps_(at::zeros({}, at::kDouble)) {}

void AdamW::Step(double rate, const at::Tensor& blocked) {
  steps_ = steps_.to(blocked.device()) + (1 - blocked);
  if (const std::vector<at::Tensor> gradients = Gradients(); max_norm_ > 0 && !gradients.empty()) {
    const at::Tensor norm = at::stack(at::_foreach_norm(gradients)).norm();
    at::_foreach_mul_(gradients, (max_norm_ / (norm + 1e-6)).clamp_max_(1));
  }
  GroupedOptimizer::Step(rate, blocked);
}

void AdamW::StepGroup(const ParameterGroup& group, const Tensors& tensors, double rate,
                      const at::Tensor& blocked) {
  // The kernel's own bias correction would come before epsilon. A step count at which it is 1
  // turns it off, and ours goes into the rate.
  const std::vector<at::Tensor> steps(tensors.parameters.size(), at::full_like(blocked, 1e9));
  const at::Tensor corrected =
      rate * (1 - at::pow(kBeta2, steps_)).sqrt_() / (1 - at::pow(kBeta1, steps_));
  at::_fused_adamw_(tensors.parameters, tensors.gradients, tensors.buffers[0], tensors.buffers[1],
                    {}, steps, corrected.is_cpu() ? corrected : corrected.to(at::kFloat), kBeta1,
                    kBeta2, /*weight_decay=*/0, epsilon_,
                    /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/std::nullopt,
                    /*found_inf=*/blocked);
  if (group.weight_decay == 0) return;
  const at::Tensor active = 1 - blocked.to(tensors.parameters[0].dtype());
  at::_foreach_mul_(tensors.parameters, 1 - active * (rate * group.weight_decay));
}

void AdamW::Load(const Value& state) {
  GroupedOptimizer::Load(state);
  for (const auto& entry : state.At("state").AsDict()) {
    steps_.fill_(std::clamp(entry.second.At("step").AsNumber(), 0.0, 1e15));
  }
}

Value::Dict AdamW::Settings(const ParameterGroup& /*group*/) const {
  return {{"betas", Value::List{kBeta1, kBeta2}}, {"eps", epsilon_}, {"correct_bias", true}};
}

}  // namespace lockstep
