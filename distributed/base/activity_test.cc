#include "distributed/base/activity.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(ActivityTest, NestsAndCountsAsProgress) {
  std::string seen;
  ObserveActivities([&](const Status& status) { seen += status.activity + " "; });
  const Activity outer("evaluation");
  const int64_t before = CurrentStatus().progress;
  {
    const Activity inner("checkpoint");
  }
  ObserveActivities(nullptr);
  EXPECT_EQ(seen, "evaluation checkpoint ");
  EXPECT_EQ(CurrentStatus().activity, "evaluation");
  EXPECT_EQ(CurrentStatus().progress, before + 2);
}

TEST(ActivityTest, KeepsTheStepAndTheLastCollective) {
  NoteStep(7);
  NoteCollective("barrier");
  NoteCollective("broadcast");
  EXPECT_EQ(CurrentStatus().step, 7);
  EXPECT_EQ(CurrentStatus().collectives, 2);
  EXPECT_EQ(CurrentStatus().collective, "broadcast");
}

}  // namespace
}  // namespace lockstep
