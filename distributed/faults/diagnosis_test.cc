#include "distributed/faults/diagnosis.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;
using Seconds = Deadlines::Seconds;

// After half a minute of the heartbeats that `ranks` gives for each second.
Diagnosis After(const std::function<std::map<int, Status>(int)>& ranks) {
  Diagnosis diagnosis({"a", "a", "b"}, {Seconds(5), Seconds(10)});
  for (int second = 0; second < 30; ++second) {
    for (const auto& [rank, status] : ranks(second)) diagnosis.OnHeartbeat(rank, status);
    diagnosis.Advance(Seconds(1));
  }
  return diagnosis;
}

Status Waiting() { return {"backward", 4, 50, 10, "all-reduce"}; }

TEST(DiagnosisTest, ASlowRankIsNoFaultAndNeitherAreThoseThatWaitForIt) {
  const Diagnosis diagnosis = After([](int second) {
    return std::map<int, Status>{
        {0, {"evaluation", 4, second / 8, 9}}, {1, Waiting()}, {2, Waiting()}};
  });
  EXPECT_EQ(diagnosis.Stall(), std::nullopt);
  EXPECT_EQ(diagnosis.Silence(), std::nullopt);
}

TEST(DiagnosisTest, ALongWaitIsForgottenWhenTheOthersCatchUp) {
  const Diagnosis diagnosis = After([](int second) {
    return std::map<int, Status>{{0, {"evaluation", 4, second, second < 28 ? 9 : 10}},
                                 {1, Waiting()}};
  });
  EXPECT_EQ(diagnosis.Stall(), std::nullopt);
}

TEST(DiagnosisTest, NamesTheBlockedRankAlone) {
  const Diagnosis diagnosis = After([](int) {
    return std::map<int, Status>{
        {0, Waiting()}, {1, Waiting()}, {2, {"forward", 4, 50, 9, "vote"}}};
  });
  EXPECT_THAT(diagnosis.Stall().value(), HasSubstr("by rank 2 on b at step 4 (forward)"));
  EXPECT_THAT(diagnosis.Stall().value(), Not(HasSubstr("backward")));
}

TEST(DiagnosisTest, PutsTheMismatchedCollectiveFirst) {
  const Diagnosis diagnosis = After([](int) {
    return std::map<int, Status>{
        {0, Waiting()}, {1, {"backward", 4, 50, 10, "broadcast"}}, {2, Waiting()}};
  });
  EXPECT_THAT(
      diagnosis.Stall().value(),
      testing::ContainsRegex("by rank 1 on a .*broadcast.*nor by ranks 0, 2 on a and others"));
}

TEST(DiagnosisTest, NamesWhoFellSilentAndWhere) {
  const Diagnosis diagnosis = After([](int second) {
    std::map<int, Status> ranks = {{0, Waiting()}};
    if (second < 20) ranks[2] = {"forward", second};
    return ranks;
  });
  EXPECT_THAT(diagnosis.Silence().value(),
              testing::ContainsRegex("^rank 2 on b sent no heartbeat for 5 s.*step 19 .forward"));
}

}  // namespace
}  // namespace lockstep
