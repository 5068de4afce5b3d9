#include "trainers/engine/disk_use.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/files.h"
#include "testing/support/line_task.h"
#include "testing/support/lone_rank.h"

namespace lockstep {
namespace {

TEST(DiskUseTest, CountsTheCheckpointsThatAreKept) {
  LineTask line(LoneRank(), 1);
  const int64_t checkpoint = sizeof(double) + line.task.optimizer->StateBytes();
  EXPECT_EQ(ExpectedBytes(line.task, {}), (3 + 2) * checkpoint);
  EXPECT_EQ(ExpectedBytes(line.task, {.max_steps = 5}), (3 + 1) * checkpoint);
  EXPECT_EQ(ExpectedBytes(line.task, {.keep_checkpoints = 0, .single_checkpoint = true}),
            2 * checkpoint);
}

TEST(DiskUseTest, WarnsOfARunThatCannotFit) {
  LineTask line(LoneRank(), 1);
  line.task.length.total_steps = int64_t{1} << 55;
  testing::internal::CaptureStderr();
  CheckDiskSpace(line.task, {.keep_checkpoints = 5}, TestFolder());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  CheckDiskSpace(line.task, {}, TestFolder());
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr("free; --keep_checkpoints"));
}

}  // namespace
}  // namespace lockstep
