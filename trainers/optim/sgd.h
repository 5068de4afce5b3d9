#ifndef LOCKSTEP_TRAINERS_OPTIM_SGD_H_
#define LOCKSTEP_TRAINERS_OPTIM_SGD_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "trainers/optim/optimizer.h"

namespace lockstep {

// torch.optim.SGD with momentum and weight decay, as one fused pass over each parameter. PyTorch
// starts a buffer as the first gradient, and starting at zero gives the same.
class Sgd : public GroupedOptimizer {
 public:
  Sgd(std::vector<ParameterGroup> groups, double momentum,
      const char* buffer_name = "momentum_buffer")
      : GroupedOptimizer(std::move(groups), {buffer_name}), momentum_(momentum) {}

 protected:
  void StepGroup(const ParameterGroup& group, const Tensors& tensors,
                 const OptimizerStep& step) override;
  Value::Dict Settings(const ParameterGroup& group) const override;

 private:
  double momentum_;
};

// An SGD optimizer for each of several models that train side by side, at learning rates in fixed
// ratios. Its state is the list of theirs.
class LrSweep final : public Optimizer {
 public:
  // One group for each model.
  LrSweep(const std::vector<ParameterGroup>& models, double momentum);

  void Step(const OptimizerStep& step) override;
  void Shard(Collectives& collectives) override;
  Value State(double lr, Collectives& collectives) override;
  std::vector<std::vector<at::Tensor>> StateTensors() override;
  int64_t StateBytes() const override;
  int64_t HeldBytes() override;
  void Load(const Value& state) override;

 private:
  std::vector<Sgd> optimizers_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_SGD_H_
