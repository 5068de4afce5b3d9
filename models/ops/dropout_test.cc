#include "models/ops/dropout.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

at::Tensor Dropped(const at::Tensor& like) {
  return DropoutAndAdd(at::ones_like(like), 0.25, at::zeros_like(like)).eq(0);
}

double ShareSet(const at::Tensor& flags) { return flags.to(at::kDouble).mean().item<double>(); }

TEST(DropoutTest, ForwardAndBackwardUseOneMaskOnEveryInstructionSet) {
  const at::Tensor residual = torch::randn({301, 333});
  const at::Tensor dy = torch::randn_like(residual);
  torch::manual_seed(1);
  const at::Tensor factors = ~Dropped(residual) / 0.75;
  OnEachInstructionSet([&] {
    const at::Tensor x = torch::randn_like(residual).requires_grad_();
    const at::Tensor added = residual.clone().requires_grad_();
    torch::manual_seed(1);
    const at::Tensor y = DropoutAndAdd(x, 0.25, added);
    y.backward(dy);
    EXPECT_TRUE(Close(y, x * factors + residual, 1e-6));
    EXPECT_TRUE(Close(x.grad(), dy * factors, 1e-6));
    EXPECT_TRUE(Equal(added.grad(), dy));
  });
}

TEST(DropoutTest, ElementsAndCallsAreIndependent) {
  torch::manual_seed(0);
  const at::Tensor like = torch::empty({1 << 20});
  const at::Tensor dropped = Dropped(like);
  EXPECT_NEAR(ShareSet(dropped), 0.25, 0.002);
  EXPECT_NEAR(ShareSet(dropped & Dropped(like)), 0.0625, 0.001);
  for (const int shift : {1, 16, 768, 1 << 15})
    EXPECT_NEAR(ShareSet(dropped & dropped.roll(shift)), 0.0625, 0.001);
}

TEST(DropoutTest, A16BitBranchGetsTheSameMask) {
  const at::Tensor x = at::randn({100}, at::kBFloat16), residual = at::randn({100});
  const auto sum = [&](const at::Tensor& branch) {
    torch::manual_seed(0);
    return DropoutAndAdd(branch, 0.5, residual);
  };
  EXPECT_TRUE(sum(x).equal(sum(x.to(at::kFloat))));
}

}  // namespace
}  // namespace lockstep
