#include "trainers/optim/sgd.h"

namespace lockstep {

void Sgd::StepGroup(const ParameterGroup& group, const Tensors& tensors, double rate,
                    const at::Tensor& blocked) {
  Descend(tensors, group.weight_decay, rate, blocked);
}

Value::Dict Sgd::OwnSettings(const ParameterGroup& /*group*/) const {
  return {{"maximize", false}, {"foreach", Value()}, {"differentiable", false}, {"fused", Value()}};
}

}  // namespace lockstep
