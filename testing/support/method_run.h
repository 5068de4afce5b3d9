#ifndef LOCKSTEP_TESTING_SUPPORT_METHOD_RUN_H_
#define LOCKSTEP_TESTING_SUPPORT_METHOD_RUN_H_

#include <torch/types.h>
#include <torch/utils.h>

#include "models/vision/families.h"
#include "testing/support/lone_rank.h"
#include "testing/support/optimizer_step.h"
#include "trainers/vision/image_method.h"

namespace lockstep {

inline const Architecture* TinyArchitecture() { return &FindArchitecture("resnet8_cifar"); }

// Two epochs of two steps, with batches of four, at a constant learning rate of 0.1.
inline MethodContext TinyContext() {
  return {.collectives = LoneRank(),
          .architecture = *TinyArchitecture(),
          .schedule = {.base = 0.1, .epochs = 2},
          .global_batch_size = 4,
          .steps_per_epoch = 2,
          .train_size = 8};
}

// Drives a method on one batch of noise, with no command line, rank or data set.
struct MethodRun {
  explicit MethodRun(const MethodSpec& spec, MethodContext context = TinyContext()) {
    if (spec.architecture != nullptr) context.architecture = *spec.architecture;
    torch::manual_seed(0);
    method = spec.make(context);
    optimizer = method->MakeOptimizer();
    for (size_t i = 0; i < spec.views.size(); ++i)
      inputs.views.push_back(torch::randint(256, {4, 8, 8, 3}, at::kByte));
  }

  Loss Update(int64_t step) {
    const auto [lr, momentum, decay_scale] = method->Schedule(step);
    OptimizerStep update = StepAt(lr);
    update.number = step;
    const StepValues values{update.lr, at::scalar_tensor(momentum.value_or(0), at::kDouble)};
    update.momentum = values.momentum;
    inputs.indices = method->Indices(step, inputs.global_size);
    method->model().zero_grad();
    Loss loss = method->Forward(inputs, values);
    loss.value.backward();
    optimizer->Step(update);
    method->AfterUpdate(values);
    return loss;
  }

  at::Tensor Copy(const std::string& parameter) const {
    return method->model().named_parameters()[parameter].detach().clone();
  }

  std::shared_ptr<ImageMethod> method;
  std::shared_ptr<Optimizer> optimizer;
  Inputs inputs{.global_size = 4, .labels = torch::tensor({0, 1, 2, 0})};
};

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_METHOD_RUN_H_
