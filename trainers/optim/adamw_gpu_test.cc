#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/simulated_gpus/census.h"
#include "testing/support/ranks.h"
#include "testing/support/tensors.h"
#include "trainers/optim/adamw.h"

namespace lockstep {
namespace {

// Returns the weights and their averages after four steps, of which the third is blocked and the
// first spares one weight. After each, the copies must be those of the weights and the averages.
at::Tensor AfterFourSteps(bool own_kernel, Collectives* shards) {
  torch::manual_seed(0);
  std::vector<at::Tensor> weights, averages;
  for (int i = 0; i < 3; ++i) {
    weights.push_back(at::randn({5, 7}, at::kCUDA).requires_grad_(i < 2));
    averages.push_back(at::randn({5, 7}, at::kCUDA));
  }
  AdamW optimizer({{weights, /*weight_decay=*/0.2, /*lr_scale=*/0.5}}, 1e-3, AdamW::Form::kTorch);
  optimizer.Delay({weights[1]}, 1);
  if (shards != nullptr) optimizer.Shard(*shards);
  optimizer.KeepAverages(weights, averages);
  optimizer.ChooseKernel([&](const std::vector<int64_t>&, AdamWForm) { return own_kernel; });
  std::vector<at::Tensor> all = weights;
  all.insert(all.end(), averages.begin(), averages.end());
  WeightCopies copies(at::kBFloat16);
  const auto scalar = [](double value) { return at::full({}, value, at::kCUDA); };
  for (int step = 0; step < 4; ++step) {
    for (int i = 0; i < 2; ++i)
      weights[i].mutable_grad() = at::randn_like(weights[i]) * (i == 0 ? 1 : 0.01);
    optimizer.Step({.lr = scalar(0.1),
                    .blocked = scalar(step == 2 ? 1 : 0),
                    .decay_scale = scalar(0.5),
                    .number = step,
                    .max_tensor_norm = 1,
                    .momentum = scalar(0.7),
                    .copies = &copies});
    const WeightCopies::Use use(copies);
    simulated::TakeCounts(simulated::kCall);
    EXPECT_TRUE(ProductOperand(weights[0]).equal(weights[0].to(at::kBFloat16)));
    EXPECT_EQ(simulated::TakeCounts(simulated::kCall).contains("aten::_foreach_copy_"),
              step == 0 || !own_kernel || shards != nullptr);
    for (const at::Tensor& each : all)
      EXPECT_TRUE(ProductOperand(each).equal(each.to(at::kBFloat16)));
  }
  return at::cat(all).cpu();
}

TEST(AdamWOnGpuTest, OurOnePassEqualsAtensStepsAndLeavesNoCopyBehind) {
  RunOnRanks(2, [](ProcessGroup& group) {
    const at::Tensor expected = AfterFourSteps(/*own_kernel=*/false, nullptr);
    EXPECT_TRUE(Close(AfterFourSteps(/*own_kernel=*/true, nullptr), expected, 1e-6));
    EXPECT_TRUE(Close(AfterFourSteps(/*own_kernel=*/true, &group), expected, 1e-6));
  });
}

}  // namespace
}  // namespace lockstep
