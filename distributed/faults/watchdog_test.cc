#include "distributed/faults/watchdog.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include <csignal>

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/signals.h"
#include "testing/support/files.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

using std::chrono::milliseconds;
using testing::ContainsRegex;

constexpr Deadlines kImpatient{.stall = std::chrono::seconds(3)};

[[noreturn]] void Hang() {
  while (true) pause();
}

TEST(WatchdogTest, OneRanksErrorIsTheJobsOnlyMessageAlsoOutsideCollectives) {
  const JobOutcome outcome = RunJob(3, {}, [](const Rank& rank) -> int {
    if (rank.group.rank() == 2) throw InputError("bad file");
    Hang();
  });
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.errors, "error: rank 2: bad file\n");
}

TEST(WatchdogTest, ARankThatGetsOnMayOutlastTheStallTimeout) {
  const JobOutcome outcome = RunJob(2, {.deadlines = kImpatient}, [](const Rank& rank) {
    for (int i = 0; i < 50 && rank.group.rank() == 1; ++i) {
      std::this_thread::sleep_for(milliseconds(100));
      NoteProgress();
    }
    rank.group.Barrier();
    return 0;
  });
  EXPECT_EQ(outcome.errors, "");
  EXPECT_EQ(outcome.exit_code, 0);
}

TEST(WatchdogTest, NamesAMismatchedCollective) {
  const JobOutcome outcome = RunJob(3, {.deadlines = kImpatient}, [](const Rank& rank) {
    if (rank.group.rank() == 1) {
      rank.group.AllGather(torch::ones({1}), 3);
    } else {
      rank.group.AllReduceSum(torch::ones({100}));
    }
    return 0;
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.errors,
              ContainsRegex("by rank 1 on .*all-gather of 3.*ranks 0, 2 .*all-reduce of 100"));
}

TEST(WatchdogTest, ASignalToAnyRankEndsWorkThatNeedsNoSavingOnceFilesAreWritten) {
  const JobOutcome outcome = RunJob(2, {}, [](const Rank& rank) -> int {
    CatchStopSignals(/*is_spawned_rank=*/true);
    const Watchdog::NothingToSave interruptible(rank.watchdog, "");
    auto hold = rank.watchdog.Hold();
    rank.group.Barrier();
    if (rank.group.rank() == 1) std::raise(SIGUSR1);
    std::this_thread::sleep_for(milliseconds(1000));
    if (rank.group.rank() == 0) WriteTestFile(TestFolder() / "checkpoint", "whole");
    hold.reset();
    Hang();
  });
  EXPECT_EQ(outcome.exit_code, 128 + SIGUSR1);
  EXPECT_EQ(FileText(TestFolder() / "checkpoint"), "whole");
}

TEST(WatchdogTest, AnotherRanksErrorWaitsForAFileThatIsBeingWritten) {
  const JobOutcome outcome = RunJob(2, {}, [](const Rank& rank) -> int {
    auto hold = rank.watchdog.Hold();
    rank.group.Barrier();
    if (rank.group.rank() == 1) throw std::runtime_error("out of luck");
    std::this_thread::sleep_for(milliseconds(3000));
    WriteTestFile(TestFolder() / "checkpoint", "whole");
    hold.reset();
    Hang();
  });
  EXPECT_EQ(outcome.errors, "error: rank 1: out of luck\n");
  EXPECT_EQ(FileText(TestFolder() / "checkpoint"), "whole");
}

}  // namespace
}  // namespace lockstep
