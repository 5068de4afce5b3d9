#include "trainers/vision/eval/collapse.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

TEST(CollapseTest, OrthogonalFeaturesUseAllButOneDimension) {
  const Diversity diversity(3 * torch::eye(10));
  EXPECT_NEAR(diversity.effective_rank, 9, 1e-6);
  EXPECT_NEAR(diversity.spread * diversity.spread, 0.9, 1e-9);
  EXPECT_FALSE(diversity.collapsed());
}

TEST(CollapseTest, OnePointOrOneLineHasCollapsed) {
  EXPECT_TRUE(Diversity(1 + 1e-3 * torch::eye(10)).collapsed());
  EXPECT_TRUE(Diversity(torch::eye(2).repeat({5, 4})).collapsed());
}

}  // namespace
}  // namespace lockstep
