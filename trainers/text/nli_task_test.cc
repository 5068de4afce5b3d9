#include "trainers/text/nli_task.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/text/parts/packed_batch.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(NliTaskTest, DealsEachBatchOutToAllMicroBatchesAndScoresEveryRowOnce) {
  RunOnRanks(2, [](const Rank& rank) {
    const RunOptions run{.global_batch_size = 3, .demo = true};
    EXPECT_INPUT_ERROR(MakeNliTask({.max_length = 4, .train_weights = {1}}, {rank, run}, nullptr),
                       "must be from 5 to 512");
    const Task task = MakeNliTask({.train_weights = {0.5}, .gradient_accumulation_steps = 2},
                                  {rank, run}, nullptr);
    EXPECT_EQ(task.length.steps_per_epoch, 250);
    task.batches->Start(0, 1);
    const std::vector<Inputs> mine = task.batches->Next().upload();
    ASSERT_EQ(mine.size(), 2);
    const at::Tensor rows = at::zeros({1}, at::kLong);
    for (const Inputs& inputs : mine) {
      const at::Tensor& is_filler = std::any_cast<const PackedBatch&>(inputs.indices).is_filler;
      rows.add_(inputs.labels.size(0));
      if (is_filler.defined()) rows.sub_(is_filler.sum());
    }
    rank.group.AllReduceSum(rows);
    EXPECT_EQ(rows.item<int64_t>(), 3);
    EXPECT_EQ(Value(task.evaluator->Evaluate(0).reports.at(0).fields).At("count").AsInt(), 300);
  });
}

}  // namespace

}  // namespace lockstep
