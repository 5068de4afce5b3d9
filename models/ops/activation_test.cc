#include "models/ops/activation.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

TEST(ActivationTest, EachHasItsValueAtMinusOne) {
  const auto at_minus_one = [](Activation activation) {
    return Activate(activation, torch::full({}, -1.0)).item<double>();
  };
  EXPECT_NEAR(at_minus_one(Activation::kGelu), -0.158655, 1e-6);
  EXPECT_NEAR(at_minus_one(Activation::kTanhGelu), -0.158808, 1e-6);
  EXPECT_EQ(at_minus_one(Activation::kRelu), 0);
  EXPECT_NEAR(at_minus_one(Activation::kTanh), -0.761594, 1e-6);
  EXPECT_NEAR(at_minus_one(Activation::kSilu), -0.268941, 1e-6);
}

TEST(ActivationTest, GeluOnTheCpuEqualsAtensOverSeveralChunks) {
  const at::Tensor x = at::randn({7, 10001}).requires_grad_(),
                   same = x.detach().clone().requires_grad_();
  const at::Tensor ours = Activate(Activation::kGelu, x), atens = at::gelu(same);
  ours.square().sum().backward();
  atens.square().sum().backward();
  EXPECT_TRUE(ours.allclose(atens, 1e-6, 2e-6));
  EXPECT_TRUE(x.grad().allclose(same.grad(), 1e-5, 2e-6));
}

}  // namespace
}  // namespace lockstep
