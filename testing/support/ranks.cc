#include "testing/support/ranks.h"

#include <gtest/gtest.h>

#include "testing/support/relaunch.h"

namespace lockstep {
namespace {

int LaunchAgain(int world_size, RankOptions options, const std::function<int(const Rank&)>& body) {
  options.arguments = RelaunchArguments();
  options.join_timeout = std::chrono::minutes(2);
  options.deadlines.stall = std::min(options.deadlines.stall, Deadlines::Seconds(120));
  const int exit_code = ReportFailures(
      [&] { return Launch(PlanLaunch({.world_size = world_size}, {}, 0), options, body); });
  if (!IsSpawnedRank()) return exit_code;
  std::fflush(nullptr);
  std::_Exit(exit_code);
}

}  // namespace

void RunOnRanks(int world_size, const std::function<void(const Rank&)>& body) {
  const int exit_code = LaunchAgain(world_size, {}, [&](const Rank& rank) {
    body(rank);
    return testing::Test::HasFailure() ? 1 : 0;
  });
  EXPECT_EQ(exit_code, 0) << "a rank failed; its output is above";
}

void RunOnRanks(int world_size, const std::function<void(ProcessGroup&)>& body) {
  RunOnRanks(world_size, [&](const Rank& rank) { body(rank.group); });
}

JobOutcome RunJob(int world_size, RankOptions options,
                  const std::function<int(const Rank&)>& body) {
  if (!IsSpawnedRank()) testing::internal::CaptureStderr();
  const int exit_code = LaunchAgain(world_size, std::move(options), body);
  return {exit_code, testing::internal::GetCapturedStderr()};
}

}  // namespace lockstep
