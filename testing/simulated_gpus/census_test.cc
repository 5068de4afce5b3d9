#include "testing/simulated_gpus/census.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/activity.h"

namespace lockstep::simulated {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

TEST(CensusTest, TakingOneKindSumsItOverStepsAndLeavesTheOthers) {
  Count(kCall, "add");
  Count(kWait, "item");
  NoteStep(1);
  Count(kCall, "add");
  Count(kCall, "add");
  Count(kCall, "mul");
  EXPECT_THAT(TakeCounts(kCall), ElementsAre(Pair("add", 3), Pair("mul", 1)));
  EXPECT_THAT(TakeCounts(kCall), IsEmpty());
  EXPECT_THAT(TakeCounts(kWait), ElementsAre(Pair("item", 1)));
}

}  // namespace
}  // namespace lockstep::simulated
