#include "trainers/optim/clip.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/optimizer_step.h"
#include "testing/support/tensors.h"
#include "trainers/optim/sgd.h"

namespace lockstep {
namespace {

TEST(ClipTest, AnyOptimizerThenSeesAJointNormOfAtMostTheLimit) {
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    const std::vector<at::Tensor> gradients = {torch::full({200'000}, 0.03, type) / std::sqrt(20.0),
                                               torch::full({1}, 4, type)};
    EXPECT_EQ(ClipDivisor(gradients, 6).item<double>(), 1);
    OptimizerStep step = StepAt(1);
    step.gradient_divisor = ClipDivisor(gradients, 2);
    EXPECT_NEAR(step.gradient_divisor.item<double>(), 2.5, 1e-5);

    const at::Tensor weight = torch::zeros({1}, type).requires_grad_();
    weight.mutable_grad() = gradients[1];
    Sgd({{{weight}}}, 0).Step(step);
    EXPECT_TRUE(Close(weight, torch::full({1}, -1.6, type), 1e-5));
  }
}

TEST(ClipTest, ClipEachLeavesSmallGradientsAlone) {
  const std::vector<at::Tensor> gradients = {torch::tensor({3.0, 4.0}), torch::tensor({0.5})};
  ClipEach(gradients, 1);
  EXPECT_TRUE(at::cat(gradients).allclose(torch::tensor({0.6, 0.8, 0.5})));
}

}  // namespace

}  // namespace lockstep
