#ifndef LOCKSTEP_TRAINERS_OPTIM_MOMENTUM_OPTIMIZER_H_
#define LOCKSTEP_TRAINERS_OPTIM_MOMENTUM_OPTIMIZER_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/weights/value.h"
#include "trainers/optim/optimizer.h"

namespace lockstep {

struct ParameterGroup {
  // May include frozen parameters. They count in the numbering of the saved state.
  std::vector<at::Tensor> parameters;
  double weight_decay = 0;
  double rate_scale = 1;
  bool lars_exclude = false;
};

// What SGD and LARS share: a momentum buffer for each trained parameter, and its saved form.
class MomentumOptimizer : public Optimizer {
 public:
  // The parameters must already be on their device.
  MomentumOptimizer(std::vector<ParameterGroup> groups, double momentum);

  void Step(double rate, const at::Tensor& blocked) final;
  Value State(double rate) const final;
  void Load(const Value& state) final;

 protected:
  // The parameters of one group that have a gradient.
  struct Tensors {
    std::vector<at::Tensor> parameters;
    std::vector<at::Tensor> gradients;
    std::vector<at::Tensor> buffers;
  };

  virtual void StepGroup(const ParameterGroup& group, const Tensors& tensors, double rate,
                         const at::Tensor& blocked) = 0;

  // What the PyTorch optimizer keeps in a group besides the settings that both have.
  virtual Value::Dict OwnSettings(const ParameterGroup& group) const = 0;

  // buffer = momentum * buffer + gradient + weight_decay * parameter; parameter -= rate * buffer.
  // One fused pass.
  void Descend(const Tensors& tensors, double weight_decay, double rate,
               const at::Tensor& blocked) const;

 private:
  std::vector<ParameterGroup> groups_;
  std::vector<std::vector<at::Tensor>> buffers_;  // Undefined for frozen parameters.
  double momentum_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_MOMENTUM_OPTIMIZER_H_
