#include "trainers/cli/about.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

std::string Printed(const std::vector<std::string>& arguments, bool answered) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(PrintAbout(CommandLine({.usage = "Usage: try"}, arguments)), answered);
  return testing::internal::GetCapturedStdout();
}

TEST(About, AnswersWhateverElseTheCommandLineHolds) {
  EXPECT_THAT(Printed({"--no_such_flag", "--version"}, true),
              testing::MatchesRegex("Lockstep [0-9.]+, commit [a-z0-9-]+\n"
                                    "LibTorch 2[0-9.]+, .*\nBack ends: gloo.*"));
  EXPECT_THAT(Printed({"--version", "-h"}, true), testing::StartsWith("Usage: try\n"));
  EXPECT_EQ(Printed({}, false), "");
}

}  // namespace
}  // namespace lockstep
