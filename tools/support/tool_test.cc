#include "tools/support/tool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

lockstep::FlagGroup test_flags;
LOCKSTEP_FLAG(test_flags, std::string, input, "", "The file.", kPositional);

namespace lockstep {
namespace {

TEST(ToolTest, RunsOnlyWithAllItsPositionalArguments) {
  std::string name = "tool", argument = "in.txt";
  char* argv[] = {name.data(), argument.data()};
  int runs = 0;
  EXPECT_EQ(RunTool({"Usage", {&test_flags}}, 1, argv, [&](CommandLine&) { ++runs; }), 2);
  EXPECT_EQ(RunTool({"Usage", {&test_flags}}, 2, argv, [&](CommandLine&) { ++runs; }), 0);
  EXPECT_EQ(runs, 1);
}

}  // namespace

}  // namespace lockstep
