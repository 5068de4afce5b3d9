#ifndef LOCKSTEP_TRAINERS_OPTIM_LARS_H_
#define LOCKSTEP_TRAINERS_OPTIM_LARS_H_

#include <vector>

#include "trainers/optim/sgd.h"

namespace lockstep {

// Layer-wise adaptive rate scaling (You et al., 2017): SGD in which each tensor's update u = g +
// wd * w is scaled by a trust ratio. The ratio is 1 in a group with lars_exclude, and wherever a
// norm of zero would make it 0 or undefined.
class Lars final : public Sgd {
 public:
  enum class Form {
    kEman,   // eta * |w| / (|g| + wd * |w|), and the learning rate goes into the momentum buffer.
    kPaper,  // eta * |w| / |u|, and the learning rate is applied to the buffer, as the BYOL authors
             // do.
    kMocoV3,  // As kPaper, but vectors get no ratio and no decay in any group. DINO's is the same.
  };

  Lars(std::vector<ParameterGroup> groups, double momentum, Form form)
      : Sgd(std::move(groups), momentum, form == Form::kMocoV3 ? "mu" : "momentum_buffer"),
        form_(form) {}

  bool ScalesEachTensor(bool /*clips_each*/) const override { return true; }

 private:
  // Overwrites the gradients.
  void StepGroup(const ParameterGroup& group, const Tensors& tensors,
                 const OptimizerStep& step) override;
  void StepAlike(const ParameterGroup& group, const Tensors& tensors, const OptimizerStep& step);
  Value::Dict Settings(const ParameterGroup& group) const override;

  Form form_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_LARS_H_
