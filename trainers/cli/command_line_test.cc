#include "trainers/cli/command_line.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "models/io/json.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/help.h"

lockstep::FlagGroup test_flags{.heading = "Training",
                               .aliases = {{"b", "batch_size"}, {"learning_rate", "lr"}},
                               .defaults = {{"lr", "30"}},
                               .stated_defaults = {{"schedule", "it depends"}},
                               .common = {"lr"}};
lockstep::FlagGroup other_flags{.heading = "Unlisted"};

LOCKSTEP_FLAG(test_flags, std::string, data, "", "The folder.", kPositional | kPerNode);
LOCKSTEP_FLAG(test_flags, int, batch_size, 256, "Images in a batch.");
LOCKSTEP_FLAG(test_flags, double, lr, 0.03, "The rate.");
LOCKSTEP_FLAG(test_flags, bool, cos, false, "A cosine.", kPerNode);
LOCKSTEP_FLAG(test_flags, lockstep::NumberList, schedule, {}, "Milestones.");
lockstep::FlagGroup rank_flags{.heading = "Ranks"};
LOCKSTEP_FLAG(rank_flags, int, ranks, 1, "Their number.", kPlacesRanks);
LOCKSTEP_FLAG(rank_flags, int, own_rank, -1, "This one.", kNumbersRank);
LOCKSTEP_FLAG(other_flags, int, other, 0, "It is defined in the same file.");

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CommandLineTest : public testing::Test {
 protected:
  static CommandLine Parse(const std::vector<std::string>& arguments) {
    return CommandLine({"Usage: test", {&test_flags}}, arguments);
  }

  absl::FlagSaver saver_;
};

TEST_F(CommandLineTest, TakesEverySpelling) {
  for (const std::vector<std::string>& arguments : {std::vector<std::string>{"--batch_size=8"},
                                                    {"--batch-size", "8"},
                                                    {"-b", "8"},
                                                    {"-b8"},
                                                    {"-b=8"},
                                                    {"-batch_size", "8"}}) {
    absl::SetFlag(&FLAGS_batch_size, 0);
    EXPECT_TRUE(Parse(arguments).Given("batch_size"));
    EXPECT_EQ(absl::GetFlag(FLAGS_batch_size), 8);
  }
  Parse({"--learning-rate", "-1e-3", "--cos", "--nocos", "--", "-odd"});
  EXPECT_EQ(absl::GetFlag(FLAGS_lr), -1e-3);
  EXPECT_FALSE(absl::GetFlag(FLAGS_cos));
  EXPECT_EQ(absl::GetFlag(FLAGS_data), "-odd");
}

TEST_F(CommandLineTest, AListOrASwitchLeavesTheFolderAlone) {
  Parse({"--schedule", "120", "160", "photos", "--cos"});
  EXPECT_THAT(absl::GetFlag(FLAGS_schedule).numbers, ElementsAre(120, 160));
  EXPECT_EQ(absl::GetFlag(FLAGS_data), "photos");
  Parse({"--schedule", "--cos", "pictures"});
  EXPECT_THAT(absl::GetFlag(FLAGS_schedule).numbers, ElementsAre());
  EXPECT_EQ(absl::GetFlag(FLAGS_data), "pictures");
}

TEST_F(CommandLineTest, DefaultsYieldToTheUser) {
  Parse({"-b", "8"}).SetDefaults({{"batch_size", "1"}, {"cos", "true"}});
  EXPECT_EQ(absl::GetFlag(FLAGS_batch_size), 8);
  EXPECT_EQ(absl::GetFlag(FLAGS_lr), 30);
  EXPECT_TRUE(absl::GetFlag(FLAGS_cos));
}

