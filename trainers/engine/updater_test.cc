#include "trainers/engine/updater.h"

#include <gtest/gtest.h>

#include "testing/line_task.h"
#include "testing/ranks.h"
#include "testing/tensors.h"

namespace lockstep {
namespace {

TEST(UpdaterTest, UnequalSharesAndEmptyMicroBatchesGiveTheGlobalMean) {
  RunOnRanks(3, [](ProcessGroup& group) {
    for (const int micro_batches : {1, 2}) {
      LineTask task(group, micro_batches);
      Updater updater(task, CpuRank(group));
      updater.Update(0, task.NextBatch());
      const at::Tensor totals = updater.Update(1, task.NextBatch());
      EXPECT_TRUE(Close(totals, torch::tensor({-9.0, 5.0}, at::kDouble), 1e-14));
      EXPECT_NEAR(task.weight(), -6, 1e-14);
    }
  });
}

TEST(UpdaterTest, ATaskMayHaveUnusedParameters) {
  RunOnRanks(2, [](ProcessGroup& group) {
    LineTask task(group, 2);
    task.model().register_parameter("unused", torch::ones({1}));
    Updater updater(task, CpuRank(group));
    for (int step = 0; step < 2; ++step) updater.Update(step, task.NextBatch());
    EXPECT_NEAR(task.weight(), -6, 1e-14);
  });
}

TEST(UpdaterTest, OneRanksInfiniteLossBlocksAllRanksFromThenOn) {
  RunOnRanks(2, [](ProcessGroup& group) {
    LineTask task(group, 1);
    Updater updater(task, CpuRank(group));
    for (int step = 0; step < 4; ++step) {
      task.loss_offset = step == 1 && group.rank() == 1 ? INFINITY : 0;
      updater.Update(step, task.NextBatch());
    }
    EXPECT_NEAR(task.weight(), -3, 1e-14);
    EXPECT_EQ(updater.BlockedUpdates(), 3);
  });
}

}  // namespace
}  // namespace lockstep
