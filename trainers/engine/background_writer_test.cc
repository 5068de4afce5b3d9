#include "trainers/engine/background_writer.h"

#include <gtest/gtest.h>

#include <future>

#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(BackgroundWriterTest, TheCallerGoesOnAndWritesStayInOrder) {
  RunOnRanks(1, [](const Rank& rank) {
    BackgroundWriter writer(rank);
    std::promise<void> went_on;
    std::string order;
    writer.Start([&] {
      went_on.get_future().wait();
      order += "first ";
    });
    went_on.set_value();
    writer.Start([&] { order += "second"; });
    writer.Wait();
    EXPECT_EQ(order, "first second");
  });
}

TEST(BackgroundWriterTest, AFailedWriteEndsTheJob) {
  const JobOutcome outcome = RunJob(2, {}, [](const Rank& rank) -> int {
    BackgroundWriter writer(rank);
    if (rank.group.rank() == 0) writer.Start([] { throw std::runtime_error("disk full"); });
    while (true) pause();
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.errors, "error: rank 0: disk full\n");
}

}  // namespace
}  // namespace lockstep
