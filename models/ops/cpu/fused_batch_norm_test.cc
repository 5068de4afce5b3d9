#include "models/ops/cpu/fused_batch_norm.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

struct Case {
  std::vector<int64_t> shape;
  int64_t groups;
  bool residual;
  std::optional<Activation> activation;
};

// Everything that a training step and then an evaluation give.
std::vector<at::Tensor> Results(decltype(BatchNorm)* norm, at::ScalarType type, const Case& c) {
  torch::manual_seed(0);
  const auto random = [&](at::IntArrayRef shape) { return RandomLeaf(shape, type); };
  const auto vector = [&] { return RandomLeaf(c.shape[1], c10::promoteTypes(type, at::kFloat)); };
  const BatchNormState state{vector(), vector(), vector().detach(), vector().detach().abs()};
  const at::Tensor x = (random(c.shape).detach() + 3).to(at::kBFloat16).to(type).requires_grad_();
  const Epilogue epilogue{c.residual ? random(c.shape) : at::Tensor(), c.activation};
  const at::Tensor y = norm(x, state, true, c.groups, epilogue);
  y.backward(random(c.shape).contiguous());

  const torch::NoGradGuard no_grad;
  std::vector<at::Tensor> results = {y,
                                     x.grad(),
                                     state.weight.grad(),
                                     state.bias.grad(),
                                     state.running_mean,
                                     state.running_var,
                                     norm(x, state, false, c.groups, epilogue)};
  if (c.residual) results.push_back(epilogue.residual.grad());
  return results;
}

TEST(FusedBatchNormTest, EqualsThePlainPathToRounding) {
  OnEachInstructionSet([] {
    for (const Case& c :
         {Case{{6, 16, 5, 3}, 1, false}, Case{{6, 40, 5, 3}, 3, true, Activation::kRelu},
          Case{{10, 32, 31, 33}, 2, false, Activation::kRelu}, Case{{14, 32}, 2, true},
          Case{{6, 24, 5, 3}, 2, false, Activation::kSilu},
          Case{{6, 8, 5, 3}, 1, false, Activation::kHardSwish}}) {
      const auto expected = Results(BatchNorm, at::kDouble, c);
      for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        const auto actual = Results(FusedBatchNorm, type, c);
        for (size_t i = 0; i < expected.size(); ++i)
          EXPECT_TRUE(RoundsTo(actual[i], expected[i], 2e-6)) << "result " << i;
      }
    }
  });
}

TEST(FusedBatchNormTest, DoesNotDependOnTheThreadCount) {
  const Case c{{10, 32, 31, 33}, 2, true, Activation::kRelu};
  at::set_num_threads(1);
  const auto expected = Results(FusedBatchNorm, at::kFloat, c);
  at::set_num_threads(3);
  const auto actual = Results(FusedBatchNorm, at::kFloat, c);
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(Equal(actual[i], expected[i]));
}

TEST(FusedBatchNormTest, TheReluKeepsANan) {
  const BatchNormState state{torch::ones({16}), torch::zeros({16}), torch::zeros({16}),
                             torch::ones({16})};
  const at::Tensor y =
      FusedBatchNorm(torch::full({2, 16}, NAN), state, true, 1, {.activation = Activation::kRelu});
  EXPECT_TRUE(y.isnan().all().item<bool>());
}

TEST(FusedBatchNormTest, LeavesOtherInputsToThePlainPath) {
  EXPECT_TRUE(CanFuseBatchNorm(torch::zeros({2, 16}), true));
  EXPECT_FALSE(CanFuseBatchNorm(torch::zeros({2, 16}), false));
  EXPECT_FALSE(CanFuseBatchNorm(torch::zeros({2, 12}), true));
  EXPECT_FALSE(CanFuseBatchNorm(torch::zeros({2, 16}, at::kDouble), true));
  EXPECT_FALSE(CanFuseBatchNorm(torch::zeros({2, 16, 3, 3}), true));
}

}  // namespace
}  // namespace lockstep
