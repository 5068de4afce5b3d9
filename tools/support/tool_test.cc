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

TEST(ToolTest, AnOutputGetsItsFolderAndNeverReplacesTheInput) {
  WriteTestFile(TestFolder() / "in", "");
  PrepareOutput(TestFolder() / "new/out", TestFolder() / "in");
  EXPECT_TRUE(std::filesystem::is_directory(TestFolder() / "new"));
  EXPECT_INPUT_ERROR(PrepareOutput(TestFolder() / "new/../in", TestFolder() / "in"),
                     "would replace");
}

}  // namespace

}  // namespace lockstep
