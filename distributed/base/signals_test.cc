#include "distributed/base/signals.h"

#include <gtest/gtest.h>

#include <csignal>

namespace lockstep {
namespace {

void ExitWithPendingSignalAfter(bool is_spawned_rank, int first, int second) {
  CatchStopSignals(is_spawned_rank);
  std::raise(first);
  std::raise(second);
  std::exit(PendingStopSignal());
}

TEST(StopSignalDeathTest, KeepsTheFirstSignal) {
  EXPECT_EXIT(ExitWithPendingSignalAfter(false, SIGUSR1, SIGTERM), testing::ExitedWithCode(SIGUSR1),
              "");
}

TEST(StopSignalDeathTest, ASecondInterruptEndsAllButSpawnedRanks) {
  EXPECT_EXIT(ExitWithPendingSignalAfter(false, SIGINT, SIGINT), testing::ExitedWithCode(130), "");
  EXPECT_EXIT(ExitWithPendingSignalAfter(true, SIGINT, SIGINT), testing::ExitedWithCode(SIGINT),
              "");
}

}  // namespace
}  // namespace lockstep
