#include "distributed/launch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/torch.h>

#include "distributed/base/input_error.h"
#include "distributed/spawn.h"
#include "testing/relaunch.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

// The exit code and standard error of a three-rank job.
std::pair<int, std::string> RunJob(RankOptions options,
                                   const std::function<int(const Rank&)>& body) {
  options.arguments = RelaunchArguments();
  const LaunchPlan plan = PlanLaunch({.world_size = 3}, {}, 0);
  if (SpawnedRank::FromEnvironment()) std::_Exit(Launch(plan, options, body));
  testing::internal::CaptureStderr();
  const int exit_code = Launch(plan, options, body);
  return {exit_code, testing::internal::GetCapturedStderr()};
}

TEST(LaunchTest, RanksKnowTheirPlaceAndThreads) {
  const auto [exit_code, log] = RunJob({.threads = 2}, [](const Rank& rank) {
    const bool right = rank.topology.local_rank == rank.group.rank() &&
                       rank.topology.local_size == 3 && at::get_num_threads() == 2;
    return right ? 0 : 1;
  });
  EXPECT_EQ(exit_code, 0);
  EXPECT_EQ(log, "");
}

TEST(LaunchTest, OneRanksErrorIsTheJobsOnlyMessage) {
  const auto [exit_code, log] = RunJob({}, [](const Rank& rank) {
    if (rank.group.rank() == 2) throw InputError("bad file");
    rank.group.Barrier();
    return 0;
  });
  EXPECT_EQ(exit_code, 2);
  EXPECT_EQ(log, "error: rank 2: bad file\n");
}

TEST(LaunchTest, ACollectiveHasADeadline) {
  const auto [exit_code, log] =
      RunJob({.collective_timeout = std::chrono::seconds(3)}, [](const Rank& rank) {
        while (rank.group.rank() == 1) pause();
        return 0;
      });
  EXPECT_EQ(exit_code, 1);
  EXPECT_THAT(log, HasSubstr("3000ms"));
}

TEST(LaunchTest, OtherFailuresExitWithOne) {
  EXPECT_EQ(ReportFailures([]() -> int { throw std::runtime_error("broken"); }), 1);
}

}  // namespace
}  // namespace lockstep
