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
  bool relu;
};

// Everything that a training step and then an evaluation give, as float32.
std::vector<at::Tensor> Results(decltype(BatchNorm)* norm, at::ScalarType type, const Case& c) {
  torch::manual_seed(0);
  const auto random = [&](at::IntArrayRef shape, double mean = 0) {
    const at::Tensor values = (torch::randn(shape) + mean).to(type);
    return shape.size() == 4 ? values.contiguous(at::MemoryFormat::ChannelsLast) : values;
  };
  const int64_t channels = c.shape[1];
  const BatchNormState state{random(channels).requires_grad_(), random(channels).requires_grad_(),
                             random(channels), random(channels).abs()};
  const at::Tensor x = random(c.shape, /*mean=*/3).requires_grad_();
  const Epilogue epilogue{c.residual ? random(c.shape).requires_grad_() : at::Tensor(), c.relu};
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
  for (at::Tensor& result : results) result = result.to(at::kFloat);
  return results;
}

TEST(FusedBatchNormTest, EqualsThePlainPathToRounding) {
  OnEachInstructionSet([] {
    for (const Case& c : {Case{{6, 16, 5, 3}, 1, false, false}, Case{{6, 48, 5, 3}, 3, true, true},
                          Case{{10, 32, 31, 33}, 2, false, true}, Case{{14, 32}, 2, true, false}}) {
      const auto expected = Results(BatchNorm, at::kDouble, c);
      const auto actual = Results(FusedBatchNorm, at::kFloat, c);
      for (size_t i = 0; i < expected.size(); ++i) {
        EXPECT_TRUE(Close(actual[i], expected[i], 2e-6)) << "result " << i;
      }
    }
  });
}

TEST(FusedBatchNormTest, DoesNotDependOnTheThreadCount) {
  const Case c{{10, 32, 31, 33}, 2, true, true};
  at::set_num_threads(1);
  const auto expected = Results(FusedBatchNorm, at::kFloat, c);
  at::set_num_threads(3);
  const auto actual = Results(FusedBatchNorm, at::kFloat, c);
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(Equal(actual[i], expected[i]));
}

TEST(FusedBatchNormTest, TheReluKeepsANan) {
  const BatchNormState state{torch::ones({16}), torch::zeros({16}), torch::zeros({16}),
                             torch::ones({16})};
  const at::Tensor y = FusedBatchNorm(torch::full({2, 16}, NAN), state, true, 1, {.relu = true});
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
