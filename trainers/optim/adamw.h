#ifndef LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_
#define LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_

#include <vector>

#include "trainers/optim/optimizer.h"

namespace lockstep {

// Adam, with betas of 0.9 and 0.999, and one of three kinds of weight decay.
class AdamW final : public GroupedOptimizer {
 public:
  enum class Form {
    kTransformers,  // Its old AdamW: epsilon comes before the bias correction, and the decay last.
    kAdam,          // torch.optim.Adam, whose decay joins the gradient.
    kTorch          // torch.optim.AdamW.
  };

  AdamW(std::vector<ParameterGroup> groups, double epsilon, Form form = Form::kTransformers);

  void Step(const OptimizerStep& step) override;
  bool clears_gradients() const override { return on_cpu_; }
  void Load(const Value& state) override;

 private:
  void StepGroup(const ParameterGroup& group, const Tensors& tensors,
                 const OptimizerStep& step) override;
  void StepGroupOnCpu(const ParameterGroup& group, const Tensors& tensors,
                      const OptimizerStep& step);
  Value::Dict Settings(const ParameterGroup& group) const override;
  Value::Dict SharedState() const override { return {{"step", steps_.item<int64_t>()}}; }

  double epsilon_;
  Form form_;
  bool on_cpu_;         // The parameters are float32 on the CPU, so Lockstep's own kernels apply.
  at::Tensor divisor_;  // This step's gradient divisor, if the kernel applies it on the way.
  at::Tensor steps_;    // It is on the device, since a blocked step does not count.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_
