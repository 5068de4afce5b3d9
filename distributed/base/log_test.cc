#include "distributed/base/log.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

// Standard output and standard error after one message of each kind.
std::pair<std::string, std::string> OutputOf(int rank, int world_size) {
  SetLogRank(rank, world_size);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  LogProgress("step");
  LogJobWarning("job");
  LogWarning("mine");
  LogError("failed");
  return {testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

TEST(LogTest, ALoneProcessNamesNoRank) {
  const auto [out, err] = OutputOf(0, 1);
  EXPECT_EQ(out, "step\n");
  EXPECT_EQ(err, "warning: job\nwarning: mine\nerror: failed\n");
}

TEST(LogTest, OtherRanksPrintOnlyTheirOwnTrouble) {
  const auto [out, err] = OutputOf(3, 4);
  EXPECT_EQ(out, "");
  EXPECT_EQ(err, "warning: rank 3: mine\nerror: failed\n");
}

TEST(LogTest, UsersTextCannotForgeALineOrDriveTheTerminal) {
  SetLogRank(0, 1);
  const std::string text = "\x1b[2J\nerror: fake";
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  LogProgress(text);
  LogJobWarning(text);
  LogWarning(text);
  LogError(text, text);
  const std::string shown = "\\x1b[2J\\nerror: fake\n";
  EXPECT_EQ(testing::internal::GetCapturedStdout(), shown);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "warning: " + shown + "warning: " + shown +
                                                        "error: " + shown +
                                                        "  \\x1b[2J\n  error: fake\n");
}

}  // namespace
}  // namespace lockstep
