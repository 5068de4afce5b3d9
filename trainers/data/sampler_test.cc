#include "trainers/data/sampler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

using testing::ElementsAre;

std::vector<int64_t> Order(int64_t epoch) {
  std::vector<int64_t> order;
  for (int i = 0; i < 9; ++i) order.push_back(100 * epoch + i);
  return order;
}

std::vector<int64_t> GlobalBatch(int64_t step, int world_size, bool drop_last) {
  std::vector<int64_t> batch;
  for (int rank = 0; rank < world_size; ++rank) {
    const BatchShare share = Sampler({9, 4, drop_last, rank, world_size}, Order).At(step);
    batch.insert(batch.end(), share.samples.begin(), share.samples.end());
  }
  return batch;
}

TEST(SamplerTest, GlobalBatchesDoNotDependOnTheWorldSize) {
  for (int world_size = 1; world_size <= 5; ++world_size) {
    EXPECT_THAT(GlobalBatch(1, world_size, true), ElementsAre(4, 5, 6, 7));
    EXPECT_THAT(GlobalBatch(2, world_size, true), ElementsAre(100, 101, 102, 103));
    EXPECT_THAT(GlobalBatch(2, world_size, false), ElementsAre(8));
  }
}

TEST(SamplerTest, FollowsTheStepAcrossEpochs) {
  Sampler sampler({.size = 9, .global_batch_size = 4, .drop_last = false}, Order);
  EXPECT_EQ(sampler.steps_per_epoch(), 3);
  EXPECT_THAT(sampler.At(5).samples, ElementsAre(108));
  EXPECT_EQ(sampler.At(5).global_size, 1);
  EXPECT_EQ(sampler.At(0).samples.front(), 0);
}

}  // namespace
}  // namespace lockstep
