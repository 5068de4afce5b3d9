#ifndef LOCKSTEP_TRAINERS_OPTIM_SGD_H_
#define LOCKSTEP_TRAINERS_OPTIM_SGD_H_

#include "trainers/optim/momentum_optimizer.h"

namespace lockstep {

// torch.optim.SGD with momentum and weight decay.
class Sgd final : public MomentumOptimizer {
 public:
  using MomentumOptimizer::MomentumOptimizer;

 private:
  void StepGroup(const ParameterGroup& group, const Tensors& tensors, double rate,
                 const at::Tensor& blocked) override;
  Value::Dict OwnSettings(const ParameterGroup& group) const override;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_SGD_H_
