#ifndef LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_
#define LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_

#include <map>
#include <set>
#include <vector>

#include "models/ops/plain/adamw_form.h"
#include "trainers/optim/optimizer.h"

namespace lockstep {

// Adam, with betas of 0.9 and 0.999, and one of three kinds of weight decay.
class AdamW final : public GroupedOptimizer {
 public:
  using Form = AdamWForm;

  AdamW(std::vector<ParameterGroup> groups, double epsilon, Form form = Form::kTransformers);

  void Step(const OptimizerStep& step) override;
  std::vector<std::vector<at::Tensor>> StateTensors() override;
  bool clears_gradients() const override { return on_cpu_; }
  void ChooseKernel(const TakesOurs& takes_ours) override;

 private:
  bool is_one_pass() const override { return own_gpu_kernel_; }
  void StepGroup(const ParameterGroup& group, const Tensors& tensors,
                 const OptimizerStep& step) override;
  void StepGroupOnCpu(const ParameterGroup& group, const Tensors& tensors,
                      const OptimizerStep& step);
  Value::Dict Settings(const ParameterGroup& group) const override;
  Value::Dict SharedState(int64_t delay) const override;
  void LoadSharedState(int64_t delay, const Value& entry) override;

  double epsilon_;
  Form form_;
  bool on_cpu_;  // The parameters are float32 on the CPU, so Lockstep's own kernels apply.
  bool own_gpu_kernel_ = false;
  at::Tensor divisor_;  // This step's gradient divisor, if the kernel applies it on the way.
  // The counts of steps, by delay. They are on the device, since a blocked step does not count.
  std::map<int64_t, at::Tensor> steps_;
  std::set<int64_t> counted_;  // The delays whose count includes this step.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_ADAMW_H_