TEST_F(CommandLineTest, HasTheFlagsOfItsGroupsAloneWithTheirTraits) {
  EXPECT_INPUT_ERROR(Parse({"--other=1"}), "unknown flag");
  EXPECT_THROW(Parse({}).Given("bach_size"), std::out_of_range);
  const auto flags = Parse({}).Flags(kPerNode, /*without=*/kPositional);
  ASSERT_EQ(flags.size(), 2);
  EXPECT_EQ(flags[0]->Name(), "cos");
  EXPECT_EQ(flags[1]->Name(), "config");  // Every program has it.
}

TEST_F(CommandLineTest, NamesWhatIsWrong) {
  EXPECT_INPUT_ERROR(Parse({"--bach-size=1"}), "--bach-size; did you mean --batch_size?");
  EXPECT_INPUT_ERROR(Parse({"--sch"}), "did you mean --schedule?");
  EXPECT_INPUT_ERROR(Parse({"--nolr"}), "unknown flag");
  EXPECT_INPUT_ERROR(Parse({"-b", "1.5"}), "--batch_size is '1.5', but it must be a whole number");
  EXPECT_INPUT_ERROR(Parse({"--lr", "--cos"}), "--lr needs a value");
  EXPECT_INPUT_ERROR(Parse({"a", "b"}), "'b' is one too many");
}

TEST_F(CommandLineTest, HelpShowsGroupsAliasesAndThisProgramsDefaults) {
  const CommandLine command_line = Parse({"--wrong", "-h"});
  EXPECT_EQ(command_line.question(), "--help");
  const std::string full = Help(command_line, /*is_full=*/true),
                    brief = Help(command_line, /*is_full=*/false);
  EXPECT_THAT(full, HasSubstr("Training:\n  --batch_size, -b  (default: 256)\n"));
  EXPECT_THAT(full, HasSubstr("--schedule  (default: it depends)"));
  EXPECT_THAT(brief, HasSubstr("--lr, --learning_rate  (default: 30)\n      The rate."));
  EXPECT_THAT(brief, testing::Not(HasSubstr("--batch_size")));
}

TEST_F(CommandLineTest, ASettingsFileGivesWhatTheCommandLineDoesNot) {
  const std::string file = TestFolder() / "settings.json";
  WriteTestFile(
      file,
      R"({"batch-size": 8, "learning_rate": 0.5, "cos": true, "schedule": [1.2345678, 2], "data": null})");
  const CommandLine command_line = Parse({"--lr=2", "--config", file});
  EXPECT_EQ(ToJson(ValuesOf(command_line.GivenFlags(0, kOneOff))),
            R"({"batch_size":8,"cos":true,"lr":2,"schedule":[1.2345678,2]})");
}

TEST_F(CommandLineTest, ARanksNumberIsNotAdoptedForAnotherWorld) {
  const std::string file = TestFolder() / "settings.json";
  WriteTestFile(file, R"({"ranks": 4, "own_rank": 0})");
  EXPECT_FALSE(CommandLine({"", {&rank_flags}}, {"--ranks=2", "--config", file}).Given("own_rank"));
  EXPECT_TRUE(CommandLine({"", {&rank_flags}}, {"--own_rank=1", "--config", file}).Given("ranks"));
}

TEST_F(CommandLineTest, AFaultySettingsFileIsRefusedWithItsCause) {
  const std::string file = TestFolder() / "settings.json";
  EXPECT_INPUT_ERROR(Parse({"--config", file}), "No such file");
  for (const auto& [text, cause] : {std::pair(R"({"batchsize": 8})", "did you mean batch_size?"),
                                    {R"({"lr": "fast"})", "settings.json: --lr is 'fast'"},
                                    {R"({"lr": 1, "lr": 2})", "lr twice"},
                                    {R"({"data": {}})", "is an object"},
                                    {"[]", "not a JSON object"},
                                    {"lr: 1", "line 1 is not valid JSON"},
                                    {R"({"trainer": "moco", "options": {}})", "give them again"}}) {
    WriteTestFile(file, text);
    EXPECT_INPUT_ERROR(Parse({"--config", file}), cause);
  }
}

}  // namespace
}  // namespace lockstep
