#include "trainers/optim/optimizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/optimizer_step.h"
#include "testing/support/ranks.h"
#include "testing/support/tensors.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/lars.h"
#include "trainers/optim/sgd.h"

namespace lockstep {
namespace {

TEST(GroupedOptimizerTest, RankZeroAloneGetsTheStateWithVectorsExemptFromDecay) {
  RunOnRanks(2, [](ProcessGroup& group) {
    Sgd sgd(ExemptVectors({torch::ones({2, 2}), torch::ones({2}), torch::ones({3})}, 0.5), 0);
    const Value state = sgd.State(0.1, group);
    ASSERT_EQ(state.IsNone(), group.rank() != 0);
    if (state.IsNone()) return;
    const Value::List& groups = state.At("param_groups").AsList();
    EXPECT_EQ(groups.at(0).At("params").AsList().size(), 2);
    EXPECT_EQ(groups.at(0).At("weight_decay").AsNumber(), 0);
    EXPECT_EQ(groups.at(1).At("weight_decay").AsNumber(), 0.5);
  });
}

// Returns the weights after two steps of each optimizer.
at::Tensor AfterTwoSteps(at::ScalarType type, double weight_decay, const at::Tensor& scale) {
  std::vector<at::Tensor> weights(5);
  for (at::Tensor& weight : weights) weight = torch::tensor({1.0, -2.0}, type).requires_grad_();
  const auto group = [&](int i) {
    return std::vector<ParameterGroup>{{{weights[i]}, weight_decay}};
  };
  Sgd sgd(group(0), 0.9);
  Lars eman(group(1), 0.9, Lars::Form::kEman), paper(group(2), 0.9, Lars::Form::kPaper);
  AdamW adamw(group(3), 1), adam(group(4), 1, AdamW::Form::kAdam);
  OptimizerStep step = StepAt(0.5);
  step.decay_scale = scale;
  step.gradient_divisor = torch::full({}, 2, type);
  for (int i = 0; i < 2; ++i) {
    for (const at::Tensor& weight : weights)
      weight.mutable_grad() = torch::tensor({3.0, 1.0}, type);
    for (Optimizer* each : std::vector<Optimizer*>{&sgd, &eman, &paper, &adamw, &adam})
      each->Step(step);
  }
  return at::stack(weights);
}

TEST(GroupedOptimizerTest, AScheduledDecayEqualsTheSameConstantOne) {
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    EXPECT_TRUE(Close(AfterTwoSteps(type, 0.1, at::scalar_tensor(4, at::kDouble)),
                      AfterTwoSteps(type, 0.4, {}), 1e-6));
  }
}

}  // namespace

}  // namespace lockstep
