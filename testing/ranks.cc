#include "testing/ranks.h"

#include <gtest/gtest.h>

#include "distributed/launch.h"
#include "distributed/spawn.h"
#include "testing/relaunch.h"

namespace lockstep {

void RunOnRanks(int world_size, const std::function<void(ProcessGroup&)>& body) {
  const RankOptions options{.arguments = RelaunchArguments(),
                            .join_timeout = std::chrono::minutes(1),
                            .collective_timeout = std::chrono::minutes(1)};
  const int exit_code =
      Launch(PlanLaunch({.world_size = world_size}, {}, 0), options, [&](const Rank& rank) {
        body(rank.group);
        return testing::Test::HasFailure() ? 1 : 0;
      });
  if (SpawnedRank::FromEnvironment()) {
    std::fflush(nullptr);
    std::_Exit(exit_code);
  }
  EXPECT_EQ(exit_code, 0) << "a rank failed; its output is above";
}

}  // namespace lockstep
