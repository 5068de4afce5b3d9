#include "trainers/optim/sgd.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"

namespace lockstep {

void Sgd::StepGroup(const ParameterGroup& group, const Tensors& tensors,
                    const OptimizerStep& step) {
  const bool scheduled = step.decay_scale.defined();  // The kernel takes only a constant decay.
  if (scheduled) AddDecay(group, tensors, step);
  at::_fused_sgd_(tensors.parameters, tensors.gradients,
                  momentum_ == 0 ? at::TensorList() : at::TensorList(tensors.buffers[0]),
                  scheduled ? 0 : group.weight_decay, momentum_, step.lr, /*dampening=*/0,
                  /*nesterov=*/false,
                  /*maximize=*/false,
                  /*is_first_step=*/false, /*grad_scale=*/std::nullopt, /*found_inf=*/step.blocked);
}

Value::Dict Sgd::Settings(const ParameterGroup& /*group*/) const {
  return {{"momentum", momentum_}, {"dampening", 0},     {"nesterov", false},
          {"maximize", false},     {"foreach", Value()}, {"differentiable", false},
          {"fused", Value()}};
}

LrSweep::LrSweep(const std::vector<ParameterGroup>& models, double momentum) {
  for (const ParameterGroup& model : models) optimizers_.emplace_back(std::vector{model}, momentum);
}

void LrSweep::Step(const OptimizerStep& step) {
  for (Sgd& optimizer : optimizers_) optimizer.Step(step);
}

void LrSweep::Shard(Collectives& collectives) {
  for (Sgd& optimizer : optimizers_) optimizer.Shard(collectives);
}

std::vector<std::vector<at::Tensor>> LrSweep::StateTensors() {
  std::vector<std::vector<at::Tensor>> kinds;
  for (Sgd& optimizer : optimizers_)
    std::ranges::move(optimizer.StateTensors(), std::back_inserter(kinds));
  return kinds;
}

// The models are alike.
int64_t LrSweep::StateBytes() const {
  return optimizers_.at(0).StateBytes() * std::ssize(optimizers_);
}
int64_t LrSweep::HeldBytes() { return optimizers_.at(0).HeldBytes() * std::ssize(optimizers_); }

Value LrSweep::State(double lr, Collectives& collectives) {
  Value::List states;
  for (Sgd& optimizer : optimizers_) states.push_back(optimizer.State(lr, collectives));
  return collectives.rank() == 0 ? states : Value();
}

void LrSweep::Load(const Value& state) {
  const Value::List& states = state.AsList();
  if (states.size() != optimizers_.size()) {
    throw InputError("it has ", states.size(), " optimizers, not ", optimizers_.size());
  }
  for (size_t i = 0; i < states.size(); ++i) optimizers_[i].Load(states[i]);
}

}  // namespace lockstep
