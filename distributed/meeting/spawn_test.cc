#include "distributed/meeting/spawn.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <functional>

#include "distributed/base/signals.h"
#include "testing/support/relaunch.h"

namespace lockstep {
namespace {

using testing::HasSubstr;

struct Outcome {
  int exit_code;
  std::string log;
};

Outcome Spawn(int count, const std::function<int(const SpawnedRank&)>& body,
              Listener listener = {}) {
  if (const auto rank = SpawnedRank::FromEnvironment()) _exit(body(*rank));
  testing::internal::CaptureStderr();
  const int exit_code = SpawnRanks(
      {.arguments = RelaunchArguments(), .first_rank = 4, .count = count}, std::move(listener));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a rank is left";
  return {exit_code, testing::internal::GetCapturedStderr()};
}

[[noreturn]] void Hang() {
  while (true) pause();
}

TEST(SpawnTest, OnlyTheFirstRankGetsTheSocket) {
  const auto body = [](const SpawnedRank& rank) {
    return (rank.listener_fd >= 0) == (rank.rank == 4) && rank.store_port > 0 ? 0 : 1;
  };
  EXPECT_EQ(Spawn(3, body, Listen({})).exit_code, 0);
}

TEST(SpawnTest, AKilledRankIsNamedAndStopsTheOthers) {
  const Outcome outcome = Spawn(3, [](const SpawnedRank& rank) -> int {
    if (rank.rank == 5) std::raise(SIGKILL);
    Hang();
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.log, HasSubstr("rank 5 was killed by signal 9"));
}

TEST(SpawnTest, OnlyTheFirstReportIsLogged) {
  const Outcome outcome = Spawn(2, [](const SpawnedRank& rank) -> int {
    if (rank.rank == 4) Hang();
    rank.ReportFailure({2, "the cause"});
    rank.ReportFailure({1, "an effect"});
    return 2;
  });
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.log, "error: the cause\n");
}

// Last, because the signal stays pending in this process.
TEST(SpawnTest, PassesOnAStopSignal) {
  CatchStopSignals(/*is_spawned_rank=*/true);
  const Outcome outcome = Spawn(1, [](const SpawnedRank&) {
    kill(getppid(), SIGUSR1);
    while (PendingStopSignal() == 0) usleep(1000);
    return kSignalExitBase + PendingStopSignal();
  });
  EXPECT_EQ(outcome.exit_code, 128 + SIGUSR1);
  EXPECT_EQ(outcome.log, "");
}

}  // namespace
}  // namespace lockstep
