#include "models/ssl/dino.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/lone_rank.h"

namespace lockstep {
namespace {

TEST(DinoLossTest, IsTheMeanOverPairsOfDifferentViews) {
  torch::manual_seed(0);
  const at::Tensor student = torch::randn({1, 3, 5}), teacher = torch::randn({1, 2, 5});
  double expected = 0;
  for (const auto& [t, s] : {std::pair(0, 1), {0, 2}, {1, 0}, {1, 2}})
    expected -=
        (2 * teacher[0][t]).softmax(0).dot((10 * student[0][s]).log_softmax(0)).item<double>() / 4;
  DinoLoss loss(5);
  EXPECT_NEAR(loss.forward(student, teacher, at::scalar_tensor(0.5), 1).loss.item<double>(),
              expected, 1e-4);
  loss.UpdateCenter(LoneRank());
  EXPECT_TRUE(loss.buffers()[0].allclose(0.1 * teacher.mean(1)));
}

}  // namespace
}  // namespace lockstep
