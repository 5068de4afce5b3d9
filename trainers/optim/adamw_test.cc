#include "trainers/optim/adamw.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/lone_rank.h"
#include "testing/support/optimizer_step.h"
#include "testing/support/tensors.h"
#include "trainers/optim/clip.h"

namespace lockstep {
namespace {

OptimizerStep Clipped(OptimizerStep step, at::TensorList gradients, double max_norm) {
  step.gradient_divisor = ClipDivisor(gradients, max_norm);
  return step;
}

TEST(AdamWTest, FollowsTheOldFormulaAcrossARestart) {
  const at::Tensor weight = torch::full({1}, 2.0, at::kDouble).requires_grad_();
  double expected = 2;
  double m = 0;
  double v = 0;
  Value state;
  int step = 0;
  for (const double gradient : {0.5, -30.0, 1e-3}) {
    AdamW adamw({{{weight}, /*weight_decay=*/0.3}}, /*epsilon=*/0.01);
    if (step++ > 0) adamw.Load(state);
    weight.mutable_grad() = torch::full_like(weight, gradient);
    adamw.Step(Clipped(StepAt(0.1), {weight.grad()}, 1));
    state = adamw.State(0.1, LoneRank());

    const double clipped = gradient * std::min(1.0, 1 / (std::abs(gradient) + 1e-6));
    m = 0.9 * m + 0.1 * clipped;
    v = 0.999 * v + 0.001 * clipped * clipped;
    expected -= 0.1 * std::sqrt(1 - std::pow(0.999, step)) / (1 - std::pow(0.9, step)) * m /
                (std::sqrt(v) + 0.01);
    expected *= 1 - 0.1 * 0.3;
    EXPECT_NEAR(weight.item<double>(), expected, 1e-13);
  }
}

TEST(AdamWTest, ABlockedStepDoesNotEvenDecay) {
  const at::Tensor weight = torch::ones({1}).requires_grad_();
  weight.mutable_grad() = torch::full({1}, NAN);
  AdamW({{{weight}, 0.3}}, 1e-8).Step(StepAt(0.1, 1.0F));
  EXPECT_EQ(weight.item<float>(), 1);
}

// Float64 takes ATen's kernels. The second of four steps is blocked, if `block` is set.
at::Tensor AfterFourSteps(at::ScalarType type, bool block, AdamW::Form form) {
  torch::manual_seed(0);
  const std::vector<at::Tensor> weights = {torch::randn({140001}).to(type).requires_grad_(),
                                           torch::randn({5, 7}).to(type).requires_grad_()};
  AdamW optimizer({{{weights[0]}}, {{weights[1]}, 0.1}}, 1e-3, form);
  for (int step = 0; step < 4; ++step) {
    if (step == 1 && !block) continue;
    torch::manual_seed(step);
    for (const at::Tensor& weight : weights)
      weight.mutable_grad() = torch::randn(weight.sizes()).to(type);
    weights[0].grad().slice(0, step * 100, 1000).zero_();
    optimizer.Step(
        Clipped(StepAt(0.1, step == 1 ? 1 : 0), {weights[0].grad(), weights[1].grad()}, 2));
    EXPECT_EQ(optimizer.clears_gradients(), !weights[0].grad().any().item<bool>());
  }
  return at::cat({weights[0], weights[1].flatten()}).to(at::kDouble);
}

TEST(AdamWTest, TheCpuKernelsEqualAtensAndABlockedStepDoesNotCount) {
  for (const AdamW::Form form : {AdamW::Form::kTransformers, AdamW::Form::kTorch}) {
    const at::Tensor expected = AfterFourSteps(at::kDouble, false, form);
    EXPECT_TRUE(Equal(AfterFourSteps(at::kDouble, true, form), expected));
    OnEachInstructionSet(
        [&] { EXPECT_TRUE(Close(AfterFourSteps(at::kFloat, true, form), expected, 1e-6)); });
  }
}

TEST(AdamWTest, ADelayedParameterWaitsAndCountsItsOwnSteps) {
  const at::Tensor early = torch::ones({3}).requires_grad_(),
                   late = torch::ones({3}).requires_grad_();
  AdamW optimizer({{{early, late}}}, 1e-8, AdamW::Form::kTorch);
  optimizer.Delay({late}, 2);
  for (OptimizerStep step = StepAt(0.1); step.number < 3; ++step.number) {
    EXPECT_TRUE(late.eq(1).all().item<bool>());
    (early + late).sum().backward();
    optimizer.Step(step);
    early.mutable_grad().zero_();
  }
  EXPECT_NEAR(early[0].item<double>(), 0.7, 1e-6);
  EXPECT_NEAR(late[0].item<double>(), 0.9, 1e-6);
}

}  // namespace
}  // namespace lockstep
