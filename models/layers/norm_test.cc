#include "models/layers/norm.h"

#include <gtest/gtest.h>
#include <torch/nn/modules/instancenorm.h>
#include <torch/nn/modules/normalization.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/ranks.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(NormTest, BatchGroupsMeanTheSameOnAnyWorldSize) {
  RunOnRanks(2, [](ProcessGroup& group) {
    torch::manual_seed(0);
    const at::Tensor batch = torch::randn({16, 16});
    for (const int64_t groups : {1, 2, 4}) {
      const auto alone = MakeNorm(16, {.batch_groups = groups});
      const auto spread = MakeNorm(16, {.batch_groups = groups, .collectives = &group});
      const at::Tensor mine = spread->forward(batch.chunk(2)[group.rank()], {});
      EXPECT_TRUE(Close(group.AllGather(mine, 16), alone->forward(batch, {}), 1e-5));
      if (group.rank() != 0) continue;
      for (const auto& buffer : alone->named_buffers()) {
        EXPECT_TRUE(Close(spread->named_buffers()[buffer.key()], buffer.value(), 1e-5));
      }
    }
  });
}

TEST(NormTest, GroupAndInstanceNormAreLibTorchs) {
  const at::Tensor x = torch::randn({2, 64, 3, 3});
  EXPECT_TRUE(Close(MakeNorm(64, {NormKind::kGroup})->forward(x, {.activation = Activation::kRelu}),
                    torch::nn::GroupNorm(32, 64)(x).relu(), 1e-5));
  EXPECT_TRUE(Close(MakeNorm(64, {NormKind::kInstance})->forward(x, {}),
                    torch::nn::InstanceNorm2d(64)(x), 1e-5));
}

TEST(NormTest, RefusesGroupsThatDoNotFit) {
  const auto norm = MakeNorm(16, {.batch_groups = 2});
  EXPECT_THROW(norm->forward(torch::ones({5, 16}), {}), c10::Error);
  EXPECT_THROW(norm->forward(torch::ones({2, 16}), {}), c10::Error);
}

}  // namespace
}  // namespace lockstep
